import { explanationOf, messageOf } from '../../base/errors.ts';
import { ifAny } from '../../base/lists.ts';
import type { Step } from '../../model/steps/step.ts';
import type { HostFile, LeftOutNode, NodeAction } from '../../runs/nodes.ts';
import { makerOf, makesMachines } from '../body.ts';
import { presentable } from '../journal.ts';
import { lackingOutputs } from '../outputs.ts';
import { ancestorsOf } from '../plan.ts';
import type { PlaybookReport } from '../playbook-report.ts';
import type { Presence } from '../probe.ts';
import type { Session } from '../session.ts';
import { NOTHING_CHANGED, playbookError } from '../step-error.ts';

/** What `up` would do to each node. */
export interface NodePlan {
  /** Null if the plan could not be made. */
  readonly actions: readonly NodeAction[] | null;
  /** Why it could not, or why `actions` is only its beginning. */
  readonly unplanned?: string;
  /** The files that `bootstrap` would change on the nodes. */
  readonly host_files?: readonly HostFile[];
  /** The nodes that the plan does not cover. */
  readonly left_out?: readonly LeftOutNode[];
}

/** What a built-in step said in check mode, or why it could not be asked. */
export type StepCheck = { readonly report: PlaybookReport } | { readonly reason: string };

export const OWN_BOOTSTRAP = "The bootstrap step is the repository's own, and makes no plan.";
export const PARTIAL_PLAN = 'The playbook stopped before it had looked at everything.';

/** Someone is waiting for the plan, and can do without it. */
const PLAN_SECONDS = 30;

/** Asks the hosts what `bootstrap` would do. `found` holds the steps that it needs. */
export async function readNodePlan(
  session: Session,
  bootstrap: Step,
  found: ReadonlyMap<string, Presence>,
): Promise<NodePlan> {
  if (makerOf(bootstrap, session.target.root).kind !== 'built-in') {
    return { actions: null, unplanned: OWN_BOOTSTRAP };
  }
  const checked = await checkBuiltInStep(
    session,
    bootstrap,
    found,
    AbortSignal.timeout(PLAN_SECONDS * 1000),
  );
  if ('reason' in checked) return { actions: null, unplanned: checked.reason };
  const { actions = [], isWhole, hostFiles } = checked.report;
  if (!isWhole) return { actions: ifAny(actions) ?? null, unplanned: PARTIAL_PLAN };
  return { actions, host_files: ifAny(hostFiles), left_out: ifAny(session.nodes.leftOut) };
}

/** Runs a built-in step in check mode. It rejects only once the session is aborted. */
export async function checkBuiltInStep(
  session: Session,
  step: Step,
  found: ReadonlyMap<string, Presence>,
  deadline?: AbortSignal,
): Promise<StepCheck> {
  const body = makerOf(step, session.target.root);
  if (body.kind !== 'built-in') return { reason: `${step.name} is not a built-in step.` };
  // Until a node's machine is made, its name may resolve to someone else's host.
  const lacking = ancestorsOf(session.target, step).find(
    (earlier) =>
      (makesMachines(earlier) && found.get(earlier.name)?.state !== 'ready') ||
      lackingOutputs(session, earlier).length > 0,
  );
  if (lacking) return { reason: `The hosts cannot be asked before ${lacking.name} has run.` };
  const clean = (message: string): string =>
    presentable({ step: step.name, message }, session.secrets.valuesOf(step)).message;
  try {
    // With this variable the playbook tries no port, which would mean listening on the hosts.
    const vars = { cadastre_read_only: true };
    const options = { check: true, quiet: true, limited: true, deadline, vars };
    const { report, failure } = await session.play(step, body.playbook, options);
    if (!failure) return { report };
    const error = playbookError(step, body, failure);
    const refusal = `"up" would be refused:\n${failure.message.replace(NOTHING_CHANGED, '')}`;
    return { reason: clean(error.failure.refused ? refusal : error.message) };
  } catch (error) {
    session.options.signal?.throwIfAborted();
    const late = `The hosts gave no plan within ${PLAN_SECONDS} s. "up --check" waits for them.`;
    return { reason: deadline?.aborted ? late : clean(explanationOf(error) ?? messageOf(error)) };
  }
}
