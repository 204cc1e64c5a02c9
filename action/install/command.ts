import { rmSync } from 'node:fs';
import * as core from '@actions/core';
import { messageOf } from '../../core/base/errors.ts';
import { listOf, printable } from '../../core/base/text.ts';
import { admitChanges, installChangesMarkdown } from '../../core/converge/admission/admission.ts';
import type { Candidate } from '../../core/converge/admission/candidate.ts';
import {
  attemptsSince,
  baselinesOf,
  changesSince,
  type InstallChanges,
} from '../../core/converge/admission/install-changes.ts';
import { converge } from '../../core/converge/converge.ts';
import { planRun, type UpRequest } from '../../core/converge/plan.ts';
import { type Target, targetOf } from '../../core/converge/target.ts';
import { asCommitted } from '../../core/model/inputs/digests.ts';
import { findTopology, openCheckout, requireValid } from '../../core/model/repository/select.ts';
import { runHeadline, runMarkdown } from '../../core/proof/run-markdown.ts';
import { type RunRecord, silentNodes } from '../../core/runs/record.ts';
import type { Job, Verdict } from '../job.ts';
import { Outbox, readRunsOf } from '../records.ts';
import { writeSummary } from '../report.ts';
import { log, runUrl, sessionOptions, trendMarkdown } from '../running.ts';
import { noteUnfinished, type Unfinished } from '../unfinished.ts';
import { openDeployment, updateDeployment } from './announce.ts';
import { tellPullRequests } from './comments.ts';
import { guardProd, isProd, reach, refuseOlder, requireDispatch } from './guards.ts';
import { guardImpact } from './impact.ts';

/** An install that has passed every guard. */
interface Admitted {
  readonly target: Target;
  readonly request: UpRequest;
  readonly candidate: Candidate;
  readonly installChanges: InstallChanges;
  readonly runs: readonly RunRecord[];
}

const STATES = { passed: 'success', failed: 'failure', interrupted: 'error' } as const;

/**
 * The `install` command. A dry run passes the same guards, runs in check mode, and writes nothing
 * to GitHub.
 */
export async function install(job: Job): Promise<Verdict> {
  const admitted = await admit(job);
  const record = await (job.inputs.dryRun ? rehearse(job, admitted) : perform(job, admitted));
  if (record.status === 'passed') log([runHeadline(record)]);
  else core.error(printable(runHeadline(record)));
  const silent = silentNodes(record);
  if (silent.length > 0) {
    core.warning(printable(`Not converged: the run went on without ${listOf(silent)}.`));
  }
  return record.status === 'passed' ? 'pass' : 'fail';
}

/** The post step of an install that was killed. */
export async function finishInstall(job: Job, { file, report }: Unfinished): Promise<void> {
  await updateDeployment(job, report, 'error', 'The job was stopped.');
  await new Outbox(job, findTopology(await openCheckout(job.root), file).name).send();
}

async function admit(job: Job): Promise<Admitted> {
  const { checkout, inputs } = job;
  const asked = requireDispatch(job);
  const commit = await checkout.head();
  const repository = await openCheckout(job.root);
  const entry = requireValid(repository, findTopology(repository, asked));
  const target = targetOf(repository, entry.topology);
  const request: UpRequest = { command: 'up', to: inputs.step, check: inputs.dryRun || undefined };
  core.setOutput('topologies', JSON.stringify([entry.name]));

  // An earlier job may have failed to push its record, and that may be the last converged run.
  if (!inputs.dryRun) await new Outbox(job, entry.name).send();
  const runs = await readRunsOf(job, repository, entry.name);
  const { converged, begun } = baselinesOf(runs, entry.name);
  const { git } = checkout;
  const candidate = {
    git,
    commit,
    repository,
    entry,
    rendering: { env: job.env, offline: inputs.offline },
  };
  if (await isProd(job, candidate, converged)) await guardProd(job, candidate);
  await refuseOlder(job, commit, converged);
  for (const earlier of [begun, ...attemptsSince(runs, converged ?? begun)]) {
    await reach(job, commit, earlier?.commit);
  }

  const committed = { ...candidate, repository: await asCommitted(repository, git) };
  const installChanges = await changesSince(committed, runs);
  core.setOutput('risk', installChanges.risk);
  await writeSummary(`${installChangesMarkdown(entry.name, installChanges)}\n`);
  admitChanges(installChanges, inputs.allowDestructive);
  planRun(target, request);
  const admitted = { target, request, candidate: committed, installChanges, runs };
  await guardImpact(job, admitted);
  return admitted;
}

async function rehearse(job: Job, admitted: Admitted): Promise<RunRecord> {
  const { folder } = new Outbox(job, `${admitted.target.topology.name}@dry-run`);
  return run(job, admitted, folder).finally(() => rmSync(folder, { recursive: true, force: true }));
}

async function perform(job: Job, admitted: Admitted): Promise<RunRecord> {
  const { target, candidate, installChanges } = admitted;
  const outbox = new Outbox(job, target.topology.name);
  const report = await openDeployment(job, target, candidate.commit);
  noteUnfinished({ command: 'install', file: candidate.entry.file, report });
  try {
    const record = await run(job, admitted, outbox.folder).catch(async (error: unknown) => {
      await updateDeployment(job, report, 'error', messageOf(error));
      throw error;
    });
    outbox.put(record);
    // Publish the record first, because the next install depends on it. The reports still hold if
    // that fails.
    await outbox.send().finally(async () => {
      await updateDeployment(job, report, STATES[record.status], runHeadline(record));
      await tellPullRequests(job, candidate, installChanges.commit, record);
    });
    return record;
  } finally {
    noteUnfinished(undefined);
  }
}

async function run(
  job: Job,
  { target, request, runs }: Admitted,
  records: string,
): Promise<RunRecord> {
  const result = await converge(target, request, {
    ...sessionOptions(job),
    kubeconfig: job.inputs.kubeconfig,
    records,
  });
  const record = { ...result.record, url: runUrl(job) };
  await writeSummary(runMarkdown(record) + (record.whole ? trendMarkdown(record, runs) : ''));
  return record;
}
