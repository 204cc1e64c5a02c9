import { join } from 'node:path';
import type { Step } from '../model/steps/step.ts';
import { Tofu } from '../systems/tofu/tofu.ts';
import type { Session } from './session.ts';
import { StepError } from './step-error.ts';

/** OpenTofu for one step. Each topology has a workspace of its own, so two never share a state. */
export function tofuOf(session: Session, step: Step, folder: string): Tofu {
  const { topology } = session.target;
  const nodes = topology.nodes.map(({ name, roles }) => [name, { roles }]);
  const site = { stack_id: topology.name, nodes: Object.fromEntries(nodes) };
  return new Tofu({
    folder,
    workspace: topology.name,
    dataFolder: join(session.home, 'tofu', topology.name, step.name),
    variables: { ...session.inputsOf(step), ...site, ...step.vars },
    env: { ...session.toolEnvironment, ...step.env },
    signal: session.options.signal,
    onProgress: (message) => session.progress(step.name, message),
    onOutput: (line) => session.log(step.name, line),
    onSensitive: (text) => session.sensitive.push(text),
    errorOf: (task, message) => new StepError({ step: step.name, task, message }),
  });
}
