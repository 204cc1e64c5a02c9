import type { Taint } from '../../../model/topology/taints.ts';
import type { LabelledNode } from '../snapshot/nodes.ts';
import type { Pod } from '../snapshot/pods.ts';
import type { Requirements } from '../snapshot/requirements.ts';
import type { Resources } from '../snapshot/resources.ts';
import { hasLabels, type Labels, matchesTerms, tolerates } from '../snapshot/selectors.ts';
import { canMount } from '../snapshot/volumes.ts';

export const CORDON: Taint = { key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule' };

/** A node during a simulation, with the pods that are on it by now. */
export class SimulatedNode implements LabelledNode {
  readonly name: string;
  labels: Labels;
  taints: readonly Taint[];
  isUp = true;
  readonly pods = new Set<Pod>();
  /** Undefined for a node that has not joined yet. */
  readonly allocatable: Resources | undefined;
  readonly #used = new Map<string, number>();
  readonly #replicas = new Map<string, number>();

  constructor({ name, labels, taints }: LabelledNode, allocatable?: Resources) {
    this.name = name;
    this.labels = labels;
    this.taints = taints;
    this.allocatable = allocatable;
  }

  get isCordoned(): boolean {
    return this.taints.some(({ key }) => key === CORDON.key);
  }

  set isCordoned(isCordoned: boolean) {
    const others = this.taints.filter(({ key }) => key !== CORDON.key);
    this.taints = isCordoned ? [...others, CORDON] : others;
  }

  add(pod: Pod): void {
    this.pods.add(pod);
    this.#count(pod, 1);
  }

  remove(pod: Pod): void {
    this.pods.delete(pod);
    this.#count(pod, -1);
  }

  replicasOf({ owner }: Pod): number {
    return this.#replicas.get(owner) ?? 0;
  }

  /** The first resource of which too little is left. */
  shortageFor({ requests }: Requirements): string | undefined {
    if (!this.allocatable) return undefined;
    for (const name in requests) {
      const amount = requests[name] ?? 0;
      const left = (this.allocatable[name] ?? 0) - (this.#used.get(name) ?? 0);
      if (amount > 0 && amount > left) return name;
    }
    return undefined;
  }

  /** The share of its CPU and memory that would be requested with one more pod, from 0 to 1. */
  loadWith({ requests }: Requirements): number {
    const share = (name: string): number =>
      ((this.#used.get(name) ?? 0) + (requests[name] ?? 0)) / (this.allocatable?.[name] || 1);
    return (share('cpu') + share('memory')) / 2;
  }

  /** What keeps a pod off it, apart from its size and from the affinities between pods. */
  obstacleTo(pod: Pod): string | undefined {
    if (!this.isUp) return 'being down';
    return mismatch(pod, this) ?? (this.#hasPortsFor(pod.needs) ? undefined : 'a host port in use');
  }

  #hasPortsFor({ hostPorts }: Requirements): boolean {
    return hostPorts.every(({ port, address }) =>
      [...this.pods].every(({ needs }) =>
        needs.hostPorts.every(
          (used) => used.port !== port || (address && used.address && address !== used.address),
        ),
      ),
    );
  }

  #count({ owner, needs: { requests } }: Pod, sign: 1 | -1): void {
    this.#replicas.set(owner, (this.#replicas.get(owner) ?? 0) + sign);
    for (const name in requests) {
      this.#used.set(name, (this.#used.get(name) ?? 0) + sign * (requests[name] ?? 0));
    }
  }
}

export function isSelectedBy(
  { nodeSelector, nodeAffinity }: Requirements,
  node: LabelledNode,
): boolean {
  return (
    hasLabels(node.labels, nodeSelector) && (!nodeAffinity || matchesTerms(node, nodeAffinity))
  );
}

export function hasSpreadKeys({ spread }: Requirements, { labels }: LabelledNode): boolean {
  return spread.every(({ topologyKey }) => topologyKey in labels);
}

export function isToleratedBy({ tolerations }: Requirements, { taints }: LabelledNode): boolean {
  return taints.every(
    (taint) => taint.effect === 'PreferNoSchedule' || tolerates(tolerations, taint),
  );
}

/** What in a node's labels and taints keeps a pod off it, whatever else runs there. */
export function mismatch(pod: Pod, node: LabelledNode): string | undefined {
  const { needs, pinnedTo, volumes } = pod;
  if (pinnedTo && pinnedTo !== node.name) return 'its nodeName';
  if (!isSelectedBy(needs, node)) return 'its node selector or affinity';
  const unreachable = volumes.find((volume) => !canMount(node, volume));
  if (unreachable) return `the location of ${unreachable.claim ?? unreachable.subject}`;
  if (pinnedTo) {
    // Only the kubelet judges a pod that names its node.
    const evicting = node.taints.filter(({ effect }) => effect === 'NoExecute');
    return evicting.every((taint) => tolerates(needs.tolerations, taint)) ? undefined : 'a taint';
  }
  if (!isToleratedBy(needs, node)) return 'a taint or a cordon';
  const hasKeys = needs.affinity.every(({ topologyKey }) => topologyKey in node.labels);
  return hasKeys && hasSpreadKeys(needs, node) ? undefined : 'a missing topology label';
}
