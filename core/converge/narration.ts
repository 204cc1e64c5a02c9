import { count } from '../base/text.ts';
import type { Failure, RunRecord, StepRecord } from '../runs/record.ts';
import type { RunEvent } from './events.ts';
import { whereOf } from './step-error.ts';

/**
 * An event as plain lines, for a log that cannot be redrawn. Pass them through `printable`, or
 * escape them.
 */
export function eventLines(event: RunEvent): string[] {
  switch (event.type) {
    case 'run-started':
      return [`Run ${event.id}: ${count(event.steps.length, 'step')}. Log: ${event.log}`];
    case 'notice':
      return [event.message];
    case 'step-started':
      return labelled(event.step, 'started');
    case 'task':
      return labelled(event.step, `task ${event.task}`);
    case 'host':
      return labelled(event.step, `  ${event.host}: ${event.outcome}`);
    case 'progress':
      return labelled(event.step, event.message);
    case 'step-finished':
      return labelled(
        event.step,
        [describeStep(event.result), ...(event.failure ? failureLines(event.failure) : [])].join(
          '\n',
        ),
      );
  }
}

/** Such as `passed in 12.5 s, 3 changed`. */
export function describeStep({ status, seconds, changed, reason }: StepRecord): string {
  if (status === 'skipped') return `skipped. ${reason ?? ''}`.trim();
  if (seconds === undefined) return status.replace('-', ' ');
  const time = `${status} ${status === 'passed' ? 'in' : 'after'} ${duration(seconds)}`;
  const tally = changed === undefined ? time : `${time}, ${changed} changed`;
  return status === 'interrupted' && reason ? `${tally}. ${reason}` : tally;
}

export function failureLines(failure: Failure): string[] {
  const details = [failure.message, ...(failure.diagnosis ?? [])].join('\n').split('\n');
  return [`${whereOf(failure)}:`, ...details.map((line) => `  ${line}`)];
}

/** What was asked, as it would be typed: `up --to ceph --check`. */
export function describeRequest({ command, asked }: RunRecord): string {
  const { nodes = [], ...flags } = asked;
  const options = Object.entries(flags).flatMap(([name, value]) =>
    value ? [`--${name.replace('_', '-')}${value === true ? '' : ` ${value}`}`] : [],
  );
  return [command, ...nodes, ...options].join(' ');
}

/** `4.2 s`, `12 min 39 s`, `1 h 05 min`. */
export function duration(seconds: number): string {
  if (seconds < 60) return `${seconds} s`;
  const whole = Math.round(seconds);
  const two = (amount: number): string => String(amount % 60).padStart(2, '0');
  const minutes = Math.floor(whole / 60);
  return minutes < 60
    ? `${minutes} min ${two(whole)} s`
    : `${Math.floor(minutes / 60)} h ${two(minutes)} min`;
}

/** Every line carries the label, so that no text can pass for the start of a line of its own. */
function labelled(step: string, text: string): string[] {
  return text.split(/\r\n?|\n/).map((line) => `[${step}] ${line}`);
}
