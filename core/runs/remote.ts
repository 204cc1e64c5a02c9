// The runs of a repository as GitHub has them, for a reader with no clone. Each record costs a
// request, so only those are read that can still change a verdict.
import { posix } from 'node:path';
import { Files } from '../base/files/files.ts';
import { openRepository, type Repository } from '../model/repository/repository.ts';
import { unlessMissing } from '../systems/github/api.ts';
import { type CachedRemote, commitsAhead, treeOf } from '../systems/github/objects.ts';
import { readTip, remoteTree } from '../systems/github/tree.ts';
import { BRANCH_RECORDS, RUNS_BRANCH } from './branch.ts';
import type { Sources } from './convergence.ts';
import type { Merged } from './default-branch.ts';
import { mayChange, parseRunId, type RunName } from './id.ts';
import { type History, isConvergence, type RunRecord } from './record.ts';
import { historyPlaces, mergeHistories, readRecordFile, recordPaths } from './store.ts';

/** A repository on GitHub, and the folder in it that holds cadastre.yaml. */
type RemoteFolder = CachedRemote & { readonly folder: string };

export interface ListedRecord extends RunName {
  read(): Promise<History>;
}

/** The records on the data branch and on the default branch, newest first. */
export async function listRecords(
  remote: RemoteFolder,
  { files, config }: Repository,
): Promise<ListedRecord[]> {
  const tip = await unlessMissing(readTip(remote, RUNS_BRANCH));
  const branch = tip && new Files(remoteTree(remote, tip.tree, remote.folder));
  const listed = await Promise.all([
    ...historyPlaces(config).map((place) => recordsIn(files, place)),
    branch ? recordsIn(branch, BRANCH_RECORDS) : [],
  ]);
  return listed.flat().sort((left, right) => right.started.getTime() - left.started.getTime());
}

/** A topology's last whole run, and all that may have changed its cluster since. */
export async function sinceLastConverged(
  records: readonly ListedRecord[],
  name: string,
): Promise<History> {
  const parts: History[] = [];
  for (const record of records) {
    if (!mayChange(record, name)) continue;
    const part = await record.read();
    parts.push(part);
    if (part.runs.some(isConvergence)) break;
  }
  return mergeHistories(parts.reverse());
}

export async function proofsSince(records: readonly ListedRecord[], time: Date): Promise<History> {
  const proofs = records.filter(({ command, started }) => command === 'prove' && started >= time);
  return mergeHistories(await Promise.all(proofs.map(({ read }) => read())));
}

/** What `convergenceIn` needs. The default branch stands for the checkout too. */
export function remoteSources(remote: RemoteFolder, merged: Merged): Sources {
  return {
    checkout: merged.repository,
    merged,
    async open(commit) {
      const root = commit && (await unlessMissing(treeOf(remote, commit)));
      if (!root) return undefined;
      return openRepository(remoteTree(remote, root, remote.folder), merged.repository);
    },
    isOutside: async (commit, of) => ((await commitsAhead(remote, of, commit)) ?? []).length > 0,
  };
}

async function recordsIn(files: Files, folder: string): Promise<ListedRecord[]> {
  const listed = (await recordPaths(files, folder)).map(async (path) => {
    const read = (): Promise<History> => readRecordFile(files, path);
    const name = parseRunId(posix.basename(path, '.json'));
    // A file that was renamed has to be opened to tell whose run it holds.
    const names = name ? [name] : (await read()).runs.map(nameOf);
    return names.map((each) => ({ ...each, read }));
  });
  return (await Promise.all(listed)).flat();
}

function nameOf({ started, topology, command }: RunRecord): RunName {
  return { started: new Date(started), topology, command };
}
