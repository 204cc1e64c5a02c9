import { posix } from 'node:path';
import { quote } from '../text.ts';
import { type Tree, type TreeEntry, UnreadableFile } from './tree.ts';

/**
 * Where a path leads once every link on it is followed. `kind` is undefined where nothing is yet.
 */
export interface Place {
  readonly path: string;
  readonly kind: 'file' | 'folder' | undefined;
}

const MOST_LINKS = 40;

/**
 * Reads a repository. No path and no link leads out of it: one that tries is refused with an
 * `UnreadableFile`.
 */
export class Files {
  readonly tree: Tree;
  readonly #listings = new Map<string, Promise<ReadonlyMap<string, TreeEntry['kind']>>>();

  constructor(tree: Tree) {
    this.tree = tree;
  }

  async resolve(path: string): Promise<Place> {
    if (posix.isAbsolute(path)) throw leadsOut(path);
    const ahead = path.split('/');
    let place: Place = { path: '', kind: 'folder' };
    let links = 0;
    for (let name = ahead.shift(); name !== undefined; name = ahead.shift()) {
      const next = await this.#step(place, name, path);
      if (next.kind !== 'link') {
        place = { path: next.path, kind: next.kind };
        continue;
      }
      const target = Buffer.from(await this.tree.read(next.path)).toString();
      if (posix.isAbsolute(target) || ++links > MOST_LINKS) throw leadsOut(path);
      ahead.unshift(...target.split('/'));
    }
    return place;
  }

  /** A file's bytes, or undefined where there is no file. */
  async read(path: string): Promise<Uint8Array | undefined> {
    const place = await this.resolve(path);
    return place.kind === 'file' ? this.tree.read(place.path) : undefined;
  }

  /** What a folder holds, by name; nothing where there is no folder. */
  async list(folder: string): Promise<TreeEntry[]> {
    const place = await this.resolve(folder);
    if (place.kind !== 'folder') return [];
    const entries = [...(await this.#listing(place.path))].map(([name, kind]) => ({ name, kind }));
    return entries
      .filter(({ name }) => !isGitFolder(name))
      .sort((left, right) => (left.name < right.name ? -1 : 1));
  }

  /** The paths of the files and links at most `depth` levels under a folder. */
  async walk(folder: string, depth: number = Number.POSITIVE_INFINITY): Promise<string[]> {
    if (depth < 1) return [];
    const found = (await this.list(folder)).map(({ name, kind }) => {
      const path = posix.join(folder, name);
      return kind === 'folder' ? this.walk(path, depth - 1) : [path];
    });
    return (await Promise.all(found)).flat();
  }

  async #step(
    from: Place,
    name: string,
    asked: string,
  ): Promise<{ path: string; kind: TreeEntry['kind'] | undefined }> {
    if (name === '' || name === '.') return from;
    if (isGitFolder(name) || (name === '..' && from.path === '')) throw leadsOut(asked);
    if (name === '..') return this.resolve(posix.dirname(from.path));
    const kind = from.kind === 'folder' ? (await this.#listing(from.path)).get(name) : undefined;
    return { path: from.path ? `${from.path}/${name}` : name, kind };
  }

  #listing(folder: string): Promise<ReadonlyMap<string, TreeEntry['kind']>> {
    const listing =
      this.#listings.get(folder) ??
      this.tree
        .list(folder)
        .then((entries) => new Map(entries.map(({ name, kind }) => [name, kind])));
    this.#listings.set(folder, listing);
    return listing;
  }
}

export function sameBytes(left: Uint8Array | undefined, right: Uint8Array | undefined): boolean {
  return left && right ? Buffer.compare(left, right) === 0 : left === right;
}

/** Git's own files are no part of the repository's content, and may hold a token. */
function isGitFolder(name: string): boolean {
  return name.toLowerCase() === '.git';
}

export function leadsOut(path: string): UnreadableFile {
  return new UnreadableFile(
    `The path ${quote(path)} leads out of the repository, or round in a loop.`,
    'Keep the file inside the repository, and any link to it relative.',
  );
}
