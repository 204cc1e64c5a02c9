import { isDeepStrictEqual } from 'node:util';
import { diffArrays } from 'diff';

/** Replaces the ancestor's lines from `start` up to `end`. */
interface LineEdit {
  readonly start: number;
  end: number;
  lines: readonly string[];
}

/** Past this, a comparison takes seconds. */
const MOST_EDITS = 4000;

/**
 * A three-way merge of two versions of a text. Undefined where they conflict: as in Git, that is
 * where different edits overlap or touch.
 */
export function mergeLines(ancestor: string, ours: string, theirs: string): string | undefined {
  const original = linesOf(ancestor);
  const left = editsBetween(original, linesOf(ours));
  const right = editsBetween(original, linesOf(theirs));
  if (!left || !right) return undefined;

  const parts: string[] = [];
  let last: LineEdit | undefined;
  for (const edit of [...left, ...right].sort((one, other) => one.start - other.start)) {
    if (isDeepStrictEqual(edit, last)) continue;
    if (last && edit.start <= last.end) return undefined;
    parts.push(original.slice(last?.end, edit.start).join(''), edit.lines.join(''));
    last = edit;
  }
  return parts.join('') + original.slice(last?.end).join('');
}

function editsBetween(before: string[], after: string[]): LineEdit[] | undefined {
  const runs = diffArrays(before, after, { maxEditLength: MOST_EDITS });
  if (!runs) return undefined;
  const edits: LineEdit[] = [];
  let line = 0;
  for (const { added, removed, value } of runs) {
    const start = line;
    if (!added) line += value.length;
    if (!added && !removed) continue;
    const lines = added ? value : [];
    const open = edits.at(-1);
    if (open?.end === start) {
      open.end = line;
      open.lines = [...open.lines, ...lines];
    } else {
      edits.push({ start, end: line, lines });
    }
  }
  return edits;
}

function linesOf(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}
