import { readFileSync } from 'node:fs';
import { statIfAny } from '../base/files/disk.ts';
import { withNeeds } from '../model/steps/graph.ts';
import type { Step } from '../model/steps/step.ts';
import { canonicalJson } from '../model/topology/fingerprint.ts';
import { namesOf } from '../model/topology/nodes.ts';
import type { Cluster } from '../systems/kubernetes/cluster.ts';
import type { Reading } from '../systems/kubernetes/observation.ts';
import { makesMachines, ownBody } from './body.ts';
import { reachOfBody } from './host-guard.ts';
import { ancestorsOf, followsCluster } from './plan.ts';
import { isReadable, type Presence, probe, readStep } from './probe.ts';
import { runJobs } from './scheduler.ts';
import { DEFAULT_JOBS, type Session } from './session.ts';

/**
 * What is there of each step, by name. `steps` must hold all that they need, since a read may use
 * earlier outputs.
 */
export async function survey(
  session: Session,
  steps: readonly Step[],
  cluster: () => Promise<Reading<Cluster>>,
): Promise<Map<string, Presence>> {
  const found = new Map<string, Presence>();
  const { jobs = DEFAULT_JOBS, signal } = session.options;
  let reading: Promise<Reading<Cluster>> | undefined;
  const once = (): Promise<Reading<Cluster>> => {
    reading ??= cluster();
    return reading;
  };
  const look = async ({ step }: { step: Step }): Promise<boolean> => {
    const absent = ancestorsOf(session.target, step).filter(
      ({ name }) => found.get(name)?.state === 'absent',
    );
    found.set(step.name, await presenceOf(session, step, absent, once));
    return true;
  };
  await runJobs(
    steps.map((step) => ({ name: step.name, after: step.needs, hosts: [], step })),
    jobs,
    look,
    signal,
  );
  signal?.throwIfAborted();
  return found;
}

/**
 * Reads the steps that create the machines which `steps` need, and returns the state of each. The
 * session learns the machines' addresses on the way.
 */
export async function surveyMachines(
  session: Session,
  steps: readonly Step[],
): Promise<Map<Step, Presence>> {
  const { target } = session;
  const all = withNeeds(target.steps, namesOf(steps));
  const makers = all.filter(makesMachines);
  const sources = makers.flatMap((maker) => (maker.read ? ancestorsOf(target, maker) : []));
  const found = new Map<Step, Presence>();
  for (const step of all.filter(
    (each) => makers.includes(each) || (sources.includes(each) && each.outputs.length > 0),
  )) {
    const presence: Presence = isReadable(step)
      ? await readStep(session, step)
      : { state: 'unknown' };
    if (makers.includes(step)) found.set(step, presence);
  }
  return found;
}

async function presenceOf(
  session: Session,
  step: Step,
  absent: readonly Step[],
  cluster: () => Promise<Reading<Cluster>>,
): Promise<Presence> {
  const outside = isReadable(step) && step.signals.length === 0;
  const onMachines = !outside && (step.kind !== 'layer' || followsCluster(session.target, step));
  const prerequisite = absent.find(
    ({ name, kind }) => name === step.modifies || (onMachines && kind === 'vms'),
  );
  if (prerequisite) {
    return { state: 'absent', reason: `It cannot be there without ${prerequisite.name}.` };
  }
  const presence = await probe(session, step, cluster);
  if (presence.state !== 'unknown' || !outside) return presence;
  const owner = absent.find(({ outputs }) =>
    outputs.some((output) => failedWithout(session, step, output, presence)),
  );
  return owner
    ? { state: 'absent', reason: `It cannot be there without ${owner.name}.` }
    : presence;
}

/**
 * Whether a `read` playbook failed because it lacks an output of an absent step. Its own step is then
 * absent too. After any other failure, the step's state is unknown.
 */
function failedWithout(
  { target }: Session,
  step: Step,
  output: string,
  { reason = '' }: Presence,
): boolean {
  const body = ownBody(step, target.root, 'read');
  const { playbooks } = body;
  if (playbooks.length === 0 || !playbooks.every((file) => statIfAny(file)?.isFile())) return false;
  if (output === 'node_addresses' && reachOfBody(target, body).remote.length > 0) return true;
  // All are searched: no_log can hide the message, and the playbooks' text omits their roles.
  const texts = [canonicalJson(step.vars), ...playbooks.map((file) => readFileSync(file, 'utf8'))];
  return reason.includes(`'${output}'`) || texts.some((text) => text.split(/\W+/).includes(output));
}
