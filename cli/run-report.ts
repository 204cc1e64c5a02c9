import {
  describeRequest,
  describeStep,
  duration,
  failureLines,
} from '../core/converge/narration.ts';
import { nodeLines } from '../core/converge/nodes/wording.ts';
import type { RunRecord, StepRecord } from '../core/runs/record.ts';
import { tableLines } from './format.ts';

/** One run in full: its steps, its failure, and the verdict last. */
export function runLines(record: RunRecord): string[] {
  const { id, topology, status, seconds, steps, phases = [], scenarios = [], failure } = record;
  const time = seconds === undefined ? '' : ` (${duration(seconds)})`;
  const parts: Record<string, string[][]> = {
    up: steps.map((step) => [`· ${step.name}`, describeStep(step)]),
    scenarios: scenarios.map((scenario) => [
      `· ${scenario.id}`,
      `${scenario.status}: ${scenario.detail}`,
    ]),
  };
  const withParts = (phase: StepRecord): string[][] => [
    [phase.name, describeStep(phase)],
    ...(parts[phase.name] ?? []),
  ];
  return [
    ...tableLines(
      phases.length > 0
        ? phases.flatMap(withParts)
        : steps.map((step) => [step.name, describeStep(step)]),
    ),
    ...nodeLines(record),
    ...(record.exported_tags ?? []).map(
      (source) => `${source} chose tags, so this was no whole run.`,
    ),
    ...(failure ? ['', ...failureLines(failure), ''] : []),
    `${topology}: ${describeRequest(record)} ${status}${time}. Run ${id}`,
  ];
}
