import { InvalidArgumentError } from '@commander-js/extra-typings';
import { addWords } from './arguments.ts';
import { type Define, examples } from './define.ts';

const TOPOLOGY = 'a name or a path (default: the active one)';
const KUBECONFIG = "the cluster's kubeconfig (default: the topology's, the fetched one, $KUBECONFIG)";
const IMAGE = 'a BusyBox image that the nodes can pull';
const JUNIT = 'also write the results as JUnit XML';
const YES = 'do not ask before acting on a prod target';

export const defineClusterCommands: Define = (program, run) => {
  program.commandsGroup('Read and test a cluster:');

  program
    .command('discover')
    .description('write a new topology from a running cluster')
    .option('-o, --output <file>', 'the file to write (default: standard output)')
    .option('--kubeconfig <file>', "the cluster's kubeconfig (default: $KUBECONFIG)")
    .option('-y, --yes', 'replace the file if it exists')
    .option('--json', 'print JSON')
    .addHelpText('after', examples('discover --kubeconfig admin.conf -o topologies/prod.yaml'))
    .action((options) => run(async (shell) => (await import('../commands/discover.ts')).discover(shell, options)));

  program
    .command('scenarios')
    .description('list the scenarios that apply to a topology, or play some')
    .argument('[topology]', TOPOLOGY)
    .option('--play <ids>', 'ids or types, separated by commas, or "all"', addWords)
    .option('--strict', 'exit 1 if a chosen scenario is skipped')
    .option('--kubeconfig <file>', KUBECONFIG)
    .option('--image <image>', IMAGE)
    .option('--timeout <seconds>', 'the time that each may take', seconds)
    .option('--junit <file>', JUNIT)
    .option('-y, --yes', YES)
    .option('--json', 'print JSON')
    .addHelpText('after', examples('scenarios prod', 'scenarios socle --play security,pod-kill --junit report.xml'))
    .action((name, options) =>
      run(async (shell) => (await import('../commands/scenarios.ts')).scenarios(shell, name, options)),
    );

  program
    .command('smoke')
    .description('create a namespace and a claim, see them bound, delete them, see them gone')
    .argument('[topology]', TOPOLOGY)
    .option('--kubeconfig <file>', KUBECONFIG)
    .option('--image <image>', IMAGE)
    .option('--timeout <seconds>', 'the time that it may take', seconds)
    .option('--junit <file>', JUNIT)
    .option('-y, --yes', YES)
    .option('--json', 'print JSON')
    .addHelpText('after', examples('smoke socle', 'smoke prod --yes --json'))
    .action((name, options) =>
      run(async (shell) => (await import('../commands/scenarios.ts')).smoke(shell, name, options)),
    );
};

function seconds(text: string): number {
  const value = Number(text);
  if (!(value > 0 && value <= 86_400)) throw new InvalidArgumentError('Give a number of seconds, up to 86400.');
  return value;
}
