import { rolesShownBy } from '../../model/installers/node-roles.ts';
import { type InstallerTable, installerTable } from '../../model/installers/table.ts';
import type { Topology } from '../../model/topology/topology.ts';
import type { Cluster } from './cluster.ts';
import { orUnknown } from './cluster-error.ts';
import type { ObjectOf } from './kinds.ts';
import { managersAt } from './managers.ts';
import { cniShownBy } from './network.ts';
import { isSystemLabel, reservingTaints } from './node-marks.ts';
import { known, type ObservedNode, type Reading, unknown } from './observation.ts';

const BUILT_IN_INSTALLERS = installerTable();

type TargetAndTerrain = Pick<Topology, 'target_kind' | 'catalog'>;

export function observeNodes(
  cluster: Cluster,
  installers?: InstallerTable,
): Promise<Reading<readonly ObservedNode[]>> {
  const listed = cluster.listAs({ kind: 'Node' }, (node) => describeNode(node, installers));
  return orUnknown(
    listed.then((nodes) =>
      nodes.length > 0 ? known(nodes) : unknown('The cluster lists no node.'),
    ),
  );
}

/** `installers` say which labels show a role. */
export function describeNode(
  node: ObjectOf<'Node'>,
  installers: InstallerTable = BUILT_IN_INSTALLERS,
): ObservedNode {
  const { name, labels = {} } = node.metadata;
  const { addresses = [], conditions = [], nodeInfo } = node.status ?? {};
  const taints = (node.spec?.taints ?? []).map(({ key, value, effect }) => ({
    key,
    value,
    effect,
  }));
  const ofType = (type: string): string[] =>
    addresses.flatMap((entry) => (entry.type === type ? [entry.address] : []));
  const internal = ofType('InternalIP');
  const ips = internal.length > 0 ? internal : ofType('ExternalIP');
  const managers = managersAt(node, ['metadata', 'labels']);
  return {
    name,
    roles: rolesShownBy(installers, { labels, isReserved: reservingTaints({ taints }).length > 0 }),
    ready: isNodeReady(node),
    readyChanged: conditions.find(({ type }) => type === 'Ready')?.lastTransitionTime,
    cordon: node.spec?.unschedulable ? { since: cordonTime(node) } : undefined,
    address: ips[0],
    ips,
    addresses: addresses.map(({ address }) => address),
    version: parseRelease(nodeInfo?.kubeletVersion),
    arch: nodeInfo?.architecture || undefined,
    labels,
    systemLabels: Object.keys(labels).filter((key) =>
      isSystemLabel(key, managers.get(key)?.manager),
    ),
    taints,
    cni: cniShownBy(node),
  };
}

function cordonTime(node: ObjectOf<'Node'>): string | undefined {
  const taint = node.spec?.taints?.find(({ key }) => key === 'node.kubernetes.io/unschedulable');
  return taint?.timeAdded ?? managersAt(node, ['spec']).get('unschedulable')?.time;
}

export function isNodeReady({ status }: ObjectOf<'Node'>): boolean {
  return (
    status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True') ?? false
  );
}

/** `1.34.3` from `v1.34.3+k3s1`. Undefined unless all three numbers are there. */
export function parseRelease(version: string | undefined): string | undefined {
  return version?.match(/^v?(\d+\.\d+\.\d+)/)?.[1];
}

/** The name that a topology would give a Kubernetes node: on Lima, `lima-NAME` is NAME. */
export function declaredName({ target_kind, catalog }: TargetAndTerrain, observed: string): string {
  const onLima = target_kind === 'lima' || catalog.terrain === 'local';
  return onLima ? withoutLimaPrefix(observed) : observed;
}

export function withoutLimaPrefix(name: string): string {
  return name.replace(/^lima-/, '');
}

/** A name less its case and domain. An IP address has no domain. */
export function shortName(name: string): string {
  return /^[\d.]+$/.test(name) ? name : name.toLowerCase().replace(/\..*/, '');
}

/**
 * Finds the cluster's node for a declared name: the same name, else one that differs only by case
 * or domain.
 */
export function nodeFinder(
  topology: TargetAndTerrain,
  nodes: readonly ObservedNode[],
): (declared: string) => ObservedNode | undefined {
  const exact = new Map(nodes.map((node) => [node.name, node]));
  const plain = new Map(nodes.map((node) => [declaredName(topology, node.name), node]));
  const near = new Map([...plain].map(([name, node]) => [shortName(name), node]));
  // Two names that both have a domain are two machines.
  const nearest = (name: string): ObservedNode | undefined =>
    name.includes('.') ? plain.get(shortName(name)) : near.get(shortName(name));
  return (declared) => exact.get(declared) ?? plain.get(declared) ?? nearest(declared);
}
