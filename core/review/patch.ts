import { structuredPatch } from 'diff';

const CONTEXT = 3;
// Past this the comparison takes seconds, and nobody would read its result line by line.
const MOST_EDITS = 600;

/** The hunks of a unified diff, with no file header. It is empty where the texts are the same. */
export function unifiedDiff(before: string, after: string): string {
  if (before === after) return '';
  const old = linesOf(before);
  const now = linesOf(after);
  const shortest = Math.min(old.length, now.length);
  let head = 0;
  let tail = 0;
  while (head < shortest && old[head] === now[head]) head++;
  while (tail < shortest - head && old.at(-1 - tail) === now.at(-1 - tail)) tail++;
  const skipped = Math.max(0, head - CONTEXT);
  const middle = (lines: string[]): string[] =>
    lines.slice(skipped, lines.length - Math.max(0, tail - CONTEXT));
  const from = middle(old);
  const to = middle(now);
  const options = { context: CONTEXT, maxEditLength: MOST_EDITS };
  const patch =
    before && after && fewestEdits(from, to) <= MOST_EDITS
      ? structuredPatch('', '', from.join(''), to.join(''), '', '', options)
      : undefined;
  const hunks = patch?.hunks ?? [coarseHunk(from, to)];
  return hunks
    .flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
      `@@ -${span(oldStart + skipped, oldLines)} +${span(newStart + skipped, newLines)} @@`,
      lines.join('\n'),
    ])
    .join('\n');
}

/** A line that the new text lacks takes an edit, and counting those is quicker than comparing. */
function fewestEdits(from: readonly string[], to: readonly string[]): number {
  const kept = new Set(to);
  return from.filter((line) => !kept.has(line)).length;
}

interface Hunk {
  readonly oldStart: number;
  readonly oldLines: number;
  readonly newStart: number;
  readonly newLines: number;
  readonly lines: readonly string[];
}

/**
 * A correct diff in linear time, though not always the shortest. A line is kept only if it is the
 * next line on both sides.
 */
function coarseHunk(from: readonly string[], to: readonly string[]): Hunk {
  const lastInNew = new Map(to.map((line, index) => [line, index]));
  const lines: string[] = [];
  const add = (sign: string, line = ''): void => {
    lines.push(
      sign + line.replace(/\n$/, ''),
      ...(line.endsWith('\n') ? [] : ['\\ No newline at end of file']),
    );
  };
  let next = 0;
  for (const line of from) {
    const found = (lastInNew.get(line) ?? -1) < next ? -1 : to.slice(next, next + 50).indexOf(line);
    for (const added of to.slice(next, next + Math.max(0, found))) add('+', added);
    add(found < 0 ? '-' : ' ', line);
    next += found + 1;
  }
  for (const added of to.slice(next)) add('+', added);
  return { oldStart: 1, oldLines: from.length, newStart: 1, newLines: to.length, lines };
}

function linesOf(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

function span(start: number, length: number): string {
  return `${length === 0 ? start - 1 : start},${length}`;
}
