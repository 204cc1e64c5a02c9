import { awaitingMarkdown, type Reached } from '../../core/converge/admission/awaiting.ts';
import { inputsDiffer } from '../../core/converge/admission/merged-changes.ts';
import type { InstallHistory } from '../../core/converge/admission/predecessors.ts';
import type { MergedHead, Standing } from '../../core/converge/admission/standing.ts';
import { repositoryAt } from '../../core/runs/revision.ts';
import { WORKFLOW_LOGIN } from '../../core/systems/github/api.ts';
import { findComment, writeComment } from '../../core/systems/github/sticky-comment.ts';
import type { Job } from '../job.ts';
import { orWarn } from '../report.ts';
import { reach } from './history.ts';

/** A stretch of the default branch. */
export interface Landed {
  /** The commit before it. */
  readonly since: string | undefined;
  readonly until: string;
  /** Whether it has just been pushed. Otherwise a comment is only brought up to date. */
  readonly isNew: boolean;
}

export interface Promotion {
  readonly head: MergedHead;
  readonly history: InstallHistory;
  readonly standings: readonly Standing[];
  /** The topologies whose install was asked for just now. */
  readonly started: readonly string[];
}

/** What one pull request added to the default branch. */
interface Merge {
  readonly parent: string;
  readonly commit: string;
}

const MOST_COMMITS = 50;

/** Each pull request that changed a topology keeps one comment for all that it changed. */
export async function tellAwaiting(job: Job, promotion: Promotion, landed: Landed): Promise<void> {
  const key = ['awaiting', job.folder].filter(Boolean).join(':');
  await orWarn('The merged pull request was not told', async () => {
    for (const [issue, merge] of await mergesIn(job, promotion.history, landed)) {
      const sticky = { ...job.remote, issue, key, author: WORKFLOW_LOGIN };
      const posted = await findComment(sticky);
      const reached = posted || landed.isNew ? await reachedBy(job, promotion, merge) : [];
      if (reached.length === 0) continue;
      await writeComment(sticky, posted, awaitingMarkdown(reached, promotion.head.commit));
    }
  });
}

/** By the pull request's number. */
async function mergesIn(
  { checkout }: Job,
  history: InstallHistory,
  { since, until }: Landed,
): Promise<Map<number, Merge>> {
  const merges = new Map<number, Merge>();
  let commit = until;
  for (let walked = 0; walked < MOST_COMMITS && commit !== since; walked++) {
    await checkout.obtain(commit);
    const [parent] = await checkout.parentsOf(commit);
    if (!parent) break;
    for (const pull of await history.pullsOf(commit)) {
      merges.set(pull, { parent, commit: merges.get(pull)?.commit ?? commit });
    }
    commit = parent;
  }
  return merges;
}

async function reachedBy(
  job: Job,
  { head: { git, repository }, standings, started }: Promotion,
  { parent, commit }: Merge,
): Promise<Reached[]> {
  await job.checkout.obtain(parent);
  const after = await repositoryAt(git, commit, repository);
  const before = await repositoryAt(git, parent, after ?? repository);
  const reached: Reached[] = [];
  for (const standing of standings) {
    if (before && after && !(await inputsDiffer(before, after, standing.name))) continue;
    const last = standing.convergence?.converged_commit;
    const hasRunSince =
      last !== undefined &&
      (last === commit ||
        ((await reach(job, commit, last)) && (await git.isAncestor(commit, last))));
    reached.push({ ...standing, hasRunSince, isStarted: started.includes(standing.name) });
  }
  return reached;
}
