import { lacksPermission, type Remote } from './api.ts';

export interface CommitStatus {
  readonly context: string;
  readonly state: 'success' | 'pending' | 'failure' | 'error';
  readonly description: string;
  readonly url: string | undefined;
}

/** `forbidden` means that the token lacks the permission `statuses: write`. */
export type StatusOutcome = 'set' | 'unchanged' | 'forbidden';

const LONGEST_DESCRIPTION = 140;

/** It looks first, since GitHub takes only 1,000 statuses of one context for a commit. */
export async function ensureStatus(
  { github, repository }: Remote,
  commit: string,
  { context, state, url, ...status }: CommitStatus,
): Promise<StatusOutcome> {
  const { repos } = github.rest;
  const description = status.description.slice(0, LONGEST_DESCRIPTION);
  try {
    const query = { ...repository, ref: commit, per_page: 100 };
    const { statuses } = (await repos.getCombinedStatusForRef(query)).data;
    const latest = statuses.find((each) => each.context === context);
    if (latest?.state === state && latest.description === description) return 'unchanged';
    const fields = { context, state, description, target_url: url };
    await repos.createCommitStatus({ ...repository, sha: commit, ...fields });
    return 'set';
  } catch (error) {
    if (lacksPermission(error)) return 'forbidden';
    throw error;
  }
}
