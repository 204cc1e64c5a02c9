import { setTimeout as sleep } from 'node:timers/promises';
import pLimit, { type LimitFunction } from 'p-limit';

interface Waiting<Item, Result> {
  readonly items: Set<Item>;
  readonly result: Promise<Result>;
}

/** One merge sends several events. This delay lets them share a pass. */
const GATHERING_MS = 250;

/**
 * Runs one pass at a time for each key. All who ask before a pass starts share it, so a burst costs
 * at most two.
 */
export class PassQueue<Key, Item, Result> {
  readonly #run: (key: Key, items: ReadonlySet<Item>) => Promise<Result>;
  readonly #limit: LimitFunction;
  readonly #waiting = new Map<Key, Waiting<Item, Result>>();
  readonly #last = new Map<Key, Promise<unknown>>();

  constructor(atOnce: number, run: (key: Key, items: ReadonlySet<Item>) => Promise<Result>) {
    this.#run = run;
    this.#limit = pLimit(atOnce);
  }

  /** The result of a pass that starts after this call. It is given the items of all who share it. */
  request(key: Key, items: readonly Item[] = []): Promise<Result> {
    const waiting = this.#waiting.get(key) ?? this.#enqueue(key);
    for (const item of items) waiting.items.add(item);
    return waiting.result;
  }

  /** Resolves when every pass that has been asked for so far has ended. */
  async drained(): Promise<void> {
    await Promise.allSettled(this.#last.values());
  }

  #enqueue(key: Key): Waiting<Item, Result> {
    const items = new Set<Item>();
    const result = Promise.allSettled([this.#last.get(key), sleep(GATHERING_MS)]).then(() =>
      this.#limit(() => {
        this.#waiting.delete(key);
        return this.#run(key, items);
      }),
    );
    const waiting = { items, result };
    this.#waiting.set(key, waiting);
    this.#last.set(key, result);
    return waiting;
  }
}
