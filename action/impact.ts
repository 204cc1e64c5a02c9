import * as core from '@actions/core';
import * as z from 'zod/mini';
import { CadastreError } from '../core/base/errors.ts';
import { printable, quote } from '../core/base/text.ts';
import { impactMarkdown } from '../core/converge/impact/markdown.ts';
import { type ImpactPass, type PullOutcome, runImpactPass } from '../core/converge/pulls/pass.ts';
import { type Base, readBase } from '../core/drift/proposals/state.ts';
import { requireWatched } from '../core/drift/proposals/survey.ts';
import { hasWriteAccess } from '../core/systems/github/access.ts';
import { ownLogin } from '../core/systems/github/api.ts';
import { ObjectCache } from '../core/systems/github/objects.ts';
import { COMMENT_LIMIT } from '../core/systems/github/sticky-comment.ts';
import { chooseKubeconfig } from '../core/systems/kubernetes/kubeconfig.ts';
import type { Job, Verdict } from './job.ts';
import { adviceFor, writeFittedSummary, writeSummary } from './report.ts';
import { sessionOptions } from './running.ts';

/** Someone with write access has asked about one pull request. */
interface Question {
  readonly pull: number;
  readonly askedAt: string;
}

const CommentEvent = z.object({
  issue: z.object({ number: z.int() }),
  comment: z.object({
    body: z.string(),
    created_at: z.string(),
    user: z.object({ login: z.string(), type: z.string() }),
  }),
});

const COMMAND = /^\s*\/cadastre[ \t]+impact(?:\s|$)/i;

/**
 * The `impact` command: the bot's pass over the open pull requests, for one topology. It reads
 * them through the API, and needs no checkout. Whatever the impact is, the job passes.
 */
export async function impact(job: Job): Promise<Verdict> {
  const { inputs, event, folder, remote } = job;
  const { env, signal } = sessionOptions(job);
  const login = await ownLogin(remote.github);
  const site = { ...remote, login, folder, env, cache: new ObjectCache() };
  const base = await readBase(site);
  requireDefaultBranch(job, base);
  const topology = topologyOf(job, base);
  const watched = [{ topology, kubeconfig: kubeconfigOf(job, topology) }];

  const question = await questionOf(job);
  if (event.name === 'issue_comment' && !question) {
    await writeSummary('The comment is no `/cadastre impact` from someone with write access.\n');
    return 'pass';
  }
  const number = question?.pull ?? inputs.pull;
  const pass = await runImpactPass(site, watched, {
    base,
    only: number === undefined ? undefined : new Set([number]),
    asked: question && new Map([[question.pull, question.askedAt]]),
    scope: topology,
    rendering: { env, offline: inputs.offline },
    dryRun: inputs.dryRun,
    signal,
  });
  if (number !== undefined && pass.outcomes.length === 0) {
    throw new CadastreError(`There is no open pull request ${number}.`, 'Check the number.');
  }
  await writeFittedSummary((limit) => summaryOf(topology, pass.outcomes, limit));
  return logFailures(pass);
}

/** On any other ref, the workflow that holds the kubeconfig is one that nobody has merged. */
function requireDefaultBranch({ env }: Job, { branch }: Base): void {
  if (env.GITHUB_REF === `refs/heads/${branch}`) return;
  throw new CadastreError(
    `The impact reads the cluster, so it runs only from ${branch}, and not from ${quote(env.GITHUB_REF ?? '')}.`,
    'Start it on a schedule, on issue_comment, or by a dispatch from that branch.',
  );
}

function topologyOf({ inputs }: Job, { repository }: Base): string {
  if (inputs.topology) return requireWatched(repository, inputs.topology).name;
  throw new CadastreError(
    'The input topology is empty.',
    'Name the topology whose cluster to ask.',
  );
}

/** A kubeconfig can name a program to run, so no topology may choose it. */
function kubeconfigOf({ inputs, root, env }: Job, name: string): string {
  const sources = { option: inputs.kubeconfig, cwd: root, env };
  const chosen = chooseKubeconfig({ name, kubeconfig: undefined }, sources);
  if (chosen) return chosen.path;
  throw new CadastreError('The input kubeconfig is empty.', 'Give the path of a read-only one.');
}

async function questionOf({ event, inputs, remote }: Job): Promise<Question | undefined> {
  // Only a person with write access can dispatch a workflow.
  if (event.name === 'workflow_dispatch' && inputs.pull !== undefined) {
    return { pull: inputs.pull, askedAt: new Date().toISOString() };
  }
  const { data } = CommentEvent.safeParse(event.payload);
  if (event.name !== 'issue_comment' || !data) return undefined;
  const { body, user, created_at: askedAt } = data.comment;
  const isAsking = COMMAND.test(body) && user.type === 'User';
  return isAsking && (await hasWriteAccess(remote, user.login))
    ? { pull: data.issue.number, askedAt }
    : undefined;
}

function summaryOf(topology: string, outcomes: readonly PullOutcome[], limit: number): string {
  const answers = outcomes.flatMap((outcome) =>
    'error' in outcome ? [] : outcome.impacts.map(({ report }) => ({ ...outcome, report })),
  );
  const share = Math.min(COMMENT_LIMIT, Math.floor(limit / answers.length) - 200);
  const sections = answers.map(
    ({ pull, report }) =>
      `## Pull request #${pull.number}, at ${pull.head}\n\n${impactMarkdown(topology, report, share)}`,
  );
  return `${sections.join('\n\n') || 'No pull request got an answer.'}\n`;
}

function logFailures({ outcomes, problems }: ImpactPass): Verdict {
  const failures = outcomes.flatMap((outcome) =>
    'error' in outcome ? [`Pull request ${outcome.pull.number}: ${adviceFor(outcome.error)}`] : [],
  );
  for (const failure of [...problems.values(), ...failures]) core.error(printable(failure));
  if (outcomes.some((each) => 'published' in each && each.published?.status === 'forbidden')) {
    core.warning('The impact gets no status. Give the job the permission "statuses: write".');
  }
  return problems.size + failures.length === 0 ? 'pass' : 'fail';
}
