import { diskTree } from '../files/disk.ts';
import type { Snapshot, SnapshotKind, Tree } from '../files/tree.ts';
import { folderListings } from '../files/virtual.ts';
import { blobReader } from './blobs.ts';
import type { Git } from './git.ts';
import {
  commitLeaves,
  type GitLeaf,
  hashed,
  ignoredLeaves,
  kindOf,
  snapshotId,
  workLeaves,
} from './leaves.ts';

/** A commit's or a tree's content under the folder that `git` runs in. Nothing is checked out. */
export function commitTree(git: Git, revision: string): Promise<Tree> {
  return treeOf(git, (from) => commitLeaves(from, revision));
}

/**
 * The work tree without the files that git ignores, as if all of it were committed. What a sparse
 * checkout leaves out is read from Git.
 */
export function workTree(git: Git): Promise<Tree> {
  return treeOf(git, workLeaves);
}

/** The work tree, with what git ignores in its snapshot too. */
export function workTreeWithIgnored(git: Git): Promise<Tree> {
  return treeOf(git, async (from) =>
    (await Promise.all([workLeaves(from), ignoredLeaves(from)])).flat(),
  );
}

async function treeOf(git: Git, leavesIn: (git: Git) => Promise<GitLeaf[]>): Promise<Tree> {
  const leaves = await leavesIn(git);
  const listings = folderListings(
    leaves.flatMap(({ path, mode }) => {
      const kind = kindOf(mode);
      return kind === 'submodule' ? [] : [{ path, kind }];
    }),
  );
  return {
    list: async (folder) => listings.get(folder) ?? [],
    read: readerOf(git, leaves),
    async snapshot() {
      const { top, folder } = await git.place();
      return snapshotFrom(top, folder, folder === '' ? leaves : await leavesIn(top));
    },
  };
}

function readerOf(git: Git, leaves: readonly GitLeaf[]): Tree['read'] {
  const stored = new Map(leaves.map(({ path, id, onDisk }) => [path, onDisk ? undefined : id]));
  const readBlob = blobReader(git);
  const disk = diskTree(git.folder);
  return (path) => {
    const id = stored.get(path);
    return id ? readBlob(id) : disk.read(path);
  };
}

function snapshotFrom(top: Git, folder: string, leaves: readonly GitLeaf[]): Snapshot {
  const byPath = new Map(leaves.map((leaf) => [leaf.path, leaf]));
  const hashes = new Map<string, Promise<string>>();
  const hash = hashed(top);
  return {
    folder,
    kinds: new Map<string, SnapshotKind>(leaves.map(({ path, mode }) => [path, kindOf(mode)])),
    read: readerOf(top, leaves),
    async idOf(path) {
      const leaf = byPath.get(path);
      if (!leaf) throw new Error(`${path} was never listed.`);
      if (!leaf.id && !hashes.has(path)) hashes.set(path, hash(leaf));
      return snapshotId(leaf.id ?? (await hashes.get(path)), leaf.mode);
    },
  };
}
