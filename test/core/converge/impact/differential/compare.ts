// Sets a prediction against what then happens.
import { impactOfConverging } from '../../../../../core/converge/impact/impact.ts';
import type { Impact, ImpactReport } from '../../../../../core/converge/impact/report.ts';
import { KUBERNETES, useCluster } from '../../../../support/kubernetes/index.ts';
import type { TestCluster } from '../../../../support/kubernetes/test-cluster.ts';
import { CATALOG } from '../site.ts';
import { Change, type Failure, type Outcome } from './change.ts';
import { ScenarioCluster } from './cluster.ts';
import { generate } from './generate.ts';
import { topologyOf } from './manifests.ts';

export const CONTROL_PLANE = [...KUBERNETES, 'kube-controller-manager', 'kube-scheduler'];

export function useControlPlane() {
  const controllers = [
    'deployment',
    'replicaset',
    'statefulset',
    'daemonset',
    'disruption',
    'node-lifecycle',
    'taint-eviction',
  ];
  return useCluster({
    scheduler: true,
    controllers: controllers.map((name) => `${name}-controller`),
  });
}

/**
 * - `missed`: something failed, and the report neither predicted that failure nor said unknown.
 * - `false alarm`: nothing failed, and the report predicted a failure or said unknown.
 * - `unknown`: something failed, and the report only said unknown.
 */
export type Result = 'passed' | 'predicted' | 'unknown' | 'false alarm' | 'missed';

export interface Comparison {
  readonly seed: number;
  readonly change: string;
  readonly result: Result;
  readonly report: ImpactReport;
  readonly failures: Failure[];
  readonly refusals: string[];
}

export async function compare(k8s: TestCluster, seed: number): Promise<Comparison> {
  const scenario = generate(seed);
  const cluster = new ScenarioCluster(k8s.api, scenario);
  const before = await cluster.create();
  const report = await impactOfConverging(k8s.api, topologyOf(scenario), CATALOG);
  const outcome = await new Change(cluster, before).run();
  // A controller can make one more pod before it hears that its own object is gone.
  await cluster.until('an empty cluster', async () => {
    await k8s.reset();
    return (await k8s.api.list({ kind: 'Pod' })).length === 0;
  });
  const { failures, refusals } = outcome;
  const result = resultOf(report, outcome);
  return { seed, change: scenario.change, result, report, failures: [...failures], refusals };
}

function resultOf({ impacts, unknown }: ImpactReport, { failures }: Outcome): Result {
  const predicted = impacts.flatMap(failureIn);
  if (failures.size === 0) return predicted.length + unknown.length > 0 ? 'false alarm' : 'passed';
  if ([...failures].every((failure) => predicted.includes(failure))) return 'predicted';
  return unknown.length > 0 ? 'unknown' : 'missed';
}

/** An outage or a lost volume is no excuse for missing a drain that sticks. */
function failureIn({ kind, message }: Impact): Failure[] {
  if (kind === 'drain-blocked') return ['stuck'];
  if (kind === 'unmanaged-pod') return ['unmanaged'];
  return kind === 'no-room' || message.includes('would fit nowhere') ? ['pending'] : [];
}
