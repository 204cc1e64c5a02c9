// The impact of an `up`, before it runs.
import { CadastreError } from '../base/errors.ts';
import { connect } from '../systems/kubernetes/cluster.ts';
import { guardRead } from '../systems/kubernetes/identity.ts';
import { type ConvergingOptions, impactOfConverging } from './impact/impact.ts';
import { type ImpactReport, unanswered } from './impact/report.ts';
import { Kubeconfigs } from './kubeconfigs.ts';
import type { NodePlan } from './nodes/plan.ts';
import { chooseSteps, type UpRequest } from './plan.ts';
import type { SessionOptions } from './session.ts';
import type { Target } from './target.ts';

export interface Forecast {
  readonly report: ImpactReport;
  /** Unless the cluster was read, the report only says why not. */
  readonly cluster: 'read' | 'unreadable' | 'no-kubeconfig';
}

/** Asks the cluster that `up` would act on, about the steps and the nodes that it would take. */
export async function forecastImpact(
  target: Target,
  request: UpRequest,
  { charts, changesNodes = true }: Pick<ConvergingOptions, 'charts' | 'changesNodes'>,
  { kubeconfig, env, signal }: SessionOptions,
): Promise<Forecast> {
  const { topology, config } = target;
  const subject = `Cluster/${topology.name}`;
  const { path, exists } = new Kubeconfigs(target, kubeconfig, env).choice;
  if (!exists) {
    const remedy = 'If the cluster exists, name its kubeconfig.';
    const report = unanswered(subject, 'There is no kubeconfig to ask it with.', remedy);
    return { cluster: 'no-kubeconfig', report };
  }
  const steps = chooseSteps(target, request);
  try {
    const cluster = await connect(path, { env, signal });
    await guardRead(cluster, topology);
    const report = await impactOfConverging(cluster, topology, config.catalog, {
      steps,
      charts,
      limit: request.limit,
      changesNodes: changesNodes && steps.some(({ kind }) => kind === 'bootstrap'),
    });
    signal?.throwIfAborted();
    return { cluster: 'read', report };
  } catch (error) {
    if (signal?.aborted || !(error instanceof CadastreError)) throw error;
    return { cluster: 'unreadable', report: unanswered(subject, error.problem, error.remedy) };
  }
}

/** Whether the hosts have said that they hold no cluster yet. */
export function foundsCluster({ actions }: NodePlan): boolean {
  return actions?.some(({ action }) => action === 'init') ?? false;
}

/** False only where the hosts have said that they need nothing, or hold no cluster yet. */
export function mayChangeNodes(plan: NodePlan): boolean {
  return !foundsCluster(plan) && (plan.actions?.length !== 0 || plan.unplanned !== undefined);
}
