import { ownLogin, type Remote } from './api.ts';
import { PAGE } from './objects.ts';
import { markerOf } from './sticky-comment.ts';

/** The one issue that Cadastre keeps open on a subject. */
export interface StickyIssue extends Remote {
  /** Tells it from Cadastre's other issues. */
  readonly key: string;
}

/** Opens the issue, or rewrites the one that is open. */
export async function ensureIssue(sticky: StickyIssue, title: string, text: string): Promise<void> {
  const { github, repository } = sticky;
  const fields = { ...repository, title, body: `${markerOf(sticky)}\n${text}` };
  const [issue_number] = await openIssues(sticky);
  if (issue_number) await github.rest.issues.update({ ...fields, issue_number });
  else await github.rest.issues.create(fields);
}

export async function closeIssue(
  { github, repository }: Remote,
  issue_number: number,
  reason: string,
): Promise<void> {
  await github.rest.issues.createComment({ ...repository, issue_number, body: reason });
  await github.rest.issues.update({ ...repository, issue_number, state: 'closed' });
}

/** Their numbers, oldest first. Anyone can type a marker, so only Cadastre's own account counts. */
export async function openIssues(sticky: StickyIssue): Promise<number[]> {
  const { github, repository } = sticky;
  const issues = await github.paginate(github.rest.issues.listForRepo, {
    ...repository,
    creator: await ownLogin(github),
    state: 'open',
    direction: 'asc',
    per_page: PAGE,
  });
  return issues
    .filter(({ body, pull_request }) => !pull_request && body?.startsWith(markerOf(sticky)))
    .map(({ number }) => number);
}
