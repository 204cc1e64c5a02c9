import { groupBy } from '../../../base/lists.ts';
import type { Pod } from './pods.ts';
import type { PodTerm } from './requirements.ts';
import { type Labels, type Selector, selects } from './selectors.ts';

/** The pods that share one anti-affinity term. */
export interface AntiAffinityGroup {
  readonly topologyKey: string;
  readonly pods: readonly Pod[];
}

/** Finds pods by their labels, without a pass over the whole cluster for each selector. */
export class PodIndex {
  readonly #namespaces: ReadonlyMap<string, Labels>;
  readonly #byNamespace: ReadonlyMap<string, readonly Pod[]>;
  readonly #byLabel: ReadonlyMap<string, readonly Pod[]>;
  readonly #selections = new Map<string, readonly Pod[]>();
  readonly #antiAffinity: ReadonlyMap<Pod, readonly AntiAffinityGroup[]>;

  constructor(pods: readonly Pod[], namespaces: ReadonlyMap<string, Labels>) {
    this.#namespaces = namespaces;
    this.#byNamespace = groupBy(pods, ({ namespace }) => [namespace]);
    this.#byLabel = groupBy(pods, ({ namespace, labels }) =>
      Object.entries(labels).map(([key, value]) => labelId(namespace, key, value)),
    );
    this.#antiAffinity = this.#groupAntiAffinity(pods);
  }

  select(namespaces: readonly string[], selector: Selector | undefined): readonly Pod[] {
    const id = JSON.stringify([namespaces, selector]);
    const pods =
      this.#selections.get(id) ??
      namespaces
        .flatMap((namespace) => this.#candidates(namespace, selector))
        .filter(({ labels }) => selects(selector, labels));
    this.#selections.set(id, pods);
    return pods;
  }

  /** The pods that an affinity or anti-affinity term of `holder` is about. */
  matching(
    holder: Pod,
    { namespaces = [], namespaceSelector, labelSelector }: PodTerm,
  ): readonly Pod[] {
    if (!namespaceSelector) {
      return this.select(namespaces.length > 0 ? namespaces : [holder.namespace], labelSelector);
    }
    const selected = [...this.#byNamespace.keys()].filter(
      (name) =>
        namespaces.includes(name) || selects(namespaceSelector, this.#namespaces.get(name) ?? {}),
    );
    return this.select(selected, labelSelector);
  }

  /** The pods whose own anti-affinity keeps `pod` away. */
  antiAffinityAgainst(pod: Pod): readonly AntiAffinityGroup[] {
    return this.#antiAffinity.get(pod) ?? [];
  }

  #groupAntiAffinity(pods: readonly Pod[]): Map<Pod, AntiAffinityGroup[]> {
    const held = pods.flatMap((pod) => pod.needs.antiAffinity.map((term) => ({ pod, term })));
    const alike = groupBy(held, ({ pod, term }) => [JSON.stringify([pod.namespace, term])]);
    const groups = [...alike.values()].map((holders) => ({
      topologyKey: holders[0].term.topologyKey,
      pods: holders.map(({ pod }) => pod),
      targets: this.matching(holders[0].pod, holders[0].term),
    }));
    return groupBy(groups, ({ targets }) => targets);
  }

  /** The shortest list that holds all that the selector can take. */
  #candidates(namespace: string, selector: Selector | undefined): readonly Pod[] {
    const withLabel = (key: string, value: string): readonly Pod[] =>
      this.#byLabel.get(labelId(namespace, key, value)) ?? [];
    const { matchLabels = {}, matchExpressions = [] } = selector ?? {};
    const lists = [
      ...Object.entries(matchLabels).map(([key, value]) => withLabel(key, value)),
      ...matchExpressions
        .filter(({ operator }) => operator === 'In')
        .map(({ key, values }) => [...new Set(values)].flatMap((value) => withLabel(key, value))),
    ];
    return lists.reduce(
      (shortest, list) => (list.length < shortest.length ? list : shortest),
      this.#byNamespace.get(namespace) ?? [],
    );
  }
}

function labelId(namespace: string, key: string, value: string): string {
  return `${namespace} ${key}=${value}`;
}
