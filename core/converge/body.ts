import { resolve } from 'node:path';
import type { Step } from '../model/steps/step.ts';
import { playbooksFor, type StepAction } from '../model/steps/work.ts';
import { builtInPlaybook } from '../systems/ansible/playbook.ts';

export type Direction = 'up' | 'down';

/** What does a step's work, or undoes it. `layer` is the built-in role that installs a chart. */
export type Body =
  | { readonly kind: 'vms' }
  | { readonly kind: 'tofu'; readonly folder: string }
  | ScriptBody
  | PlaybookBody;

export type Undoer = Exclude<Body, ScriptBody>;
export type PlaybookBody = OwnBody | BuiltInBody;

export interface BuiltInBody {
  readonly kind: 'built-in' | 'layer';
  readonly playbook: string;
}

/** The repository's playbooks for one action, with what bears on the hosts that they reach. */
export interface OwnBody extends Pick<Step, 'limit' | 'env'> {
  readonly kind: 'own';
  readonly action: StepAction;
  readonly playbooks: readonly string[];
}

export interface ScriptBody {
  readonly kind: 'script';
  /** Relative to the repository. */
  readonly script: string;
}

export function ownBody(step: Step, root: string, action: StepAction): OwnBody {
  const playbooks = playbooksFor(step, action).map((path) => resolve(root, path));
  return { kind: 'own', action, playbooks, limit: step.limit, env: step.env };
}

export function makerOf(step: Step, root: string): Body {
  if (step.playbook) return ownBody(step, root, 'make');
  if (step.run) return { kind: 'script', script: step.run };
  if (step.tofu) return { kind: 'tofu', folder: resolve(root, step.tofu) };
  if (step.kind === 'vms') return { kind: 'vms' };
  return {
    kind: step.kind === 'layer' ? 'layer' : 'built-in',
    playbook: builtInPlaybook(step.kind),
  };
}

/**
 * Undefined where nothing can undo the step: Cadastre does not guess how to undo a repository's
 * playbook or script.
 */
export function undoerOf(step: Step, root: string): Undoer | undefined {
  if (step.destroy) return ownBody(step, root, 'destroy');
  const maker = makerOf(step, root);
  if (maker.kind === 'layer') return { kind: 'layer', playbook: builtInPlaybook('layer-remove') };
  if (maker.kind === 'own' || maker.kind === 'script' || step.kind === 'hardening')
    return undefined;
  return maker.kind === 'built-in'
    ? { kind: 'built-in', playbook: builtInPlaybook('reset') }
    : maker;
}

export function bodyOf(step: Step, root: string, direction: Direction): Body | undefined {
  return direction === 'up' ? makerOf(step, root) : undoerOf(step, root);
}

/** Whether a step cannot do without the cluster's API. */
export function livesInCluster(step: Step): boolean {
  return (
    step.kind === 'layer' && (step.signals.length > 0 || step.builtIn || step.chart !== undefined)
  );
}

/** Whether a step may create the nodes' machines, and so decide their addresses. */
export function makesMachines({ kind, tofu, outputs }: Step): boolean {
  return kind === 'vms' || tofu !== undefined || outputs.includes('node_addresses');
}
