import * as core from '@actions/core';
import * as z from 'zod/mini';
import { CadastreError } from '../core/base/errors.ts';
import { claimAnswer, failureAnswer } from '../core/converge/comments/answer.ts';
import { REPOSITORY_COMMANDS } from '../core/converge/comments/table.ts';
import { hasWriteAccess } from '../core/systems/github/access.ts';
import { ownLogin } from '../core/systems/github/api.ts';
import { parseInvocation, usageOf } from '../core/systems/github/invocation.ts';
import { ObjectCache } from '../core/systems/github/objects.ts';
import type { Job, Verdict } from './job.ts';
import { writeSummary } from './report.ts';

/** Anyone with write access can edit another person's comment, so only a new one counts. */
const NewComment = z.object({
  action: z.literal('created'),
  repository: z.object({ default_branch: z.string() }),
  issue: z.object({ number: z.int(), pull_request: z.optional(z.unknown()) }),
  comment: z.object({
    id: z.int(),
    body: z.string(),
    created_at: z.string(),
    user: z.object({ login: z.string(), type: z.string() }),
  }),
});

/** The `comment` command: it answers as the bot does, through the API and with no checkout. */
export async function comment(job: Job): Promise<Verdict> {
  const { remote, folder, env } = job;
  const { issue, repository, comment: asked } = requireNewComment(job);
  const invocation = asked.user.type === 'User' && parseInvocation(asked.body, REPOSITORY_COMMANDS);
  if (!invocation || !(await hasWriteAccess(remote, asked.user.login))) {
    await writeSummary('The comment is no command from someone with write access.\n');
    return 'pass';
  }
  const request = {
    ...invocation,
    comment: asked.id,
    askedAt: asked.created_at,
    issue: issue.number,
    onPull: Boolean(issue.pull_request),
    defaultBranch: repository.default_branch,
  };
  const login = await ownLogin(remote.github);
  const site = { ...remote, login, folder, env, cache: new ObjectCache() };
  const answer = job.inputs.dryRun ? undefined : await claimAnswer(site, request);
  if (!answer) {
    core.notice('Nothing was done: this is a dry run, or the comment has its answer already.');
    return 'pass';
  }

  const text = await REPOSITORY_COMMANDS.get(request.name)
    ?.perform(request, site)
    .catch(async (error: unknown) => {
      await answer(failureAnswer(error));
      throw error;
    });
  await answer(text ?? usageOf(REPOSITORY_COMMANDS));
  return text ? 'pass' : 'fail';
}

function requireNewComment({ event }: Job): z.output<typeof NewComment> {
  const { data } = NewComment.safeParse(event.payload);
  if (event.name === 'issue_comment' && data) return data;
  throw new CadastreError(
    'The command comment answers only a new comment.',
    'Start it on issue_comment, with "types: [created]".',
  );
}
