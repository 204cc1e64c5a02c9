import type { Step } from '../catalog/step.ts';
import type { Cluster } from '../cluster/cluster.ts';
import type { Reading } from '../cluster/observation.ts';
import { ancestorsOf, followsCluster } from './plan.ts';
import { isReadable, type Presence, probe } from './probe.ts';
import { runJobs } from './scheduler.ts';
import { DEFAULT_JOBS, type Session } from './session.ts';

/** What is there of each step, by name. `steps` must hold all that they need, since a read may use earlier outputs. */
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
    const absent = ancestorsOf(session.target, step).filter(({ name }) => found.get(name)?.state === 'absent');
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

async function presenceOf(
  session: Session,
  step: Step,
  absent: readonly Step[],
  cluster: () => Promise<Reading<Cluster>>,
): Promise<Presence> {
  const outside = isReadable(step) && step.signals.length === 0;
  const onMachines = !outside && (step.kind !== 'layer' || followsCluster(session.target, step));
  const ground = absent.find(({ name, kind }) => name === step.modifies || (onMachines && kind === 'vms'));
  if (ground) return { state: 'absent', reason: `It cannot be there without ${ground.name}.` };
  const presence = await probe(session, step, cluster);
  // A read that fails for want of an identifier has nothing to look for.
  const owner = absent.find(({ outputs }) => outputs.length > 0);
  if (presence.state !== 'unknown' || !outside || !owner) return presence;
  return { state: 'absent', reason: `It cannot be there without ${owner.name}.` };
}
