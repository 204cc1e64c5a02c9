import { CadastreError } from '../base/errors.ts';
import { listOf } from '../base/text.ts';
import type { Step } from '../model/steps/step.ts';
import { playbooksFor, usesBuiltInPlaybooks } from '../model/steps/work.ts';
import { activeNodes, namesOf, retiringNodes } from '../model/topology/nodes.ts';
import type { Topology } from '../model/topology/topology.ts';
import type { Cluster } from '../systems/kubernetes/cluster.ts';
import { observeNodes } from '../systems/kubernetes/nodes.ts';
import type { ObservedStep, Reading } from '../systems/kubernetes/observation.ts';
import { observeSteps } from '../systems/kubernetes/observe.ts';
import { pairedNodeFinder } from '../systems/kubernetes/pairing.ts';
import { readVms } from '../systems/lima/vms.ts';
import type { Tofu } from '../systems/tofu/tofu.ts';
import { livesInCluster, makerOf, ownBody } from './body.ts';
import { keepOutputs, requireOutputs } from './outputs.ts';
import { playBody } from './own-playbooks.ts';
import type { Session } from './session.ts';
import { StepError } from './step-error.ts';
import { tofuOf } from './tofu.ts';

/** What is there of a step. `present` is there but not ready. */
export interface Presence {
  readonly state: ObservedStep['state'];
  readonly reason?: string;
}

const READY: Presence = { state: 'ready' };
const ABSENT: Presence = { state: 'absent' };

/** Whether anything could tell if a step is there. */
export function isObservable(step: Step): boolean {
  return isReadable(step) || step.signals.length > 0 || step.kind === 'bootstrap';
}

/** Whether a step can be asked for its outputs without being run. */
export function isReadable(step: Step): boolean {
  const { read, tofu, kind } = step;
  return read !== undefined || tofu !== undefined || (kind === 'vms' && usesBuiltInPlaybooks(step));
}

/**
 * Finds out what is there of a step, and keeps its outputs. It changes nothing, and a probe that
 * fails gives unknown.
 */
export async function probe(
  session: Session,
  step: Step,
  cluster: () => Promise<Reading<Cluster>>,
): Promise<Presence> {
  if (!isObservable(step)) {
    return { state: 'unknown', reason: 'It has no signal and no read playbook.' };
  }
  // The guard runs first, since a playbook gets an exported `KUBECONFIG` only after it has passed.
  if (step.read && livesInCluster(step)) await cluster();
  const read = isReadable(step) ? await readWhole(session, step) : undefined;
  if (read && (read.state !== 'ready' || step.signals.length === 0)) return read;
  const reading = await cluster();
  if (reading.state === 'unknown') return reading;
  const { topology } = session.site;
  const [observed] = await observeSteps(
    reading.value,
    [step],
    await session.nodes.expectations(reading.value),
  );
  if (!observed) return probeNodes(reading.value, topology);
  if (read && observed.state === 'absent') {
    return { state: 'partial', reason: 'It was made, and its signal is absent.' };
  }
  return { state: observed.state, reason: observed.reason };
}

/**
 * An apply that failed halfway leaves a state too, so OpenTofu is also asked what it has yet to
 * create.
 */
async function readWhole(session: Session, step: Step): Promise<Presence> {
  const read = await readStep(session, step);
  const body = makerOf(step, session.target.root);
  if (read.state !== 'ready' || step.read || body.kind !== 'tofu') return read;
  try {
    const lacking = await tofuOf(session, step, body.folder).lacking();
    return lacking.length > 0
      ? { state: 'partial', reason: `Still to create: ${listOf(lacking)}.` }
      : READY;
  } catch (error) {
    if (!(error instanceof StepError)) throw error;
    return {
      state: 'present',
      reason: `It has a state, and cannot be planned. ${error.failure.message}`,
    };
  }
}

export async function readStep(session: Session, step: Step): Promise<Presence> {
  try {
    if (step.read) return await readPlaybook(session, step);
    const body = makerOf(step, session.target.root);
    if (body.kind === 'tofu') {
      return await readTofu(session, step, tofuOf(session, step, body.folder));
    }
    const { state, pending, ...site } = await readVms(
      session.target.topology,
      session.limaContext(step),
    );
    session.site = site;
    return { state, reason: state === 'partial' ? `Still to do: ${listOf(pending)}.` : undefined };
  } catch (error) {
    if (!(error instanceof CadastreError)) throw error;
    return {
      state: 'unknown',
      reason: error instanceof StepError ? error.failure.message : error.message,
    };
  }
}

async function readPlaybook(session: Session, step: Step): Promise<Presence> {
  const path = listOf(playbooksFor(step, 'read'));
  const body = ownBody(step, session.target.root, 'read');
  // A playbook that also makes the step must not do so here, even if it ignores cadastre.action.
  const check = step.read === true;
  const { published, failure } = await playBody(session, step, body, { quiet: true, check });
  if (failure) {
    const where = failure.task ? ` at "${failure.task}" on ${failure.host}` : '';
    return { state: 'unknown', reason: `${path} failed${where}: ${failure.message}` };
  }
  // Before ansible-core 2.19 a templated boolean can arrive as text, and set_stats sums those of
  // several hosts.
  const present = String(published.present).toLowerCase();
  if (/^(?:false|no|0)$/.test(present)) return ABSENT;
  if (!/^(?:true|yes|[1-9]\d*)$/.test(present)) {
    return {
      state: 'unknown',
      reason: `${path} did not publish "present" as true or false. Use set_stats.`,
    };
  }
  keepOutputs(session, step, published);
  requireOutputs(session, step, path);
  return READY;
}

async function readTofu(session: Session, step: Step, tofu: Tofu): Promise<Presence> {
  if (!(await tofu.isPresent())) return ABSENT;
  try {
    keepOutputs(session, step, await tofu.outputs());
    requireOutputs(session, step, 'OpenTofu');
    return READY;
  } catch (error) {
    if (!(error instanceof StepError) || error.failure.task) throw error;
    return { state: 'partial', reason: error.failure.message };
  }
}

async function probeNodes(cluster: Cluster, topology: Topology): Promise<Presence> {
  const nodes = await observeNodes(cluster);
  if (nodes.state === 'unknown') return nodes;
  const find = pairedNodeFinder(topology, nodes.value);
  const active = namesOf(activeNodes(topology).filter(({ maintenance }) => !maintenance));
  const faults = [
    ['partial', 'Not joined', active.filter((name) => !find(name))],
    ['partial', 'Not retired yet', namesOf(retiringNodes(topology)).filter((name) => find(name))],
    ['present', 'Not Ready', active.filter((name) => !find(name)?.ready)],
  ] as const;
  const fault = faults.find(([, , names]) => names.length > 0);
  return fault ? { state: fault[0], reason: `${fault[1]}: ${listOf(fault[2])}.` } : READY;
}
