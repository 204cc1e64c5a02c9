import { CadastreError } from '../../core/base/errors.ts';
import { inScratch } from '../../core/base/files/scratch.ts';
import { markdownText } from '../../core/base/markdown/escape.ts';
import { quote } from '../../core/base/text.ts';
import { withDroppedLayer } from '../../core/converge/dropped.ts';
import { type DownRequest, planRun } from '../../core/converge/plan.ts';
import type { Target } from '../../core/converge/target.ts';
import { appliedSteps, type RunRecord } from '../../core/runs/record.ts';
import type { Job, Verdict } from '../job.ts';
import { Outbox } from '../records.ts';
import { writeSummary } from '../report.ts';
import { noteUnfinished } from '../unfinished.ts';
import { type GuardedCandidate, guardedCandidate } from './candidate.ts';
import { requireDefaultHead } from './guards.ts';
import { reach } from './history.ts';
import { type AdmittedRun, conclude, rehearse, run } from './run.ts';

/** The `remove` command: `down --from`, for a layer that the merged topology has dropped. */
export async function remove(job: Job): Promise<Verdict> {
  const { step: layer, confirm, dryRun } = job.inputs;
  if (!layer) throw new CadastreError('The input step is empty.', 'Name the layer to remove.');
  const guarded = await guardedCandidate(job);
  const { entry, commit } = guarded.candidate;
  if (confirm !== entry.name) {
    throw new CadastreError(
      `Removing ${quote(layer)} deletes its data.`,
      `Type ${entry.name} again in the input confirm.`,
    );
  }
  await requireDefaultHead(job, commit);

  return inScratch('dropped', async (scratch) => {
    const target = await requireDropped(job, guarded, layer, scratch);
    const request: DownRequest = { command: 'down', from: layer, check: dryRun || undefined };
    planRun(target, request);
    await writeSummary(`${markdownText(target.omissions.join(' '))}\n\n`);
    const admitted = { target, request, runs: guarded.runs };
    return conclude(await (dryRun ? rehearse(job, admitted) : perform(job, admitted, entry.file)));
  });
}

async function requireDropped(
  job: Job,
  { target, candidate: { git, commit }, runs }: GuardedCandidate,
  layer: string,
  scratch: string,
): Promise<Target> {
  // The layer may have been dropped long before the last converged commit.
  await reach(job, commit, runs.findLast((each) => appliedSteps(each).includes(layer))?.commit);
  const widened = await withDroppedLayer(target, layer, { git, runs, scratch });
  if (widened !== target) return widened;
  throw new CadastreError(
    `${quote(layer)} is not a layer that ${target.topology.name} has dropped.`,
    'Check its name. If the topology still has it, first merge a change that takes it out of "layers".',
  );
}

async function perform(job: Job, admitted: AdmittedRun, file: string): Promise<RunRecord> {
  const outbox = new Outbox(job, admitted.target.topology.name);
  noteUnfinished({ command: 'remove', file });
  try {
    const record = await run(job, admitted, outbox.folder);
    outbox.put(record);
    await outbox.send();
    return record;
  } finally {
    noteUnfinished(undefined);
  }
}
