// What a reboot waits for among the pods, before the drain and after the boot.
import { setTimeout as sleep } from 'node:timers/promises';
import { groupBy } from '../../base/lists.ts';
import type { Cluster } from '../../systems/kubernetes/cluster.ts';
import { failureOf } from '../../systems/kubernetes/cluster-error.ts';
import type { ObjectOf } from '../../systems/kubernetes/kinds.ts';

export interface PodState {
  readonly namespace: string;
  readonly name: string;
  readonly node: string | undefined;
  /** Its controller, as `Kind/namespace/name`. A static pod is its own. */
  readonly owner: string | undefined;
  /** Whether it stays on its node through a drain. */
  readonly isDaemon: boolean;
  readonly isReady: boolean;
  readonly containers: readonly string[];
}

export interface HandOverTiming {
  readonly pollMs: number;
  /** How long the scheduler has to put a replica on another node. */
  readonly scheduleMs: number;
  /** How long that replica has to become Ready. */
  readonly readyMs: number;
}

const TIMING: HandOverTiming = { pollMs: 2000, scheduleMs: 30_000, readyMs: 300_000 };
const REPLICATED = /^(?:ReplicaSet|StatefulSet|ReplicationController)\//;

export function podsOn(cluster: Cluster, node: string): Promise<PodState[]> {
  return cluster.listAs({ kind: 'Pod', fieldSelector: `spec.nodeName=${node}` }, stateOf);
}

/**
 * A drain evicts all the replicas on a node at once, unless a disruption budget forbids it. So each
 * workload with several replicas first gets a Ready one elsewhere. Returns those that did not.
 */
export async function handOver(
  cluster: Cluster,
  node: string,
  signal?: AbortSignal,
  { pollMs, scheduleMs, readyMs }: HandOverTiming = TIMING,
): Promise<string[]> {
  const began = performance.now();
  let exposed = await exposedWorkloads(cluster, node);
  for (const replicas of exposed.values()) {
    const [first] = replicas;
    const areAllHere = replicas.every((pod) => pod.node === node);
    const spare = replicas.find(({ isReady }) => !isReady) ?? first;
    if (spare && areAllHere) await evict(cluster, spare);
  }
  const awaited = [...exposed.keys()];
  const isStarting = (pod: PodState): boolean => pod.node !== undefined && pod.node !== node;
  while (exposed.size > 0) {
    const patience = [...exposed.values()].flat().some(isStarting) ? readyMs : scheduleMs;
    if (performance.now() - began > patience) break;
    await sleep(pollMs, undefined, { signal });
    exposed = await exposedWorkloads(cluster, node, awaited);
  }
  return [...exposed.keys()];
}

/** The replicas of each workload that has several, and Ready ones on this node alone. */
async function exposedWorkloads(
  cluster: Cluster,
  node: string,
  among?: readonly string[],
): Promise<Map<string, PodState[]>> {
  const running = {
    kind: 'Pod',
    fieldSelector: 'status.phase!=Failed,status.phase!=Succeeded',
  } as const;
  const pods = await cluster.listAs(running, stateOf);
  const workloads = groupBy(pods, ({ owner }) => (owner ? [owner] : []));
  return new Map(
    [...workloads].filter(([owner, replicas]) => {
      const ready = replicas.filter(({ isReady }) => isReady);
      const counts = among?.includes(owner) ?? (REPLICATED.test(owner) && replicas.length > 1);
      return counts && ready.length > 0 && ready.every((pod) => pod.node === node);
    }),
  );
}

/** A pod that may not go now is left to the drain, which tries again and says why. */
async function evict(cluster: Cluster, { namespace, name }: PodState): Promise<void> {
  const path = `/api/v1/namespaces/${namespace}/pods/${name}/eviction`;
  const body = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { namespace, name } };
  await cluster.with({ retries: 0 }).text({ method: 'POST', path, body }).catch(failureOf);
}

function stateOf({ metadata, spec, status }: ObjectOf<'Pod'>): PodState {
  const { namespace = '', name, ownerReferences, deletionTimestamp } = metadata;
  const controller = ownerReferences?.find((reference) => reference.controller);
  const isStatic = controller?.kind === 'Node';
  const owner = isStatic ? { kind: 'Pod', name } : controller;
  const ready = status?.conditions?.find(({ type }) => type === 'Ready');
  return {
    namespace,
    name,
    node: spec?.nodeName,
    owner: owner && `${owner.kind}/${namespace}/${owner.name}`,
    isDaemon: isStatic || controller?.kind === 'DaemonSet',
    isReady: ready?.status === 'True' && !deletionTimestamp,
    containers: status?.containerStatuses?.flatMap(({ containerID }) => containerID ?? []) ?? [],
  };
}
