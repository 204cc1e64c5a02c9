import type { Probot } from 'probot';
import { BRANCH_PREFIX } from '../core/drift/proposals/state.ts';
import { RUNS_BRANCH } from '../core/runs/branch.ts';
import type { Workers } from './commands/command.ts';
import { parseCommand } from './commands/parse.ts';
import type { BotConfig, Served } from './config.ts';
import type { Requests } from './requests.ts';

/**
 * An event only says where to look. Each handler returns at once, and the work is done from
 * GitHub's own state.
 */
export function listen(
  probot: Probot,
  { repositories }: BotConfig,
  { passes, impacts }: Workers,
  requests: Requests,
): void {
  const unserved = new Set<string>();

  /** A repository that is renamed or moved sends its events under its new name. */
  function servedOf({ full_name }: { full_name: string }): Served | undefined {
    const served = repositories.get(full_name.toLowerCase());
    if (!served && !unserved.has(full_name)) {
      unserved.add(full_name);
      const remedy = "If it was renamed, give the bot's configuration its new name.";
      probot.log.warn({ repository: full_name, remedy }, 'Events of this repository are ignored');
    }
    return served;
  }

  function wake(repository: { full_name: string }): void {
    const served = servedOf(repository);
    if (served) void passes.request(served);
  }

  function tellImpact(repository: { full_name: string }, pull?: number): void {
    const served = servedOf(repository);
    if (served) void impacts.request(served, { pull });
  }

  probot.on('push', ({ payload: { ref, repository, sender } }) => {
    const onProposal = ref.startsWith(`refs/heads/${BRANCH_PREFIX}`) && sender?.type !== 'Bot';
    const onDefault = ref === `refs/heads/${repository.default_branch}`;
    const isNewRun = ref === `refs/heads/${RUNS_BRANCH}` && servedOf(repository)?.dashboard;
    if (onProposal || onDefault || isNewRun) wake(repository);
    if (onDefault) tellImpact(repository);
  });

  probot.on(
    ['pull_request.opened', 'pull_request.reopened', 'pull_request.synchronize'],
    ({ payload: { pull_request: pull, repository } }) => tellImpact(repository, pull.number),
  );

  probot.on('pull_request.edited', ({ payload: { pull_request: pull, repository, changes } }) => {
    if (changes?.base) tellImpact(repository, pull.number);
  });

  probot.on(
    ['pull_request.closed', 'pull_request.reopened'],
    ({ payload: { pull_request: pull, repository } }) => {
      if (pull.head.ref.startsWith(BRANCH_PREFIX) && pull.user?.type === 'Bot') wake(repository);
    },
  );

  // Its own edits need no further pass.
  probot.on('pull_request.edited', ({ payload: { pull_request: pull, repository, sender } }) => {
    const isOwn = pull.head.ref.startsWith(BRANCH_PREFIX) && pull.user?.type === 'Bot';
    if (isOwn && sender?.login !== pull.user?.login) wake(repository);
  });

  probot.on('issue_comment.created', ({ payload: { comment, issue, repository } }) => {
    const served = servedOf(repository);
    const command = parseCommand(comment.body);
    if (!served || !command || comment.user?.type !== 'User') return;
    requests.accept({
      ...command,
      served,
      author: comment.user.login,
      comment: comment.id,
      askedAt: comment.created_at,
      issue: issue.number,
      onPull: Boolean(issue.pull_request),
      defaultBranch: repository.default_branch,
    });
  });
}
