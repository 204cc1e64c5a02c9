// The scheduler's filters that depend on where other pods are.

import type { PodIndex } from '../snapshot/pod-index.ts';
import type { Pod } from '../snapshot/pods.ts';
import type { Spread } from '../snapshot/requirements.ts';
import { selects } from '../snapshot/selectors.ts';
import { hasSpreadKeys, isSelectedBy, isToleratedBy, type SimulatedNode } from './node.ts';

/** Where the pods are by now. */
export interface Placement {
  readonly index: PodIndex;
  /** The nodes under each value that they have for a label. */
  domains(key: string): ReadonlyMap<string, readonly SimulatedNode[]>;
  hostOf(pod: Pod): SimulatedNode | undefined;
}

export interface Filter {
  readonly name: string;
  allows(host: SimulatedNode): boolean;
}

/** They hold until a pod moves. */
export function interPodFilters(pod: Pod, placement: Placement): Filter[] {
  if (pod.pinnedTo) return [];
  const { affinity, antiAffinity, spread } = pod.needs;
  const avoided = antiAffinity.map((term) => ({
    topologyKey: term.topologyKey,
    pods: placement.index.matching(pod, term),
  }));
  return [
    ...[...avoided, ...placement.index.antiAffinityAgainst(pod)].map(
      ({ topologyKey, pods }): Filter => {
        const taken = domainsOf(pods, topologyKey, placement);
        return { name: 'anti-affinity', allows: ({ labels }) => !taken.has(labels[topologyKey]) };
      },
    ),
    ...(affinity.length > 0 ? [affinityFilter(pod, placement)] : []),
    ...spread.map((constraint) => spreadFilter(pod, constraint, placement)),
  ];
}

function domainsOf(
  pods: readonly Pod[],
  key: string,
  placement: Placement,
): Set<string | undefined> {
  const domains = new Set(pods.map((pod) => placement.hostOf(pod)?.labels[key]));
  domains.delete(undefined);
  return domains;
}

/** Only a pod that matches every term counts for any of them. */
function affinityFilter(pod: Pod, placement: Placement): Filter {
  const terms = pod.needs.affinity;
  const [first = [], ...others] = terms.map((term) => placement.index.matching(pod, term));
  const sets = others.map((pods) => new Set(pods));
  const wanted = first.filter((other) => sets.every((set) => set.has(other)));
  const places = terms.map(({ topologyKey: key }) => ({
    key,
    in: domainsOf(wanted, key, placement),
  }));
  // The first of some pods that want to be together may go anywhere.
  const isFirst = places.every((place) => place.in.size === 0) && wanted.includes(pod);
  return {
    name: 'pod affinity',
    allows: ({ labels }) => isFirst || places.every((place) => place.in.has(labels[place.key])),
  };
}

/** A cordoned or dead node still counts as a domain, unless the constraint honours taints. */
function spreadFilter(pod: Pod, constraint: Spread, placement: Placement): Filter {
  const { needs } = pod;
  const { topologyKey, labelSelector, maxSkew, minDomains = 1 } = constraint;
  const counts = (host: SimulatedNode): boolean =>
    hasSpreadKeys(needs, host) &&
    (constraint.nodeAffinityPolicy === 'Ignore' || isSelectedBy(needs, host)) &&
    (constraint.nodeTaintsPolicy !== 'Honor' || isToleratedBy(needs, host));
  const tally = new Map<string | undefined, number>();
  for (const [domain, hosts] of placement.domains(topologyKey)) {
    if (hosts.some(counts)) tally.set(domain, 0);
  }

  const { matchLabels = {}, matchExpressions = [] } = labelSelector ?? {};
  // Here, and nowhere else, an empty selector counts no pod.
  const isEmpty = Object.keys(matchLabels).length + matchExpressions.length === 0;
  for (const other of isEmpty ? [] : placement.index.select([pod.namespace], labelSelector)) {
    const host = placement.hostOf(other);
    const domain = host?.labels[topologyKey];
    if (host && counts(host)) tally.set(domain, (tally.get(domain) ?? 0) + 1);
  }
  const least = tally.size < minDomains ? 0 : Math.min(...tally.values());
  const self = Number(selects(labelSelector, pod.labels));
  return {
    name: 'topology spread',
    allows: ({ labels }) => (tally.get(labels[topologyKey]) ?? 0) + self - least <= maxSkew,
  };
}
