import type { Command } from '@commander-js/extra-typings';
import type { Shell } from '../shell.ts';

/** Runs a command's body and makes its result the exit code. Only `exec` goes past 2. */
export type CommandRunner = (body: (shell: Shell) => Promise<number>) => Promise<void>;

/**
 * Declares a group of commands. Each loads its body with `import()`, so that a command pays only
 * for itself.
 */
export type Define = (program: Command, run: CommandRunner) => void;

/** The text that closes a command's `--help`. */
export function examples(...commands: string[]): string {
  return `\nExamples:\n${commands.map((command) => `  $ cadastre ${command}`).join('\n')}`;
}
