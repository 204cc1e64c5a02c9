import { asFailure, CadastreError } from '../base/errors.ts';
import { Files } from '../base/files/files.ts';
import type { Git } from '../base/git/git.ts';
import { commitTree } from '../base/git/trees.ts';
import { distinct } from '../base/lists.ts';
import type { Repository } from '../model/repository/repository.ts';
import type { History } from './record.ts';
import { mergeHistories, readHistory, readRecordFile } from './store.ts';

/**
 * The data branch: where runners put their records, since they never push to the default branch.
 */
export const RUNS_BRANCH = 'cadastre/runs';

/**
 * The folder of records on the branch. Like every path there, it is under the folder that holds
 * cadastre.yaml.
 */
export const BRANCH_RECORDS = 'runs';

/**
 * A copy of a topology's last converged record, for a reader that cannot afford the whole history.
 */
export function convergedCopy(topology: string): string {
  return `converged/${topology}.json`;
}

/**
 * A repository's own records and older histories, with the records in some commits of the data
 * branch.
 */
export async function historyWith(
  repository: Repository,
  git: Git,
  tips: readonly string[],
): Promise<History> {
  const own = readHistory(repository.files, repository.config);
  return mergeHistories(await Promise.all([own, ...tips.map((tip) => readBranch(git, tip))]));
}

/** Every run that a clone knows of. The data branch is as the last `git fetch` left it. */
export async function knownHistory(repository: Repository, git: Git): Promise<History> {
  const history = await git
    .refs([`refs/heads/${RUNS_BRANCH}`, `refs/remotes/*/${RUNS_BRANCH}`])
    .then((tips) => historyWith(repository, git, distinct([...tips.values()])))
    .catch(asFailure);
  if (!(history instanceof CadastreError)) return history;
  const own = await historyWith(repository, git, []);
  const problem = `The runs on the branch ${RUNS_BRANCH} are left out, because ${history.message}`;
  return mergeHistories([own, { runs: [], problems: [problem], gitFailure: history.problem }]);
}

/**
 * The copy of a topology's last converged record, if there is one. An unreadable copy must not be
 * mistaken for a first install.
 */
export async function requireConvergedCopy(
  git: Git,
  tip: string,
  topology: string,
): Promise<History> {
  const files = new Files(await commitTree(git, tip));
  const file = convergedCopy(topology);
  if (!(await files.read(file))) return { runs: [], problems: [] };
  const copy = await readRecordFile(files, file);
  if (copy.problems.length === 0) return copy;
  throw new CadastreError(
    `The run that last converged ${topology} is unknown: ${RUNS_BRANCH}:${copy.problems.join(' ')}`,
    "If that file is damaged, restore it from the branch's history.",
  );
}

async function readBranch(git: Git, tip: string): Promise<History> {
  const files = new Files(await commitTree(git, tip));
  const history = await readHistory(files, { history: [BRANCH_RECORDS] });
  return { ...history, problems: history.problems.map((problem) => `${RUNS_BRANCH}:${problem}`) };
}

/** Git keeps `cadastre/runs` in a folder `cadastre`, where a branch of that name would be a file. */
export const BLOCKING_BRANCH = 'cadastre';

export function branchInTheWay(wanted: string): CadastreError {
  return new CadastreError(
    `The branch ${wanted} cannot be made while a branch is named ${BLOCKING_BRANCH}.`,
    'Rename that branch.',
  );
}
