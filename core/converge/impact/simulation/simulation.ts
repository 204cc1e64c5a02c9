import { groupBy } from '../../../base/lists.ts';
import { listOf } from '../../../base/text.ts';
import type { Pod } from '../snapshot/pods.ts';
import type { Snapshot } from '../snapshot/snapshot.ts';
import { Health } from './health.ts';
import type { SimulatedNode } from './node.ts';
import type { Cause, PodProblem, Wait } from './problem.ts';
import { Scheduler } from './scheduler.ts';
import type { Strategy } from './strategy.ts';

const ROOK = 'Rook moves its own daemons, and holds a drain for as long as Ceph needs them';

/** A copy of the cluster on which pods are moved. It notes what goes wrong for them. */
export class Simulation {
  readonly snapshot: Snapshot;
  readonly strategy: Strategy;
  readonly scheduler: Scheduler;
  readonly health: Health;
  readonly problems: PodProblem[] = [];
  /** The node that each pod last had to leave. */
  readonly #origins = new Map<Pod, string>();
  /** Each workload's pods that have stopped since every replacement last had time to start. */
  readonly #stopped = new Map<string, PodProblem[]>();
  /** Each workload's pods that had no node already, for which the change is not to blame. */
  #pendingBefore: ReadonlyMap<string, readonly Pod[]>;

  constructor(snapshot: Snapshot, strategy: Strategy) {
    this.snapshot = snapshot;
    this.strategy = strategy;
    this.scheduler = new Scheduler(snapshot, strategy);
    this.health = new Health(snapshot);
    this.#pendingBefore = this.#waitingByOwner();
  }

  /** Takes a pod off its node. Its replacement, if it gets one, waits for `schedule`. */
  displace(pod: Pod, host: SimulatedNode, cause: Cause): void {
    const node = host.name;
    this.scheduler.unbind(pod, host);
    if (pod.fate === 'replaced') {
      this.interrupt(pod, node);
      this.expect(pod, node);
    } else if (pod.fate === 'daemon' && cause === 'relabel') {
      this.interrupt(pod, node);
    } else {
      this.health.stop(pod);
    }
    if (pod.fate === 'rook') this.noteUnknown(pod, node, ROOK);
    if (pod.fate === 'unmanaged' || pod.fate === 'fails-its-job') {
      this.problems.push({ type: 'unreplaced', pod, node, cause });
    }
  }

  /** Queues a pod that a change to `node` has called for. */
  expect(pod: Pod, node: string): void {
    this.#origins.set(pod, node);
    this.scheduler.enqueue(pod);
    if (pod.whyUnknown) this.noteUnknown(pod, node, pod.whyUnknown);
  }

  /** Stops a pod, and notes an outage if it was the last of its workload. A Job serves no one. */
  interrupt(pod: Pod, node: string): void {
    if (!this.health.stop(pod) || pod.controllerKind === 'Job') return;
    const stopped = this.#stopped.get(pod.owner) ?? [];
    stopped.push({ type: 'outage', pod, node });
    this.#stopped.set(pod.owner, stopped);
    if (this.health.serving(pod.owner) === 0) this.problems.push(...stopped.splice(0));
  }

  /** Places the new pods, and tries again those among `retried` that have no node. */
  schedule(retried: readonly Pod[] = []): void {
    for (const pod of this.scheduler.schedule(retried)) {
      this.health.start(pod);
      const host = this.scheduler.hostOf(pod);
      if (!host || !this.#origins.has(pod)) continue;
      if (!host.allocatable) {
        const reason = `It needs room on ${host.name}, whose size is unknown until it has joined`;
        this.noteUnknown(pod, host.name, reason);
      }
      if (pod.hostPaths.length > 0 && pod.node && pod.node !== host.name) {
        const reason = `It would move, and leave behind what it keeps in ${listOf(pod.hostPaths)} on ${pod.node}`;
        this.noteUnknown(pod, pod.node, reason);
      }
    }
  }

  /** Lets every replacement that can start do so. */
  settle(): void {
    this.schedule(this.scheduler.waiting);
    this.health.settle();
    this.#stopped.clear();
  }

  /** Notes the workloads that have more pods without a node than they had before. */
  noteWaiting(wait: Wait): void {
    this.schedule(this.scheduler.waiting);
    const waiting = this.#waitingByOwner();
    for (const [owner, pods] of waiting) {
      const added = pods.length - (this.#pendingBefore.get(owner)?.length ?? 0);
      const unplaced = pods.filter((pod) => this.#origins.has(pod)).slice(0, Math.max(0, added));
      if (!unplaced[0]) continue;
      const refusals = this.scheduler.explain(unplaced[0]);
      for (const pod of unplaced) {
        const node = this.#origins.get(pod) ?? '';
        this.problems.push({ type: 'unplaced', pod, node, wait, refusals });
      }
    }
    if (wait === 'for-good') this.#pendingBefore = waiting;
  }

  noteUnknown(pod: Pod, node: string, reason: string, subject: string = pod.owner): void {
    this.problems.push({ type: 'unknown', pod, node, reason, subject });
  }

  #waitingByOwner(): Map<string, Pod[]> {
    return groupBy(this.scheduler.waiting, ({ owner }) => [owner]);
  }
}
