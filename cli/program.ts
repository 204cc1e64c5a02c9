import { resolve } from 'node:path';
import { Command, CommanderError, type CommandUnknownOpts } from '@commander-js/extra-typings';
import { CadastreError, explanationOf, messageOf } from '../core/base/errors.ts';
import { statIfAny } from '../core/base/files/disk.ts';
import { printable, quote, suggest } from '../core/base/text.ts';
import { cadastreVersion } from '../core/package-files.ts';
import { defineAccessCommands } from './definitions/access.ts';
import { defineBackupCommands } from './definitions/backup.ts';
import { defineClusterCommands } from './definitions/cluster.ts';
import { defineConvergeCommands } from './definitions/converge.ts';
import type { CommandRunner, Define } from './definitions/define.ts';
import { defineDriftCommands } from './definitions/drift.ts';
import { defineProofCommands } from './definitions/proof.ts';
import { defineReviewCommands } from './definitions/review.ts';
import { defineSetupCommands } from './definitions/setup.ts';
import { columnsOf, processShell } from './shell.ts';
import { fitted } from './wrap.ts';

export const GROUPS: readonly Define[] = [
  defineSetupCommands,
  defineReviewCommands,
  defineClusterCommands,
  defineDriftCommands,
  defineConvergeCommands,
  defineAccessCommands,
  defineBackupCommands,
  defineProofCommands,
];

export async function runProgram(args: readonly string[]): Promise<number> {
  let exitCode = 0;
  const program = new Command('cadastre')
    .description('Keeps a Kubernetes cluster true to one topology file in Git.')
    .version(cadastreVersion())
    .option('-C <dir>', 'run as if started in this folder')
    .option('--no-input', 'never prompt')
    .configureHelp({ showGlobalOptions: true })
    .exitOverride();
  const run: CommandRunner = async (body) => {
    const { C: folder = '.', input } = program.opts();
    exitCode = await body(processShell(existingFolder(folder), input));
  };
  for (const define of GROUPS) define(program, run);

  try {
    await program.parseAsync(argumentsToParse(args, program), { from: 'user' });
    return exitCode;
  } catch (error) {
    // Commander has already printed its help or its complaint.
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
    process.stderr.write(
      `${fitted(`error: ${describeFailure(error)}`, columnsOf(process.stderr))}\n`,
    );
    return 2;
  }
}

function argumentsToParse(args: readonly string[], program: CommandUnknownOpts): string[] {
  const words = args.filter(
    (arg, at) => arg !== '--no-input' && arg !== '-C' && args[at - 1] !== '-C',
  );
  // With no command, a person gets the assistant, and a script the help.
  const isBare = words.length === 0 && args.at(-1) !== '-C';
  if (isBare && processShell('.', !args.includes('--no-input')).interactive) {
    return [...args, 'assist'];
  }

  const [word = 'help', next = 'help'] = words[0] === 'help' ? words.slice(1) : words;
  // Commander would answer a mistyped command's --help with the general help, and not with the near
  // name.
  if (isUnknownTo(program, word)) return [word];
  // It would also take a mistyped subcommand for an argument of the default one.
  const parent = program.commands.find(
    (command) => command.name() === word && command.commands.length > 0,
  );
  if (parent && isUnknownTo(parent, next)) {
    const known = parent.commands.map((command) => command.name());
    throw new CadastreError(`${word} has no command ${quote(next)}.`, suggest(next, known));
  }
  return [...args];
}

function isUnknownTo({ commands }: CommandUnknownOpts, word: string): boolean {
  return word !== 'help' && !word.startsWith('-') && !commands.some((each) => each.name() === word);
}

function existingFolder(folder: string): string {
  if (!statIfAny(folder)?.isDirectory()) {
    throw new CadastreError(
      `There is no folder ${folder}.`,
      'Give -C the folder of your repository.',
    );
  }
  return resolve(folder);
}

function describeFailure(error: unknown): string {
  const explanation = explanationOf(error);
  if (explanation) return printable(explanation);
  if (process.env.CADASTRE_DEBUG && error instanceof Error) return error.stack ?? error.message;
  return `${printable(messageOf(error))} (set CADASTRE_DEBUG=1 to see where this came from)`;
}
