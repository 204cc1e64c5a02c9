// A site's own bootstrap may leave the pod network to a script, which cannot be in its list of
// playbooks. No node is Ready until that script has run.
import type { Step, StepDefinition } from './step.ts';
import { usesBuiltInPlaybooks } from './work.ts';

export const NETWORK_SCRIPT = 'cni';

type Work = Pick<StepDefinition, 'playbook' | 'run' | 'tofu'>;

/** Whether the step `cni` is a script that finishes the site's own bootstrap. */
export function finishesBootstrap(cni: Work | undefined, bootstrap: Work | undefined): boolean {
  return cni?.run !== undefined && bootstrap !== undefined && !usesBuiltInPlaybooks(bootstrap);
}

/** That script, if it is among the steps and follows their bootstrap. */
export function networkScriptIn(steps: readonly Step[]): Step | undefined {
  const cni = steps.find(({ name }) => name === NETWORK_SCRIPT);
  const bootstrap = steps.find(({ kind }) => kind === 'bootstrap');
  return finishesBootstrap(cni, bootstrap) && cni?.needs.includes('bootstrap') ? cni : undefined;
}
