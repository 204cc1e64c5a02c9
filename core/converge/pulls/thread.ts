import type { Site } from '../../drift/proposals/state.ts';
import type { OpenPull } from '../../systems/github/pulls.ts';
import { ensureStatus, type StatusOutcome } from '../../systems/github/statuses.ts';
import {
  type CommentOutcome,
  deleteComment,
  findCopies,
  type PostedComment,
  type Sticky,
  writeComment,
} from '../../systems/github/sticky-comment.ts';
import { commentText, type Notice, noticeIdOf } from './notice.ts';

/** A pull request, with the comment on its impact. */
export interface ImpactThread {
  readonly pull: OpenPull;
  readonly sticky: Sticky;
  /** The name of its status. */
  readonly context: string;
  /** Oldest first. There are several only if two passes wrote at once. */
  readonly posted: readonly PostedComment[];
}

export interface Published {
  readonly comment: CommentOutcome;
  readonly status: StatusOutcome;
}

/** Each folder, and each `scope` within it, has a comment and a status of its own. */
export async function readThread(
  { github, repository, login, folder }: Site,
  pull: OpenPull,
  scope: string | undefined,
): Promise<ImpactThread> {
  const place = [folder, scope].filter(Boolean).join(': ');
  const key = place ? `impact:${place}` : 'impact';
  const sticky = { github, repository, issue: pull.number, key, author: login };
  const context = place ? `Cadastre impact (${place})` : 'Cadastre impact';
  return { pull, sticky, context, posted: await findCopies(sticky) };
}

/** Writes whatever does not say the notice yet. */
export async function publish(
  { pull, sticky, context, posted: [first, ...copies] }: ImpactThread,
  notice: Notice,
): Promise<Published> {
  const isCurrent = first && noticeIdOf(first) === notice.id;
  const comment = isCurrent ? 'unchanged' : await writeComment(sticky, first, commentText(notice));
  for (const copy of copies) await deleteComment(sticky, copy);
  const { state, description } = notice;
  const status = { context, state, description, url: pull.url };
  return { comment, status: await ensureStatus(sticky, pull.head, status) };
}
