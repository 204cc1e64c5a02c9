import {
  type Alias,
  isAlias,
  isMap,
  isScalar,
  isSeq,
  LineCounter,
  type ParsedNode,
  type YAMLMap,
} from 'yaml';
import { isMergeKey } from './convert.ts';
import type { Path } from './value.ts';

export interface Position {
  readonly line: number;
  readonly column: number;
  /** Given where several files are read as one. */
  readonly file?: string;
}

/** Finds where a value was written. */
export interface Locator {
  /**
   * A scalar is placed at itself and a section at its key. What was left out is placed at the
   * section that lacks it.
   */
  position(path: Path, part?: 'key' | 'value'): Position;
  /** Whether the value is a scalar with neither quotes nor a tag. */
  isBare(path: Path): boolean;
  /** Whether nothing is written for the value, not even `null`. */
  isEmpty(path: Path): boolean;
  isTagged(path: Path): boolean;
}

interface ParsedEntry {
  readonly key?: ParsedNode;
  readonly value: ParsedNode | null;
}

/** The locator of one file. It follows aliases and merge keys. */
export class FileLocator implements Locator {
  readonly #text: string;
  readonly #root: ParsedNode | null;
  readonly #aliasTargets: ReadonlyMap<Alias, ParsedNode>;
  readonly #entries = new Map<YAMLMap, ReadonlyMap<string, ParsedEntry>>();
  #lines: LineCounter | undefined;

  constructor(
    text: string,
    root: ParsedNode | null = null,
    aliasTargets: ReadonlyMap<Alias, ParsedNode> = new Map(),
  ) {
    this.#text = text;
    this.#root = root;
    this.#aliasTargets = aliasTargets;
  }

  position(path: Path, part: 'key' | 'value' = 'value'): Position {
    const { key, value } = this.#nearest(path);
    const written = isScalar(value) && value.range[0] < value.range[1];
    const node = part === 'value' && written ? value : (key ?? value);
    return this.positionAt(node?.range[0] ?? 0);
  }

  positionAt(offset: number): Position {
    this.#lines ??= countLines(this.#text);
    const { line, col } = this.#lines.linePos(offset);
    return { line, column: col };
  }

  isBare(path: Path): boolean {
    const node = this.#follow(this.#nearest(path).value);
    return isScalar(node) && node.type === 'PLAIN' && !node.tag;
  }

  isEmpty(path: Path): boolean {
    const node = this.#nearest(path).value;
    return node === null || (isScalar(node) && node.value === '');
  }

  isTagged(path: Path): boolean {
    return this.#follow(this.#nearest(path).value)?.tag !== undefined;
  }

  #nearest(path: Path): ParsedEntry {
    let entry: ParsedEntry = { value: this.#root };
    for (const step of path) {
      const child = this.#child(entry, step);
      if (!child) break;
      entry = child;
    }
    return entry;
  }

  #child(parent: ParsedEntry, step: string | number): ParsedEntry | undefined {
    const node = this.#follow(parent.value);
    if (typeof step === 'string') return isMap(node) ? this.#entriesOf(node).get(step) : undefined;
    // A lone value stands for a list of one.
    if (!isSeq(node)) return parent;
    const item = node.items[step];
    return item && { value: item };
  }

  #entriesOf(mapping: YAMLMap.Parsed): ReadonlyMap<string, ParsedEntry> {
    const known = this.#entries.get(mapping);
    if (known) return known;
    const own = mapping.items.flatMap(({ key, value }): [string, ParsedEntry][] =>
      isScalar(key) ? [[String(key.value), { key, value }]] : [],
    );
    const merged = mapping.items
      .filter(({ key }) => isMergeKey(key))
      .flatMap(({ value }) => this.#merged(value));
    const entries = new Map([...own, ...merged].reverse());
    this.#entries.set(mapping, entries);
    return entries;
  }

  #merged(source: ParsedNode | null): [string, ParsedEntry][] {
    const node = this.#follow(source);
    if (isSeq(node)) return node.items.flatMap((item) => this.#merged(item));
    return isMap(node) ? [...this.#entriesOf(node)] : [];
  }

  #follow(node: ParsedNode | null): ParsedNode | null {
    return isAlias(node) ? (this.#aliasTargets.get(node) ?? null) : node;
  }
}

function countLines(text: string): LineCounter {
  const lines = new LineCounter();
  lines.addNewLine(0);
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) {
    lines.addNewLine(at + 1);
  }
  return lines;
}
