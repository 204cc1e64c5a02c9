import {
  chmodSync,
  mkdirSync,
  readdirSync,
  realpathSync,
  renameSync,
  rmdirSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { CadastreError, messageOf } from '../errors.ts';
import { isAlive } from '../pids.ts';
import { statIfAny } from './disk.ts';
import type { FileEdit } from './tree.ts';

export interface WriteOptions {
  /** Permissions. By default a file keeps those that it had. */
  readonly mode?: number;
  /** Waits until the bytes are on the disk: for what cannot be made again. */
  readonly flush?: boolean;
}

const STAGED = /^(\..+\.cadastre-)(\d+)$/s;

interface Staged {
  readonly temporary: string;
  readonly target: string;
}

/** Replaces a file in one step, making its folders. A symlink stays a symlink. */
export function writeFileAtomically(
  file: string,
  content: Uint8Array | string,
  options: WriteOptions = {},
): void {
  applyEdits('.', [{ path: file, content: Buffer.from(content) }], { flush: true, ...options });
}

/**
 * Writes every file beside its place, then renames them in the order given. A full disk therefore
 * changes nothing, and a kill leaves each file either old or new. What a killed write left beside a
 * file goes with its next write.
 */
export function applyEdits(
  root: string,
  edits: readonly FileEdit[],
  options: WriteOptions = {},
): void {
  const staged: Staged[] = [];
  try {
    for (const { path, content } of edits) {
      if (content) writing(path, () => stage(resolve(root, path), content, options, staged));
    }
    removeLeftovers(staged.map(({ target }) => target));
    for (const { temporary, target } of staged) {
      writing(target, () => renameSync(temporary, target));
    }
  } catch (error) {
    for (const { temporary } of staged) rmSync(temporary, { force: true });
    throw error;
  }
  for (const { path, content } of edits) {
    if (!content) writing(path, () => remove(root, path));
  }
}

/** Whether a path is what a killed write leaves behind. */
export function isStagedFile(path: string): boolean {
  return STAGED.test(basename(path));
}

function stage(
  file: string,
  content: Uint8Array,
  { mode, flush }: WriteOptions,
  staged: Staged[],
): void {
  const existing = statIfAny(file);
  if (existing && !existing.isFile()) {
    throw new Error('something that is not a file is in its place');
  }
  const target = existing ? realpathSync(file) : file;
  const temporary = stagingPath(target);
  const permissions = mode ?? existing?.mode;
  mkdirSync(dirname(target), { recursive: true });
  rmSync(temporary, { force: true });
  staged.push({ temporary, target });
  writeFileSync(temporary, content, { flag: 'wx', mode: permissions, flush });
  if (permissions !== undefined) chmodSync(temporary, permissions);
}

/** Where this process stages a new version of a file, before renaming it into place. */
export function stagingPath(file: string): string {
  return join(dirname(file), `.${basename(file).slice(0, 100)}.cadastre-${process.pid}`);
}

/** The staged versions that lie beside some files, with the process that wrote each. */
export function stagedVersions(files: readonly string[]): { path: string; pid: number }[] {
  const own = new Set(files.map(stagingPath));
  const folders = new Set(files.map((file) => dirname(file)));
  return [...folders].flatMap((folder) =>
    readdirSync(folder).flatMap((name) => {
      const [, stem, pid] = STAGED.exec(name) ?? [];
      if (!stem || !own.has(join(folder, stem + process.pid))) return [];
      return { path: join(folder, name), pid: Number(pid) };
    }),
  );
}

/** Removes the staged versions of some files that killed processes left behind. */
export function removeLeftovers(files: readonly string[]): void {
  try {
    for (const { path, pid } of stagedVersions(files)) {
      if (pid !== process.pid && !isAlive(pid)) rmSync(path);
    }
  } catch {
    // A leftover that cannot be removed does not stop the write.
  }
}

/** Removes a file, and the folders under the root that are then empty. */
function remove(root: string, path: string): void {
  rmSync(resolve(root, path), { force: true });
  try {
    for (let folder = dirname(path); !/^\.*$/.test(basename(folder)); folder = dirname(folder)) {
      rmdirSync(resolve(root, folder));
    }
  } catch {
    // The folder still holds something.
  }
}

function writing(path: string, write: () => void): void {
  try {
    write();
  } catch (cause) {
    const remedy = 'Check the free space and the permissions, then try again.';
    throw new CadastreError(`${path} cannot be written (${messageOf(cause)}).`, remedy, { cause });
  }
}
