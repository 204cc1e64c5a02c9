import * as core from '@actions/core';
import { CadastreError, messageOf } from '../../core/base/errors.ts';
import { printable } from '../../core/base/text.ts';
import { ACTION_COPY } from '../../core/model/inputs/action-copy.ts';
import { statusOf } from '../../core/systems/github/api.ts';
import type { Job, Verdict } from '../job.ts';

interface WorkflowRun {
  readonly id: number;
  readonly name?: string | null;
  readonly path: string;
  readonly status: string | null;
}

/** The names that the shipped workflow has, of which a user seldom changes all. */
const SHIPPED = {
  file: '/cadastre-review.yaml',
  name: 'Review topologies',
  job: 'Cadastre review',
};
const START_ANEW = 'To show the proof, push to the pull request, or close and reopen it.';

/**
 * The `recheck` command: runs a pull request's review again, because finishing a proof does not
 * trigger it.
 */
export async function recheck(job: Job): Promise<Verdict> {
  const { inputs } = job;
  if (inputs.pull === undefined) {
    throw new CadastreError('The input pull is empty.', "Give the pull request's number.");
  }
  const { github, repository } = job.remote;
  const { data: pull } = await github.rest.pulls.get({ ...repository, pull_number: inputs.pull });
  const reviews = await reviewsAmong(job, await latestRuns(job, pull.head.sha));
  if (reviews.length === 0) {
    core.warning(
      `No job named "${SHIPPED.job}" has run on this pull request's head. ${START_ANEW}`,
    );
  }
  for (const run of reviews) {
    if (run.status !== 'completed') {
      core.warning(
        `The review of pull request ${pull.number} is still running. If it misses the proof, run it again.`,
      );
    } else if (pull.state === 'open' && !inputs.dryRun) {
      await rerun(job, run, pull.number);
    }
  }
  return 'pass';
}

/** The last run of each workflow that a pull request started on a commit. */
async function latestRuns({ remote }: Job, commit: string): Promise<WorkflowRun[]> {
  const { github, repository } = remote;
  const newestFirst = await github.paginate(github.rest.actions.listWorkflowRunsForRepo, {
    ...repository,
    head_sha: commit,
    per_page: 100,
  });
  const runs = newestFirst.filter(({ event }) => /^pull_request(_target)?$/.test(event));
  return [...new Map(runs.toReversed().map((run) => [run.path, run])).values()];
}

/** This job may not read the repository's files, so it goes by what the runs say of themselves. */
async function reviewsAmong(
  { remote: { github, repository }, env }: Job,
  runs: readonly WorkflowRun[],
): Promise<WorkflowRun[]> {
  // GitHub calls a step that has no name after its action.
  const ownStep = `run ${env.GITHUB_ACTION_REPOSITORY}@`.toLowerCase();
  const isOwnStep = (name: string): boolean =>
    name.toLowerCase().startsWith(ownStep) || name.endsWith(`/${ACTION_COPY}`);
  const named: WorkflowRun[] = [];
  const usingCadastre: WorkflowRun[] = [];
  for (const run of runs) {
    if (run.path.endsWith(SHIPPED.file) || run.name === SHIPPED.name) {
      named.push(run);
      continue;
    }
    const jobs = await github.paginate(github.rest.actions.listJobsForWorkflowRun, {
      ...repository,
      run_id: run.id,
      per_page: 100,
    });
    const steps = jobs.flatMap(({ steps = [] }) => steps);
    if (jobs.some(({ name }) => name.includes(SHIPPED.job))) named.push(run);
    if (steps.some(({ name }) => isOwnStep(name))) usingCadastre.push(run);
  }
  return named.length > 0 ? named : usingCadastre;
}

async function rerun({ remote }: Job, run: WorkflowRun, pull: number): Promise<void> {
  try {
    await remote.github.rest.actions.reRunWorkflow({ ...remote.repository, run_id: run.id });
    core.info(`The review of pull request ${pull} runs again.`);
  } catch (error) {
    // GitHub answers 403 for a run that is over 30 days old too, and only the text tells which.
    const [reason = ''] = messageOf(error).split(' - https:');
    if (statusOf(error) !== 403 || /not accessible|rate limit|admin rights/i.test(reason)) {
      throw error;
    }
    core.warning(printable(`GitHub will not run the review again (${reason}). ${START_ANEW}`));
  }
}
