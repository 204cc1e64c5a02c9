import type { Step } from '../model/steps/step.ts';
import type { Topology } from '../model/topology/topology.ts';
import type { Cluster } from '../systems/kubernetes/cluster.ts';
import { diagnoseSignals, diagnosisLines } from '../systems/kubernetes/readiness/diagnosis.ts';
import {
  type GateOptions,
  type GateResult,
  type NodeGoal,
  waitForNodes,
  waitForRemoval,
  waitForSignals,
} from '../systems/kubernetes/readiness/gates.ts';
import type { Direction } from './body.ts';
import type { Session } from './session.ts';
import { StepError } from './step-error.ts';

const DEFAULT_SECONDS = 600;
/** How long a worker that was not Ready before the run gets to recover, if the run reached it. */
const RECOVERY_MS = 30_000;

/** Waits until a step's signals show in the cluster, or no longer do. */
export function passGate(
  session: Session,
  step: Step,
  cluster: Cluster,
  direction: Direction,
): Promise<void> {
  return pass(session, step, async (options) => {
    if (direction === 'down') return waitForRemoval(cluster, step.signals, options);
    await session.nodes.leaveNotReady(cluster);
    const expected = await session.nodes.expectations(cluster);
    return waitForSignals(cluster, step.signals, expected, options);
  });
}

/** Waits for the nodes, as the gate of a step that makes the cluster. */
export function passNodeGate(
  session: Session,
  step: Step,
  cluster: Cluster,
  goal: NodeGoal,
): Promise<void> {
  return pass(session, step, (options) => waitForCluster(session, cluster, options, goal));
}

async function pass(
  session: Session,
  step: Step,
  wait: (options: GateOptions) => Promise<GateResult>,
): Promise<void> {
  const seconds = step.timeout ?? DEFAULT_SECONDS;
  const options: GateOptions = {
    timeoutMs: seconds * 1000,
    signal: session.options.signal,
    onProgress: (state, message) => session.progress(step.name, `waiting (${state}): ${message}`),
  };
  const result = await wait(options);
  if (result.outcome === 'passed') return;
  const message =
    result.outcome === 'failed'
      ? result.message
      : `Timed out after ${seconds} s. ${result.message}`;
  throw new StepError({
    step: step.name,
    task: 'gate',
    message,
    diagnosis: diagnosisLines(result.diagnosis),
  });
}

/** Waits for the nodes that the run touched. A worker that was broken before it does not fail it. */
async function waitForCluster(
  { site: { topology }, nodes }: Session,
  cluster: Cluster,
  options: GateOptions,
  goal: NodeGoal,
): Promise<GateResult> {
  const { untouched, ailing } = nodes;
  const among = (keep: (name: string) => boolean): Topology => ({
    ...topology,
    nodes: topology.nodes.filter(({ name }) => keep(name)),
  });
  const sound = among((name) => !untouched.includes(name) && !ailing.includes(name));
  const result = await waitForNodes(cluster, sound, options, goal);
  if (result.outcome !== 'passed' || goal === 'joined' || ailing.length === 0) return result;
  const timeoutMs = Math.min(RECOVERY_MS, options.timeoutMs);
  const recovery = await waitForNodes(
    cluster,
    among((name) => ailing.includes(name)),
    { ...options, timeoutMs },
  );
  // If the nodes cannot be read, none is excused, and the gate says what it last saw.
  const isKnown = await nodes.leaveNotReady(cluster);
  return isKnown ? result : recovery;
}

/** What the cluster says of a step whose playbook failed. */
export async function diagnosisOf(
  session: Session,
  step: Step,
  cluster?: Cluster,
): Promise<string[] | undefined> {
  const hasty = cluster?.with({ timeoutMs: 5000, retries: 0 });
  const diagnosis =
    hasty && (await diagnoseSignals(hasty, step.signals, session.site.topology.storage));
  return diagnosis && diagnosisLines(diagnosis);
}
