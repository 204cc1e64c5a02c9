import { readlinkSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import { batched } from '../batch.ts';
import { lstatIfAny } from '../files/disk.ts';
import { blobId } from '../files/snapshot.ts';
import type { SnapshotKind } from '../files/tree.ts';
import type { Git } from './git.ts';

export const MODES = {
  file: '100644',
  executable: '100755',
  link: '120000',
  submodule: '160000',
} as const;

const DELETED = '000000';

/** A file, a link or a submodule, by its path from the folder that git runs in. */
export interface GitLeaf {
  readonly path: string;
  readonly mode: string;
  /** Undefined where the work tree may differ from the index. */
  readonly id?: string;
  readonly onDisk?: boolean;
}

/** A leaf's id in a snapshot, which covers the executable bit too. */
export function snapshotId(id: string | undefined, mode: string): string {
  return `${id}${mode === MODES.executable ? '+x' : ''}`;
}

export function kindOf(mode: string): SnapshotKind {
  if (mode === MODES.submodule) return 'submodule';
  return mode === MODES.link ? 'link' : 'file';
}

export async function commitLeaves(git: Git, revision: string): Promise<GitLeaf[]> {
  const lines = await git.fields(['ls-tree', '-r', '-z', '--end-of-options', revision]);
  return lines.map((line) => {
    const tab = line.indexOf('\t');
    const [mode = '', , id] = line.slice(0, tab).split(' ');
    return { path: line.slice(tab + 1), mode, id };
  });
}

export async function workLeaves(git: Git): Promise<GitLeaf[]> {
  const [lines, edited] = await Promise.all([
    git.fields(['ls-files', '-z', '-v', '--stage', '--others', '--exclude-standard']),
    editedModes(git),
  ]);
  const leaves = lines.flatMap((line) =>
    line.startsWith('?') ? leafOnDisk(git, line.slice(2)) : trackedLeaf(git, line, edited),
  );
  // A file with a conflict is listed once for each side.
  return [...new Map(leaves.map((leaf) => [leaf.path, leaf])).values()];
}

/** Stands for the content of what Git ignores, which is never read. */
export const IGNORED_ID = 'ignored';

/** Each ignored file or folder is one leaf that cannot be looked into, as a submodule is. */
export async function ignoredLeaves(git: Git): Promise<GitLeaf[]> {
  const listing = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory'];
  const paths = await git.fields(listing);
  // A folder is also listed if all that it holds is ignored, and then the contents follow it.
  return paths
    .filter((path, at) => !(path.endsWith('/') && paths[at + 1]?.startsWith(path)))
    .map((path) => ({ path: path.replace(/\/$/, ''), mode: MODES.submodule, id: IGNORED_ID }));
}

/** Gives the id that a leaf on disk would have in a commit, so line ends are converted first. */
export function hashed(git: Git): (leaf: GitLeaf) => Promise<string> {
  const hashFile = batched(async (paths) => {
    const input = paths.map(
      (path) => `"${path.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"\n`,
    );
    return (await git.text(['hash-object', '--stdin-paths'], { input: input.join('') })).split(
      '\n',
    );
  });
  return async ({ path, mode }) => {
    if (mode === MODES.link) return blobId(readlinkSync(join(git.folder, path), 'buffer'));
    if (mode !== MODES.submodule) return hashFile(path);
    const describe = ['describe', '--always', '--dirty', '--abbrev=64', '--exclude=*'];
    return (await git.in(path).attempt(describe)).stdout.toString().trim();
  };
}

/** The mode on disk of each tracked file that may differ from the index. */
async function editedModes(git: Git): Promise<Map<string, string>> {
  const fields = await git.fields([
    'diff-files',
    '-z',
    '--raw',
    '--relative',
    '--ignore-submodules=untracked',
  ]);
  const modes = new Map<string, string>();
  for (let at = 0; at < fields.length; at += 2) {
    modes.set(fields[at + 1] ?? '', fields[at]?.split(' ')[1] ?? DELETED);
  }
  return modes;
}

function trackedLeaf(git: Git, line: string, edited: ReadonlyMap<string, string>): GitLeaf[] {
  const tab = line.indexOf('\t');
  const path = line.slice(tab + 1);
  const [tag = '', mode = '', id] = line.slice(0, tab).split(' ');
  if (tag === 'H') {
    const modeOnDisk = edited.get(path);
    if (modeOnDisk === undefined) return [{ path, mode, id, onDisk: true }];
    return modeOnDisk === DELETED ? [] : [{ path, mode: modeOnDisk, onDisk: true }];
  }
  // Git has not compared this file: it has a conflict, or is marked as unchanged or as sparse.
  const found = leafOnDisk(git, path);
  return found.length === 0 && tag.toUpperCase() === 'S' ? [{ path, mode, id }] : found;
}

/** Git lists a repository that is nested in this one as its folder, with a final slash. */
function leafOnDisk(git: Git, listed: string): GitLeaf[] {
  const path = listed.replace(/\/$/, '');
  const stats = lstatIfAny(join(git.folder, path));
  return stats ? [{ path, mode: modeOf(stats), onDisk: true }] : [];
}

function modeOf(stats: Stats): string {
  if (stats.isSymbolicLink()) return MODES.link;
  if (stats.isDirectory()) return MODES.submodule;
  return stats.mode & 0o100 ? MODES.executable : MODES.file;
}
