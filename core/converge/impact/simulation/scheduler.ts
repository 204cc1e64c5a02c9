import { groupBy } from '../../../base/lists.ts';
import type { PodIndex } from '../snapshot/pod-index.ts';
import type { Pod } from '../snapshot/pods.ts';
import type { Labels } from '../snapshot/selectors.ts';
import type { Snapshot } from '../snapshot/snapshot.ts';
import { type Filter, interPodFilters, type Placement } from './inter-pod.ts';
import { SimulatedNode } from './node.ts';
import type { Strategy } from './strategy.ts';

/** Why a pod fits nowhere: how many nodes each reason rules out. */
export interface Refusals {
  readonly reasons: ReadonlyMap<string, number>;
  /** Whether a larger node would have done. */
  readonly isShortage: boolean;
  /** Whether pods of a lower priority hold some of the room that it lacks. */
  readonly mayPreempt: boolean;
}

/** Like kube-scheduler, it stops looking once it has enough nodes to choose from. */
const ENOUGH_NODES = 20;

/** Places pods by kube-scheduler's filters. It never preempts. */
export class Scheduler implements Placement {
  readonly index: PodIndex;
  hosts: readonly SimulatedNode[];
  /** How many times it has held a pod against a node. */
  work = 0;
  readonly #strategy: Strategy;
  readonly #byName: Map<string, SimulatedNode>;
  /** By label. Working them out for each pod would take time with the square of the nodes. */
  readonly #domains = new Map<string, Map<string, SimulatedNode[]>>();
  readonly #places = new Map<Pod, SimulatedNode>();
  /** The pods that have not been tried yet. */
  readonly #fresh = new Set<Pod>();
  /**
   * The pods that fitted nowhere, each with the length that `#opened` had then. That is undefined
   * where other pods' places were a reason, since any node may then come to fit.
   */
  readonly #unschedulable = new Map<Pod, number | undefined>();
  /** Each node that has gained room or changed, in order. */
  readonly #opened: SimulatedNode[] = [];

  constructor({ nodes, pods, index }: Snapshot, strategy: Strategy) {
    this.index = index;
    this.#strategy = strategy;
    this.hosts = nodes.map((node) => {
      const host = new SimulatedNode(node, node.allocatable);
      host.isUp = node.ready;
      host.isCordoned = node.cordon !== undefined;
      return host;
    });
    this.#byName = new Map(this.hosts.map((host) => [host.name, host]));
    for (const pod of pods) {
      const host = this.#byName.get(pod.node ?? '');
      if (host) this.#bind(pod, host);
      else this.enqueue(pod);
    }
  }

  get waiting(): Pod[] {
    return [...this.#unschedulable.keys(), ...this.#fresh];
  }

  hostOf(pod: Pod): SimulatedNode | undefined {
    return this.#places.get(pod);
  }

  domains(key: string): ReadonlyMap<string, readonly SimulatedNode[]> {
    const domains =
      this.#domains.get(key) ??
      groupBy(this.hosts, ({ labels }) => (labels[key] === undefined ? [] : [labels[key]]));
    this.#domains.set(key, domains);
    return domains;
  }

  setLabels(host: SimulatedNode, labels: Labels): void {
    host.labels = labels;
    this.#domains.clear();
  }

  named(names: readonly string[]): SimulatedNode[] {
    return names.flatMap((name) => this.#byName.get(name) ?? []);
  }

  addHost(host: SimulatedNode): void {
    this.hosts = [...this.hosts, host];
    this.#byName.set(host.name, host);
    this.#domains.clear();
    this.reconsider(host);
  }

  removeHost(host: SimulatedNode): void {
    this.hosts = this.hosts.filter((other) => other !== host);
    this.#domains.clear();
    host.isUp = false;
  }

  /** Notes that a node may now take a pod that it refused. */
  reconsider(host: SimulatedNode): void {
    this.#opened.push(host);
  }

  unbind(pod: Pod, host: SimulatedNode): void {
    host.remove(pod);
    this.#places.delete(pod);
    this.reconsider(host);
  }

  enqueue(pod: Pod): void {
    this.#fresh.add(pod);
  }

  /**
   * Places the new pods that it can, and returns them. Of the unschedulable ones it tries only
   * those among `retried`: to try all after each eviction would take minutes in a full cluster.
   */
  schedule(retried: readonly Pod[]): Pod[] {
    const due = new Set([...retried.filter((pod) => this.#unschedulable.has(pod)), ...this.#fresh]);
    this.#fresh.clear();
    const placed: Pod[] = [];
    // One pod's place may be what another's affinity or spread was waiting for.
    for (let before = -1; before < placed.length; ) {
      before = placed.length;
      for (const pod of this.#strategy.order(due)) {
        if (!this.#place(pod)) continue;
        due.delete(pod);
        placed.push(pod);
      }
    }
    return placed;
  }

  explain(pod: Pod): Refusals {
    const filters = interPodFilters(pod, this);
    const reasons = new Map<string, number>();
    const full: SimulatedNode[] = [];
    for (const host of this.hosts) {
      const obstacle = host.obstacleTo(pod) ?? filters.find((filter) => !filter.allows(host))?.name;
      const reason = obstacle ?? `a lack of ${host.shortageFor(pod.needs)}`;
      reasons.set(reason, (reasons.get(reason) ?? 0) + 1);
      if (!obstacle) full.push(host);
    }
    return {
      reasons,
      isShortage: full.length > 0,
      mayPreempt: full.some(({ pods }) =>
        [...pods].some(({ priority }) => priority < pod.priority),
      ),
    };
  }

  #place(pod: Pod): boolean {
    const since = this.#unschedulable.get(pod);
    const candidates = since === undefined ? this.hosts : [...new Set(this.#opened.slice(since))];
    // These are costly, and a full cluster never gets as far as asking them.
    let filters: Filter[] | undefined;
    const host = this.#choose(pod, candidates, (candidate) => {
      if (candidate.shortageFor(pod.needs) || candidate.obstacleTo(pod)) return false;
      filters ??= interPodFilters(pod, this);
      return filters.every((filter) => filter.allows(candidate));
    });
    if (!host) {
      this.#unschedulable.set(pod, filters ? undefined : this.#opened.length);
      return false;
    }
    this.#unschedulable.delete(pod);
    this.#bind(pod, host);
    return true;
  }

  /** A node of unknown size is the last resort, so that a pod goes there only if it must. */
  #choose(
    pod: Pod,
    candidates: readonly SimulatedNode[],
    fits: (host: SimulatedNode) => boolean,
  ): SimulatedNode | undefined {
    let best: SimulatedNode | undefined;
    let lowest = Infinity;
    let found = 0;
    for (let left = candidates.length; left > 0 && found < ENOUGH_NODES; left--) {
      const host = candidates[this.work++ % candidates.length];
      if (!host || !fits(host)) continue;
      const cost = host.allocatable ? this.#strategy.cost(pod, host) : Number.MAX_VALUE;
      if (host.allocatable) found++;
      if (cost < lowest) {
        best = host;
        lowest = cost;
      }
    }
    return best;
  }

  #bind(pod: Pod, host: SimulatedNode): void {
    host.add(pod);
    this.#places.set(pod, host);
  }
}
