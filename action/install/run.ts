import { rmSync } from 'node:fs';
import * as core from '@actions/core';
import { listOf, printable } from '../../core/base/text.ts';
import { converge } from '../../core/converge/converge.ts';
import type { RunRequest } from '../../core/converge/plan.ts';
import type { Target } from '../../core/converge/target.ts';
import { runHeadline, runMarkdown } from '../../core/proof/run-markdown.ts';
import { isConvergence, type RunRecord, silentNodes } from '../../core/runs/record.ts';
import type { Job, Verdict } from '../job.ts';
import { Outbox } from '../records.ts';
import { writeSummary } from '../report.ts';
import { log, runUrl, sessionOptions, trendMarkdown } from '../running.ts';

/** An install or a removal that has passed every guard. */
export interface AdmittedRun {
  readonly target: Target;
  readonly request: RunRequest;
  /** The topology's earlier runs. */
  readonly runs: readonly RunRecord[];
}

/** `records` is the folder in which the record is kept while the run lasts. */
export async function run(
  job: Job,
  { target, request, runs }: AdmittedRun,
  records: string,
): Promise<RunRecord> {
  const result = await converge(target, request, {
    ...sessionOptions(job),
    kubeconfig: job.inputs.kubeconfig,
    records,
  });
  const record = { ...result.record, url: runUrl(job) };
  const trend = isConvergence(record) ? trendMarkdown(record, runs) : '';
  await writeSummary(runMarkdown(record) + trend);
  return record;
}

/** A dry run, which keeps no record. */
export async function rehearse(job: Job, admitted: AdmittedRun): Promise<RunRecord> {
  const { folder } = new Outbox(job, `${admitted.target.topology.name}@dry-run`);
  return run(job, admitted, folder).finally(() => rmSync(folder, { recursive: true, force: true }));
}

/** Logs how a run ended. */
export function conclude(record: RunRecord): Verdict {
  if (record.status === 'passed') log([runHeadline(record)]);
  else core.error(printable(runHeadline(record)));
  const silent = silentNodes(record);
  if (silent.length > 0) {
    core.warning(printable(`Not converged: the run went on without ${listOf(silent)}.`));
  }
  return record.status === 'passed' ? 'pass' : 'fail';
}
