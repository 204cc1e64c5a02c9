// GitHub keeps its own test merge when the base branch moves, so the merge is worked out here.
import { posix } from 'node:path';
import { CadastreError } from '../../base/errors.ts';
import type { Tree, TreeEntry } from '../../base/files/tree.ts';
import { mergeLines } from '../../base/merge-lines.ts';
import { quote } from '../../base/text.ts';
import type { CachedRemote } from './objects.ts';
import { entryAt, remoteTree } from './tree.ts';

/** The ids of three root trees. */
export interface MergeSides {
  readonly ancestor: string;
  readonly ours: string;
  readonly theirs: string;
}

export class MergeConflict extends CadastreError {}

/**
 * What merging two trees on GitHub gives under `folder`. Only what is asked for is fetched, and
 * reading a file that conflicts throws a `MergeConflict`.
 */
export function mergedTree(remote: CachedRemote, sides: MergeSides, folder: string): Tree {
  const { ancestor, ours, theirs } = sides;
  const treeAt = (root: string): Tree => remoteTree(remote, root, folder);

  function idsOf(path: string): Promise<(string | undefined)[]> {
    return Promise.all(
      [ancestor, ours, theirs].map(
        async (root) => (await entryAt(remote, root, posix.join(folder, path)))?.sha,
      ),
    );
  }

  /** The side whose version is taken whole. Undefined where both have changed the path. */
  async function winnerAt(path: string): Promise<string | undefined> {
    const [old, left, right] = await idsOf(path);
    if (right === old || right === left) return ours;
    return left === old ? theirs : undefined;
  }

  async function mergeFile(path: string): Promise<Uint8Array> {
    // Latin-1 gives every byte back as it was.
    const textIn = async (root: string): Promise<string> =>
      Buffer.from(await treeAt(root).read(path)).toString('latin1');
    const merged = (await idsOf(path)).includes(undefined)
      ? undefined
      : mergeLines(await textIn(ancestor), await textIn(ours), await textIn(theirs));
    if (merged !== undefined) return Buffer.from(merged, 'latin1');
    throw new MergeConflict(
      `The changes to ${quote(path)} conflict with those of the default branch.`,
      'Bring the branch up to date.',
    );
  }

  return {
    async list(path) {
      const kept = new Map<string, TreeEntry>();
      for (const root of [ours, theirs]) {
        for (const entry of await treeAt(root).list(path)) {
          const winner = await winnerAt(posix.join(path, entry.name));
          if (winner === undefined || winner === root) kept.set(entry.name, entry);
        }
      }
      return [...kept.values()];
    },

    async read(path) {
      const winner = await winnerAt(path);
      return winner ? treeAt(winner).read(path) : mergeFile(path);
    },
  };
}
