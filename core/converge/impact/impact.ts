// What a change would do to the running workloads. Everything here only reads, and the caller has
// checked that the cluster is the topology's.
import { CadastreError } from '../../base/errors.ts';
import { quote, suggest } from '../../base/text.ts';
import type { StepCatalog } from '../../model/steps/catalog.ts';
import { stepsOf } from '../../model/steps/graph.ts';
import type { Step } from '../../model/steps/step.ts';
import { builtInBootstrap } from '../../model/steps/work.ts';
import { namesOf } from '../../model/topology/nodes.ts';
import type { Topology } from '../../model/topology/topology.ts';
import type { Cluster } from '../../systems/kubernetes/cluster.ts';
import { addressImpacts } from './addresses.ts';
import {
  actionsOf,
  changesOf,
  departing,
  liveNodeFinder,
  NO_CHANGES,
  type NodeChanges,
  unpairedNodes,
} from './changes.ts';
import { type ChartSources, chartImpacts } from './charts.ts';
import { dataImpacts } from './data.ts';
import { quorumImpacts } from './quorum.ts';
import { Reader } from './reader.ts';
import { type ImpactReport, type PartialReport, reportOf, type UnknownImpact } from './report.ts';
import { type LiveNode, readNodes } from './snapshot/nodes.ts';
import { readSnapshot } from './snapshot/snapshot.ts';
import { readVersion, targetVersion, upgradeImpacts } from './upgrade.ts';
import { workloadImpacts } from './workloads.ts';

export interface ConvergingOptions {
  /** The nodes of `up --limit`. */
  readonly limit?: readonly string[];
  /** The steps of the run, if it takes only some. */
  readonly steps?: readonly Step[];
  /** False where the run is known to leave the nodes alone. */
  readonly changesNodes?: boolean;
  /** Without these, the fate of a claim that a release holds is unknown. */
  readonly charts?: ChartSources;
}

const OTHER_INSTALLER: UnknownImpact = {
  subject: 'installer',
  message: 'Another installer upgrades the nodes. This answer assumes one node at a time.',
  remedy: 'Check how many nodes it drains at once.',
};

/** What `up` would do to the running workloads. */
export async function impactOfConverging(
  cluster: Cluster,
  topology: Topology,
  catalog: StepCatalog,
  options: ConvergingOptions = {},
): Promise<ImpactReport> {
  const { limit, charts, steps = stepsOf(topology, catalog), changesNodes = true } = options;
  const reader = new Reader(cluster);
  const [nodes, running] = await Promise.all([readNodes(reader), readVersion(reader)]);
  if (!nodes) return reportOf([], [reader]);
  const isBuiltIn = builtInBootstrap(steps) !== undefined;
  const declared = changesNodes ? topology.kubernetes.version : undefined;
  const target = declared && targetVersion(declared, running);
  const planOptions = { limit, version: target, isBuiltIn };
  const changes = changesNodes ? changesOf(topology, nodes, planOptions) : NO_CHANGES;
  const unpaired = changesNodes && !isBuiltIn ? unpairedNodes(topology, nodes, planOptions) : [];
  const actions = actionsOf(changes);
  const staying = nodes.filter(({ name }) => !changes.forget.includes(name));
  const [ofNodes, ofUpgrade, ofAddresses, ofCharts] = await Promise.all([
    actions.length > 0 ? nodeImpacts(reader, nodes, changes) : [],
    running && target ? upgradeImpacts(reader, staying, { running, target }) : {},
    addressImpacts(reader, topology, steps, departingNodes(nodes, changes)),
    chartImpacts(reader, topology, steps, charts),
  ]);
  const unknown = !isBuiltIn && changes.upgrade.length > 1 ? [OTHER_INSTALLER] : [];
  return reportOf(actions, [
    ...ofNodes,
    ofUpgrade,
    ofCharts,
    { unknown: unpaired },
    { impacts: ofAddresses, unknown },
    reader,
  ]);
}

/** What would happen if these nodes failed together. */
export function impactOfLosing(
  cluster: Cluster,
  topology: Topology,
  nodes: readonly string[],
): Promise<ImpactReport> {
  return impactOn(cluster, topology, 'fail', nodes);
}

/** What would happen if these nodes were drained, rebooted and given back, one after the other. */
export function impactOfRebooting(
  cluster: Cluster,
  topology: Topology,
  nodes: readonly string[],
): Promise<ImpactReport> {
  return impactOn(cluster, topology, 'reboot', nodes);
}

async function impactOn(
  cluster: Cluster,
  topology: Topology,
  action: 'fail' | 'reboot',
  names: readonly string[],
): Promise<ImpactReport> {
  const reader = new Reader(cluster);
  const nodes = await readNodes(reader);
  if (!nodes) return reportOf([], [reader]);
  const changes = { ...NO_CHANGES, [action]: nodeNames(topology, nodes, names) };
  const [ofNodes, impacts] = await Promise.all([
    nodeImpacts(reader, nodes, changes),
    addressImpacts(reader, topology, [], departingNodes(nodes, changes)),
  ]);
  return reportOf(actionsOf(changes), [...ofNodes, { impacts }, reader]);
}

async function nodeImpacts(
  reader: Reader,
  nodes: readonly LiveNode[],
  changes: NodeChanges,
): Promise<PartialReport[]> {
  const snapshot = await readSnapshot(reader, nodes);
  return [
    { impacts: quorumImpacts(snapshot, changes) },
    dataImpacts(snapshot, departing(changes)),
    workloadImpacts(snapshot, changes),
  ];
}

function departingNodes(nodes: readonly LiveNode[], changes: NodeChanges): LiveNode[] {
  const names = new Set(departing(changes));
  return nodes.filter(({ name }) => names.has(name));
}

/** A node may be named as the topology has it, or as the cluster does. */
function nodeNames(
  topology: Topology,
  nodes: readonly LiveNode[],
  names: readonly string[],
): string[] {
  const find = liveNodeFinder(topology, nodes);
  const known = namesOf(nodes);
  const found = names.map((name) => {
    const node = known.includes(name) ? name : find(name)?.name;
    if (node) return node;
    throw new CadastreError(`The cluster has no node ${quote(name)}.`, suggest(name, known));
  });
  return [...new Set(found)];
}
