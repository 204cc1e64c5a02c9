import {
  type Dirent,
  lstatSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  type Stats,
  statSync,
} from 'node:fs';
import { dirname, isAbsolute, join, relative, sep } from 'node:path';
import { messageOf } from '../errors.ts';
import { type Tree, type TreeEntry, UnreadableFile } from './tree.ts';

const LARGEST_FILE = 100 * 1024 * 1024;

/** A folder whose links are not followed, for content that someone else wrote. */
export function diskTree(root: string): Tree {
  return {
    list: async (folder) =>
      reading(folder || '.', () =>
        readdirSync(join(root, folder), { withFileTypes: true }),
      ).flatMap((entry) => entryOf(entry.name, entry)),
    read: async (path) => {
      const file = join(root, path);
      return reading(path, () =>
        lstatSync(file).isSymbolicLink() ? Buffer.from(readlinkSync(file)) : readFile(file),
      );
    },
  };
}

/**
 * The operator's own checkout. A link that leads out of it is read as its target, because the
 * operator made it.
 */
export function checkoutTree(root: string): Tree {
  const plain = diskTree(root);
  const inwardLinks = new Map<string, string>();

  function classify(path: string, name: string): TreeEntry[] {
    const link = join(root, path);
    const target = statIfAny(link);
    if (!target) return [{ name, kind: 'link' }];
    const inside = pathInside(root, link);
    if (inside === undefined) return entryOf(name, target);
    inwardLinks.set(path, relative(dirname(link), join(root, inside)));
    return [{ name, kind: 'link' }];
  }

  return {
    list: async (folder) =>
      (await plain.list(folder)).flatMap((entry) =>
        entry.kind === 'link' ? classify(join(folder, entry.name), entry.name) : [entry],
      ),
    read: async (path) => {
      const target = inwardLinks.get(path);
      if (target !== undefined) return Buffer.from(target);
      const file = join(root, path);
      const stats = statIfAny(file);
      return stats ? reading(path, () => readFile(file, stats)) : plain.read(path);
    },
  };
}

/** The repository path of an existing file, or undefined when it really lies outside. */
export function pathInside(root: string, file: string): string | undefined {
  const path = relative(realpathSync(root), realpathSync(file));
  return path === '..' || path.startsWith(`..${sep}`) || isAbsolute(path)
    ? undefined
    : path.split(sep).join('/');
}

export function readDiskFile(file: string): Uint8Array {
  return reading(file, () => readFile(file));
}

/** What a path leads to, or undefined where it leads nowhere. */
export function statIfAny(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

/** What is at a path, even if it is a broken link. */
export function lstatIfAny(path: string): Stats | undefined {
  try {
    return lstatSync(path);
  } catch {
    return undefined;
  }
}

function readFile(file: string, { size }: Stats = statSync(file)): Uint8Array {
  if (size > LARGEST_FILE) throw new Error('it is far over the limit of 5 MB');
  return readFileSync(file);
}

function entryOf(name: string, entry: Dirent | Stats): TreeEntry[] {
  if (entry.isSymbolicLink()) return [{ name, kind: 'link' }];
  if (entry.isDirectory()) return [{ name, kind: 'folder' }];
  return entry.isFile() ? [{ name, kind: 'file' }] : [];
}

function reading<T>(path: string, read: () => T): T {
  try {
    return read();
  } catch (cause) {
    throw new UnreadableFile(
      `${path} cannot be read (${messageOf(cause)}).`,
      'Check it and its permissions.',
      {
        cause,
      },
    );
  }
}
