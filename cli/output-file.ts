import { relative, resolve, sep } from 'node:path';
import { CadastreError } from '../core/base/errors.ts';
import { lstatIfAny, statIfAny } from '../core/base/files/disk.ts';
import type { FileEdit } from '../core/base/files/tree.ts';
import { isUnchanged } from '../core/base/files/unchanged.ts';
import { CONFIG_FILE } from '../core/model/config/config.ts';
import { confirmChange } from './prompt.ts';
import type { Shell } from './shell.ts';

const ANOTHER = 'Give -o the name of a new file.';

/**
 * The file of `-o`, relative to the repository, or undefined for stdout. Not even `--yes` replaces
 * an input, or writes under a path among the `inputs`.
 */
export function outputFile(
  { cwd }: Shell,
  output: string | undefined,
  inputs: readonly string[],
): string | undefined {
  if (output === undefined || output === '-') return undefined;
  const path = resolve(cwd, output);
  const file = relative(cwd, path) || '.';
  const found = statIfAny(path);
  if (found?.isDirectory() || output.endsWith('/')) {
    throw new CadastreError(`${file} is a folder.`, ANOTHER);
  }
  const isRead = (input: string): boolean => {
    const other = statIfAny(input);
    const isSameFile = found !== undefined && found.ino === other?.ino && found.dev === other.dev;
    return isSameFile || `${path}${sep}`.startsWith(input + sep);
  };
  if (![CONFIG_FILE, ...inputs].some((input) => isRead(resolve(cwd, input)))) return file;
  throw new CadastreError(`${file} is read by this command.`, ANOTHER);
}

/** Overwriting a file needs `--yes` or a confirmation. */
export async function mayReplace(
  shell: Shell,
  file: string,
  yes: boolean | undefined,
  remedy: string,
): Promise<boolean> {
  if (yes || !lstatIfAny(resolve(shell.cwd, file))) return true;
  if (shell.interactive) return confirmChange(shell, `${file} exists. Replace it?`, false);
  throw new CadastreError(`${file} exists, and is left as it is.`, remedy);
}

/** Leave to replace a file does not cover what was written to it afterwards. */
export function requireUnchanged({ cwd }: Shell, seen: FileEdit): void {
  if (isUnchanged(cwd, seen)) return;
  throw new CadastreError(
    `${seen.path} was written while this command ran, and is left as it is.`,
    'Look at it, then try again.',
  );
}
