// How a proof shows on its commit. GitHub files a workflow's check run under whichever workflow ran
// first on that commit, and drops its link, so a proof is a commit status. A job that may write
// checks, as in the workflow of release 0.1.0, gets the check run too.
import * as core from '@actions/core';
import { type CheckResult, completeCheck, startCheck } from '../../core/systems/github/checks.ts';
import { type CommitStatus, ensureStatus } from '../../core/systems/github/statuses.ts';
import type { Job } from '../job.ts';
import { orWarn } from '../report.ts';
import { runUrl } from '../running.ts';

export interface ProofReport {
  readonly name: string;
  readonly commit: string;
  /** The id of its check run, if it has one. */
  readonly check: number | undefined;
}

const STATES = { success: 'success', failure: 'failure', cancelled: 'error' } as const;

export async function startReport(job: Job, name: string, commit: string): Promise<ProofReport> {
  const status = await setStatus(job, { name, commit }, 'pending', 'The proof is running');
  const check = await orWarn('The proof will show no check', () =>
    startCheck(job.remote, contextOf(name), commit, runUrl(job)),
  );
  if (status === 'forbidden' && check === undefined) {
    core.warning('The proof gets no status. Give the job the permission "statuses: write".');
  }
  return { name, commit, check };
}

export async function completeReport(
  job: Job,
  report: ProofReport,
  result: CheckResult,
): Promise<void> {
  const { check } = report;
  await setStatus(job, report, STATES[result.conclusion], result.title);
  if (check !== undefined) {
    await orWarn('The check was not completed', () => completeCheck(job.remote, check, result));
  }
}

function setStatus(
  job: Job,
  { name, commit }: Omit<ProofReport, 'check'>,
  state: CommitStatus['state'],
  description: string,
): Promise<string | undefined> {
  const status = { context: contextOf(name), state, description, url: runUrl(job) };
  return orWarn("The proof's status was not set", () => ensureStatus(job.remote, commit, status));
}

function contextOf(name: string): string {
  return `Cadastre proof (${name})`;
}
