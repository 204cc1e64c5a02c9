import { listOf } from '../../base/text.ts';
import { networkScriptIn } from '../../model/steps/network-script.ts';
import type { Step } from '../../model/steps/step.ts';
import { playbooksFor } from '../../model/steps/work.ts';
import { requireOutputs } from '../outputs.ts';
import { type ChangeCounter, enterCluster, type StepTaker, type UpRun } from '../run.ts';
import { applyStep, waitForStep } from './apply.ts';
import {
  claimIfAsked,
  findUnmadeMachines,
  guardCluster,
  guardClusterAgain,
  guardHosts,
  requireLayerInputs,
  requirePrograms,
} from './guards.ts';
import { requireNeeds } from './only.ts';
import { IS_THERE, reasonToSkip } from './skip.ts';

/** What `up` does before its first step. Each of these may refuse the run. */
export async function prepareUp(run: UpRun): Promise<StepTaker> {
  requirePrograms(run);
  const unmade = await findUnmadeMachines(run);
  await guardCluster(run, unmade);
  await requireNeeds(run);
  await requireLayerInputs(run);
  await guardHosts(run, unmade);
  await claimIfAsked(run);
  await enterCluster(run, { machinesExist: unmade.size === 0 });

  return async (step, changed) => {
    const skipReason = await reasonToSkip(run, step, unmade);
    if (!skipReason) await makeStep(run, step, changed);
    else if (skipReason === IS_THERE) await waitForNetwork(run, step);
    return skipReason;
  };
}

/** What `up` does for each step. */
async function makeStep(run: UpRun, step: Step, changed: ChangeCounter): Promise<void> {
  await guardClusterAgain(run, step);
  await claimIfAsked(run);
  await run.lock.keep();
  await applyStep(run, step, changed);
  if (run.request.check) return;
  requireOutputs(run.session, step, step.playbook ? listOf(playbooksFor(step, 'make')) : step.tofu);
  await waitForStep(run, step);
}

/** Even where the network's script is not run again, a node that has just joined must be Ready. */
async function waitForNetwork(run: UpRun, step: Step): Promise<void> {
  if (!run.request.check && step === networkScriptIn(run.steps)) await waitForStep(run, step);
}
