import * as core from '@actions/core';
import { messageOf } from '../../core/base/errors.ts';
import { admitChanges, installChangesMarkdown } from '../../core/converge/admission/admission.ts';
import type { Install } from '../../core/converge/admission/impact.ts';
import { changesSince } from '../../core/converge/admission/install-changes.ts';
import { precedencesMarkdown } from '../../core/converge/admission/order.ts';
import { planRun, type UpRequest } from '../../core/converge/plan.ts';
import { findTopology, openCheckout } from '../../core/model/repository/select.ts';
import { runHeadline } from '../../core/proof/run-markdown.ts';
import type { RunRecord } from '../../core/runs/record.ts';
import type { Job, Verdict } from '../job.ts';
import { Outbox } from '../records.ts';
import { writeSummary } from '../report.ts';
import { noteUnfinished, type Unfinished } from '../unfinished.ts';
import { openDeployment, updateDeployment } from './announce.ts';
import { guardedCandidate } from './candidate.ts';
import { tellPullRequests } from './comments.ts';
import { guardImpact } from './impact.ts';
import { trackRefusal, trackRun, trackStop } from './issue.ts';
import { conclude, rehearse, run } from './run.ts';

/** An install that has passed every guard. */
interface Admitted extends Install {
  readonly runs: readonly RunRecord[];
}

const STATES = { passed: 'success', failed: 'failure', interrupted: 'error' } as const;

/**
 * The `install` command. A dry run passes the same guards, runs in check mode, and writes nothing
 * to GitHub.
 */
export async function install(job: Job): Promise<Verdict> {
  const { topology, dryRun } = job.inputs;
  const admitted = await admit(job).catch(async (error: unknown) => {
    if (topology) await trackRefusal(job, topology, error);
    throw error;
  });
  return conclude(await (dryRun ? rehearse(job, admitted) : perform(job, admitted)));
}

/** The post step of an install or a removal that was killed. */
export async function finishInstall(
  job: Job,
  { command, file, report }: Unfinished,
): Promise<void> {
  await updateDeployment(job, report, 'error', 'The job was stopped.');
  const { name } = findTopology(await openCheckout(job.root), file);
  await new Outbox(job, name).send().finally(async () => {
    if (command === 'install') await trackStop(job, name);
  });
}

async function admit(job: Job): Promise<Admitted> {
  const { inputs } = job;
  const { target, candidate, runs, precedences } = await guardedCandidate(job);
  const request: UpRequest = { command: 'up', to: inputs.step, check: inputs.dryRun || undefined };
  const installChanges = await changesSince(candidate, runs);
  core.setOutput('risk', installChanges.risk);
  const changes = installChangesMarkdown(candidate.entry.name, installChanges);
  await writeSummary(`${changes}\n${precedencesMarkdown(precedences)}`);
  admitChanges(installChanges, inputs.allowDestructive);
  planRun(target, request);
  const admitted = { target, request, candidate, installChanges, runs };
  await guardImpact(job, admitted);
  return admitted;
}

async function perform(job: Job, admitted: Admitted): Promise<RunRecord> {
  const { target, candidate, installChanges } = admitted;
  const outbox = new Outbox(job, target.topology.name);
  const report = await openDeployment(job, target, candidate.commit);
  noteUnfinished({ command: 'install', file: candidate.entry.file, report });
  try {
    const record = await run(job, admitted, outbox.folder).catch(async (error: unknown) => {
      await updateDeployment(job, report, 'error', messageOf(error));
      await trackStop(job, target.topology.name);
      throw error;
    });
    outbox.put(record);
    // Publish the record first, because the next install depends on it. The reports still hold if
    // that fails.
    await outbox.send().finally(async () => {
      await updateDeployment(job, report, STATES[record.status], runHeadline(record));
      await trackRun(job, record);
      await tellPullRequests(job, candidate, installChanges.commit, record);
    });
    return record;
  } finally {
    noteUnfinished(undefined);
  }
}
