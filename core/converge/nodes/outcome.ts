import { distinct, ifAny } from '../../base/lists.ts';
import type { RunRecord } from '../../runs/record.ts';
import { makerOf, undoerOf } from '../body.ts';
import { reachOfBody } from '../host-guard.ts';
import { describeStep } from '../narration.ts';
import type { Run } from '../run.ts';
import { IS_THERE } from '../up/skip.ts';
import { OWN_BOOTSTRAP, PARTIAL_PLAN } from './plan.ts';

export type NodeOutcome = Pick<RunRecord, 'actions' | 'unplanned' | 'host_files' | 'left_out'>;

/** What a run's record says of single nodes, once its steps have ended. */
export function nodeOutcome(run: Run, record: RunRecord): NodeOutcome {
  const { request, reports, session } = run;
  const all = [...reports.values()];
  const actions = distinct(all.flatMap((report) => report.actions ?? []));
  const { leftOut } = session.nodes;
  if (request.command === 'down') {
    const reached = reachOfUndoers(run);
    const missed = leftOut.filter(({ node }) => reached.includes(node));
    return { actions: ifAny(actions), left_out: ifAny(missed) };
  }
  const unplanned = whyUnplanned(run, record);
  const isKnown = !unplanned || (unplanned === PARTIAL_PLAN && actions.length > 0);
  return {
    actions: isKnown ? actions : null,
    unplanned,
    host_files: request.check ? distinct(all.flatMap(({ hostFiles }) => hostFiles)) : undefined,
    left_out: ifAny(leftOut),
  };
}

/** The built-in reset leaves out no node, so only the repository's own playbooks count. */
function reachOfUndoers({ session: { target, options }, steps, reports }: Run): string[] {
  return steps
    .filter(({ name, destroy }) => destroy && reports.has(name))
    .flatMap((step) => reachOfBody(target, undoerOf(step, target.root), options.env).hosts);
}

function whyUnplanned({ session, steps, reports }: Run, record: RunRecord): string | undefined {
  const bootstrap = steps.find(({ kind }) => kind === 'bootstrap');
  const result = record.steps.find(({ name }) => name === bootstrap?.name);
  if (!bootstrap || !result || result.reason === IS_THERE) return undefined;
  if (makerOf(bootstrap, session.target.root).kind !== 'built-in') return OWN_BOOTSTRAP;
  if (result.status === 'passed') {
    return reports.get(bootstrap.name)?.isWhole ? undefined : PARTIAL_PLAN;
  }
  const ending = describeStep({ ...result, seconds: undefined });
  return result.status === 'skipped'
    ? `The bootstrap step was ${ending}`
    : `The bootstrap step ${result.status === 'failed' ? '' : 'was '}${ending}.`;
}
