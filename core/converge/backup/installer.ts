import { CadastreError } from '../../base/errors.ts';
import type { Step } from '../../model/steps/step.ts';
import { builtInBootstrap } from '../../model/steps/work.ts';
import type { Target } from '../target.ts';

export function requireBuiltInBootstrap(target: Target): Step {
  const bootstrap = builtInBootstrap(target.steps);
  if (bootstrap) return bootstrap;
  throw new CadastreError(
    `${target.topology.name} is not installed by Cadastre's own bootstrap step, so Cadastre cannot rebuild it.`,
    'Back it up and restore it with the tools of its installer.',
  );
}
