import { listOf, quote } from '../base/text.ts';
import { isMapping, type Variables, valueAt } from '../base/yaml/value.ts';
import { canonicalJson } from '../model/topology/fingerprint.ts';

export interface Difference {
  /** Dotted: `network.cluster.id`. */
  readonly key: string;
  readonly before: unknown;
  readonly after: unknown;
}

/** Whether two values have the same canonical JSON. It stops at the first difference. */
export function same(left: unknown, right: unknown): boolean {
  return left === right || (typeof left === 'object' && sameJson(left, right));
}

function sameJson(left: unknown, right: unknown): boolean {
  if (left === right) return true;
  if (Array.isArray(left) && Array.isArray(right)) {
    return left.length === right.length && left.every((item, at) => sameJson(item, right[at]));
  }
  if (!isMapping(left) || !isMapping(right)) return canonicalJson(left) === canonicalJson(right);
  const keysOf = (mapping: Record<string, unknown>): string[] =>
    Object.keys(mapping).filter((key) => mapping[key] !== undefined);
  const keys = keysOf(left);
  return (
    keys.length === keysOf(right).length &&
    keys.every((key) => valueAt(right, [key]) !== undefined && sameJson(left[key], right[key]))
  );
}

/** Every setting that differs between two mappings, however deep. Lists count as one value. */
export function differences(before: unknown, after: unknown, key: string = ''): Difference[] {
  if (!isMapping(before) && !isMapping(after)) {
    return same(before, after) ? [] : [{ key, before, after }];
  }
  const old = isMapping(before) ? before : {};
  const now = isMapping(after) ? after : {};
  const names = new Set([...Object.keys(old), ...Object.keys(now)]);
  return [...names].flatMap((name) =>
    differences(valueAt(old, [name]), valueAt(now, [name]), key ? `${key}.${name}` : name),
  );
}

/** `changes from A to B`, `is set to B` or `is no longer set`. */
export function transition({ before, after }: Pick<Difference, 'before' | 'after'>): string {
  if (before === undefined) return `is set to ${spoken(after)}`;
  return after === undefined
    ? `is no longer set (it was ${spoken(before)})`
    : `changes from ${spoken(before)} to ${spoken(after)}`;
}

/** What happens to some variables, by name alone: their values may be secret. */
export function variableSummary(before: Variables, after: Variables): string | undefined {
  const old = Object.keys(before);
  const now = Object.keys(after);
  if (old.length + now.length === 0) return undefined;
  const parts = Object.entries({
    sets: now.filter((name) => !Object.hasOwn(before, name)),
    changes: now.filter((name) => Object.hasOwn(before, name) && !same(before[name], after[name])),
    removes: old.filter((name) => !Object.hasOwn(after, name)),
  }).flatMap(([verb, names]) =>
    names.length > 0 ? [`${verb} ${listOf(names.sort().map(spoken))}`] : [],
  );
  return parts.join('; ') || undefined;
}

function spoken(value: unknown): string {
  if (Array.isArray(value)) return listOf(value.map(spoken)) || 'none';
  return /^[\w./:-]{1,80}$/.test(String(value)) ? String(value) : quote(String(value));
}
