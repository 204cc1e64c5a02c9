import { CadastreError } from '../../base/errors.ts';
import { count, listOf } from '../../base/text.ts';
import { namesOf } from '../../model/topology/nodes.ts';
import type { Topology } from '../../model/topology/topology.ts';
import { type Cluster, connect } from '../../systems/kubernetes/cluster.ts';
import { type ClusterIdentity, guardRead } from '../../systems/kubernetes/identity.ts';
import {
  chooseKubeconfig,
  type KubeconfigSources,
  requireKubeconfig,
} from '../../systems/kubernetes/kubeconfig.ts';
import { observeNodes } from '../../systems/kubernetes/nodes.ts';
import { checkCertificates } from './certificates.ts';
import { type Check, fine, skipped, trouble } from './check.ts';

const NAME = 'cluster';

/**
 * Whether the topology's kubeconfig leads to a cluster that answers, is its own, and has its nodes
 * Ready; and how long the certificates of that connection last.
 */
export async function checkCluster(
  topology: Topology,
  sources: KubeconfigSources,
  signal?: AbortSignal,
): Promise<Check[]> {
  const { name, kubernetes } = topology;
  try {
    if (!chooseKubeconfig(topology, sources)) {
      if (kubernetes.installer !== 'external') {
        return [skipped(NAME, `No kubeconfig yet. "cadastre up ${name}" fetches one.`)];
      }
      const fix =
        'Set "kubeconfig" in the topology, or pass --kubeconfig. ~/.kube/config is never read unasked.';
      return [trouble(NAME, false, 'No kubeconfig is named, so drift cannot be seen.', fix)];
    }
    const cluster = await connect(requireKubeconfig(topology, sources), {
      env: sources.env,
      timeoutMs: 10_000,
      retries: 1,
      signal,
    });
    const { state } = await guardRead(cluster, topology);
    return await Promise.all([checkNodes(cluster, name, state), checkCertificates(cluster)]);
  } catch (error) {
    if (!(error instanceof CadastreError)) throw error;
    return [trouble(NAME, true, error.problem, error.remedy)];
  }
}

async function checkNodes(
  cluster: Cluster,
  name: string,
  state: ClusterIdentity['state'],
): Promise<Check> {
  const nodes = await observeNodes(cluster);
  if (nodes.state === 'unknown') {
    return trouble(NAME, true, nodes.reason, 'Use a kubeconfig that may list nodes.');
  }
  const unready = namesOf(nodes.value.filter(({ ready }) => !ready));
  if (unready.length > 0) {
    return trouble(
      NAME,
      false,
      `Not Ready: ${listOf(unready, 'and', 6)}.`,
      'See "kubectl describe node" for each.',
    );
  }
  if (state === 'own') {
    return fine(
      NAME,
      `${cluster.server} is ${name}'s, with ${count(nodes.value.length, 'node')} Ready.`,
    );
  }
  const detail = `${cluster.server} carries no marker, so it can be read but not changed.`;
  return trouble(
    NAME,
    false,
    detail,
    `If it is ${name}'s, run "cadastre up ${name} --claim" once.`,
  );
}
