// The labels and taints that `up` leaves on a Node. cadastre_nodes.py is what applies them.

import {
  CONTROL_KEY,
  NO_BALANCERS,
  OWN_ANNOTATIONS,
  OWN_PREFIX,
  ROLE_LABELS,
} from '../../model/topology/marks.ts';
import { parseTaint, type Taint, taintId } from '../../model/topology/taints.ts';
import type { Node } from '../../model/topology/topology.ts';
import type { LabelsAndTaints, LiveNode } from './snapshot/nodes.ts';

type Annotated = LabelsAndTaints & Pick<LiveNode, 'annotations'>;

const CONTROL_TAINT: Taint = { key: CONTROL_KEY, effect: 'NoSchedule' };

/** With no `roles`, only what the node declares is applied. */
export function labelsAndTaintsAfter(
  {
    labels = {},
    taints = [],
    roles,
  }: Pick<Node, 'labels' | 'taints'> & Partial<Pick<Node, 'roles'>>,
  node: Annotated,
): LabelsAndTaints {
  const isControl = roles?.includes('control') ?? false;
  const isReserved = isControl && !roles?.includes('worker');
  const byRoles = new Map<string, boolean>();
  for (const role of ['worker', 'storage'] as const) {
    if (roles) byRoles.set(ROLE_LABELS[role], roles.includes(role));
  }
  if (isControl) byRoles.set(NO_BALANCERS, isReserved);

  const ownLabels = owned(node, OWN_ANNOTATIONS.labels);
  const keptLabels = Object.entries(node.labels).filter(
    ([key]) => byRoles.get(key) ?? !ownLabels.includes(key),
  );
  const roleLabels = [...byRoles].flatMap(([key, isWanted]) => (isWanted ? [[key, '']] : []));

  const ownTaints = owned(node, OWN_ANNOTATIONS.taints);
  const keptTaints = node.taints.filter((taint) =>
    isControl && taintId(taint) === taintId(CONTROL_TAINT)
      ? isReserved
      : !ownTaints.includes(taintId(taint)) && !taint.key.startsWith(OWN_PREFIX),
  );
  const allTaints = [
    ...(isReserved ? [CONTROL_TAINT] : []),
    ...keptTaints,
    ...taints.map(parseTaint),
  ];
  return {
    labels: { ...Object.fromEntries([...roleLabels, ...keptLabels]), ...labels },
    taints: [...new Map(allTaints.map((taint) => [taintId(taint), taint])).values()],
  };
}

/** The marks of a node that has yet to join. It is taken to be the same platform as `peer`. */
export function labelsAndTaintsOnJoining(
  node: Node,
  peer: LabelsAndTaints | undefined,
): LabelsAndTaints {
  const labels = {
    ...Object.fromEntries(
      Object.entries(peer?.labels ?? {}).filter(([key]) =>
        /kubernetes\.io\/(?:os|arch)$/.test(key),
      ),
    ),
    ...(node.roles.includes('control') ? { [CONTROL_KEY]: '' } : {}),
    'kubernetes.io/hostname': node.name,
  };
  return labelsAndTaintsAfter(node, { labels, taints: [], annotations: {} });
}

function owned({ annotations }: Annotated, annotation: string): string[] {
  return annotations[annotation]?.split(/\s+/) ?? [];
}
