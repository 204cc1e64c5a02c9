import * as core from '@actions/core';
import type { Finding } from '../../core/findings/finding.ts';
import type { Git } from '../../core/git/git.ts';
import { printable } from '../../core/text.ts';
import type { Change } from './change.ts';

/** The runner keeps ten annotations of each severity from a step. One place is left for the Action's own message. */
const MOST_ANNOTATIONS = 9;
const REPORTERS = { error: core.error, warning: core.warning };
const HUNK = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/gm;

/** Findings point into the merge result, while GitHub shows the head's files. */
export async function annotate(git: Git, change: Change, findings: readonly Finding[]): Promise<void> {
  if (findings.length === 0) return;
  const prefix = await git.text(['rev-parse', '--show-prefix']);
  for (const severity of ['error', 'warning'] as const) {
    const shown = findings.filter((finding) => finding.severity === severity).slice(0, MOST_ANNOTATIONS);
    for (const { file, line, column, rule, message } of shown) {
      const startLine = lineAfter(await differences(git, change, file), line);
      REPORTERS[severity](printable(message), { title: rule, file: prefix + file, startLine, startColumn: column });
    }
  }
}

async function differences(git: Git, { merged, head }: Change, file: string): Promise<string> {
  if (merged === head) return '';
  const options = ['--unified=0', '--text', '--no-color', '--no-ext-diff', '--no-textconv'];
  return git.text(['--literal-pathspecs', 'diff-tree', '-p', ...options, merged, head, '--', file]);
}

/** Where a line is once a diff with no context is applied. One that the diff removes gives the nearest line left. */
export function lineAfter(diff: string, line: number): number {
  let shift = 0;
  for (const [, oldStart, oldCount = '1', newStart, newCount = '1'] of diff.matchAll(HUNK)) {
    const [removed, added] = [Number(oldCount), Number(newCount)];
    // A range of no lines is numbered by the line before it.
    const start = Number(oldStart) + (removed === 0 ? 1 : 0);
    if (line < start) break;
    if (line < start + removed) return Math.max(Number(newStart), 1);
    shift += added - removed;
  }
  return line + shift;
}
