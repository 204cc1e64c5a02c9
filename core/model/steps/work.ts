// What a step runs: Cadastre's own work, or the repository's playbooks, script or OpenTofu.
import type { Step, StepDefinition } from './step.ts';

/** What a playbook is run for. It gets this as `cadastre.action`. */
export type StepAction = 'make' | 'read' | 'destroy';

type Work = Pick<StepDefinition, 'playbook' | 'read' | 'destroy' | 'run' | 'tofu'>;

/** The key of cadastre.yaml that names the playbooks for each action. */
export const ACTION_KEYS = { make: 'playbook', read: 'read', destroy: 'destroy' } as const;

/** Whether Cadastre itself does a step's work: with its own playbooks, its own pins, or Lima. */
export function usesBuiltInPlaybooks({ playbook, run, tofu }: Work): boolean {
  return playbook === undefined && run === undefined && tofu === undefined;
}

/** The step `bootstrap`, if it is Cadastre's own. Only then is it known where a node keeps what. */
export function builtInBootstrap(steps: readonly Step[]): Step | undefined {
  return steps.find((step) => step.kind === 'bootstrap' && usesBuiltInPlaybooks(step));
}

/** The repository's playbooks for one action, in the order in which they run. */
export function playbooksFor(step: Work, action: StepAction): string[] {
  const named = step[ACTION_KEYS[action]];
  if (named !== true) return [named ?? []].flat();
  const shared = playbooksFor(step, 'make');
  return action === 'destroy' ? shared.toReversed() : shared;
}

/** Every playbook of the repository that a step names, and its script. */
export function programsOf({ playbook, read, destroy, run }: Work): string[] {
  return [playbook, read, destroy, run].flat().filter((path) => typeof path === 'string');
}
