import type { Budget } from '../snapshot/budgets.ts';
import type { Pod } from '../snapshot/pods.ts';
import type { Snapshot } from '../snapshot/snapshot.ts';

/** Which pods are Ready during a simulation, and what the budgets make of that. */
export class Health {
  readonly #budgetsOf: Snapshot['budgetsOf'];
  readonly #ready: Set<Pod>;
  /** The workloads that had a Ready pod at the start, and how many each has now. */
  readonly #serving = new Map<string, number>();
  /** How many Ready pods each budget has gained since its status was written. */
  readonly #gains = new Map<Budget, number>();
  /** Replacements that have a node and are not Ready yet. */
  readonly #starting = new Set<Pod>();
  /** The pods that the eviction API would see in the phase Pending. */
  readonly #pending: Set<Pod>;

  constructor({ pods, budgetsOf }: Snapshot) {
    this.#budgetsOf = budgetsOf;
    this.#ready = new Set(pods.filter(({ isReady }) => isReady));
    this.#pending = new Set(pods.filter(({ isPending }) => isPending));
    for (const { owner } of this.#ready) this.#serving.set(owner, this.serving(owner) + 1);
  }

  serving(owner: string): number {
    return this.#serving.get(owner) ?? 0;
  }

  healthy(budget: Budget): number {
    return budget.currentHealthy + (this.#gains.get(budget) ?? 0);
  }

  /** Returns whether the pod was Ready. */
  stop(pod: Pod): boolean {
    this.#starting.delete(pod);
    const wasReady = this.#ready.delete(pod);
    if (wasReady) this.#count(pod, -1);
    return wasReady;
  }

  start(pod: Pod): void {
    this.#starting.add(pod);
  }

  /**
   * Lets time pass for some pods, or for all. Returns whether any was starting. The replacement of
   * a pod that was not Ready is taken to be no better.
   */
  settle(pods: readonly Pod[] = [...this.#starting]): boolean {
    const started = pods.filter((pod) => this.#starting.delete(pod));
    for (const pod of started) {
      this.#pending.delete(pod);
      if (!pod.isReady && (pod.node || !this.#serving.has(pod.owner))) continue;
      this.#ready.add(pod);
      this.#count(pod, 1);
    }
    return started.length > 0;
  }

  /** The budgets that the eviction API consults for a pod. */
  budgetsOver(pod: Pod): readonly Budget[] {
    return this.#pending.has(pod) || pod.fate === 'rook' ? [] : (this.#budgetsOf.get(pod) ?? []);
  }

  /** The eviction API's decision. It refuses any pod that two budgets select. */
  mayEvict(pod: Pod): boolean {
    const [budget, second] = this.budgetsOver(pod);
    if (!budget || second) return !second;
    const spare = this.healthy(budget) - budget.desiredHealthy;
    if (!this.#ready.has(pod)) {
      if (budget.alwaysAllowsUnhealthy || (spare >= 0 && budget.desiredHealthy > 0)) return true;
    }
    return spare > 0 && !budget.isFrozen;
  }

  #count(pod: Pod, change: 1 | -1): void {
    this.#serving.set(pod.owner, this.serving(pod.owner) + change);
    for (const budget of this.#budgetsOf.get(pod) ?? []) {
      this.#gains.set(budget, (this.#gains.get(budget) ?? 0) + change);
    }
  }
}
