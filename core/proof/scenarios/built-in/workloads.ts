import type { Cluster } from '../../../systems/kubernetes/cluster.ts';
import { ClusterError } from '../../../systems/kubernetes/cluster-error.ts';
import { type ObjectOf, refTo } from '../../../systems/kubernetes/kinds.ts';
import { type Assessment, gravest } from '../../../systems/kubernetes/readiness/assessment.ts';
import { cordon } from '../cordon.ts';
import { needsNodes, needsWorker } from '../needs.ts';
import { fail } from '../outcome.ts';
import { hasEnded } from '../pods.ts';
import type { Scenario } from '../scenario.ts';
import { deployWebServer } from '../web-server.ts';

export const POD_KILL: Scenario = {
  id: 'pod-kill',
  type: 'chaos',
  description: 'Killed pods are replaced',
  skipReason: needsWorker,
  async play(stage) {
    await stage.open();
    const web = await deployWebServer(stage, 2);
    const killed = await web.serving('a Deployment to serve');
    await Promise.all(killed.map((pod) => stage.cluster.delete(refTo('Pod', pod), 0)));
    await web.serving('the killed pods to be replaced', killed);
    return 'both pods of a Deployment were killed, and new ones serve';
  },
};

export const WORKER_DRAIN: Scenario = {
  id: 'worker-drain',
  type: 'chaos',
  description: 'A worker can be drained, and its workload moves to another',
  timeoutMs: 600_000,
  skipReason: (topology) => needsNodes(topology, 2, 'worker'),
  async play(stage) {
    await stage.open('privileged');
    const web = await deployWebServer(stage, 1);
    const before = await web.serving('a Deployment to serve');
    const node = before[0]?.spec?.nodeName ?? fail('the pod names no node');
    await cordon(stage, node);
    await stage.waitFor(`${node} to drain`, async (cluster) => {
      const pods = await cluster.list({ kind: 'Pod', fieldSelector: `spec.nodeName=${node}` });
      return gravest(await Promise.all(pods.filter(isMovable).map((pod) => evict(cluster, pod))));
    });
    const [after] = await web.serving('the workload to move', before);
    return `${node} was drained, and its pod moved to ${after?.spec?.nodeName}`;
  },
};

/** A node's own pods stay, and so does a pod that no controller would bring back. */
function isMovable(pod: ObjectOf<'Pod'>): boolean {
  const controller = pod.metadata.ownerReferences?.find((owner) => owner.controller);
  return (
    controller !== undefined && !['DaemonSet', 'Node'].includes(controller.kind) && !hasEnded(pod)
  );
}

/** An eviction, unlike a deletion, honours the pod's disruption budget. */
async function evict(cluster: Cluster, pod: ObjectOf<'Pod'>): Promise<Assessment> {
  const { namespace, name, deletionTimestamp } = pod.metadata;
  const subject = refTo('Pod', pod);
  const path = `/api/v1/namespaces/${namespace}/pods/${name}/eviction`;
  const body = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { namespace, name } };
  try {
    if (!deletionTimestamp) await cluster.text({ method: 'POST', path, body });
    return { state: 'progressing', subject, reason: 'it is stopping' };
  } catch (error) {
    if (error instanceof ClusterError) {
      return { state: 'recoverable', subject, reason: error.problem };
    }
    throw error;
  }
}
