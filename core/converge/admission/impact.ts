// `installs.NAME.check_impact`.
import { CadastreError } from '../../base/errors.ts';
import { forecastImpact, mayChangeNodes } from '../forecast.ts';
import { type ImpactReport, isBlocking } from '../impact/report.ts';
import type { UpRequest } from '../plan.ts';
import { previewNodes } from '../preview.ts';
import type { SessionOptions } from '../session.ts';
import type { Target } from '../target.ts';
import type { Candidate } from './candidate.ts';
import type { InstallChanges } from './install-changes.ts';

export interface Install {
  readonly target: Target;
  readonly request: UpRequest;
  readonly candidate: Candidate;
  readonly installChanges: InstallChanges;
}

/**
 * What an install would do to the running workloads. Undefined where no cluster could be read, and
 * there is reason to think that nothing would be disturbed.
 */
export async function impactOfInstall(
  { target, request, candidate, installChanges }: Install,
  options: SessionOptions,
): Promise<ImpactReport | undefined> {
  const { commit, begun, changes } = installChanges;
  const { repository, rendering = {} } = candidate;
  const hasBaseline = commit && !changes.some(({ rule }) => rule === 'unknown-baseline');
  const changedSteps = hasBaseline ? new Set(changes.flatMap(({ step }) => step ?? [])) : undefined;
  const charts = { repository, rendering, changedSteps };
  const { cluster, report } = await forecastImpact(target, request, { charts }, options);
  if (cluster === 'read') return report;

  // A runner without a kubeconfig proves nothing: the cluster may have been installed elsewhere.
  const plan = await previewNodes(target, request, options);
  const isFirst = cluster === 'no-kubeconfig' && !plan.actions && !commit && !begun;
  return isFirst || !mayChangeNodes(plan) ? undefined : report;
}

/**
 * A check that could not read the cluster has not been made, so it needs the same consent. What the
 * model leaves open does not: every upgrade of a cluster with an operator would need it, and people
 * would give it by habit.
 */
export function admitImpact(
  { verdict, impacts, unknown }: ImpactReport,
  allowDestructive: boolean,
): void {
  const reason = impacts.find(isBlocking) ?? unknown.find(({ unread }) => unread);
  if (allowDestructive || !reason) return;
  throw new CadastreError(
    `The impact of this install is ${verdict}. ${reason.subject}: ${reason.message}`,
    `${reason.remedy} To go ahead all the same, start the workflow again with allow-destructive.`,
  );
}
