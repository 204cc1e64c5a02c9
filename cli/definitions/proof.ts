import { Option } from '@commander-js/extra-typings';
import { IMAGE, JOBS, JSON_OUTPUT, scenarioNames, TOPOLOGY, wholeNumber } from './arguments.ts';
import { type Define, examples } from './define.ts';

export const defineProofCommands: Define = (program, run) => {
  program.commandsGroup('Prove and measure:');

  program
    .command('prove')
    .description('build a topology on Lima, replay it, test it, and take it down')
    .argument('[topology]', TOPOLOGY)
    .option(
      '--scenarios <ids>',
      'also play these ids or types, separated by commas, or "all"',
      scenarioNames,
    )
    .option('--image <image>', IMAGE)
    .option('-j, --jobs <number>', JOBS, wholeNumber)
    .option('-y, --yes', 'do not ask')
    .option('--json', JSON_OUTPUT)
    .addHelpText('after', examples('prove prod', 'prove prod --scenarios security,pod-kill --yes'))
    .action((name, options) =>
      run(async (shell) => (await import('../commands/prove.ts')).prove(shell, name, options)),
    );

  program
    .command('metrics')
    .description('show durations, CPU and memory over the recorded runs')
    .argument('[topology]', 'a name or a path (default: all)')
    .option('-n, --last <number>', 'how many runs of each target (default: 30)', wholeNumber)
    .option('--nodes', "also show each node's figures")
    .addOption(new Option('--markdown', 'print Markdown with charts').conflicts('json'))
    .option('--json', JSON_OUTPUT)
    .addHelpText('after', examples('metrics', 'metrics prod --last 10 --nodes'))
    .action((name, options) =>
      run(async (shell) => (await import('../commands/metrics.ts')).metrics(shell, name, options)),
    );

  program
    .command('advise')
    .description('propose sizes for the Lima VMs and the layers, from recorded runs')
    .argument('[topology]', TOPOLOGY)
    .option('--json', JSON_OUTPUT)
    .addHelpText('after', examples('advise socle'))
    .action((name, options) =>
      run(async (shell) => (await import('../commands/advise.ts')).advise(shell, name, options)),
    );
};
