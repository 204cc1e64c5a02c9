import type { Environment } from '../base/environment.ts';
import type { Step } from '../model/steps/step.ts';
import { namesOf } from '../model/topology/nodes.ts';
import { bodyOf } from './body.ts';
import { prepareDown } from './down.ts';
import { reachOfBody } from './host-guard.ts';
import { nodeOutcome } from './nodes/outcome.ts';
import { planRun, type RunRequest } from './plan.ts';
import {
  type Procedure,
  type RunOptions,
  type RunResult,
  runProcedure,
  type StepJob,
} from './procedure.ts';
import { DEFAULT_JOBS } from './session.ts';
import type { Target } from './target.ts';
import { prepareUp } from './up/up.ts';

export type { RunOptions, RunResult };

/** Runs `up` or `down`. It refuses and ends as `runProcedure` does. */
export async function converge(
  target: Target,
  request: RunRequest,
  options: RunOptions,
): Promise<RunResult> {
  const procedure: Procedure<RunRequest> = {
    request,
    jobs: jobsOf(target, request, planRun(target, request), options.env),
    // `down` takes one step at a time, so that it is the exact reverse of `up`.
    concurrency: request.command === 'up' ? (options.jobs ?? DEFAULT_JOBS) : 1,
    prepare: (run) =>
      request.command === 'up' ? prepareUp({ ...run, request }) : prepareDown({ ...run, request }),
    outcome: nodeOutcome,
  };
  return runProcedure(target, procedure, options);
}

function jobsOf(
  target: Target,
  { command }: RunRequest,
  steps: readonly Step[],
  env: Environment,
): StepJob[] {
  return steps.map((step) => ({
    step,
    name: step.name,
    after:
      command === 'up'
        ? step.needs
        : namesOf(steps.filter(({ needs }) => needs.includes(step.name))),
    hosts: reachOfBody(target, bodyOf(step, target.root, command), env).hosts,
  }));
}
