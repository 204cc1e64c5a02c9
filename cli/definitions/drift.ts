import { InvalidArgumentError, Option } from '@commander-js/extra-typings';
import { JSON_OUTPUT, KUBECONFIG, names, TOPOLOGY } from './arguments.ts';
import { type Define, examples } from './define.ts';

const KINDS = ['evolution', 'accident'] as const;
const DEEP = "also check the hosts, and run the steps' read playbooks";

/** An empty `--only`, as from an unset variable, must not stand for every item. */
function itemKeys(text: string, earlier?: string[]): string[] {
  if (names(text).length === 0) {
    throw new InvalidArgumentError('Give the key of an item, such as undeclared-node:node3.');
  }
  return names(text, earlier);
}

export const defineDriftCommands: Define = (program, run) => {
  program.commandsGroup('Follow drift:');

  program
    .command('status')
    .description('set what is declared beside what is real; exit 1 on drift')
    .argument('[topology]', TOPOLOGY)
    .addOption(new Option('--all', 'one line for each topology').conflicts(['deep', 'kubeconfig']))
    .option('--health', 'also exit 1 on ill health')
    .option('--deep', DEEP)
    .option('--kubeconfig <file>', KUBECONFIG)
    .option('--json', JSON_OUTPUT)
    .addHelpText(
      'after',
      examples(
        'status prod',
        'status --all',
        'status prod --health --deep',
        'status prod --kubeconfig reader.conf --json',
      ),
    )
    .action((name, options) =>
      run(async (shell) =>
        options.all
          ? (await import('../commands/fleet.ts')).fleetStatus(shell, name, options)
          : (await import('../commands/status.ts')).status(shell, name, options),
      ),
    );

  program
    .command('refresh')
    .description("bring a cluster's new nodes, roles and layers into its topology")
    .argument('[topology]', TOPOLOGY)
    .option('--dry-run', 'show the diff and write nothing')
    .option('--prune', 'also remove the nodes and layers that are gone')
    .option('--only <key>', 'bring in only this item and those it needs (repeatable)', itemKeys)
    .option('--refuse <key>', 'record this item as an accident instead (repeatable)', itemKeys)
    .option('--issue <link>', 'where the fix of what you refuse is tracked: a number or a URL')
    .option('--deep', DEEP)
    .option('--kubeconfig <file>', KUBECONFIG)
    .option('-y, --yes', 'do not ask')
    .option('--json', JSON_OUTPUT)
    .addHelpText(
      'after',
      examples(
        'refresh prod',
        'refresh prod --prune --dry-run',
        'refresh prod --only undeclared-node:node3',
        'refresh prod --refuse undeclared-layer:gitops --issue 42',
      ),
    )
    .action((name, options) =>
      run(async (shell) => (await import('../commands/refresh.ts')).refresh(shell, name, options)),
    );

  const body = (): Promise<typeof import('../commands/drifts.ts')> =>
    import('../commands/drifts.ts');
  const drifts = program
    .command('drifts')
    .description('list and check the drift registry, or add or close an entry')
    .addHelpText(
      'after',
      examples('drifts --json', 'drifts --status open', 'drifts --check', 'drifts show D4'),
    );

  drifts
    .command('list', { isDefault: true })
    .description('list the entries, oldest first; exit 1 if one has a mistake')
    .option('--status <status>', 'open, in-progress, resolved or obsolete')
    .addOption(new Option('--kind <kind>', 'only this kind').choices(KINDS))
    .option('--topology <name>', "only this topology's")
    .option('--check', 'print only the mistakes')
    .option('--json', JSON_OUTPUT)
    .addHelpText('after', examples('drifts --topology prod --kind evolution'))
    .action((options) => run(async (shell) => (await body()).listDrifts(shell, options)));

  drifts
    .command('show')
    .description('print one entry in full')
    .argument('<id>')
    .option('--json', JSON_OUTPUT)
    .addHelpText('after', examples('drifts show D4'))
    .action((id, options) => run(async (shell) => (await body()).showDrift(shell, id, options)));

  drifts
    .command('add')
    .description('record a drift')
    .argument('<summary>', 'what was seen')
    .option('--issue <link>', 'a number or a URL; an open entry needs one')
    .option('--topology <name>', 'the topology that it concerns')
    .option('--cause <text>', 'why it happened')
    .option('--fix <text>', 'what was done, or is to be')
    .option('--status <status>', 'open, in-progress, resolved or obsolete', 'open')
    .addOption(
      new Option('--kind <kind>', 'whether it was intended')
        .choices(KINDS)
        .default('accident' as const),
    )
    .option('--json', JSON_OUTPUT)
    .addHelpText('after', examples('drifts add "Swap is back on node2" --topology prod --issue 42'))
    .action((summary, options) =>
      run(async (shell) => (await body()).addDrift(shell, summary, options)),
    );

  drifts
    .command('close')
    .description('mark an open entry as resolved')
    .argument('<id>')
    .option('--fix <text>', 'what was done')
    .option('--obsolete', 'it was not fixed, and no longer applies')
    .option('--json', JSON_OUTPUT)
    .addHelpText('after', examples('drifts close D4 --fix "The playbook masks the swap unit"'))
    .action((id, options) => run(async (shell) => (await body()).closeDrift(shell, id, options)));
};
