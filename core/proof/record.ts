import { openingRecord, secondsIn } from '../converge/journal.ts';
import type { Target } from '../converge/target.ts';
import { newRunId } from '../runs/id.ts';
import type { Failure, RunRecord, StepRecord } from '../runs/record.ts';

export const PHASES = ['up', 'replay', 'smoke', 'scenarios', 'down'] as const;

export type Phase = (typeof PHASES)[number];

/** How a phase ended, and what it adds to the proof's record. */
export interface PhaseResult extends Pick<StepRecord, 'status' | 'changed' | 'reason'> {
  readonly failure?: Failure;
  readonly learnt?: Partial<
    Pick<RunRecord, 'steps' | 'usage' | 'scenarios' | 'edited' | 'omissions'>
  >;
}

/**
 * The record of a proof that has just begun. It says `interrupted`, which is what stays if the
 * proof is killed.
 */
export function openingProof(bench: Target, playbooks: string, time: Date): RunRecord {
  return {
    ...openingRecord(bench, { command: 'up' }, bench.steps, time),
    id: newRunId(bench.topology.name, 'prove', time),
    command: 'prove',
    playbooks,
    omissions: [...bench.omissions],
    phases: PHASES.map((name) => ({ name, status: 'not-run' })),
  };
}

export function withPhase(
  record: RunRecord,
  name: Phase,
  result: PhaseResult,
  seconds?: number,
): RunRecord {
  const { failure, learnt, ...outcome } = result;
  const phases = record.phases?.map((phase) =>
    phase.name === name ? { name, ...outcome, seconds } : phase,
  );
  const edited = record.edited ?? learnt?.edited;
  return { ...record, ...learnt, edited, phases, failure: record.failure ?? failure };
}

export function closingProof(record: RunRecord, time: Date): RunRecord {
  const statuses = record.phases?.map(({ status }) => status) ?? [];
  const whole = statuses.every((status) => status === 'passed' || status === 'skipped');
  const unfinished = statuses.includes('failed') ? 'failed' : 'interrupted';
  const seconds = secondsIn(time.getTime() - Date.parse(record.started));
  return {
    ...record,
    status: whole ? 'passed' : unfinished,
    whole,
    finished: time.toISOString(),
    seconds,
  };
}
