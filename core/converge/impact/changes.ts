// What `up` would do to the nodes, told from the API alone. Its own planner asks the hosts over SSH.
import { isDeepStrictEqual } from 'node:util';
import { OWN_ANNOTATIONS } from '../../model/topology/marks.ts';
import { namesOf } from '../../model/topology/nodes.ts';
import { formatTaint } from '../../model/topology/taints.ts';
import type { Topology } from '../../model/topology/topology.ts';
import { compareVersions } from '../../model/versions/compare.ts';
import { pairedNodeFinder } from '../../systems/kubernetes/pairing.ts';
import { NodeScope } from '../nodes/scope.ts';
import { labelsAndTaintsAfter, labelsAndTaintsOnJoining } from './labels.ts';
import type { ImpactAction, ImpactActionKind, UnknownImpact } from './report.ts';
import type { LabelledNode, LabelsAndTaints, LiveNode } from './snapshot/nodes.ts';
import { someOf } from './wording.ts';

/** What happens to the nodes, in this order. Each list is in order too, and has the Nodes' names. */
export interface NodeChanges {
  /** They stop together, with no drain. */
  readonly fail: readonly string[];
  /** They retire and are dead already, so they are removed with no drain. */
  readonly forget: readonly string[];
  readonly reboot: readonly string[];
  readonly upgrade: readonly string[];
  readonly join: readonly LabelledNode[];
  readonly label: readonly LabelledNode[];
  readonly taint: readonly LabelledNode[];
  readonly uncordon: readonly string[];
  /** They are cordoned together, and then those that are Ready are drained. */
  readonly maintenance: readonly string[];
  readonly retire: readonly string[];
}

export const NO_CHANGES: NodeChanges = {
  fail: [],
  forget: [],
  reboot: [],
  upgrade: [],
  join: [],
  label: [],
  taint: [],
  uncordon: [],
  maintenance: [],
  retire: [],
};

interface PlanOptions {
  readonly limit?: readonly string[];
  /** The version that the kubelets are to reach. */
  readonly version?: string;
  /** Whether the installer is the built-in one, which also marks each Node for its roles. */
  readonly isBuiltIn: boolean;
}

export function changesOf(
  topology: Topology,
  nodes: readonly LiveNode[],
  { limit, version, isBuiltIn }: PlanOptions,
): NodeChanges {
  const find = liveNodeFinder(topology, nodes);
  const untouched = new Set(new NodeScope(topology, limit, () => {}).untouched);
  const members = topology.nodes.flatMap((declared) => {
    const live = find(declared.name);
    return live && (!limit || limit.includes(declared.name)) ? [{ declared, live }] : [];
  });
  const leaving = members.filter(({ declared }) => declared.retire).map(({ live }) => live);
  const active = members.filter(
    ({ declared }) => !declared.retire && !untouched.has(declared.name),
  );
  // A worker that does not answer is left out of the run.
  const controlFirst = [
    ...active.filter(({ declared }) => declared.roles.includes('control')),
    ...active.filter(({ declared, live }) => !declared.roles.includes('control') && !live.isSilent),
  ];
  const marked = controlFirst.map(({ declared, live }) => {
    const roles = isBuiltIn ? declared.roles : undefined;
    return {
      before: live,
      after: { name: live.name, ...labelsAndTaintsAfter({ ...declared, roles }, live) },
    };
  });
  const changing = (part: (marks: LabelsAndTaints) => unknown): LabelledNode[] =>
    marked.flatMap(({ before, after }) =>
      isDeepStrictEqual(part(before), part(after)) ? [] : after,
    );
  const staying = controlFirst.map(({ live }) => live);
  return {
    ...NO_CHANGES,
    forget: namesOf(leaving.filter(({ isSilent }) => isSilent)),
    upgrade: namesOf(staying.filter((node) => isBehind(node, version))),
    join: topology.nodes
      .filter(({ name, retire }) => !retire && !untouched.has(name) && !find(name))
      .map((node) => ({ name: node.name, ...labelsAndTaintsOnJoining(node, nodes[0]) })),
    label: changing(({ labels }) => labels),
    taint: changing(({ taints }) => taints.map(formatTaint).sort()),
    uncordon: namesOf(staying.filter(({ annotations }) => OWN_ANNOTATIONS.cordoned in annotations)),
    maintenance: members
      .filter(({ declared, live }) => declared.maintenance && !isAtRest(live))
      .map(({ live }) => live.name),
    retire: namesOf(leaving.filter(({ isSilent }) => !isSilent)),
  };
}

/**
 * Another installer names the Nodes itself. A declared node that seems to have none may be one that
 * seems undeclared, and what happens to it is then missing from the changes.
 */
export function unpairedNodes(
  topology: Topology,
  nodes: readonly LiveNode[],
  { limit, version }: PlanOptions,
): UnknownImpact[] {
  const find = liveNodeFinder(topology, nodes);
  const paired = new Set(topology.nodes.map(({ name }) => find(name)));
  const missing = topology.nodes.filter(
    ({ name }) => !find(name) && (limit?.includes(name) ?? true),
  );
  const marked = missing.filter((node) => node.retire || node.maintenance || node.taints?.length);
  return nodes
    .filter((node) => !paired.has(node))
    .flatMap((node) => {
      const names = someOf(namesOf(isBehind(node, version) ? missing : marked));
      if (!names) return [];
      return {
        subject: `Node/${node.name}`,
        message: `No declared node is known to be this one, and no Node was found for ${names}.`,
        remedy: "If they are the same machine, declare it with the Node's name or address.",
      };
    });
}

export function actionsOf(changes: NodeChanges): ImpactAction[] {
  const lists: [ImpactActionKind, readonly string[]][] = [
    ['fail', changes.fail],
    ['forget', changes.forget],
    ['reboot', changes.reboot],
    ['upgrade', changes.upgrade],
    ['join', namesOf(changes.join)],
    ['label', namesOf(changes.label)],
    ['taint', namesOf(changes.taint)],
    ['uncordon', changes.uncordon],
    ['drain', changes.maintenance],
    ['retire', changes.retire],
  ];
  return lists.flatMap(([action, nodes]) => nodes.map((node) => ({ action, node })));
}

/** The nodes whose disks the cluster loses. */
export function departing({ fail, forget, retire }: NodeChanges): string[] {
  return [...fail, ...forget, ...retire];
}

/** Finds the Node of a declared node. */
export function liveNodeFinder(
  topology: Topology,
  nodes: readonly LiveNode[],
): (declared: string) => LiveNode | undefined {
  const find = pairedNodeFinder(topology, nodes);
  const byName = new Map(nodes.map((node) => [node.name, node]));
  return (declared) => byName.get(find(declared)?.name ?? '');
}

function isBehind(node: LiveNode, version: string | undefined): boolean {
  return version !== undefined && compareVersions(node.version ?? '0', version) < 0;
}

function isAtRest({ cordon, ready, annotations }: LiveNode): boolean {
  return cordon !== undefined && (!ready || OWN_ANNOTATIONS.drained in annotations);
}
