// A topology's past. It changes with its own file, and with each file that it extended at the time.

import { posix } from 'node:path';
import { decodeText } from '../base/yaml/encoding.ts';
import type { Config } from '../model/config/config.ts';
import {
  isParsed,
  type ParsedFile,
  parsedFile,
  readSharedFiles,
  type SharedFile,
  type TopologySources,
} from '../model/repository/shared-files.ts';
import { readTopologyFile } from '../model/repository/topology-file.ts';
import { EXTENDS } from '../model/topology/schema.ts';
import type { Topology } from '../model/topology/topology.ts';
import { type FileHistory, type FileVersion, MOST_VERSIONS } from './history.ts';

/** A topology's files as one commit left them. */
export interface TopologyVersion extends TopologySources {
  readonly commit: string;
}

/** Walks back through one file's versions. */
class Cursor {
  /** Undefined before the file was added. */
  version: FileVersion | undefined;
  readonly #versions: AsyncIterator<FileVersion>;
  #parsed: ParsedFile | undefined;

  private constructor(versions: AsyncIterable<FileVersion>) {
    this.#versions = versions[Symbol.asyncIterator]();
  }

  static async open(versions: AsyncIterable<FileVersion>): Promise<Cursor> {
    const cursor = new Cursor(versions);
    await cursor.#next();
    return cursor;
  }

  get parsed(): ParsedFile | undefined {
    this.#parsed ??= this.version && parsedFile(this.version.file, this.version.bytes);
    return this.#parsed;
  }

  /** Goes to the version that the file had before a commit, if that commit changed it. */
  async undo(commit: string | undefined): Promise<void> {
    if (commit !== undefined && this.version?.commit === commit) await this.#next();
  }

  async #next(): Promise<void> {
    const next = await this.#versions.next();
    this.version = next.done ? undefined : next.value;
    this.#parsed = undefined;
  }
}

/** The committed versions of a topology, newest first. With `from` they start at that commit. */
export async function* topologyVersions(
  entry: TopologySources,
  config: Config,
  history: FileHistory,
  from?: string,
): AsyncGenerator<TopologyVersion> {
  const own = await Cursor.open(history(entry.file, from));
  let cursors = new Map<string, Cursor>();
  let undone: string | undefined;

  for (let left = MOST_VERSIONS; own.version && left > 0; left--) {
    const { file, bytes } = own.version;
    const known = cursors;
    const used = new Map<string, Cursor>();
    const read = async (path: string): Promise<SharedFile> => {
      const target = targetOf(entry, path);
      if (target === undefined) return undefined;
      const cursor = known.get(path) ?? (await Cursor.open(history(target, undone ?? from)));
      await cursor.undo(undone);
      used.set(path, cursor);
      return cursor.parsed;
    };
    // Most versions are never parsed otherwise.
    const extending = decodeText(bytes).text.includes(EXTENDS) ? own.parsed : undefined;
    const shared = extending ? await readSharedFiles(read, extending, config) : new Map();
    const { commit } = await newestOf(own.version, used.values());
    yield { commit, file, bytes, shared };
    await own.undo(commit);
    cursors = used;
    undone = commit;
  }
}

/** What a version declares, under the name that the topology has now. */
export function draftOf(
  { file, bytes, shared }: TopologySources,
  entry: TopologySources,
  config: Config,
): Topology | undefined {
  // Its paths start from the folder that it was in then.
  const path = posix.join(posix.dirname(file), posix.basename(entry.file));
  return readTopologyFile(path, bytes, config, { shared }).draft;
}

/** A link is taken to have always led where it leads now. Undefined outside the repository. */
function targetOf({ shared }: TopologySources, path: string): string | undefined {
  const current = shared.get(path);
  if (isParsed(current)) return current.file;
  const target = posix.normalize(path);
  return /^(?:\/|\.\.?(?:\/|$))|\0/.test(target) ? undefined : target;
}

async function newestOf(own: FileVersion, cursors: Iterable<Cursor>): Promise<FileVersion> {
  let newest = own;
  for (const { version } of cursors) {
    if (version && version.commit !== newest.commit && (await version.follows(newest.commit))) {
      newest = version;
    }
  }
  return newest;
}
