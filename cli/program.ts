import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { Command, CommanderError, type CommandUnknownOpts } from '@commander-js/extra-typings';
import { CadastreError, explanationOf, messageOf } from '../core/errors.ts';
import { cadastreVersion } from '../core/package-files.ts';
import { printable } from '../core/text.ts';
import { defineClusterCommands } from './definitions/cluster.ts';
import { defineConvergeCommands } from './definitions/converge.ts';
import type { Define, Run } from './definitions/define.ts';
import { defineDriftCommands } from './definitions/drift.ts';
import { defineProofCommands } from './definitions/proof.ts';
import { defineReviewCommands } from './definitions/review.ts';
import { defineSetupCommands } from './definitions/setup.ts';
import { type ExitCode, processShell } from './shell.ts';
import { fitted } from './wrap.ts';

export const GROUPS: readonly Define[] = [
  defineSetupCommands,
  defineReviewCommands,
  defineClusterCommands,
  defineDriftCommands,
  defineConvergeCommands,
  defineProofCommands,
];

export async function runProgram(args: readonly string[]): Promise<ExitCode> {
  let exitCode: ExitCode = 0;
  const program = new Command('cadastre')
    .description('Keeps a Kubernetes cluster true to one topology file in Git.')
    .version(cadastreVersion())
    .option('-C <dir>', 'run as if started in this folder')
    .option('--no-input', 'never prompt')
    .configureHelp({ showGlobalOptions: true })
    .exitOverride();
  const run: Run = async (body) => {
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
    const width = process.stderr.columns || Number.POSITIVE_INFINITY;
    process.stderr.write(`${fitted(`error: ${describeFailure(error)}`, width)}\n`);
    return 2;
  }
}

function argumentsToParse(args: readonly string[], { commands }: CommandUnknownOpts): string[] {
  const place = args[0] === '-C' ? 2 : 0;
  // With no command, a person gets the assistant, and a script the help.
  if (args.length === place && processShell('.', true).interactive) return [...args, 'assist'];
  // Commander would answer a mistyped command's --help with the general help, and not with the near name.
  const word = args[place] ?? 'help';
  const isMistyped = !word.startsWith('-') && word !== 'help' && !commands.some((command) => command.name() === word);
  return isMistyped ? args.slice(0, place + 1) : [...args];
}

function existingFolder(folder: string): string {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
    throw new CadastreError(`There is no folder ${folder}.`, 'Give -C the folder of your repository.');
  }
  return resolve(folder);
}

function describeFailure(error: unknown): string {
  const explanation = explanationOf(error);
  if (explanation) return printable(explanation);
  if (process.env.CADASTRE_DEBUG && error instanceof Error) return error.stack ?? error.message;
  return `${printable(messageOf(error))} (set CADASTRE_DEBUG=1 to see where this came from)`;
}
