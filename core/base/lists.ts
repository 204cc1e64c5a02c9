/** The items without repeats. Two are the same if their JSON is. */
export function distinct<T>(items: readonly T[] = []): T[] {
  return [...new Map(items.map((item) => [JSON.stringify(item), item])).values()];
}

/** Undefined for an empty list, so that its key is left out of JSON. */
export function ifAny<T>(items: readonly T[]): T[] | undefined {
  return items.length > 0 ? [...items] : undefined;
}

export type Group<T> = [T, ...T[]];

/** The items under each of their keys, in their order. An item may have several keys, or none. */
export function groupBy<T, Key>(
  items: Iterable<T>,
  keysOf: (item: T) => readonly Key[],
): Map<Key, Group<T>> {
  const groups = new Map<Key, Group<T>>();
  for (const item of items) {
    for (const key of keysOf(item)) {
      const group = groups.get(key);
      if (group) group.push(item);
      else groups.set(key, [item]);
    }
  }
  return groups;
}
