import type { Taint } from '../../../model/topology/taints.ts';
import type { ObjectOf } from '../../../systems/kubernetes/kinds.ts';
import { describeNode } from '../../../systems/kubernetes/nodes.ts';
import type { ObservedNode } from '../../../systems/kubernetes/observation.ts';
import type { Reader } from '../reader.ts';
import { type Resources, resourcesOf } from './resources.ts';
import type { Labels } from './selectors.ts';

/** What steers pods to a node, or away from it. */
export interface LabelsAndTaints {
  readonly labels: Labels;
  readonly taints: readonly Taint[];
}

export interface LabelledNode extends LabelsAndTaints {
  readonly name: string;
}

export interface LiveNode extends Omit<ObservedNode, keyof LabelsAndTaints>, LabelsAndTaints {
  readonly allocatable: Resources;
  readonly annotations: Labels;
  /** Whether its kubelet has stopped reporting. */
  readonly isSilent: boolean;
}

export function readNodes(reader: Reader): Promise<LiveNode[] | undefined> {
  return reader.list({ kind: 'Node' }, liveNode);
}

export function liveNode(node: ObjectOf<'Node'>): LiveNode {
  const { labels = {}, taints = [], ...observed } = describeNode(node);
  const { allocatable, conditions = [] } = node.status ?? {};
  return {
    ...observed,
    labels,
    taints,
    allocatable: resourcesOf(allocatable),
    annotations: node.metadata.annotations ?? {},
    isSilent: conditions.some(({ type, status }) => type === 'Ready' && status === 'Unknown'),
  };
}
