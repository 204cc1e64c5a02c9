import { join, posix } from 'node:path';
import * as z from 'zod/mini';
import { messageOf } from '../base/errors.ts';
import type { Files } from '../base/files/files.ts';
import { writeFileAtomically } from '../base/files/write.ts';
import { distinct, ifAny } from '../base/lists.ts';
import { valueAt } from '../base/yaml/value.ts';
import type { Config } from '../model/config/config.ts';
import { readLegacyHistory } from './legacy.ts';
import { type History, isOperation, oldestFirst, RECORD_FORMAT, RunRecord } from './record.ts';

const SINGLE_FILE = /\.ya?ml$/;
/** Earlier releases know no operation, and would warn of its record. They read no subfolder. */
const OPERATIONS_FOLDER = 'operations';

/** Compiled at its first use. A history has thousands of records, and most commands read none. */
let recordSchema: typeof RunRecord | undefined;

/** Where new records go, relative to the repository. */
export function recordFolder({ history }: Pick<Config, 'history'>): string {
  return history.find((path) => !SINGLE_FILE.test(path)) ?? 'runs';
}

/** Every folder of records, and every older single-file history. */
export function historyPlaces(config: Pick<Config, 'history'>): string[] {
  return [...new Set([recordFolder(config), ...config.history])];
}

/**
 * A record's file name and content. Each run has a file of its own, so no two runs ever conflict.
 */
export function recordFile(record: RunRecord): { name: string; text: string } {
  const name = posix.join(isOperation(record) ? OPERATIONS_FOLDER : '.', `${record.id}.json`);
  return { name, text: `${JSON.stringify(record, undefined, 2)}\n` };
}

export function writeRecord(folder: string, record: RunRecord, flush = true): void {
  const { name, text } = recordFile(record);
  writeFileAtomically(join(folder, name), text, { flush });
}

/**
 * Every run in a repository's folders of records and older single-file histories, in any version of
 * it.
 */
export async function readHistory(files: Files, config: Pick<Config, 'history'>): Promise<History> {
  const places = historyPlaces(config);
  const parts = (await Promise.all(places.map((path) => readPlace(files, path)))).flat();
  return {
    runs: oldestFirst(parts.flatMap(({ runs }) => runs)),
    problems: parts.flatMap(({ problems }) => problems),
    unread: unreadIn(parts),
  };
}

/**
 * Merges histories, keeping each run once. A finished record wins over a copy made while the run
 * was in progress.
 */
export function mergeHistories(parts: readonly History[]): History {
  const runs = new Map<string, RunRecord>();
  for (const run of parts.flatMap((part) => part.runs)) {
    const key = `${run.legacy?.file ?? ''} ${run.id}`;
    if (!runs.get(key)?.finished) runs.set(key, run);
  }
  return {
    runs: oldestFirst([...runs.values()]),
    problems: [...new Set(parts.flatMap(({ problems }) => problems))],
    unread: unreadIn(parts),
    gitFailure: parts.find(({ gitFailure }) => gitFailure)?.gitFailure,
  };
}

/** A damaged copy of a finished record hides nothing. */
function unreadIn(parts: readonly History[]): readonly string[] | undefined {
  const isKnown = (id: string): boolean =>
    parts.some(({ runs }) => runs.some((run) => run.id === id && run.finished));
  const ids = distinct(parts.flatMap(({ unread = [] }) => unread));
  return ifAny(ids.filter((id) => !isKnown(id)));
}

async function readPlace(files: Files, path: string): Promise<History[]> {
  const { kind } = await files.resolve(path);
  if (kind === 'file') return [await readFile(files, path, readLegacyHistory)];
  return Promise.all((await recordPaths(files, path)).map((file) => readRecordFile(files, file)));
}

/** The files in a folder of records, with its operations. */
export async function recordPaths(files: Files, path: string): Promise<string[]> {
  const listings = [path, posix.join(path, OPERATIONS_FOLDER)].map(async (folder) =>
    (await files.list(folder)).map(({ name }) => posix.join(folder, name)).sort(),
  );
  return (await Promise.all(listings)).flat().filter((file) => file.endsWith('.json'));
}

export async function readRecordFile(files: Files, file: string): Promise<History> {
  const history = await readFile(files, file, readRecord);
  if (history.problems.length === 0) return history;
  return { ...history, unread: [posix.basename(file, '.json')] };
}

async function readFile(
  files: Files,
  file: string,
  read: typeof readLegacyHistory,
): Promise<History> {
  try {
    return read(file, (await files.read(file)) ?? new Uint8Array());
  } catch (error) {
    const problem = `${file} cannot be read (${messageOf(error)}).`;
    return { runs: [], problems: [`${problem} Restore it from Git or from a copy.`] };
  }
}

/** Throws where the bytes are not JSON. */
export function readRecord(file: string, bytes: Uint8Array): History {
  const value: unknown = JSON.parse(new TextDecoder().decode(bytes));
  recordSchema ??= z.compile(RunRecord);
  const { data, error } = recordSchema.safeParse(value);
  if (data) return { runs: [data], problems: [] };
  const problem =
    Number(valueAt(value, ['format'])) > RECORD_FORMAT
      ? 'was written by a later release. Upgrade Cadastre.'
      : `is not a run record: see its ${error.issues[0]?.path.join('.') || 'content'}.`;
  return { runs: [], problems: [`${file} ${problem}`] };
}
