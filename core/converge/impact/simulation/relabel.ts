import { formatTaint } from '../../../model/topology/taints.ts';
import type { LabelledNode } from '../snapshot/nodes.ts';
import type { Pod } from '../snapshot/pods.ts';
import { toleratesForGood } from '../snapshot/selectors.ts';
import { CORDON, isSelectedBy, mismatch, type SimulatedNode } from './node.ts';
import type { Simulation } from './simulation.ts';

/** A pod that runs on, although its node would no longer admit it. */
export interface Stranded {
  readonly pod: Pod;
  readonly host: SimulatedNode;
}

/** Gives a node its new labels and taints. No budget protects a pod from them. */
export function relabel(
  simulation: Simulation,
  host: SimulatedNode,
  marks: LabelledNode,
): Stranded[] {
  const before = withoutCordon(host);
  const after = withoutCordon(marks);
  const { isCordoned } = host;
  simulation.scheduler.setLabels(host, after.labels);
  host.taints = after.taints;
  host.isCordoned = isCordoned;
  simulation.scheduler.reconsider(host);

  const known = before.taints.map(formatTaint);
  const evicting = after.taints.filter(
    (taint) => taint.effect === 'NoExecute' && !known.includes(formatTaint(taint)),
  );
  const isGained = (pod: Pod): boolean => !!mismatch(pod, before) && !mismatch(pod, after);
  const isLost = (pod: Pod): boolean => !mismatch(pod, before) && !!mismatch(pod, after);
  const { daemons } = simulation.snapshot;
  const recalled = daemons
    .filter(({ needs }) => !isSelectedBy(needs, after))
    .map(({ owner }) => owner);

  for (const pod of [...host.pods].filter(({ fate }) => fate !== 'static')) {
    const isEvicted = evicting.some((taint) => !toleratesForGood(pod.needs.tolerations, taint));
    if (isEvicted || recalled.includes(pod.owner)) simulation.displace(pod, host, 'relabel');
  }
  for (const daemon of daemons.filter((each) => isGained(each) && host.replicasOf(each) === 0)) {
    simulation.expect({ ...daemon, pinnedTo: host.name }, host.name);
  }
  return [...host.pods]
    .filter((pod) => (pod.fate === 'replaced' || pod.fate === 'rook') && isLost(pod))
    .map((pod) => ({ pod, host }));
}

/** Sees whether the stranded pods would find a node, once something restarts them. */
export function restartStranded(simulation: Simulation, stranded: readonly Stranded[]): void {
  const { scheduler } = simulation;
  for (const { pod, host } of stranded.filter(({ pod, host }) => host.pods.has(pod))) {
    scheduler.unbind(pod, host);
    simulation.expect(pod, host.name);
  }
  simulation.noteWaiting('on-restart');
}

function withoutCordon({ name, labels, taints }: LabelledNode): LabelledNode {
  return { name, labels, taints: taints.filter(({ key }) => key !== CORDON.key) };
}
