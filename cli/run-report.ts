import { describeRequest, describeStep, duration, failureLines } from '../core/converge/narration.ts';
import type { RunRecord } from '../core/history/record.ts';
import { tableLines } from './format.ts';

/** One run in full: its steps, its failure, and the verdict last. */
export function runLines(record: RunRecord): string[] {
  const { id, topology, status, seconds, steps, failure } = record;
  const time = seconds === undefined ? '' : ` (${duration(seconds)})`;
  return [
    ...tableLines(steps.map((step) => [step.name, describeStep(step)])),
    ...(failure ? ['', ...failureLines(failure), ''] : []),
    `${topology}: ${describeRequest(record)} ${status}${time}. Run ${id}`,
  ];
}
