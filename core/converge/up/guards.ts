import { type Program, requireProgram } from '../../base/process/run.ts';
import type { Step } from '../../model/steps/step.ts';
import { activeNodes, namesOf } from '../../model/topology/nodes.ts';
import { ANSIBLE } from '../../systems/ansible/playbook.ts';
import { claimCluster } from '../../systems/kubernetes/identity.ts';
import { observeNodes } from '../../systems/kubernetes/nodes.ts';
import { pairedNodeFinder } from '../../systems/kubernetes/pairing.ts';
import { TOFU } from '../../systems/tofu/tofu.ts';
import { livesInCluster, makerOf } from '../body.ts';
import { ancestorsOf, followsCluster } from '../plan.ts';
import { includes, type UpRun } from '../run.ts';
import { surveyMachines } from '../survey.ts';
import { layerOf } from './apply.ts';

/** The names of the steps that make machines which may not exist yet. */
export type UnmadeMachines = ReadonlySet<string>;

const HELM: Program = { name: 'helm', remedy: 'Install Helm 3, with which layers are installed.' };

export function requirePrograms({ session, steps, request }: UpRun): void {
  // With `--missing` every layer may be there already, and `--limit` installs none.
  const layer = request.missing || request.limit ? [ANSIBLE] : [ANSIBLE, HELM];
  const programs = {
    vms: [],
    tofu: [TOFU],
    script: [ANSIBLE],
    own: [ANSIBLE],
    'built-in': [ANSIBLE],
    layer,
  };
  const needed = new Set(
    steps.flatMap((step) => programs[makerOf(step, session.target.root).kind]),
  );
  for (const program of needed) requireProgram(program, session.options.env);
}

/** On the way, the session learns the addresses of the machines that do exist. */
export async function findUnmadeMachines({
  session,
  steps,
  request,
}: UpRun): Promise<UnmadeMachines> {
  const unmade = new Set<string>();
  for (const [step, { state }] of await surveyMachines(session, steps)) {
    if (state !== 'ready') unmade.add(step.name);
    if (state === 'absent' && step.kind === 'vms' && !request.check) session.kubeconfigs.forget();
  }
  return unmade;
}

/** Refuses another topology's cluster, and an unreadable one that this run will not create. */
export async function guardCluster(run: UpRun, unmade: UnmadeMachines): Promise<void> {
  const { session, steps, request, cluster } = run;
  if (!request.claim && !steps.some((step) => followsCluster(session.target, step))) {
    // Nothing shows whether a script uses the kubeconfig that it is given.
    if (steps.some((step) => step.run)) await cluster.look();
    return;
  }
  const creates = includes(run, 'bootstrap');
  if (creates) await cluster.ignoreForeignKubeconfig();
  const { exists } = session.kubeconfigs.choice;
  // An external installer may be one of this run's steps, and write the kubeconfig later.
  const awaited =
    !exists && steps.some((step) => livesInCluster(step) && comesAfterOutsideStep(run, step));
  const mayNotExist = unmade.size > 0 || awaited || (creates && !(request.missing && exists));
  await (mayNotExist ? cluster.look() : cluster.require());
}

/** An earlier step may have created the cluster, or someone may have switched the context. */
export async function guardClusterAgain({ session, cluster }: UpRun, step: Step): Promise<void> {
  if (livesInCluster(step)) await session.nodes.leaveNotReady(await cluster.require());
  else if (step.kind !== 'bootstrap' && (step.run || followsCluster(session.target, step))) {
    await cluster.look();
  }
}

/** Refuses a layer that lacks something, such as a chart, or the disks for a new Ceph. */
export async function requireLayerInputs(run: UpRun): Promise<void> {
  await Promise.all(run.steps.map((step) => layerOf(run, step)));
}

/** Refuses hosts that are marked as another topology's. */
export async function guardHosts(run: UpRun, unmade: UnmadeMachines): Promise<void> {
  const { session, steps, hosts } = run;
  const { target } = session;
  // Until a node's machine is made, its name may resolve to someone else's host.
  const reachable = steps.filter(
    (step) => !ancestorsOf(target, step).some(({ name }) => unmade.has(name)),
  );
  const work = reachable.map((step) => ({ step, body: makerOf(step, target.root) }));
  await hosts.screen(work, beginsWithSurvey(run) ? await readyMembers(run) : []);
}

/** Whether nothing is changed, or claimed, before the built-in bootstrap has surveyed the hosts. */
function beginsWithSurvey({ session: { target }, steps, request }: UpRun): boolean {
  const bootstrap = steps.find(({ kind }) => kind === 'bootstrap');
  if (!bootstrap || request.missing || request.claim) return false;
  const isBuiltIn = makerOf(bootstrap, target.root).kind === 'built-in';
  const others = steps.filter((step) => step !== bootstrap);
  const waits = (step: Step): boolean =>
    namesOf(ancestorsOf(target, step)).includes(bootstrap.name);
  return isBuiltIn && others.every(waits);
}

/** The nodes that are Ready in the topology's cluster, at the very address that SSH is given. */
async function readyMembers({ session, cluster }: UpRun): Promise<string[]> {
  if (!cluster.passed) return [];
  const observed = await observeNodes(cluster.passed);
  if (observed.state === 'unknown') return [];
  const { topology } = session.site;
  const find = pairedNodeFinder(topology, observed.value);
  // The survey refuses only the hosts that the run keeps and may change.
  const surveyed = activeNodes(topology).filter(
    ({ name }) => !session.nodes.untouched.includes(name),
  );
  const members = surveyed.filter(({ name, ansible_host }) => {
    const node = find(name);
    return node?.ready && node.ips?.some((address) => address === ansible_host);
  });
  return namesOf(members);
}

/** It is tried before each step too, since an earlier step may be what creates the cluster. */
export async function claimIfAsked({ session, request, cluster }: UpRun): Promise<void> {
  if (!request.claim || request.check || !cluster.passed) return;
  await claimCluster(cluster.passed, session.site.topology);
}

function comesAfterOutsideStep({ session: { target } }: UpRun, step: Step): boolean {
  return ancestorsOf(target, step).some((earlier) => !followsCluster(target, earlier));
}
