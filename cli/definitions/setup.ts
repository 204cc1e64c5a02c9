import { Option } from '@commander-js/extra-typings';
import { BACKENDS, PROFILES, TERRAINS } from '../../core/model/topology/topology.ts';
import { JSON_OUTPUT, KUBECONFIG, names, TOPOLOGY } from './arguments.ts';
import { type Define, examples } from './define.ts';

export const defineSetupCommands: Define = (program, run) => {
  program.commandsGroup('Get started:');

  program
    .command('init')
    .description('write a topology and cadastre.yaml, and write or update the workflows')
    .argument('[name]', "the new topology's name (default: prod, or dev on terrain local)")
    .addOption(
      new Option('--terrain <terrain>', 'where the nodes are (default: baremetal)').choices(
        TERRAINS,
      ),
    )
    .addOption(new Option('--profile <profile>', 'the layers (default: base)').choices(PROFILES))
    .addOption(
      new Option('--storage <backend>', 'where volumes live (default: local-path)').choices(
        BACKENDS,
      ),
    )
    .option('--control <hosts>', 'the control nodes, each NAME, ADDRESS or NAME=ADDRESS', names)
    .option('--worker <hosts>', 'the workers (default: the control nodes)', names)
    .option('--user <name>', 'the SSH user')
    .option('--vip <address>', 'a free address for the API server, with several control nodes')
    .option('--range <range>', 'the addresses that Services get (default: node ports)')
    .option('--kubernetes <version>', 'the version to pin (default: the newest supported minor)')
    .option('--workflows <names>', 'such as review, or all, or none (default: all)', names)
    .option(
      '--action <ref>',
      "the Action's OWNER/REPOSITORY@REF (default: the one in use, else the copy ./.github/actions/cadastre)",
    )
    .option('-y, --yes', 'take the defaults without asking')
    .option('--json', JSON_OUTPUT)
    .addHelpText(
      'after',
      examples('init', 'init prod --control 192.0.2.10 --worker 192.0.2.11,192.0.2.12 --yes'),
    )
    .action((name, options) =>
      run(async (shell) => (await import('../commands/init.ts')).init(shell, name, options)),
    );

  program
    .command('adopt')
    .description('turn an Ansible inventory into a topology, and prove it')
    .argument('<inventory...>', 'a file or a folder, as Ansible takes it after -i')
    .option('-o, --output <file>', 'the topology to write (default: standard output)')
    .option(
      '--control <names>',
      'the groups or hosts that are control nodes (default: the usual names)',
      names,
    )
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

  program
    .command('use')
    .description('make a topology the active one')
    .argument('[topology]', 'a name or a path (default: ask)')
    .option('--json', JSON_OUTPUT)
    .addHelpText('after', examples('use prod'))
    .action((name, options) =>
      run(async (shell) => (await import('../commands/use.ts')).use(shell, name, options)),
    );

  program
    .command('doctor')
    .description('check the tools, SSH and the cluster, and give the fix for each')
    .argument('[topology]', TOPOLOGY)
    .option('--kubeconfig <file>', KUBECONFIG)
    .option('--offline', 'contact neither the nodes nor the cluster')
    .option('--json', JSON_OUTPUT)
    .addHelpText('after', examples('doctor', 'doctor prod --json'))
    .action((name, options) =>
      run(async (shell) => (await import('../commands/doctor.ts')).doctor(shell, name, options)),
    );

  program
    .command('assist')
    .description('be guided from the topology to a verified cluster, as by a bare "cadastre"')
    .argument('[topology]', TOPOLOGY)
    .option('--kubeconfig <file>', KUBECONFIG)
    .addHelpText('after', examples('assist', 'assist prod'))
    .action((name, options) =>
      run(async (shell) => (await import('../commands/assist.ts')).assist(shell, name, options)),
    );
};
