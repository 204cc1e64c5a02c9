import { seededRandom } from '../../../base/random.ts';
import type { Pod } from '../snapshot/pods.ts';
import type { SimulatedNode } from './node.ts';

/**
 * What no one can know beforehand: the order in which pods leave and come back, and which of the
 * nodes that fit the scheduler prefers.
 */
export interface Strategy {
  order(pods: Iterable<Pod>): Pod[];
  /** The pod goes to the node with the lowest. */
  cost(pod: Pod, host: SimulatedNode): number;
  /** Whether replacements are placed before the next pod has left. */
  schedulesAtOnce(): boolean;
}

/** Much as the default scheduler chooses, with the hardest pods placed first. */
export const LARGEST_FIRST: Strategy = {
  order: (pods) => [...pods].sort((left, right) => difficulty(right) - difficulty(left)),
  cost: (pod, host) => host.replicasOf(pod) + host.loadWith(pod.needs),
  schedulesAtOnce: () => false,
};

/** Small pods take the room that a large one would have needed. */
export const SMALLEST_FIRST: Strategy = {
  ...LARGEST_FIRST,
  order: (pods) => LARGEST_FIRST.order(pods).reverse(),
};

/** Any order and any node. It is seeded, so that the same cluster gets the same answer. */
export function randomStrategy(seed: number): Strategy {
  const random = seededRandom(seed);
  return {
    order: (pods) =>
      [...pods]
        .map((pod) => ({ pod, rank: random() }))
        .sort((left, right) => left.rank - right.rank)
        .map(({ pod }) => pod),
    cost: random,
    schedulesAtOnce: () => random() < 0.3,
  };
}

function difficulty({ needs: { requests } }: Pod): number {
  // A node has about 4 MiB for each millicore.
  return (requests.cpu ?? 0) + (requests.memory ?? 0) / 2 ** 22;
}
