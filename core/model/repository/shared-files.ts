// Finds and reads the files that a topology names in `extends`.
import { posix } from 'node:path';
import { readSchema, type SchemaReading } from '../../base/fields/read.ts';
import { type Files, sameBytes } from '../../base/files/files.ts';
import { UnreadableFile } from '../../base/files/tree.ts';
import { distinct } from '../../base/lists.ts';
import { copy } from '../../base/yaml/merge.ts';
import { parseYaml, type YamlDocument } from '../../base/yaml/parse.ts';
import { valueAt } from '../../base/yaml/value.ts';
import type { Config } from '../config/config.ts';
import { EXTENDS, extendsSchema } from '../topology/schema.ts';

export interface ParsedFile {
  /** Its path in the repository, with links followed. */
  readonly file: string;
  readonly bytes: Uint8Array;
  readonly document: YamlDocument;
}

/** What a path leads to. Undefined where there is no file. */
export type SharedFile = ParsedFile | UnreadableFile | undefined;

/** All that a topology extends, directly or not, by the paths that `sharedPath` gives. */
export type SharedFiles = ReadonlyMap<string, SharedFile>;

export type SharedReader = (path: string) => Promise<SharedFile>;

/** A topology's own file with those that it extends. */
export interface TopologySources {
  readonly file: string;
  readonly bytes: Uint8Array;
  readonly shared: SharedFiles;
}

export const MOST_SHARED = 64;

/** The paths that a file names, as written. None where `extra_keys` claims the key. */
export function readExtends(
  { value }: YamlDocument,
  { extraKeys }: Config,
): SchemaReading<{ readonly extends?: readonly string[] }> {
  const written = valueAt(value, [EXTENDS]);
  if (written === undefined || extraKeys.includes(EXTENDS)) return { value: {}, problems: [] };
  return readSchema(extendsSchema, { [EXTENDS]: copy(written) });
}

/** It is not normalized, because `..` after a link leads elsewhere than it seems to. */
export function sharedPath(from: string, written: string): string {
  const folder = posix.dirname(from);
  return folder === '.' || posix.isAbsolute(written) ? written : `${folder}/${written}`;
}

/** The paths that `own` or one of the files read so far names, and that have not been read. */
export function unreadPaths(own: ParsedFile, shared: SharedFiles, config: Config): string[] {
  const named = [own, ...parsedFiles(shared)].flatMap(({ file, document }) =>
    (readExtends(document, config).value?.extends ?? []).map((path) => sharedPath(file, path)),
  );
  const unread = distinct(named.filter((path) => !shared.has(path)));
  return unread.slice(0, MOST_SHARED - shared.size);
}

export async function readSharedFiles(
  read: SharedReader,
  own: ParsedFile,
  config: Config,
): Promise<SharedFiles> {
  const shared = new Map<string, SharedFile>();
  for (;;) {
    const paths = unreadPaths(own, shared, config);
    if (paths.length === 0) return shared;
    const found = await Promise.all(paths.map(read));
    for (const [index, path] of paths.entries()) shared.set(path, found[index]);
  }
}

/** Reads and parses each file once, however many topologies extend it. */
export function sharedReader(files: Files): SharedReader {
  const byPath = new Map<string, Promise<SharedFile>>();
  async function read(path: string): Promise<SharedFile> {
    const place = await files.resolve(path);
    if (place.kind !== 'file') return undefined;
    return parsedFile(place.path, await files.tree.read(place.path));
  }
  return (path) => {
    const reading = byPath.get(path) ?? read(path).catch(keepUnreadable);
    byPath.set(path, reading);
    return reading;
  };
}

export function parsedFile(file: string, bytes: Uint8Array): ParsedFile {
  return { file, bytes, document: parseYaml(bytes) };
}

export function keepUnreadable(error: unknown): UnreadableFile {
  if (error instanceof UnreadableFile) return error;
  throw error;
}

export function isParsed(found: SharedFile): found is ParsedFile {
  return found !== undefined && !(found instanceof UnreadableFile);
}

export function parsedFiles(shared: SharedFiles): ParsedFile[] {
  return [...shared.values()].filter(isParsed);
}

/** The paths of the files that make up a topology, its own first. */
export function sourceFiles({ file, shared }: Omit<TopologySources, 'bytes'>): string[] {
  return distinct([file, ...parsedFiles(shared).map((each) => each.file)]);
}

/** Whether two versions of a topology are made of the same bytes, in every file. */
export function sameSources(left: TopologySources, right: TopologySources): boolean {
  return (
    left.file === right.file &&
    sameBytes(left.bytes, right.bytes) &&
    left.shared.size === right.shared.size &&
    [...left.shared].every(([path, found]) => isSameFile(found, right.shared.get(path)))
  );
}

function isSameFile(left: SharedFile, right: SharedFile): boolean {
  if (!isParsed(left) || !isParsed(right)) {
    return !isParsed(left) && !isParsed(right) && left?.message === right?.message;
  }
  return left.file === right.file && sameBytes(left.bytes, right.bytes);
}
