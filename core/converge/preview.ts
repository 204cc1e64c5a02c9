import { withNeeds } from '../model/steps/graph.ts';
import type { Step } from '../model/steps/step.ts';
import { ClusterGuard } from './cluster-guard.ts';
import { type NodePlan, readNodePlan } from './nodes/plan.ts';
import { ancestorsOf, chooseSteps, refusalOf, type UpRequest } from './plan.ts';
import { isObservable, isReadable, type Presence } from './probe.ts';
import { Session, type SessionOptions } from './session.ts';
import { runsOf, type StepRuns } from './step-runs.ts';
import { survey } from './survey.ts';
import type { Target } from './target.ts';

export interface PreviewedStep extends Presence {
  readonly name: string;
  readonly needs: readonly string[];
  readonly runs: StepRuns;
  /** False where the step has no signal and no read playbook, and so is always unknown. */
  readonly observable: boolean;
  /**
   * What `up` would do. It stops at a probe that failed, since `--missing` cannot decide without
   * it, and at a `limit` that it would refuse.
   */
  readonly action: 'run' | 'replay' | 'skip' | 'stop';
}

export interface Preview {
  readonly steps: readonly PreviewedStep[];
  /** The API server that was read, if one was. */
  readonly server?: string;
}

type PreviewRequest = Pick<UpRequest, 'to' | 'missing' | 'limit'>;

interface Surveyed {
  readonly session: Session;
  readonly steps: readonly Step[];
  readonly found: ReadonlyMap<string, Presence>;
  readonly server?: string;
}

const UNKNOWN: Presence = { state: 'unknown' };

/**
 * The state of each step, and what `up` would do with it. States come from signals and `read`
 * playbooks, never from run records. Nothing is changed.
 */
export async function preview(
  target: Target,
  request: PreviewRequest,
  options: SessionOptions,
): Promise<Preview> {
  const steps = chooseSteps(target, { command: 'up', ...request });
  return inspect(target, steps, request, options, async (surveyed) => describe(surveyed, request));
}

/** As `preview`, with what `up` would do to each node. That takes asking the hosts, over SSH. */
export function previewWithNodes(
  target: Target,
  request: PreviewRequest,
  options: SessionOptions,
): Promise<Preview & NodePlan> {
  const steps = chooseSteps(target, { command: 'up', ...request });
  return inspect(target, steps, request, options, async (surveyed) => ({
    ...describe(surveyed, request),
    ...(await nodePlanOf(surveyed, request)),
  }));
}

/** What `up` would do to each node. It reads only the steps that bear on that. */
export async function previewNodes(
  target: Target,
  request: UpRequest,
  options: SessionOptions,
): Promise<NodePlan> {
  const bootstrap = chooseSteps(target, request).find(({ kind }) => kind === 'bootstrap');
  if (!bootstrap) return { actions: [] };
  // Only `--missing` has to know whether bootstrap itself is there.
  const steps = request.missing
    ? withNeeds(target.steps, [bootstrap.name])
    : ancestorsOf(target, bootstrap);
  return inspect(target, steps, request, options, (surveyed) =>
    nodePlanOf({ ...surveyed, steps: [bootstrap] }, request),
  );
}

async function inspect<T>(
  target: Target,
  steps: readonly Step[],
  { limit }: PreviewRequest,
  options: SessionOptions,
  conclude: (surveyed: Surveyed) => Promise<T>,
): Promise<T> {
  const session = new Session(target, options, { limit });
  const guard = new ClusterGuard(session, 'read');
  try {
    const found = await survey(session, steps, () => guard.look());
    return await conclude({ session, steps, found, server: guard.passed?.server });
  } finally {
    session.close();
  }
}

function describe(
  { session, steps, found, server }: Surveyed,
  { missing, limit }: PreviewRequest,
): Preview {
  const previewed = steps.map((step): PreviewedStep => {
    const presence = found.get(step.name) ?? UNKNOWN;
    const refusal = refusalOf(session.target, step, Boolean(missing || limit));
    return {
      name: step.name,
      needs: step.needs,
      runs: runsOf(step),
      ...presence,
      observable: isObservable(step),
      reason: refusal?.message ?? presence.reason,
      action: refusal ? 'stop' : actionFor(step, presence, missing),
    };
  });
  return { steps: previewed, server };
}

async function nodePlanOf(
  { session, steps, found }: Surveyed,
  { missing }: PreviewRequest,
): Promise<NodePlan> {
  const bootstrap = steps.find(({ kind }) => kind === 'bootstrap');
  const runs =
    bootstrap && actionFor(bootstrap, found.get(bootstrap.name) ?? UNKNOWN, missing) !== 'skip';
  return runs ? readNodePlan(session, bootstrap, found) : { actions: [] };
}

/** The first step that is not known to be there, passing over those that can never be known. */
export function firstMissing({ steps }: Preview): PreviewedStep | undefined {
  return steps.find(({ state, observable }) => observable && state !== 'ready');
}

/** The one rule for what `up` does with a step, so that `preview` cannot disagree with it. */
export function actionFor(
  step: Step,
  { state }: Presence,
  missing = false,
): PreviewedStep['action'] {
  // With no read playbook, only running a step again gives its outputs.
  if (state === 'ready') {
    return missing && (step.outputs.length === 0 || isReadable(step)) ? 'skip' : 'replay';
  }
  // The bootstrap playbook looks at the hosts for itself, so it is safe where the API cannot be
  // read.
  return missing && state === 'unknown' && isObservable(step) && step.kind !== 'bootstrap'
    ? 'stop'
    : 'run';
}
