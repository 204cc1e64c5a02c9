/** A string that Ansible is meant to interpret: a Jinja expression, or a vault-encrypted value. */
export class Tagged {
  readonly tag: '!jinja' | '!vault';
  readonly text: string;

  constructor(tag: Tagged['tag'], text: string) {
    this.tag = tag;
    this.text = text;
  }

  toJSON(): Record<string, string> {
    return { [this.tag]: this.text };
  }
}

export type Value = null | boolean | number | string | Tagged | readonly Value[] | Variables;

export interface Variables {
  readonly [name: string]: Value;
}

/** The keys and list indices that lead from a document's root to a value. */
export type Path = readonly (string | number)[];

export function isMapping(value: unknown): value is Record<string, unknown> {
  return (
    typeof value === 'object' && value !== null && Object.getPrototypeOf(value) === Object.prototype
  );
}

export function valueAt(root: unknown, path: Path): unknown {
  let value = root;
  for (const key of path) {
    if (Array.isArray(value) && typeof key === 'number') value = value[key];
    else if (isMapping(value) && Object.hasOwn(value, key)) value = value[key];
    else return undefined;
  }
  return value;
}

/** A path as people write it, such as `nodes[2].roles`. */
export function formatPath(path: Path): string {
  return path
    .map((key, index) => (typeof key === 'number' ? `[${key}]` : `${index > 0 ? '.' : ''}${key}`))
    .join('');
}

/** Calls `visit` with each value that is neither a list nor a mapping. */
export function forEachLeaf(
  value: unknown,
  path: Path,
  visit: (leaf: unknown, path: Path) => void,
): void {
  if (Array.isArray(value)) {
    for (const [index, item] of value.entries()) forEachLeaf(item, [...path, index], visit);
  } else if (isMapping(value)) {
    for (const [key, item] of Object.entries(value)) forEachLeaf(item, [...path, key], visit);
  } else {
    visit(value, path);
  }
}

/** The `!vault` and `!jinja` values within a value, each with its path. */
export function taggedIn(value: unknown): [string, Tagged][] {
  const found: [string, Tagged][] = [];
  forEachLeaf(value, [], (leaf, path) => {
    if (leaf instanceof Tagged) found.push([formatPath(path), leaf]);
  });
  return found;
}
