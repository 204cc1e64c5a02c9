import { InvalidArgumentError } from '@commander-js/extra-typings';
import {
  BENCH,
  IMAGE,
  JSON_OUTPUT,
  KUBECONFIG,
  names,
  scenarioNames,
  seconds,
  TOPOLOGY,
} from './arguments.ts';
import { type Define, examples } from './define.ts';

const JUNIT = 'also write the results as JUnit XML';
const YES = 'do not ask before acting on a prod target';

/** An empty `--without`, as from an unset variable, must not turn into another question. */
function nodeNames(text: string, earlier?: string[]): string[] {
  if (names(text).length === 0) throw new InvalidArgumentError('Name a node.');
  return names(text, earlier);
}

export const defineClusterCommands: Define = (program, run) => {
  program.commandsGroup('Read and test a cluster:');

  program
    .command('discover')
    .description('write a new topology from a running cluster')
    .option('-o, --output <file>', 'the file to write (default: standard output)')
    .option('--kubeconfig <file>', "the cluster's kubeconfig (default: $KUBECONFIG)")
    .option('-y, --yes', 'replace the file if it exists')
    .option('--json', JSON_OUTPUT)
    .addHelpText('after', examples('discover --kubeconfig admin.conf -o topologies/prod.yaml'))
    .action((options) =>
      run(async (shell) => (await import('../commands/discover.ts')).discover(shell, options)),
    );

  program
    .command('impact')
    .description('say what converging would do to the running workloads; exit 1 if blocked')
    .argument('[topology]', TOPOLOGY)
    .option('--without <node>', 'say what losing this node would do (repeatable)', nodeNames)
    .option('--kubeconfig <file>', KUBECONFIG)
    .option('--json', JSON_OUTPUT)
    .addHelpText('after', examples('impact prod', 'impact prod --without node3 --json'))
    .action((name, options) =>
      run(async (shell) => (await import('../commands/impact.ts')).impact(shell, name, options)),
    );

  program
    .command('scenarios')
    .description('list the scenarios that apply to a topology, or play some')
    .argument('[topology]', TOPOLOGY)
    .option('--play <ids>', 'ids or types, separated by commas, or "all"', scenarioNames)
    .option('--strict', 'exit 1 if a chosen scenario is skipped')
    .option('--bench', BENCH)
    .option('--kubeconfig <file>', KUBECONFIG)
    .option('--image <image>', IMAGE)
    .option('--timeout <seconds>', 'the time that each may take', seconds)
    .option('--junit <file>', JUNIT)
    .option('-y, --yes', YES)
    .option('--json', JSON_OUTPUT)
    .addHelpText(
      'after',
      examples('scenarios prod', 'scenarios socle --play security,pod-kill --junit report.xml'),
    )
    .action((name, options) =>
      run(async (shell) =>
        (await import('../commands/scenarios.ts')).scenarios(shell, name, options),
      ),
    );

  program
    .command('smoke')
    .description('create a namespace and a claim, see them bound, delete them, see them gone')
    .argument('[topology]', TOPOLOGY)
    .option('--layer <name>', 'on a bench, first take this layer down and bring it up again')
    .option('--bench', BENCH)
    .option('--kubeconfig <file>', KUBECONFIG)
    .option('--image <image>', IMAGE)
    .option('--timeout <seconds>', 'the time that it may take', seconds)
    .option('--junit <file>', JUNIT)
    .option('-y, --yes', YES)
    .option('--json', JSON_OUTPUT)
    .addHelpText(
      'after',
      examples('smoke socle', 'smoke prod --yes --json', 'smoke prod --bench --layer gitops'),
    )
    .action((name, options) =>
      run(async (shell) => (await import('../commands/scenarios.ts')).smoke(shell, name, options)),
    );
};
