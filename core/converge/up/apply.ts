import { networkScriptIn } from '../../model/steps/network-script.ts';
import type { Step } from '../../model/steps/step.ts';
import { type LayerInput, layerInput } from '../../systems/helm/input.ts';
import { observeSteps } from '../../systems/kubernetes/observe.ts';
import type { NodeGoal } from '../../systems/kubernetes/readiness/gates.ts';
import { ensureVms } from '../../systems/lima/vms.ts';
import { livesInCluster, makerOf, type PlaybookBody, type ScriptBody } from '../body.ts';
import { diagnosisOf, passGate, passNodeGate } from '../gate.ts';
import { keepOutputs } from '../outputs.ts';
import { playBody } from '../own-playbooks.ts';
import { readStep } from '../probe.ts';
import type { ChangeCounter, UpRun } from '../run.ts';
import { runScript } from '../script.ts';
import type { PlayOptions } from '../session.ts';
import { playbookError, StepError } from '../step-error.ts';
import { tofuOf } from '../tofu.ts';
import { playKeepingReleases } from './releases.ts';
import { runningRook, versionNotices } from './versions.ts';

/** Does a step's work, with Lima, OpenTofu, a script or Ansible. */
export function applyStep(run: UpRun, step: Step, changed: ChangeCounter): Promise<void> {
  const body = makerOf(step, run.session.target.root);
  if (body.kind === 'vms') return applyVms(run, step, changed);
  if (body.kind === 'tofu') return applyTofu(run, step, body.folder, changed);
  if (body.kind === 'script') return applyScript(run, step, body);
  return applyPlaybook(run, step, body, changed);
}

/** Waits until the step shows in the cluster: its signals, or for `bootstrap` its nodes. */
export async function waitForStep(run: UpRun, step: Step): Promise<void> {
  const { session, cluster, lock } = run;
  if (step.kind === 'bootstrap') {
    await cluster.markNewCluster();
    await lock.hold();
  }
  if (step.signals.length > 0) {
    const guarded = livesInCluster(step) ? cluster.passed : undefined;
    await passGate(session, step, guarded ?? (await cluster.require()), 'up');
  }
  const goal = nodeGoalOf(run, step);
  // A repository's own bootstrap may leave no kubeconfig. Only a step that needs one fails on that.
  const hasKubeconfig =
    makerOf(step, session.target.root).kind === 'built-in' || session.kubeconfigs.choice.exists;
  if (goal && hasKubeconfig) await passNodeGate(session, step, await cluster.require(), goal);
}

/** `bootstrap` leaves the wait for Ready nodes to the network's script, if the run takes that. */
function nodeGoalOf({ session, steps, request }: UpRun, step: Step): NodeGoal | undefined {
  const script = networkScriptIn(session.target.steps);
  if (step === script) return 'ready';
  if (step.kind !== 'bootstrap' || step.signals.length > 0) return undefined;
  return script && steps.includes(script) && !request.limit ? 'joined' : 'ready';
}

/** What the layer role is given for a step, if that role runs it. */
export async function layerOf(
  { session, cluster }: UpRun,
  step: Step,
): Promise<LayerInput | undefined> {
  const { root } = session.target;
  const { topology } = session.site;
  if (makerOf(step, root).kind !== 'layer') return undefined;
  const [before] = cluster.passed
    ? await observeSteps(cluster.passed, [step], await session.nodes.expectations(cluster.passed))
    : [];
  const running = cluster.passed && (await runningRook(cluster.passed, step));
  return layerInput(topology, step, { root, standing: before?.state === 'ready', running });
}

async function applyVms({ session }: UpRun, step: Step, changed: ChangeCounter): Promise<void> {
  const vms = await ensureVms(session.target.topology, session.limaContext(step));
  session.site = { topology: vms.topology, apiServer: vms.apiServer };
  changed(Number(vms.changed));
}

async function applyTofu(
  { session, request: { check } }: UpRun,
  step: Step,
  folder: string,
  changed: ChangeCounter,
): Promise<void> {
  const tofu = tofuOf(session, step, folder);
  changed(await tofu.apply({ check }));
  if (!check) keepOutputs(session, step, await tofu.outputs());
}

async function applyScript({ session, hosts }: UpRun, step: Step, body: ScriptBody): Promise<void> {
  await hosts.require(step, body);
  const run = (): Promise<void> => runScript(session, step, body.script);
  await (step.kind === 'bootstrap' ? session.kubeconfigs.renewing(run) : run());
  if (step.outputs.length === 0) return;
  // A script publishes nothing, so its outputs are those that its `read` playbook now finds.
  session.outputs.delete(step.name);
  const { state, reason = 'Its read playbook says that it is not there.' } = await readStep(
    session,
    step,
  );
  if (state !== 'ready') throw new StepError({ step: step.name, message: reason });
}

async function applyPlaybook(
  run: UpRun,
  step: Step,
  body: PlaybookBody,
  changed: ChangeCounter,
): Promise<void> {
  const { session, cluster } = run;
  const { check } = run.request;
  await run.hosts.require(step, body);
  const layer = await layerOf(run, step);
  await warnOfVersions(run, step);
  const fetchesKubeconfig = step.kind === 'bootstrap' && !check;
  const result = await playKeepingReleases(run, step, layer, changed, (input) => {
    const options = { check, layer: input, ceph: cephOf(run), limited: true, onChange: changed };
    const play = () => playBody(session, step, body, options);
    return fetchesKubeconfig ? session.kubeconfigs.renewing(play) : play();
  });
  run.reports.set(step.name, result.report);
  if (result.failure) {
    const diagnosis = await diagnosisOf(session, step, cluster.passed);
    throw playbookError(step, body, result.failure, diagnosis);
  }
  // An output that a `read` playbook gave earlier must not hide that this playbook forgot it.
  if (!check) session.outputs.delete(step.name);
  keepOutputs(session, step, result.published);
}

async function warnOfVersions({ session, cluster }: UpRun, step: Step): Promise<void> {
  if (!cluster.passed) return;
  for (const message of await versionNotices(cluster.passed, session.site.topology, step)) {
    session.emit({ type: 'notice', message });
  }
}

function cephOf({ session: { target }, steps, request }: UpRun): PlayOptions['ceph'] {
  const step = steps.find(({ name }) => name === 'ceph');
  if (request.limit || !step || step.chart || makerOf(step, target.root).kind !== 'layer')
    return undefined;
  return request.to === step.name ? 'last' : 'installed';
}
