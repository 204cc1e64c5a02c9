import type { V1PodDisruptionBudget } from '@kubernetes/client-node';
import { type KubeObject, subjectOf, type Wire } from '../../../systems/kubernetes/kinds.ts';
import type { Reader } from '../reader.ts';
import { controllerRefOf } from './controllers.ts';
import type { PodIndex } from './pod-index.ts';
import type { Pod } from './pods.ts';

type BudgetObject = KubeObject & Wire<V1PodDisruptionBudget>;

/** A PodDisruptionBudget, as the eviction API sees it. */
export interface Budget {
  readonly subject: string;
  /** The object whose controller keeps it. */
  readonly owner?: string;
  readonly pods: readonly Pod[];
  readonly currentHealthy: number;
  readonly desiredHealthy: number;
  /** Its controller cannot count the pods that there should be, and so allows no eviction. */
  readonly isFrozen: boolean;
  /** Its controller has not seen its last edit, so the counts are worked out here. */
  readonly isStale: boolean;
  readonly alwaysAllowsUnhealthy: boolean;
}

export function readBudgets(reader: Reader): Promise<BudgetObject[] | undefined> {
  const query = { apiVersion: 'policy/v1', kind: 'PodDisruptionBudget' };
  return reader.list(query, (budget) => budget);
}

export function budgetOf(budget: BudgetObject, index: PodIndex): Budget {
  const { metadata, spec = {}, status } = budget;
  const ref = controllerRefOf(budget);
  const pods = index.select([metadata.namespace ?? ''], spec.selector);
  const common = {
    subject: subjectOf('PodDisruptionBudget', metadata),
    owner: ref && subjectOf(ref.kind, { ...metadata, name: ref.name }),
    pods,
    alwaysAllowsUnhealthy: spec.unhealthyPodEvictionPolicy === 'AlwaysAllow',
  };
  if (status && (status.observedGeneration ?? 0) >= (metadata.generation ?? 0)) {
    const { currentHealthy, desiredHealthy, disruptionsAllowed, expectedPods, conditions } = status;
    const hasFailed = conditions?.some(({ reason }) => reason === 'SyncFailed');
    const isFrozen =
      disruptionsAllowed === 0 &&
      (hasFailed || expectedPods === 0 || currentHealthy > desiredHealthy);
    return { ...common, currentHealthy, desiredHealthy, isFrozen, isStale: false };
  }
  const { minAvailable = 0, maxUnavailable } = spec;
  const scaled = (amount: number | string): number =>
    typeof amount === 'number'
      ? amount
      : Math.ceil((Number.parseFloat(amount) * pods.length) / 100);
  return {
    ...common,
    currentHealthy: pods.filter(({ isReady }) => isReady).length,
    desiredHealthy:
      maxUnavailable === undefined
        ? scaled(minAvailable)
        : Math.max(0, pods.length - scaled(maxUnavailable)),
    isFrozen: false,
    isStale: true,
  };
}
