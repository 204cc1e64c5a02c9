import { InvalidArgumentError } from '@commander-js/extra-typings';
import { BENCH, JSON_OUTPUT, KUBECONFIG, TOPOLOGY } from './arguments.ts';
import { type Define, examples } from './define.ts';

const UNIT_SECONDS: Readonly<Record<string, number>> = { m: 60, h: 3600, d: 86_400 };
/** Kubernetes signs nothing shorter. */
const SHORTEST_SECONDS = 600;
const LONGEST_SECONDS = 365 * 86_400;

export const defineAccessCommands: Define = (program, run) => {
  program.commandsGroup('Get in:');

  program
    .command('kubeconfig')
    .description("print the cluster's kubeconfig, or issue a named one that expires")
    .argument('[topology]', TOPOLOGY)
    .option('--user <name>', 'issue one for this user', subjectName)
    .option('--group <name>', 'a group of that user; may be repeated', subjectNames)
    .option('--ttl <time>', 'how long it lasts, such as 30m, 8h or 7d (default: 8h)', lifetime)
    .option('-o, --output <file>', 'the file to write (default: standard output)')
    .option('--bench', BENCH)
    .option('--kubeconfig <file>', KUBECONFIG)
    .option('-y, --yes', 'replace the file if it exists')
    .option('--json', JSON_OUTPUT)
    .addHelpText(
      'after',
      examples(
        'kubeconfig prod -o ~/.kube/prod',
        'kubeconfig prod --user on-call --group viewers --ttl 8h -o ~/on-call.kubeconfig',
      ),
    )
    .action((name, options) =>
      run(async (shell) =>
        (await import('../commands/kubeconfig.ts')).kubeconfig(shell, name, options),
      ),
    );

  program
    .command('access')
    .description("list each layer's addresses, and how to log in")
    .argument('[topology]', TOPOLOGY)
    .option('--show-passwords', 'also read and print the passwords')
    .option('--bench', BENCH)
    .option('--kubeconfig <file>', KUBECONFIG)
    .option('--json', JSON_OUTPUT)
    .addHelpText('after', examples('access prod', 'access prod --show-passwords'))
    .action((name, options) =>
      run(async (shell) => (await import('../commands/access.ts')).access(shell, name, options)),
    );

  program
    .command('exec')
    .description("run a tool with the topology's KUBECONFIG and ANSIBLE_INVENTORY")
    .argument('<topology>', 'a name or a path')
    .argument('<command...>', 'the tool and its arguments, after "--"')
    .option('--bench', BENCH)
    .option('--kubeconfig <file>', KUBECONFIG)
    .addHelpText(
      'after',
      examples('exec prod -- kubectl get pods -A', 'exec prod -- ansible workers -m ping'),
    )
    .action((name, command, options) =>
      run(async (shell) =>
        (await import('../commands/exec.ts')).exec(shell, name, command, options),
      ),
    );
};

function subjectName(text: string): string {
  if (!/^[^\s,\p{C}](?:[^,\p{C}]{0,62}[^\s,\p{C}])?$/u.test(text)) {
    throw new InvalidArgumentError(
      'Give one name of 1 to 64 characters, with no comma, and no space at either end.',
    );
  }
  return text;
}

function subjectNames(text: string, earlier: string[] = []): string[] {
  return [...earlier, subjectName(text)];
}

function lifetime(text: string): number {
  const [, amount, unit = ''] = /^(\d+)([mhd])$/.exec(text) ?? [];
  const seconds = Number(amount) * (UNIT_SECONDS[unit] ?? 0);
  if (!(seconds >= SHORTEST_SECONDS && seconds <= LONGEST_SECONDS)) {
    throw new InvalidArgumentError('Give a time from 10m to 365d, such as 30m, 8h or 7d.');
  }
  return seconds;
}
