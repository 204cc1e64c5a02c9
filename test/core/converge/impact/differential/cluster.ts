// A scenario under the real scheduler and controllers. This plays only the kubelets, and waits on
// what the cluster says, never for a time.
import { setTimeout as sleep } from 'node:timers/promises';
import type { V1PodDisruptionBudget } from '@kubernetes/client-node';
import type { Cluster, Manifest } from '../../../../../core/systems/kubernetes/cluster.ts';
import { failureOf } from '../../../../../core/systems/kubernetes/cluster-error.ts';
import { type ObjectOf, refTo } from '../../../../../core/systems/kubernetes/kinds.ts';
import { CONTAINERS } from '../../../../support/kubernetes/objects.ts';
import type { Scenario, Workload } from './generate.ts';
import { budgetManifests, nodeManifests, volumeManifests, workloadManifest } from './manifests.ts';

export type Pod = ObjectOf<'Pod'>;

const POLL_MS = 20;
/** A budget may hold an evicted pod against its namesake for two minutes. */
const DEADLINE_MS = 150_000;

export const appOf = ({ metadata }: Pod) => metadata.labels?.app;
export const nodeOf = ({ spec }: Pod) => spec?.nodeName;
export const isDaemon = ({ metadata }: Pod) => metadata.ownerReferences?.[0].kind === 'DaemonSet';

/** The scheduler's reason, if it has found no node for a pod. */
export function refusalOf({ status }: Pod) {
  return status?.conditions?.find(({ reason }) => reason === 'Unschedulable')?.message;
}

function isReady({ status }: Pod) {
  return status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True');
}

/** Ignores that someone else has changed or deleted the object first. */
export function unlessOvertaken(request: Promise<unknown>) {
  return request.catch((error) => {
    if (![404, 409].includes(failureOf(error).status ?? 0)) throw error;
  });
}

export class ScenarioCluster {
  readonly api: Cluster;
  readonly scenario: Scenario;
  readonly namespace: string;
  #workloads: Workload[] = [];
  #barriers = 0;

  constructor(api: Cluster, scenario: Scenario) {
    this.api = api;
    this.scenario = scenario;
    this.namespace = `seed-${scenario.seed}`;
  }

  async create() {
    const { namespace, scenario } = this;
    const { workloads } = scenario;
    await this.#add([{ kind: 'Namespace', metadata: { name: namespace } }]);
    await this.#add(workloads.flatMap((each) => volumeManifests(namespace, each)));
    await this.#add(nodeManifests(scenario));
    await this.syncNodes();
    // Daemons come first, as on a real node.
    const daemons = workloads.filter(({ kind }) => kind === 'DaemonSet');
    await this.#start(daemons);
    await this.#start(workloads.filter((each) => !daemons.includes(each)));

    const pods = await this.settle();
    for (const { name } of workloads.filter(({ unready }) => unready === 'first')) {
      const first = pods.find((pod) => appOf(pod) === name && nodeOf(pod));
      if (first) await this.#run(first, false);
    }
    await this.#add(workloads.flatMap((each) => budgetManifests(namespace, each)));
    return this.#quiet();
  }

  pods() {
    return this.api.list({ kind: 'Pod', namespace: this.namespace });
  }

  /**
   * Returns the pods once nothing more will happen. "Unschedulable" may be an old verdict, so the
   * Pending pods are made anew, until the scheduler refuses all of them again.
   */
  async settle() {
    const placed = (pods: Pod[]) => pods.filter(nodeOf).length;
    let pods = await this.#quiet();
    while (pods.some((pod) => !nodeOf(pod))) {
      const before = placed(pods);
      await Promise.all(pods.filter((pod) => !nodeOf(pod)).map((pod) => this.remove(pod)));
      pods = await this.#quiet();
      if (placed(pods) === before) break;
    }
    return pods;
  }

  /** Waits until the scheduler has seen every change to the nodes: it sees them in order. */
  async syncNodes() {
    const name = `${this.namespace}-${this.#barriers++}`;
    const labels = { barrier: name };
    await this.api.patch(
      { kind: 'Node', name: this.scenario.controlNode },
      { metadata: { labels } },
    );
    const spec = {
      containers: CONTAINERS,
      nodeSelector: labels,
      tolerations: [{ operator: 'Exists' }],
    };
    const pod = await this.api.create({
      kind: 'Pod',
      metadata: { namespace: 'default', name },
      spec,
    });
    await this.until(
      'the scheduler',
      async () => (await this.api.get(refTo('Pod', pod)))?.spec?.nodeName,
    );
    await this.api.delete(refTo('Pod', pod), 0);
  }

  /** Deletes a pod at once, unless it has changed since it was read. */
  remove({ metadata: { name, resourceVersion } }: Pod) {
    const path = `/api/v1/namespaces/${this.namespace}/pods/${name}`;
    const body = { gracePeriodSeconds: 0, preconditions: { resourceVersion } };
    return unlessOvertaken(this.api.text({ method: 'DELETE', path, body }));
  }

  async until<T>(what: string, probe: () => Promise<T>) {
    const deadline = Date.now() + DEADLINE_MS;
    while (Date.now() < deadline) {
      const found = await probe();
      if (found) return found;
      await sleep(POLL_MS);
    }
    const pods = (await this.pods()).map((pod) => [pod.metadata.name, nodeOf(pod), pod.status]);
    throw new Error(`${this.namespace} waited in vain for ${what}: ${JSON.stringify(pods)}`);
  }

  #add(manifests: Manifest[]) {
    return Promise.all(manifests.map((manifest) => this.api.create(manifest)));
  }

  async #start(workloads: Workload[]) {
    this.#workloads.push(...workloads);
    await this.#add(workloads.map((each) => workloadManifest(this.namespace, each)));
    await this.#quiet();
  }

  /** Starts and stops pods until the controllers and the scheduler have done all their work. */
  #quiet() {
    return this.until('the controllers', async () => {
      const pods = await this.pods();
      const path = `/apis/policy/v1/namespaces/${this.namespace}/poddisruptionbudgets`;
      const budgets: V1PodDisruptionBudget[] = JSON.parse(await this.api.text({ path })).items;
      const ending = pods.filter(({ metadata }) => metadata.deletionTimestamp);
      const starting = pods.filter((pod) => nodeOf(pod) && pod.status?.phase === 'Pending');
      // A budget that has not seen a pod go would hold its namesake against it for two minutes.
      const evicted = budgets.flatMap(({ status }) => Object.keys(status?.disruptedPods ?? {}));
      await Promise.all([
        ...ending
          .filter(({ metadata }) => !evicted.includes(metadata.name))
          .map((pod) => this.remove(pod)),
        ...starting.map((pod) => this.#run(pod, this.#workloadOf(pod)?.unready !== 'all')),
      ]);
      const isQuiet =
        ending.length + starting.length + evicted.length === 0 &&
        pods.every((pod) => nodeOf(pod) || refusalOf(pod)) &&
        this.#workloads.every((workload) => this.#hasItsPods(workload, pods)) &&
        budgets.every((budget) => isCurrent(budget, pods));
      return isQuiet ? pods : undefined;
    });
  }

  #workloadOf(pod: Pod) {
    return this.#workloads.find(({ name }) => name === appOf(pod));
  }

  #run(pod: Pod, isHealthy: boolean) {
    const conditions = [{ type: 'Ready', status: isHealthy ? 'True' : 'False' }];
    const body = { metadata: { uid: pod.metadata.uid }, status: { phase: 'Running', conditions } };
    return unlessOvertaken(this.api.patch(refTo('Pod', pod), body, 'status'));
  }

  #hasItsPods({ name, kind, replicas }: Workload, all: Pod[]) {
    const pods = all.filter((pod) => appOf(pod) === name);
    if (kind === 'Deployment') return pods.length === replicas;
    // Only its first pods are waited for: no change here makes a new one.
    if (kind === 'DaemonSet')
      return this.#workloads.length > 1 || pods.length > this.scenario.nodes.length;
    // A StatefulSet makes no pod after one that is not Ready.
    for (let ordinal = 0; kind === 'StatefulSet' && ordinal < replicas; ordinal++) {
      const pod = pods.find(({ metadata }) => metadata.name === `${name}-${ordinal}`);
      if (!pod || !isReady(pod)) return pod !== undefined;
    }
    return true;
  }
}

function isCurrent({ spec, status }: V1PodDisruptionBudget, pods: Pod[]) {
  const healthy = pods.filter(
    (pod) => appOf(pod) === spec?.selector?.matchLabels?.app && isReady(pod),
  );
  return (
    status?.observedGeneration === 1 &&
    status.currentHealthy === healthy.length &&
    status.disruptionsAllowed === Math.max(0, healthy.length - status.desiredHealthy)
  );
}
