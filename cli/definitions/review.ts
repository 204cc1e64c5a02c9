import { type Define, examples } from './define.ts';

const SEVERAL = 'names or paths (default: all)';
const JSON_OUTPUT = 'print JSON';

export const defineReviewCommands: Define = (program, run) => {
  program.commandsGroup('Describe and review:');

  program
    .command('validate')
    .description('check topologies and cadastre.yaml')
    .argument('[topology...]', SEVERAL)
    .option('--json', JSON_OUTPUT)
    .addHelpText('after', examples('validate', 'validate prod --json'))
    .action((names, options) =>
      run(async (shell) => (await import('../commands/validate.ts')).validate(shell, names, options)),
    );

  program
    .command('show')
    .description('print a topology with its defaults filled in')
    .argument('[topology]', 'a name or a path (default: the active one)')
    .option('--json', JSON_OUTPUT)
    .addHelpText('after', examples('show prod', 'show prod --json'))
    .action((name, options) => run(async (shell) => (await import('../commands/show.ts')).show(shell, name, options)));

  program
    .command('generate')
    .description('write inventories, variables, Lima configs and artifacts')
    .argument('[topology...]', SEVERAL)
    .option('--json', JSON_OUTPUT)
    .addHelpText('after', examples('generate', 'generate topologies/prod.yaml'))
    .action((names, options) =>
      run(async (shell) => (await import('../commands/generate.ts')).generate(shell, names, options)),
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
};
