import { CadastreError } from '../../base/errors.ts';
import type { Step } from '../../model/steps/step.ts';
import { livesInCluster, makerOf } from '../body.ts';
import { reachOfBody } from '../host-guard.ts';
import { lackingOutputs } from '../outputs.ts';
import { ancestorsOf } from '../plan.ts';
import { actionFor } from '../preview.ts';
import { isReadable, probe, readStep } from '../probe.ts';
import { includes, type UpRun } from '../run.ts';
import type { UnmadeMachines } from './guards.ts';

export const IS_THERE = 'It is there.';

/** Why `up` leaves a step out, if it does. Only `--limit`, `--missing` and `--check` skip one. */
export async function reasonToSkip(
  run: UpRun,
  step: Step,
  unmade: UnmadeMachines,
): Promise<string | undefined> {
  const { limit, missing, check } = run.request;
  if (limit && (await isOutsideLimit(run, step, unmade))) {
    return step.run
      ? 'A script cannot be kept to the nodes of --limit.'
      : 'It runs on no node of --limit.';
  }
  if (missing && (await isAlreadyThere(run, step))) return IS_THERE;
  return check ? whyUncheckable(run, step, unmade) : undefined;
}

/** A step that runs on none of the nodes is still run if that is the only way to its outputs. */
async function isOutsideLimit(
  { session }: UpRun,
  step: Step,
  unmade: UnmadeMachines,
): Promise<boolean> {
  const { target, options, nodes } = session;
  const body = makerOf(step, target.root);
  if (body.kind === 'built-in') return false;
  const { hosts } = reachOfBody(target, body, options.env, nodes.untouched);
  if (hosts.length > 0 && body.kind !== 'script') return false;
  if (!isReadable(step)) return step.outputs.length === 0;
  const { state, reason = '' } = await readStep(session, step);
  if (!unmade.has(step.name) && lackingOutputs(session, step).length === 0) return true;
  throw new CadastreError(
    `--limit leaves it out, and it is ${state}. ${reason}`.trim(),
    `Run "up --to ${step.name}" first.`,
  );
}

async function isAlreadyThere({ session, cluster }: UpRun, step: Step): Promise<boolean> {
  const presence = await probe(session, step, () => cluster.reach());
  const action = actionFor(step, presence, true);
  if (action === 'stop') {
    throw new CadastreError(
      `Whether it is there is unknown. ${presence.reason}`,
      'Fix that, or leave out --missing.',
    );
  }
  return action === 'skip';
}

/** A check creates nothing, so it cannot check a step that needs something not yet created. */
async function whyUncheckable(
  run: UpRun,
  step: Step,
  unmade: UnmadeMachines,
): Promise<string | undefined> {
  const { session, cluster } = run;
  const lacking = ancestorsOf(session.target, step).find(
    (earlier) => unmade.has(earlier.name) || lackingOutputs(session, earlier).length > 0,
  );
  if (lacking) return `It cannot be checked before ${lacking.name} has run.`;
  if (makerOf(step, session.target.root).kind === 'vms') return 'Lima has no check mode.';
  // Later steps need this one's outputs, which a playbook in check mode may not publish.
  if (step.read) await readStep(session, step);
  if (step.run) return 'A script cannot be checked, so what it would change is unknown.';
  const noCluster =
    livesInCluster(step) &&
    includes(run, 'bootstrap') &&
    (await cluster.reach()).state === 'unknown';
  return noCluster ? 'It cannot be checked while there is no cluster to read.' : undefined;
}
