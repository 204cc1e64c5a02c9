// Several YAML files read as one: mappings merge at every depth, and anything else replaces.
import type { Locator, Position } from './locator.ts';
import { isMapping, type Path, valueAt } from './value.ts';

/** One of the files of a merge. They are given in order, and the later one wins. */
export interface MergeSource {
  readonly file: string;
  readonly value: Readonly<Record<string, unknown>>;
  readonly locator: Locator;
}

/** A value that a later file replaces with one of another shape. */
export interface Replacement {
  readonly path: Path;
  /** The file of the earlier value. */
  readonly file: string;
  readonly earlier: unknown;
  readonly later: unknown;
}

/** The merged data, which shares no list or mapping with its sources, and where each value is from. */
export class MergedYaml implements Locator {
  readonly value: Record<string, unknown>;
  /** Where a mapping replaces something else, or the reverse. */
  readonly replacements: Replacement[] = [];
  readonly #sources: readonly MergeSource[];
  readonly #last: MergeSource;

  constructor(earlier: readonly MergeSource[], last: MergeSource) {
    this.#sources = [...earlier, last];
    this.#last = last;
    this.value = this.#mapping(this.#sources, []);
  }

  position(path: Path, part?: 'key' | 'value'): Position {
    const { file, locator } = this.#sourceOf(path);
    return { ...locator.position(path, part), file };
  }

  isBare(path: Path): boolean {
    return this.#sourceOf(path).locator.isBare(path);
  }

  isEmpty(path: Path): boolean {
    return this.#sourceOf(path).locator.isEmpty(path);
  }

  isTagged(path: Path): boolean {
    return this.#sourceOf(path).locator.isTagged(path);
  }

  #mapping(sources: readonly MergeSource[], path: Path): Record<string, unknown> {
    const keys = new Set(sources.flatMap(({ value }) => Object.keys(valueAt(value, path) ?? {})));
    return Object.fromEntries([...keys].map((key) => [key, this.#merge(sources, [...path, key])]));
  }

  #merge(candidates: readonly MergeSource[], path: Path): unknown {
    const sources = contributors(candidates, path, (found) => this.replacements.push(found));
    const value = valueAt(sources.at(-1)?.value, path);
    return isMapping(value) ? this.#mapping(sources, path) : copy(value);
  }

  /** The file that has the last word on a path, or on the nearest section that is written. */
  #sourceOf(path: Path): MergeSource {
    let sources = this.#sources;
    for (let depth = 1; depth <= path.length; depth++) {
      const inner = contributors(sources, path.slice(0, depth));
      if (inner.length === 0) break;
      sources = inner;
    }
    return sources.at(-1) ?? this.#last;
  }
}

/** The sources whose value at a path counts: the last one, or the last run of mappings. */
function contributors(
  candidates: readonly MergeSource[],
  path: Path,
  onReplace?: (replacement: Replacement) => void,
): MergeSource[] {
  let sources: MergeSource[] = [];
  for (const source of candidates) {
    const later = valueAt(source.value, path);
    if (later === undefined) continue;
    const previous = sources.at(-1);
    const earlier = valueAt(previous?.value, path);
    // A section whose lines are all commented out must not wipe the earlier file's.
    if (isMapping(earlier) && later === null && source.locator.isEmpty(path)) continue;
    if (previous && isMapping(earlier) !== isMapping(later)) {
      onReplace?.({ path, file: previous.file, earlier, later });
    }
    sources = isMapping(earlier) && isMapping(later) ? [...sources, source] : [source];
  }
  return sources;
}

/** `structuredClone` would turn a `Tagged` into a plain mapping. */
export function copy(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(copy);
  if (!isMapping(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, copy(item)]));
}
