import { JSON_OUTPUT, KUBECONFIG, names, TOPOLOGY } from './arguments.ts';
import { type Define, examples } from './define.ts';

const BENCH = "act on the topology's projection on Lima, NAME-bench";

export const defineBackupCommands: Define = (program, run) => {
  program.commandsGroup('Back up and restore:');

  program
    .command('backup')
    .description("save etcd and the cluster's keys in an encrypted archive, with no volume data")
    .argument('[topology]', TOPOLOGY)
    .requiredOption('-o, --output <file>', 'the archive to write')
    .requiredOption('--recipient <key>', 'an age public key that can open it; repeatable', names)
    .option('--bench', BENCH)
    .option('--kubeconfig <file>', KUBECONFIG)
    .option('-y, --yes', 'replace the file if it exists')
    .option('--json', JSON_OUTPUT)
    .addHelpText('after', examples('backup prod -o prod.tar.gz.age --recipient age1...'))
    .action((name, options) =>
      run(async (shell) => (await import('../commands/backup.ts')).backup(shell, name, options)),
    );

  program
    .command('restore')
    .description('rebuild the control plane from an archive, or take it back in time')
    .argument('<topology>', 'a name or a path')
    .argument('<file>', 'an archive that "backup" wrote')
    .requiredOption('--identity <file>', 'the file with the age private key that opens it')
    .option('--bench', BENCH)
    .option('--kubeconfig <file>', KUBECONFIG)
    .option('--confirm <name>', "the topology's name, in place of typing it")
    .option('-y, --yes', 'with --confirm, do not ask')
    .option('--json', JSON_OUTPUT)
    .addHelpText('after', examples('restore prod prod.tar.gz.age --identity backup.key'))
    .action((name, file, options) =>
      run(async (shell) =>
        (await import('../commands/restore.ts')).restore(shell, name, file, options),
      ),
    );
};
