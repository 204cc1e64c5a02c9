import { type Define, examples } from './define.ts';

const JSON_OUTPUT = 'print JSON';

export const defineSetupCommands: Define = (program, run) => {
  program.commandsGroup('Get started:');

  program
    .command('adopt')
    .description('turn an Ansible inventory into a topology, and prove it')
    .argument('<inventory...>', 'a file or a folder, as Ansible takes it after -i')
    .option('-o, --output <file>', 'the topology to write (default: stdout)')
    .option('--control <names>', 'the groups or hosts that are control nodes (default: the usual names)', names)
    .option('--worker <names>', 'those that are workers (default: the usual names)', names)
    .option('--storage <names>', 'those that hold storage (default: the workers)', names)
    .option('-y, --yes', 'replace the file if it exists')
    .option('--json', JSON_OUTPUT)
    .addHelpText(
      'after',
      examples(
        'adopt inventory/hosts.ini -o topologies/prod.yaml',
        'adopt hosts.yaml --control heads --worker cpu,gpu',
      ),
    )
    .action((sources, options) =>
      run(async (shell) => (await import('../commands/adopt.ts')).adopt(shell, sources, options)),
    );
};

/** An option that takes names with commas, and may be given again. */
function names(text: string, earlier: string[] | undefined): string[] {
  return [...(earlier ?? []), ...text.split(/[\s,]+/).filter(Boolean)];
}
