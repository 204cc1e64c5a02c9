// What a record, a script or a cluster says must stay text wherever it is shown.
import { expect, it, onTestFinished, vi } from 'vitest';
import { log } from '../../../action/running.ts';
import { installChangesMarkdown } from '../../../core/converge/admission/admission.ts';
import { impactMarkdown } from '../../../core/converge/impact/markdown.ts';
import type { ImpactReport } from '../../../core/converge/impact/report.ts';
import { metricsMarkdown } from '../../../core/proof/metrics/charts.ts';
import { metricsOf } from '../../../core/proof/metrics/series.ts';
import { proofNotes } from '../../../core/proof/notes.ts';
import { runMarkdown } from '../../../core/proof/run-markdown.ts';
import { proof } from './site.ts';

const WORDS =
  'MARK @team #12 <b>[a](http://b) | ``` $(id)\n::error::x\n# Heading ##[add-mask]x \u001b[31m';

const record = proof({
  id: WORDS,
  topology: WORDS,
  bench_of: WORDS,
  asked: { to: WORDS },
  omissions: [WORDS],
  steps: [
    { name: WORDS, status: 'passed', seconds: 1 },
    { name: 'other', status: 'skipped', reason: WORDS },
  ],
  scenarios: [{ id: WORDS, type: WORDS, status: 'failed', detail: WORDS, seconds: 1 }],
  failure: { step: WORDS, task: WORDS, host: WORDS, message: WORDS, diagnosis: [WORDS] },
});

const freshness = {
  topology: 'prod',
  fingerprint: 'v1:a',
  max_age_days: 30,
  blocking: true,
  run: WORDS,
  ...({ state: 'stale', reason: 'scenarios', unplayed: [WORDS] } as const),
  failed: { run: WORDS, step: WORDS },
  steps: [{ name: WORDS, seconds: 1 }],
};

/** What GitHub still interprets: all but fenced blocks, escaped characters and code spans. */
function live(markdown: string): string {
  return markdown
    .replace(/^(`{3,})\w*\n.*?\n\1$/gms, '')
    .replace(/\\.|(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)/g, '');
}

it.each([
  ['the report of a run', () => runMarkdown({ ...record, status: 'failed' })],
  ['the charts', () => metricsOf([record, record]).map(metricsMarkdown).join('\n')],
  ["the review's note on a proof", () => proofNotes([freshness]).get('prod')],
  [
    'the impact',
    () => {
      const said = { subject: WORDS, message: WORDS, remedy: WORDS };
      const report: ImpactReport = {
        verdict: 'blocked',
        actions: [{ action: 'retire', node: WORDS }],
        impacts: [{ ...said, kind: 'no-room', node: WORDS }],
        unknown: [said],
      };
      return impactMarkdown(WORDS, report, 10_000);
    },
  ],
  [
    'the changes since the last install',
    () =>
      installChangesMarkdown('prod', {
        commit: 'abcdef0',
        risk: 'safe',
        unretired: [],
        changes: [{ rule: 'unknown-baseline', risk: 'safe', message: WORDS }],
      }),
  ],
])('%s makes no markup, mention, reference or table cell of its words', (_name, render) => {
  const markdown = render();
  expect(markdown).toContain('MARK');
  expect(markdown).not.toContain('\u001b');
  expect(live(markdown)).not.toMatch(/@team|#12|<b>|\[a\]|http:\/\/|`|^# Heading|^::/m);
  for (const table of markdown.match(/(?:^\|.*\n?)+/gm) ?? []) {
    const widths = table
      .trim()
      .split('\n')
      .map((row) => row.split(/(?<!\\)\|/).length);
    expect(new Set(widths).size).toBe(1);
  }
});

it("gives a runner no command in a job's log", () => {
  const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  onTestFinished(() => write.mockRestore());
  log([WORDS, '  ::stop-commands::x\r::error::y']);
  const written = write.mock.calls.map(([text]) => text).join('');
  expect(written).toContain('stop-commands');
  expect(written).not.toMatch(/^\s*::|##\[/m);
});
