import { unescape as percentDecode } from 'node:querystring';
import pRetry from 'p-retry';
import { ownLogin, type Remote, statusOf, unlessMissing } from './api.ts';

/**
 * The most characters that a sticky comment's text may have: GitHub's 65,536, less room for the
 * marker.
 */
export const COMMENT_LIMIT: number = 65_536 - 256;

const MARKER = /^<!-- cadastre:(\S*) -->/;

/** The one comment that Cadastre keeps on a subject in an issue or a pull request. */
export interface Sticky extends Remote {
  readonly issue: number;
  /** Tells it from Cadastre's other comments there. */
  readonly key: string;
  /** An account known to be Cadastre's, which spares asking GitHub whose token this is. */
  readonly author?: string;
}

export interface PostedComment {
  readonly id: number;
  /** The body, less the marker. */
  readonly text: string;
}

export type CommentOutcome = 'created' | 'updated' | 'unchanged';

export async function findComment(sticky: Sticky): Promise<PostedComment | undefined> {
  for await (const [, posted] of ownComments(sticky, (key) => key === sticky.key)) return posted;
  return undefined;
}

/** Oldest first. Two writers that look at the same moment each make one. */
export async function findCopies(sticky: Sticky): Promise<PostedComment[]> {
  const copies: PostedComment[] = [];
  for await (const [, posted] of ownComments(sticky, (key) => key === sticky.key)) {
    copies.push(posted);
  }
  return copies;
}

export async function deleteComment(
  { github, repository }: Remote,
  { id }: PostedComment,
): Promise<void> {
  await unlessMissing(github.rest.issues.deleteComment({ ...repository, comment_id: id }));
}

/** The comments whose key is the sticky's, or that with a colon and more, by their keys. */
export async function findCommentsUnder(sticky: Sticky): Promise<Map<string, PostedComment>> {
  const found = new Map<string, PostedComment>();
  const isUnder = (key: string): boolean => `${key}:`.startsWith(`${sticky.key}:`);
  for await (const [key, posted] of ownComments(sticky, isUnder)) {
    if (!found.has(key)) found.set(key, posted);
  }
  return found;
}

/** Anyone can type a marker, so only a comment by Cadastre's own account counts. */
async function* ownComments(
  { github, repository, issue, author }: Sticky,
  isWanted: (key: string) => boolean,
): AsyncGenerator<[key: string, posted: PostedComment]> {
  const pages = github.paginate.iterator(github.rest.issues.listComments, {
    ...repository,
    issue_number: issue,
    per_page: 100,
  });
  for await (const { data: comments } of pages) {
    for (const { id, body = '', user } of comments) {
      const [marker, encoded = ''] = MARKER.exec(body) ?? [];
      const key = percentDecode(encoded);
      if (!user || !marker || !isWanted(key)) continue;
      if (user.login === author || user.login === (await ownLogin(github))) {
        yield [key, { id, text: body.slice(marker.length).trim() }];
      }
    }
  }
}

/** Makes the comment say `text`, which must be within `COMMENT_LIMIT`. */
export async function ensureComment(sticky: Sticky, text: string): Promise<CommentOutcome> {
  return writeComment(sticky, await findComment(sticky), text);
}

/** `ensureComment` for a caller that has already looked for the comment. */
export async function writeComment(
  sticky: Sticky,
  posted: PostedComment | undefined,
  text: string,
): Promise<CommentOutcome> {
  if (posted?.text === text.trim()) return 'unchanged';
  const { github, repository, issue } = sticky;
  const body = `${markerOf(sticky)}\n${text.trim()}`;
  if (
    posted &&
    (await unlessMissing(
      github.rest.issues.updateComment({ ...repository, comment_id: posted.id, body }),
    ))
  ) {
    return 'updated';
  }
  // A request that failed may still have been carried out, so each further attempt looks first.
  await pRetry(
    async (attempt) => {
      if (attempt > 1 && (await findComment(sticky))) return;
      await github.rest.issues.createComment({
        ...repository,
        issue_number: issue,
        body,
        request: { retries: 0 },
      });
    },
    { retries: 2, shouldRetry: (error) => (statusOf(error) ?? 0) >= 500 },
  );
  return 'created';
}

/** The hidden line by which Cadastre knows its own text again. */
export function markerOf({ key }: Pick<Sticky, 'key'>): string {
  return `<!-- cadastre:${encodeURIComponent(key).replaceAll('--', '-%2D')} -->`;
}
