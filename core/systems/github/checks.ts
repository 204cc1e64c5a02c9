import { lacksPermission, type Remote } from './api.ts';

/** The most characters in a check run's summary. */
export const CHECK_LIMIT = 65_535;

export interface CheckResult {
  readonly conclusion: 'success' | 'failure' | 'cancelled';
  readonly title: string;
  /** Markdown, within `CHECK_LIMIT`. */
  readonly summary: string;
}

/** Shows a check in progress on a commit, and returns its id. Undefined if the token may not. */
export async function startCheck(
  { github, repository }: Remote,
  name: string,
  commit: string,
  url?: string,
): Promise<number | undefined> {
  const check = { name, head_sha: commit, status: 'in_progress', details_url: url } as const;
  try {
    return (await github.rest.checks.create({ ...repository, ...check })).data.id;
  } catch (error) {
    if (lacksPermission(error)) return undefined;
    throw error;
  }
}

export async function completeCheck(
  { github, repository }: Remote,
  id: number,
  { conclusion, ...output }: CheckResult,
): Promise<void> {
  await github.rest.checks.update({
    ...repository,
    check_run_id: id,
    status: 'completed',
    conclusion,
    output,
  });
}
