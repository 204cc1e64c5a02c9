import { cpSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { CadastreError } from '../errors.ts';
import { readDiskFile, statIfAny } from '../files/disk.ts';

interface Sources {
  /** What to give Ansible in place of each source. */
  readonly readable: readonly string[];
  readonly sealed: readonly string[];
  /** The folders of variables that hold a file which can be read. */
  readonly open: readonly string[];
}

const VAULT_HEADER = '$ANSIBLE_VAULT;';
const DEEPEST = 16;

/**
 * Ansible reads nothing of an inventory that has a file of variables which it cannot decrypt. Where there is one,
 * this copies the sources without it, to the same paths under `scratch/copy`.
 */
export function withoutSealedFiles(sources: readonly string[], scratch: string): Sources {
  for (const source of sources) requireOpen(source);
  const folders = [...new Set(sources.flatMap(variableFolders))].filter((path) => statIfAny(path)?.isDirectory());
  const sealed = folders.flatMap((folder) => filesUnder(folder)).filter(isSealed);
  const open = folders.filter((folder) => filesUnder(folder).some((file) => !sealed.includes(file)));
  if (sealed.length === 0) return { readable: sources, sealed, open };

  const copyOf = (path: string): string => join(scratch, 'copy', path);
  const files = new Set([...sources, ...folders].flatMap((path) => filesUnder(path)));
  for (const file of files) {
    if (!sealed.includes(file)) cpSync(file, copyOf(file), { dereference: true });
  }
  return { readable: sources.map(copyOf), sealed, open };
}

function requireOpen(source: string): void {
  const found = statIfAny(source);
  if (!found) throw new CadastreError(`There is no inventory at ${source}.`, 'Give its file or its folder.');
  if (found.isFile() && isSealed(source)) {
    const remedy = 'Cadastre decrypts nothing: adopt a decrypted copy, and keep its secrets as !vault values.';
    throw new CadastreError(`${source} is encrypted as a whole.`, remedy);
  }
}

function variableFolders(source: string): string[] {
  const folder = statIfAny(source)?.isDirectory() ? source : dirname(source);
  return [join(folder, 'group_vars'), join(folder, 'host_vars')];
}

export function filesUnder(path: string, depth = 0): string[] {
  const found = statIfAny(path);
  if (!found?.isDirectory()) return found?.isFile() ? [path] : [];
  const names = depth < DEEPEST ? readdirSync(path).filter((name) => !name.startsWith('.')) : [];
  return names.sort().flatMap((name) => filesUnder(join(path, name), depth + 1));
}

function isSealed(file: string): boolean {
  return Buffer.from(readDiskFile(file).subarray(0, VAULT_HEADER.length)).toString() === VAULT_HEADER;
}
