// Whether a node has come back from its reboot.
import { setTimeout as sleep } from 'node:timers/promises';
import { CadastreError } from '../../base/errors.ts';
import { listOf } from '../../base/text.ts';
import type { Cluster } from '../../systems/kubernetes/cluster.ts';
import { ClusterError } from '../../systems/kubernetes/cluster-error.ts';
import { isNodeReady } from '../../systems/kubernetes/nodes.ts';
import { podsOn } from './pods.ts';

/**
 * The API goes on showing a node and its pods as Ready for a while after they have stopped, so
 * readiness counts only with the new boot and new containers.
 */
export interface Return {
  readonly node: string;
  readonly boot: string;
  /** The owners of the pods that must be Ready. */
  readonly daemons: readonly string[];
  readonly formerContainers: readonly string[];
}

const POLL_MS = 2000;

export async function awaitReturn(
  cluster: Cluster,
  expected: Return,
  seconds: number,
  signal?: AbortSignal,
): Promise<void> {
  const deadline = performance.now() + seconds * 1000;
  for (;;) {
    // The API server may have rebooted too.
    const lack = await lackOf(cluster, expected).catch((error: unknown) =>
      error instanceof ClusterError ? error.problem : Promise.reject(error),
    );
    if (lack === undefined) return;
    if (performance.now() > deadline) {
      throw new CadastreError(
        `${expected.node} is not back in the cluster after ${seconds} seconds. ${lack}`,
        'See "journalctl --unit=kubelet" there.',
      );
    }
    await sleep(POLL_MS, undefined, { signal });
  }
}

async function lackOf(cluster: Cluster, expected: Return): Promise<string | undefined> {
  const { node: name, boot, daemons, formerContainers } = expected;
  const node = await cluster.get({ kind: 'Node', name });
  if (node?.status?.nodeInfo?.bootID !== boot) return 'Its kubelet has not reported the new boot.';
  if (!isNodeReady(node)) return 'It is not Ready.';
  const pods = await podsOn(cluster, name);
  const late = pods
    .filter(({ owner = '' }) => daemons.includes(owner))
    .filter((pod) => !pod.isReady || pod.containers.some((id) => formerContainers.includes(id)))
    .map((pod) => `${pod.namespace}/${pod.name}`);
  if (late.length > 0) return `These pods are not Ready again: ${listOf(late)}.`;
  // An orderly shutdown ends a DaemonSet's pod, and a moment passes before it is made anew. A later
  // run does not insist, since the DaemonSet may have been removed by then.
  const missing = daemons.filter((daemon) => !pods.some(({ owner }) => owner === daemon));
  const hasJustBooted = formerContainers.length > 0;
  return hasJustBooted && missing.length > 0 ? `It has no pod of ${listOf(missing)}.` : undefined;
}
