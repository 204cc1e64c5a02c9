import { CadastreError } from '../../base/errors.ts';
import { listOf, quote } from '../../base/text.ts';
import { installerTable } from '../../model/installers/table.ts';
import { installerContextOf } from '../../model/resolve/installer-context.ts';
import type { Topology } from '../../model/topology/topology.ts';
import { type Cluster, connect } from './cluster.ts';
import { ClusterError, failureOf } from './cluster-error.ts';
import { type KubeconfigSources, requireKubeconfig } from './kubeconfig.ts';
import { describeNode } from './nodes.ts';
import { type Recognition, recognise } from './recognition.ts';

export interface ClusterMarker {
  readonly name: string;
  readonly target_kind: string;
}

export type ClusterIdentity =
  | { readonly state: 'own' }
  | { readonly state: 'other'; readonly marker: ClusterMarker }
  | ({ readonly state: 'unmarked' } & Recognition);

const MARKER = { kind: 'ConfigMap', namespace: 'kube-system', name: 'cadastre' } as const;

/** The topology's cluster, for reading: the whole "which cluster" rule in one call. */
export async function openCluster(
  topology: Topology,
  sources: KubeconfigSources,
): Promise<Cluster> {
  const cluster = await connect(requireKubeconfig(topology, sources), { env: sources.env });
  await guardRead(cluster, topology);
  return cluster;
}

/** Refuses a cluster that is not known to be the topology's. */
export async function guardRead(cluster: Cluster, topology: Topology): Promise<ClusterIdentity> {
  const identity = await identify(cluster, topology);
  if (identity.state === 'own' || (identity.state === 'unmarked' && identity.recognised)) {
    return identity;
  }
  throw wrongCluster(cluster, topology, identity);
}

/**
 * Refuses a cluster that lacks the topology's marker, unless it may be claimed. It writes nothing.
 */
export async function guardChange(
  cluster: Cluster,
  topology: Topology,
  { claim = false } = {},
): Promise<ClusterIdentity> {
  const identity = await identify(cluster, topology);
  if (identity.state === 'own') return identity;
  if (identity.state === 'unmarked' && identity.claimable && claim) return identity;
  if (identity.state === 'other' || !identity.claimable || identity.namesake) {
    throw wrongCluster(cluster, topology, identity);
  }
  throw new CadastreError(
    `The cluster at ${cluster.server} carries no marker, so it is not changed.`,
    `If it is ${topology.name}'s, run \`cadastre up ${topology.name} --claim\` once.`,
  );
}

/** Leaves the topology's marker. Of two claims at once, one is refused. */
export async function claimCluster(cluster: Cluster, topology: Topology): Promise<void> {
  if ((await guardChange(cluster, topology, { claim: true })).state === 'own') return;
  const { kind, ...metadata } = MARKER;
  try {
    await cluster.create({
      kind,
      metadata,
      data: { name: topology.name, target_kind: topology.target_kind },
    });
  } catch (error) {
    if (failureOf(error).reason !== 'AlreadyExists') throw error;
    await guardChange(cluster, topology);
  }
}

export async function readMarker(cluster: Cluster): Promise<ClusterMarker | undefined> {
  const marker = await cluster.get(MARKER);
  return marker && { name: marker.data?.name ?? '', target_kind: marker.data?.target_kind ?? '' };
}

/**
 * Whose cluster this is. Throws ClusterError where that cannot be read: an unreadable marker is not
 * a missing one.
 */
export async function identify(cluster: Cluster, topology: Topology): Promise<ClusterIdentity> {
  try {
    const marker = await readMarker(cluster);
    if (!marker) {
      const table = installerTable(installerContextOf(topology)?.installers);
      const nodes = await cluster.listAs({ kind: 'Node' }, (node) => describeNode(node, table));
      return { state: 'unmarked', ...recognise(topology, nodes) };
    }
    const own = marker.name === topology.name && marker.target_kind === topology.target_kind;
    return own ? { state: 'own' } : { state: 'other', marker };
  } catch (error) {
    if (!(error instanceof ClusterError) || error.failure.status !== 403) throw error;
    const problem = `Whether the cluster at ${cluster.server} is ${topology.name}'s is unknown. ${error.problem}`;
    throw new ClusterError(problem, error.remedy, error.failure);
  }
}

function wrongCluster(
  cluster: Cluster,
  topology: Topology,
  identity: Exclude<ClusterIdentity, { state: 'own' }>,
): CadastreError {
  const verdict = `The cluster at ${cluster.server} (from ${cluster.kubeconfig}) is not ${topology.name}'s`;
  const remedy = `Pass --kubeconfig with the one for ${topology.name}, or set \`kubeconfig\` in the topology.`;
  if (identity.state === 'other') {
    const { name, target_kind } = identity.marker;
    const marked = `it is marked as ${quote(name)}, target kind ${quote(target_kind)}`;
    return new CadastreError(`${verdict} (${topology.target_kind}): ${marked}.`, remedy);
  }
  const claim = `If it is ${topology.name}'s, run \`cadastre up ${topology.name} --claim\` once.`;
  const { claimable, controlNodes, namesake } = identity;
  if (namesake) {
    const { name, declared, real } = namesake;
    const example = `${name} is declared at ${declared}, and is at ${real} there`;
    return new CadastreError(
      `${verdict}: it has no marker and none of the declared addresses (${example}).`,
      `${remedy} ${claimable ? claim : 'If the machines have moved, correct their addresses.'}`,
    );
  }
  const shown = listOf(controlNodes.map(quote)) || 'none';
  return new CadastreError(
    `${verdict}: it has no marker and no declared control node (it shows ${shown}).`,
    `${remedy} ${claimable ? claim : "If this is the one, declare a control node's name or address."}`,
  );
}
