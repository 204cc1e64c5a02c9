// Carries out a scenario's change through the API, as the playbooks do with kubectl.
import { failureOf } from '../../../../../core/systems/kubernetes/cluster-error.ts';
import { appOf, isDaemon, nodeOf, type Pod, refusalOf, type ScenarioCluster } from './cluster.ts';
import { NEW_TAINT } from './manifests.ts';

/** A drain sticks, a workload is left with a pod that has no node, or a pod is gone for good. */
export type Failure = 'stuck' | 'pending' | 'unmanaged';

export interface Outcome {
  readonly failures: Set<Failure>;
  /** What the scheduler and the eviction API said when they refused. */
  readonly refusals: string[];
}

const CORDON = 'node.kubernetes.io/unschedulable';
const isUnmanaged = ({ metadata }: Pod) => !metadata.ownerReferences;

export class Change implements Outcome {
  readonly failures = new Set<Failure>();
  readonly refusals: string[] = [];
  readonly #cluster: ScenarioCluster;
  readonly #before: Pod[];

  constructor(cluster: ScenarioCluster, before: Pod[]) {
    this.#cluster = cluster;
    this.#before = before;
  }

  /** Like `up`, it stops at a drain that fails. */
  async run(): Promise<Outcome> {
    const { change, targets } = this.#cluster.scenario;
    if (change === 'maintenance') for (const node of targets) await this.#cordon(node, true);
    for (const node of targets) {
      if (change === 'taint') await this.#taint(node);
      else if (!(await this.#drain(node, { force: change === 'retire' }))) return this;
      if (change === 'retire') await this.#delete(node);
      if (change === 'upgrade') {
        this.#notePending(await this.#cluster.pods());
        await this.#cordon(node, false);
      }
    }
    this.#notePending(await this.#cluster.settle());
    return this;
  }

  async #drain(node: string, { force }: { force: boolean }) {
    await this.#cordon(node, true);
    let left = (await this.#cluster.settle()).filter(
      (pod) => nodeOf(pod) === node && !isDaemon(pod),
    );
    if (left.some(isUnmanaged)) {
      this.failures.add('unmanaged');
      if (!force) return false;
    }
    while (left.length > 0) {
      const refusals = await Promise.all(left.map((pod) => this.#evict(pod)));
      // The cluster had settled, so waiting longer would change nothing.
      if (refusals.every((refusal) => refusal !== undefined)) {
        this.failures.add('stuck');
        this.refusals.push(...refusals);
        return false;
      }
      left = left.filter((_, index) => refusals[index]);
      await this.#cluster.settle();
    }
    return true;
  }

  /** Returns why it was refused. */
  async #evict({ metadata: { name, namespace } }: Pod) {
    const path = `/api/v1/namespaces/${namespace}/pods/${name}/eviction`;
    const body = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name, namespace } };
    try {
      await this.#cluster.api.with({ retries: 0 }).text({ method: 'POST', path, body });
      return undefined;
    } catch (error) {
      if (![409, 429, 500].includes(failureOf(error).status ?? 0)) throw error;
      return String(error);
    }
  }

  /** A spread constraint sees a cordon only through the taint that a controller adds for it. */
  async #cordon(name: string, unschedulable: boolean) {
    await this.#cluster.api.patch({ kind: 'Node', name }, { spec: { unschedulable } });
    await this.#cluster.until('the taint of a cordon', async () => {
      const taints = await this.#taintsOf(name);
      return taints.some(({ key }) => key === CORDON) === unschedulable;
    });
    await this.#cluster.syncNodes();
  }

  async #taint(name: string) {
    const cluster = this.#cluster;
    const isDoomed = (pod: Pod) =>
      nodeOf(pod) === name &&
      !pod.metadata.deletionTimestamp &&
      !pod.spec?.tolerations?.some(({ key }) => key === undefined);
    if ((await cluster.pods()).filter(isDoomed).some(isUnmanaged)) this.failures.add('unmanaged');
    const taints = [...(await this.#taintsOf(name)), NEW_TAINT];
    await cluster.api.patch({ kind: 'Node', name }, { spec: { taints } });
    await cluster.syncNodes();
    await cluster.until('the evictions', async () => !(await cluster.pods()).some(isDoomed));
  }

  /** The pod garbage collector would take 40 seconds over the pods that are left. */
  async #delete(name: string) {
    const cluster = this.#cluster;
    await cluster.api.delete({ kind: 'Node', name });
    await cluster.syncNodes();
    const left = (await cluster.pods()).filter((pod) => nodeOf(pod) === name);
    await Promise.all(left.map((pod) => cluster.remove(pod)));
  }

  async #taintsOf(name: string) {
    return (await this.#cluster.api.get({ kind: 'Node', name }))?.spec?.taints ?? [];
  }

  #notePending(pods: Pod[]) {
    for (const { name, kind } of this.#cluster.scenario.workloads) {
      const own = (all: Pod[]) => all.filter((pod) => appOf(pod) === name);
      const isShort = own(pods).filter(nodeOf).length < own(this.#before).filter(nodeOf).length;
      if (!isShort || kind === 'DaemonSet' || kind === 'Pod') continue;
      this.failures.add('pending');
      this.refusals.push(...own(pods).flatMap((pod) => refusalOf(pod) ?? []));
    }
  }
}
