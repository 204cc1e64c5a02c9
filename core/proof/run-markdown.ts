import { renderOwnTemplate } from '../base/markdown/render.ts';
import { listOf } from '../base/text.ts';
import { describeRequest, describeStep, duration, failureLines } from '../converge/narration.ts';
import { nodeLines } from '../converge/nodes/wording.ts';
import { type RunRecord, silentNodes } from '../runs/record.ts';

/** Past this many rows of a kind, a report could outgrow a check run. The record has them all. */
const MOST_ROWS = 80;
const LONGEST_DETAIL = 200;
const LONGEST_FAILURE = 8000;

/** Such as `Proof of prod failed at smoke`. */
export function runHeadline(record: RunRecord): string {
  const { status, failure } = record;
  const silent = silentNodes(record);
  const ending = {
    passed: silent.length > 0 ? `passed without ${listOf(silent)}` : 'passed',
    failed: `failed at ${failure?.step}`,
    interrupted: 'was interrupted',
  }[status];
  return `${subjectOf(record)} ${ending}`;
}

function subjectOf({ command, topology, bench_of, asked }: RunRecord): string {
  if (command === 'prove') return `Proof of ${bench_of}`;
  if (command === 'down' && asked.from) {
    return `${asked.check ? 'Dry run of the removal' : 'Removal'} of ${asked.from} from ${topology}`;
  }
  return `${asked.check ? 'Dry run' : 'Install'} of ${topology}${asked.to ? ` up to ${asked.to}` : ''}`;
}

/**
 * A proof or an install, for a check, a job summary or a comment. With `withFailure: false` it
 * leaves out what Ansible and the cluster said, which does not belong in a comment that is mailed
 * around.
 */
export function runMarkdown(record: RunRecord, { withFailure = true } = {}): string {
  const { phases = [], steps, scenarios = [], omissions = [], failure, seconds } = record;
  const rows = (all: RunRecord['steps']) =>
    all.slice(0, MOST_ROWS).map((step) => ({ ...step, text: describeStep(step) }));
  const text = renderOwnTemplate('run.md.njk', {
    record,
    headline: runHeadline(record),
    request: describeRequest(record),
    took: seconds === undefined ? '' : duration(seconds),
    failure:
      failure && withFailure ? failureLines(failure).join('\n').slice(0, LONGEST_FAILURE) : '',
    nodes: nodeLines(record).slice(0, MOST_ROWS).join('\n'),
    tables: [
      { title: 'Phase', rows: rows(phases) },
      { title: 'Step', rows: rows(steps) },
      {
        title: 'Scenario',
        rows: scenarios.slice(0, MOST_ROWS).map(({ id, status, detail }) => ({
          name: id,
          status,
          text: `${status}: ${detail.slice(0, LONGEST_DETAIL)}`,
        })),
      },
    ],
    omissions: omissions.slice(0, MOST_ROWS).map((omission) => omission.slice(0, LONGEST_DETAIL)),
  });
  return `${text.trimEnd()}\n`;
}
