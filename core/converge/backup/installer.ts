import { CadastreError } from '../../base/errors.ts';
import type { Step } from '../../model/steps/step.ts';
import { makerOf } from '../body.ts';
import type { Target } from '../target.ts';

/** The step `bootstrap`, if it is Cadastre's own. Only then is it known where a node keeps what. */
export function builtInBootstrap({ steps, root }: Target): Step | undefined {
  return steps.find((step) => step.kind === 'bootstrap' && makerOf(step, root).kind === 'built-in');
}

export function requireBuiltInBootstrap(target: Target): Step {
  const bootstrap = builtInBootstrap(target);
  if (bootstrap) return bootstrap;
  throw new CadastreError(
    `${target.topology.name} is not installed by Cadastre's own bootstrap step, so Cadastre cannot rebuild it.`,
    'Back it up and restore it with the tools of its installer.',
  );
}
