import { Option } from '@commander-js/extra-typings';
import { JSON_OUTPUT, TOPOLOGY } from './arguments.ts';
import { type Define, examples } from './define.ts';

const SEVERAL = 'names or paths (default: all)';

export const defineReviewCommands: Define = (program, run) => {
  program.commandsGroup('Describe and review:');

  program
    .command('validate')
    .description('check topologies and cadastre.yaml')
    .argument('[topology...]', SEVERAL)
    .option('--json', JSON_OUTPUT)
    .addHelpText('after', examples('validate', 'validate prod --json'))
    .action((names, options) =>
      run(async (shell) =>
        (await import('../commands/validate.ts')).validate(shell, names, options),
      ),
    );

  program
    .command('show')
    .description('print a topology with its defaults filled in')
    .argument('[topology]', TOPOLOGY)
    .option('--origin', 'say which file and line each value comes from')
    .option('--against <other>', 'print only how it differs from another topology')
    .option('--json', JSON_OUTPUT)
    .addHelpText(
      'after',
      examples('show prod', 'show prod --origin', 'show prod --against staging --json'),
    )
    .action((name, options) =>
      run(async (shell) => (await import('../commands/show.ts')).show(shell, name, options)),
    );

  program
    .command('generate')
    .description('write inventories, variables, Lima configs and artifacts')
    .argument('[topology...]', SEVERAL)
    .option('--json', JSON_OUTPUT)
    .addHelpText('after', examples('generate', 'generate topologies/prod.yaml'))
    .action((names, options) =>
      run(async (shell) =>
        (await import('../commands/generate.ts')).generate(shell, names, options),
      ),
    );

  program
    .command('diff')
    .description('check that generated files are byte for byte what they should be')
    .argument('[topology...]', SEVERAL)
    .option('--json', JSON_OUTPUT)
    .addHelpText('after', examples('diff', 'diff prod'))
    .action((names, options) =>
      run(async (shell) => (await import('../commands/diff.ts')).diff(shell, names, options)),
    );

  program
    .command('review')
    .description('report what a change does to the cluster, as a pull request would')
    .requiredOption('--base <ref>', 'the branch or commit to merge into')
    .option('--head <ref>', 'what to merge (default: the work tree)')
    .option('--allow-destructive', 'let a destructive change pass')
    .option('--offline', 'fetch no chart')
    .option('--json', JSON_OUTPUT)
    .addOption(new Option('--markdown', 'print the report as GitHub shows it').conflicts('json'))
    .addHelpText(
      'after',
      examples('review --base main', 'review --base origin/main --head add-workers --json'),
    )
    .action((options) =>
      run(async (shell) => (await import('../commands/review.ts')).review(shell, options)),
    );
};
