import { Option } from '@commander-js/extra-typings';
import { BENCH, JOBS, JSON_OUTPUT, KUBECONFIG, names, TOPOLOGY, wholeNumber } from './arguments.ts';
import { type Define, examples } from './define.ts';

const TO = 'only this step or alias, and what it needs';
const MISSING = 'only the steps that are not there';
const CHECK = "change nothing: run in Ansible's check mode";

export const defineConvergeCommands: Define = (program, run) => {
  program.commandsGroup('Converge:');

  program
    .command('preview')
    .description('show each step, whether it is there, and what "up" would do')
    .argument('[topology]', TOPOLOGY)
    .option('--to <step>', TO)
    .option('--missing', MISSING)
    .option('--bench', BENCH)
    .option('--kubeconfig <file>', KUBECONFIG)
    .addOption(new Option('--mermaid', 'print a Mermaid graph').conflicts('json'))
    .option('--json', JSON_OUTPUT)
    .addHelpText('after', examples('preview prod', 'preview prod --to monitoring --mermaid'))
    .action((name, options) =>
      run(async (shell) => (await import('../commands/preview.ts')).preview(shell, name, options)),
    );

  program
    .command('next')
    .description('name the first step that is not there, and run it on request')
    .argument('[topology]', TOPOLOGY)
    .option('--to <step>', TO)
    .addOption(new Option('--missing', MISSING).hideHelp())
    .option('--run', 'run it')
    .option('-y, --yes', 'run it without asking')
    .option('--bench', BENCH)
    .option('--kubeconfig <file>', KUBECONFIG)
    .option('--json', JSON_OUTPUT)
    .addHelpText('after', examples('next prod', 'next prod --run'))
    .action((name, options) =>
      run(async (shell) => (await import('../commands/next.ts')).next(shell, name, options)),
    );

  program
    .command('up')
    .description('bring the machines and the cluster to the topology')
    .argument('[topology]', TOPOLOGY)
    .option('--to <step>', TO)
    .addOption(
      new Option('--only <step>', 'only this step, if what it needs is there').conflicts('to'),
    )
    .option('--limit <nodes>', 'change only these nodes, separated by commas', names)
    .option('--missing', MISSING)
    .option('--check', CHECK)
    .option('--claim', "mark a cluster that has no marker as this topology's")
    .option('-j, --jobs <number>', JOBS, wholeNumber)
    .option('--bench', BENCH)
    .option('--kubeconfig <file>', KUBECONFIG)
    .option('-y, --yes', 'do not ask')
    .addOption(new Option('--confirm <name>', "the topology's name, which must match").hideHelp())
    .option('--json', JSON_OUTPUT)
    .addHelpText(
      'after',
      examples(
        'up prod',
        'up prod --to ceph --check',
        'up prod --only monitoring',
        'up prod --limit node1,node2',
        'up prod --bench --missing --yes',
      ),
    )
    .action((name, options) =>
      run(async (shell) => (await import('../commands/up.ts')).up(shell, name, options)),
    );

  program
    .command('down')
    .description('undo the steps, last first')
    .argument('[topology]', TOPOLOGY)
    .option('--from <step>', 'only this step or alias, and what needs it')
    .option('--wipe-disks', "also erase the nodes' declared data disks")
    .option('--check', CHECK)
    .option('--bench', BENCH)
    .option('--kubeconfig <file>', KUBECONFIG)
    .option('--confirm <name>', "the topology's name, which a prod target needs")
    .option('-y, --yes', 'do not ask')
    .option('--json', JSON_OUTPUT)
    .addHelpText(
      'after',
      examples('down socle', 'down prod --from monitoring --confirm prod --yes'),
    )
    .action((name, options) =>
      run(async (shell) => (await import('../commands/down.ts')).down(shell, name, options)),
    );

  program
    .command('reboot')
    .description('drain and reboot the nodes, one at a time')
    .argument('[topology]', TOPOLOGY)
    .argument('[nodes...]', 'only these (default: all that are not in maintenance)')
    .option('--if-needed', 'only the hosts that ask for a reboot')
    .option('--bench', BENCH)
    .option('--kubeconfig <file>', KUBECONFIG)
    .option('-y, --yes', 'do not ask')
    .option('--json', JSON_OUTPUT)
    .addHelpText('after', examples('reboot prod --if-needed', 'reboot prod node1 node2'))
    .action((name, nodes, options) =>
      run(async (shell) =>
        (await import('../commands/reboot.ts')).reboot(shell, name, nodes, options),
      ),
    );

  program
    .command('runs')
    .description('list the recorded runs, oldest first, and say what is proven and converged')
    .argument('[topology]', 'a name or a path (default: all)')
    .option('-n, --last <number>', 'only the latest ones', wholeNumber)
    .option('--id <id>', "show one run's steps and failure")
    .addOption(new Option('--check', 'exit 1 if a bench proof is stale or missing').conflicts('id'))
    .option('--json', JSON_OUTPUT)
    .addHelpText('after', examples('runs', 'runs prod --last 5 --json', 'runs --check'))
    .action((name, options) =>
      run(async (shell) => (await import('../commands/runs.ts')).runs(shell, name, options)),
    );
};
