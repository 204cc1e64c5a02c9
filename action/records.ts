import { rmSync } from 'node:fs';
import { join } from 'node:path';
import * as core from '@actions/core';
import { diskTree, statIfAny } from '../core/base/files/disk.ts';
import { Files } from '../core/base/files/files.ts';
import { cadastreHome } from '../core/base/home.ts';
import { printable } from '../core/base/text.ts';
import type { InstallHistory } from '../core/converge/admission/predecessors.ts';
import type { Repository } from '../core/model/repository/repository.ts';
import { digest } from '../core/model/topology/fingerprint.ts';
import { historyWith, RUNS_BRANCH, requireConvergedCopy } from '../core/runs/branch.ts';
import { publishRecords } from '../core/runs/publish.ts';
import type { History, RunRecord } from '../core/runs/record.ts';
import { mergeHistories, readHistory, recordFile, writeRecord } from '../core/runs/store.ts';
import type { Job } from './job.ts';

const REF = `refs/heads/${RUNS_BRANCH}`;

/**
 * The runs on the data branch as it is now, together with those committed in the repository. This
 * makes no API request.
 */
export async function readRecords(job: Job, repository: Repository): Promise<History> {
  return historyAt(job, repository, await job.checkout.tipIfAny(REF));
}

export async function readRuns(job: Job, repository: Repository): Promise<readonly RunRecord[]> {
  return (await readRecords(job, repository)).runs;
}

/**
 * Reads the data branch once, for an install, and gives each topology's runs. The last converged
 * one is among them even if older records were cleared out.
 */
export async function readRunsByTopology(
  job: Job,
  repository: Repository,
): Promise<Pick<InstallHistory, 'runsOf' | 'unread'>> {
  const tip = await job.checkout.tipIfAny(REF);
  const history = await historyAt(job, repository, tip);
  async function runsOf(name: string): Promise<readonly RunRecord[]> {
    const copies = tip ? [await requireConvergedCopy(job.checkout.git, tip, name)] : [];
    return mergeHistories([history, ...copies]).runs.filter(({ topology }) => topology === name);
  }
  return { runsOf, unread: history.unread };
}

async function historyAt(
  { checkout }: Job,
  repository: Repository,
  tip: string | undefined,
): Promise<History> {
  const history = await historyWith(repository, checkout.git, tip ? [tip] : []);
  for (const problem of history.problems) core.warning(printable(problem));
  return history;
}

/**
 * Where a target's records wait on the runner until they are on the data branch. It is outside the
 * checkout, so the record of a job that was killed, or could not push, goes out with the next one.
 */
export class Outbox {
  readonly folder: string;
  readonly #job: Job;

  constructor(job: Job, target: string) {
    const site = digest([job.env.GITHUB_SERVER_URL, job.env.GITHUB_REPOSITORY, job.folder]).slice(
      0,
      16,
    );
    this.folder = join(cadastreHome(job.env), 'outbox', site, target);
    this.#job = job;
  }

  put(record: RunRecord): void {
    writeRecord(this.folder, record);
  }

  /** Publishes the waiting records, then deletes them from the runner. */
  async send(): Promise<void> {
    if (!statIfAny(this.folder)) return;
    const { checkout } = this.#job;
    const { runs } = await readHistory(new Files(diskTree(this.folder)), { history: ['.'] });
    const branch = {
      git: checkout.git,
      tip: () => checkout.tipIfAny(REF),
      has: async (name: string) => (await checkout.tipIfAny(`refs/heads/${name}`)) !== undefined,
      push: (commit: string) => checkout.push(commit, REF),
    };
    if (runs.length > 0) await publishRecords(branch, runs);
    for (const run of runs) rmSync(join(this.folder, recordFile(run).name), { force: true });
  }
}
