import { posix } from 'node:path';
import { type Tree, type TreeEntry, UnreadableFile } from '../../base/files/tree.ts';
import { kindOf, snapshotId } from '../../base/git/leaves.ts';
import { quote } from '../../base/text.ts';
import {
  blobBytes,
  type CachedRemote,
  type GitEntry,
  treeEntries,
  treeLeaves,
  treeOf,
} from './objects.ts';

/** Where a branch stands. */
export interface Tip {
  readonly branch: string;
  readonly commit: string;
  readonly tree: string;
}

export const FILE_MODE = '100644';
const FOLDER_MODE = '040000';
const MOST_MEGABYTES = 16;

// A submodule is left out: it is another repository.
const KINDS: Readonly<Record<string, TreeEntry['kind']>> = {
  [FOLDER_MODE]: 'folder',
  [FILE_MODE]: 'file',
  '100755': 'file',
  '120000': 'link',
};

export async function readTip(remote: CachedRemote, branch: string): Promise<Tip> {
  const { data } = await remote.github.rest.git.getRef({
    ...remote.repository,
    ref: `heads/${branch}`,
  });
  return { branch, commit: data.object.sha, tree: await treeOf(remote, data.object.sha) };
}

/** What a tree on GitHub holds under `folder`. Only what is asked for is fetched. */
export function remoteTree(remote: CachedRemote, root: string, folder: string = ''): Tree {
  return {
    async list(path) {
      const entry = await entryAt(remote, root, posix.join(folder, path));
      if (entry?.mode !== FOLDER_MODE) return [];
      return [...(await treeEntries(remote, entry.sha))].flatMap(([name, { mode }]) => {
        const kind = KINDS[mode];
        return kind ? [{ name, kind }] : [];
      });
    },

    async read(path) {
      const entry = await entryAt(remote, root, posix.join(folder, path));
      return readEntry(remote, path, entry);
    },

    async snapshot() {
      const leaves = await treeLeaves(remote, root);
      return {
        folder,
        kinds: new Map([...leaves].map(([path, { mode }]) => [path, kindOf(mode)])),
        read: (path) => readEntry(remote, path, leaves.get(path)),
        async idOf(path) {
          const { sha, mode } = listed(path, leaves.get(path));
          return snapshotId(sha, mode);
        },
      };
    },
  };
}

async function readEntry(
  remote: CachedRemote,
  path: string,
  entry: GitEntry | undefined,
): Promise<Uint8Array> {
  const { sha, size } = listed(path, entry);
  if (size <= MOST_MEGABYTES * 2 ** 20) return blobBytes(remote, sha);
  throw new UnreadableFile(
    `${quote(path)} is over the limit of ${MOST_MEGABYTES} MB.`,
    'Make it smaller.',
  );
}

function listed(path: string, entry: GitEntry | undefined): GitEntry {
  if (!entry) throw new Error(`${path} was never listed.`);
  return entry;
}

/** No link is followed. */
export async function entryAt(
  remote: CachedRemote,
  root: string,
  path: string,
): Promise<GitEntry | undefined> {
  let entry: GitEntry | undefined = { mode: FOLDER_MODE, sha: root, size: 0 };
  for (const name of path.split('/').filter((part) => part !== '' && part !== '.')) {
    if (entry?.mode !== FOLDER_MODE) return undefined;
    entry = (await treeEntries(remote, entry.sha)).get(name);
  }
  return entry;
}
