// Reads and edits the text of a workflow. An edit that cannot be made exactly throws a SpliceError.
import { isDeepStrictEqual } from 'node:util';
import type { FileEdit } from '../../base/files/tree.ts';
import { parseYaml } from '../../base/yaml/parse.ts';
import { applyToData, type Edit } from '../../base/yaml/splice/edit.ts';
import { SpliceError, spliceYaml } from '../../base/yaml/splice/splice.ts';
import { isMapping, valueAt } from '../../base/yaml/value.ts';

export function textOf({ content }: FileEdit): string {
  return Buffer.from(content ?? []).toString();
}

export function dataOf(text: string): unknown {
  return parseYaml(Buffer.from(text)).value;
}

export function jobsOf(text: string): [name: string, job: unknown][] {
  const jobs = valueAt(dataOf(text), ['jobs']);
  return isMapping(jobs) ? Object.entries(jobs) : [];
}

export function editWorkflow(file: string, text: string, edits: readonly Edit[]): string {
  if (edits.length === 0) return text;
  return Buffer.from(spliceYaml(file, Buffer.from(text), edits)).toString();
}

/** Inserts a step as it is written, with its comments and its script's lines. */
export function insertStep(
  file: string,
  text: string,
  { job, index }: { readonly job: string; readonly index: number },
  step: string,
): string {
  const path = ['jobs', job, 'steps'];
  const { value: before, locator } = parseYaml(Buffer.from(text));
  const lines = text.split(/(?<=\n)/);
  const next = locator.position([...path, index]).line - 1;
  const [indent = ''] = /^ */.exec(lines[next] ?? '') ?? [];
  const lineEnd = text.includes('\r\n') ? '\r\n' : '\n';
  // The comments above the next step stay with it.
  const at = lines.findLastIndex((line, number) => number < next && !/^\s*#/.test(line)) + 1;
  const added = step.replace(/^(.+)\r?\n/gm, `${indent}$1${lineEnd}`);
  const after = lines.toSpliced(at, 0, added).join('');

  const value = valueAt(dataOf(step), [0]);
  const expected = applyToData(before, [{ op: 'insert', path, index, value }]);
  if (isDeepStrictEqual(dataOf(after), expected)) return after;
  throw new SpliceError(`${file} cannot take another step in ${job}.`, 'Add it by hand.');
}
