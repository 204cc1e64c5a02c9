import { valueAt } from '../../../base/yaml/value.ts';
import type { Cluster } from '../../../systems/kubernetes/cluster.ts';
import { type ObjectRef, subjectOf } from '../../../systems/kubernetes/kinds.ts';
import { LiveObjects } from '../live.ts';
import { ownerOf, writersOf } from '../managers.ts';

interface Workload extends ObjectRef {
  /** The count that the chart declares. */
  readonly replicas?: number;
}

export interface ScaledWorkload extends Workload {
  readonly scaledTo: number;
}

/**
 * The workloads whose count someone other than Helm has set. One that is scaled to nothing is left
 * out, so that an upgrade starts it again.
 */
export async function scaledWorkloads(
  cluster: Cluster,
  objects: readonly Workload[],
): Promise<ScaledWorkload[]> {
  const live = await LiveObjects.read(cluster, [], objects);
  return objects.flatMap((workload) => {
    const object = live.wasRead(workload) ? live.get(workload) : undefined;
    const scaledTo = valueAt(object, ['spec', 'replicas']);
    if (!object || typeof scaledTo !== 'number' || scaledTo === 0) return [];
    const owner = ownerOf(writersOf(object), ['f:spec', 'f:replicas']);
    return owner && owner.role !== 'helm' ? [{ ...workload, scaledTo }] : [];
  });
}

/** Helm sets each count back to the chart's. That stands only where the chart's has changed. */
export async function scaleBack(
  cluster: Cluster,
  scaled: readonly ScaledWorkload[],
  declared: readonly Workload[],
): Promise<void> {
  for (const workload of scaled) {
    const now = declared.find(
      (each) => subjectOf(each.kind, each) === subjectOf(workload.kind, workload),
    );
    if (!now || now.replicas !== workload.replicas) continue;
    const object = await cluster.get(now);
    // An autoscaler may have acted again already.
    const owner = object && ownerOf(writersOf(object), ['f:spec', 'f:replicas']);
    if (object && (!owner || owner.role === 'helm')) {
      await cluster.patch(now, { spec: { replicas: workload.scaledTo } });
    }
  }
}
