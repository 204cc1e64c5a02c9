import { posix } from 'node:path';
import type { FileEdit, Tree, TreeEntry } from './tree.ts';

export const EMPTY_TREE: Tree = {
  list: async () => [],
  read: (path) => Promise.reject(new Error(`${path} was never listed.`)),
};

/** A tree as it would be after some edits, whose paths hold no link. */
export function overlayTree(base: Tree, edits: readonly FileEdit[]): Tree {
  const contents = new Map(edits.map(({ path, content }) => [path, content]));
  const added = folderListings(edits.flatMap(({ path, content }) => (content ? [{ path, kind: 'file' }] : [])));

  async function baseEntries(folder: string): Promise<readonly TreeEntry[]> {
    if (folder === '' || !added.has(folder)) return base.list(folder);
    const siblings = await baseEntries(parentOf(folder));
    const exists = siblings.some(({ name, kind }) => kind === 'folder' && name === posix.basename(folder));
    return exists ? base.list(folder) : [];
  }

  return {
    list: async (folder) => {
      const kept = (await baseEntries(folder)).filter(({ name }) => !contents.has(posix.join(folder, name)));
      return [...new Map([...kept, ...(added.get(folder) ?? [])].map((entry) => [entry.name, entry])).values()];
    },
    read: async (path) => contents.get(path) ?? base.read(path),
  };
}

/** A tree that shows only the given files. */
export function filteredTree(base: Tree, paths: readonly string[]): Tree {
  const listings = folderListings(paths.map((path) => ({ path, kind: 'file' })));
  return {
    list: async (folder) => {
      const shown = new Set(listings.get(folder)?.map(({ name }) => name));
      return (await base.list(folder)).filter(({ name }) => shown.has(name));
    },
    read: (path) => base.read(path),
  };
}

/** What each folder holds, given the paths of files and links alone. */
export function folderListings(
  leaves: readonly { readonly path: string; readonly kind: 'file' | 'link' }[],
): ReadonlyMap<string, readonly TreeEntry[]> {
  const listings = new Map<string, TreeEntry[]>([['', []]]);
  function add(path: string, kind: TreeEntry['kind']): void {
    const folder = parentOf(path);
    if (!listings.has(folder)) {
      listings.set(folder, []);
      add(folder, 'folder');
    }
    listings.get(folder)?.push({ name: posix.basename(path), kind });
  }
  for (const { path, kind } of leaves) add(path, kind);
  return listings;
}

function parentOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf('/')));
}
