import { CadastreError } from '../base/errors.ts';
import { deleteRecord } from '../drift/objects/record-store.ts';
import { withNeeds } from '../model/steps/graph.ts';
import type { Step } from '../model/steps/step.ts';
import { namesOf } from '../model/topology/nodes.ts';
import { layerRemoval } from '../systems/helm/input.ts';
import { unknown } from '../systems/kubernetes/observation.ts';
import { deleteVms } from '../systems/lima/vms.ts';
import { livesInCluster, makesMachines, type Undoer, undoerOf } from './body.ts';
import { passGate } from './gate.ts';
import { reachOfBody } from './host-guard.ts';
import { playBody } from './own-playbooks.ts';
import { ancestorsOf, followsCluster } from './plan.ts';
import { isReadable, type Presence, readStep } from './probe.ts';
import { type ChangeCounter, type DownRun, enterCluster, includes, type StepTaker } from './run.ts';
import { playbookError, StepError } from './step-error.ts';
import { survey, surveyMachines } from './survey.ts';
import type { Target } from './target.ts';
import { tofuOf } from './tofu.ts';

type Presences = ReadonlyMap<string, Presence>;

/** What `down` does before its first step: it reads what exists, and runs the guards. */
export async function prepareDown(run: DownRun): Promise<StepTaker> {
  const { session, steps, cluster } = run;
  const { target } = session;
  if (undoneFoundation(run)) await cluster.ignoreForeignKubeconfig();
  else if (steps.some(livesInCluster)) await requireCluster(run);
  const concerned = !deletesVms(run) && steps.some((step) => followsCluster(target, step));
  const reading = concerned ? await cluster.look() : unknown('The cluster is not read.');
  const found = await survey(session, withNeeds(target.steps, namesOf(steps)), async () => reading);

  const skipReasons = new Map(steps.map((step) => [step.name, reasonToSkip(run, step, found)]));
  const work = steps.filter(({ name }) => !skipReasons.get(name));
  await run.hosts.screen(work.map((step) => ({ step, body: undoerOf(step, target.root) })));
  if (!deletesVms(run)) await enterCluster(run);
  return async (step, changed) => {
    const body = undoerOf(step, target.root);
    const skipReason = skipReasons.get(step.name) ?? (await outOfReach(run, step));
    if (!skipReason && body) await undo(run, step, body, changed);
    return skipReason;
  };
}

/** Fetching a missing kubeconfig over SSH takes the machines' addresses. */
async function requireCluster({ session, steps, cluster }: DownRun): Promise<void> {
  if (!session.kubeconfigs.choice.exists) await surveyMachines(session, steps);
  await cluster.require();
}

function deletesVms({ steps, session }: DownRun): boolean {
  return steps.some((step) => undoerOf(step, session.target.root)?.kind === 'vms');
}

/** The nodes that got their addresses from a step that the run goes on to undo. */
function hostsToBeDestroyed({ steps, session }: DownRun, step: Step): string[] {
  const { target, outputs } = session;
  return ancestorsOf(target, step)
    .filter((maker) => steps.includes(maker) && undoerOf(maker, target.root))
    .flatMap(({ name }) => Object.keys(outputs.get(name)?.node_addresses ?? {}));
}

/** The step whose undoing takes the whole cluster with it, if the run has one. */
function undoneFoundation(run: DownRun): string | undefined {
  if (deletesVms(run)) return 'vms';
  return includes(run, 'bootstrap') ? 'bootstrap' : undefined;
}

/**
 * Why `down` leaves a step out, if it does. It refuses the run if going on would leave something
 * behind that could no longer be removed.
 */
function reasonToSkip(run: DownRun, step: Step, found: Presences): string | undefined {
  const { target } = run.session;
  const body = undoerOf(step, target.root);
  if (body?.kind === 'vms') return run.request.check ? 'Lima has no check mode.' : undefined;
  if (goesWithFoundation(run, step)) return `It goes with ${undoneFoundation(run)}.`;
  if (lacksMachines(target, step, found)) return 'Its machines are not there.';
  // An absent signal is not enough: a step that failed early may still have left something behind.
  if (found.get(step.name)?.state === 'absent' && (isReadable(step) || !body)) {
    return 'It is not there.';
  }
  if (!body) return reasonWithoutUndoer(step);
  const unread = [...ancestorsOf(target, step), step].find(
    (each) =>
      isReadable(each) && !livesInCluster(each) && found.get(each.name)?.state === 'unknown',
  );
  if (!unread) return undefined;
  const problem = `Whether ${unread.name} is there is unknown. ${found.get(unread.name)?.reason}`;
  throw new CadastreError(problem, 'Nothing was undone: fix that first.');
}

/**
 * Whether a step vanishes with the cluster or the VMs. A repository's own `destroy` still runs,
 * except on a bench, since it may release something outside the cluster.
 */
function goesWithFoundation(run: DownRun, step: Step): boolean {
  if ((step.destroy || step.tofu) && !run.session.target.benchOf) return false;
  return step.kind === 'layer'
    ? livesInCluster(step) && undoneFoundation(run) !== undefined
    : deletesVms(run);
}

/** A node whose machine is gone has no address, and its name may resolve to someone else's host. */
function lacksMachines(target: Target, step: Step, found: Presences): boolean {
  const { catalog, nodes } = target.topology;
  const unaddressed =
    catalog.terrain === 'cloud' && nodes.some(({ ansible_host }) => !ansible_host);
  const connects = reachOfBody(target, undoerOf(step, target.root)).remote.length > 0;
  const isGone = (earlier: Step): boolean =>
    makesMachines(earlier) &&
    (earlier.kind === 'vms' || unaddressed) &&
    found.get(earlier.name)?.state === 'absent';
  return (connects || livesInCluster(step)) && ancestorsOf(target, step).some(isGone);
}

function reasonWithoutUndoer(step: Step): string {
  if (!livesInCluster(step) && step.kind !== 'bootstrap') {
    return 'It has no destroy playbook, so what it did stays.';
  }
  throw new CadastreError(
    `The step ${step.name} has no destroy playbook, so it cannot be undone.`,
    `Set steps.${step.name}.destroy in cadastre.yaml. Nothing was undone.`,
  );
}

/**
 * A cluster that is about to go need not answer: it may be broken, or gone since an earlier `down`.
 */
async function outOfReach(run: DownRun, step: Step): Promise<string | undefined> {
  const foundation = undoneFoundation(run);
  if (!livesInCluster(step)) return undefined;
  if (!foundation) return void (await run.cluster.require());
  const reading = await run.cluster.reach();
  return reading.state === 'unknown' ? `It goes with ${foundation}. ${reading.reason}` : undefined;
}

async function undo(run: DownRun, step: Step, body: Undoer, changed: ChangeCounter): Promise<void> {
  const { session, request, cluster } = run;
  const { check, wipeDisks } = request;
  await run.lock.keep();
  if (body.kind === 'vms') {
    changed((await deleteVms(session.target.topology, session.limaContext(step))).length);
  } else if (body.kind === 'tofu') {
    changed(await tofuOf(session, step, body.folder).apply({ destroy: true, check }));
  } else {
    await run.hosts.require(step, body);
    const layer = layerRemoval(session.site.topology, step);
    const vars = session.outputs.get(step.name);
    const doomedHosts = hostsToBeDestroyed(run, step);
    const result = await playBody(session, step, body, {
      check,
      wipeDisks,
      doomedHosts,
      layer,
      vars,
      limited: true,
      onChange: changed,
    });
    run.reports.set(step.name, result.report);
    if (result.failure) throw playbookError(step, body, result.failure);
  }
  if (check) return;
  if (step.destroy === true && step.read) await requireGone(run, step);
  if (step.kind === 'vms' || step.kind === 'bootstrap') {
    await run.lock.release();
    session.kubeconfigs.forget();
  } else if (livesInCluster(step) && cluster.passed) {
    await deleteRecord(cluster.passed, step.name);
    await passGate(session, step, cluster.passed, 'down');
  }
}

/** A playbook that ignores `cadastre.action` would make the step again, and pass. */
async function requireGone({ session }: DownRun, step: Step): Promise<void> {
  const { state, reason } = await readStep(session, step);
  if (state === 'absent') return;
  const message =
    state === 'unknown'
      ? `Whether it is gone is unknown. ${reason}`
      : 'It is still there. Have its playbook remove it when cadastre.action is "destroy".';
  throw new StepError({ step: step.name, message });
}
