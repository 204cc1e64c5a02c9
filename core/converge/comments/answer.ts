// A command is carried out once, although the bot, its replicas and a workflow may all get it.
import { CadastreError } from '../../base/errors.ts';
import { markdownText } from '../../base/markdown/escape.ts';
import { hasWriteAccess } from '../../systems/github/access.ts';
import type { Remote } from '../../systems/github/api.ts';
import type { CommentRequest } from '../../systems/github/invocation.ts';
import { PAGE } from '../../systems/github/objects.ts';
import {
  deleteComment,
  markerOf,
  type PostedComment,
  type Sticky,
  writeComment,
} from '../../systems/github/sticky-comment.ts';
import { REPOSITORY_COMMANDS } from './table.ts';

/** Posts the answer, in Markdown. */
export type Answer = (text: string) => Promise<unknown>;

const IN_DOUBT = 'this may not have been done. Check, then ask again.';
const CLAIM = `I am working on it. If no answer replaces this, ${IN_DOUBT}`;

/** Undefined where the comment has its answer, or someone else is about to give it. */
export async function claimAnswer(
  { github, repository, login }: Remote & { readonly login: string },
  { name, issue, comment }: Pick<CommentRequest, 'name' | 'issue' | 'comment'>,
): Promise<Answer | undefined> {
  const sticky = { github, repository, issue, key: `answer/${comment}`, author: login };
  if ((await firstAnswer(sticky)) !== undefined) return undefined;
  if (!REPOSITORY_COMMANDS.has(name)) return (text) => writeComment(sticky, undefined, text);
  const claim = await postClaim(sticky);
  return claim && ((text) => writeComment(sticky, claim, text));
}

/** The answer to a command that threw. */
export function failureAnswer(error: unknown): string {
  return error instanceof CadastreError
    ? markdownText(error.message)
    : `GitHub failed a request, so ${IN_DOUBT}`;
}

/** All who have found no answer post a claim, and the earliest one stands. */
async function postClaim(sticky: Sticky): Promise<PostedComment | undefined> {
  const { data } = await sticky.github.rest.issues.createComment({
    ...sticky.repository,
    issue_number: sticky.issue,
    body: `${markerOf(sticky)}\n${CLAIM}`,
  });
  const claim = { id: data.id, text: CLAIM };
  if (((await firstAnswer(sticky)) ?? claim.id) === claim.id) return claim;
  await deleteComment(sticky, claim);
  return undefined;
}

/** Its id. Anyone can type a marker, so only an App's counts, or one from someone who may write. */
async function firstAnswer(sticky: Sticky): Promise<number | undefined> {
  const { github, repository, issue } = sticky;
  const query = { ...repository, issue_number: issue, per_page: PAGE };
  const comments = await github.paginate(github.rest.issues.listComments, query);
  for (const { id, body, user } of comments) {
    if (!user || !body?.startsWith(markerOf(sticky))) continue;
    if (user.type === 'Bot' || (await hasWriteAccess(sticky, user.login))) return id;
  }
  return undefined;
}
