import { resolve } from 'node:path';
import { asFailure, CadastreError } from '../base/errors.ts';
import { statIfAny } from '../base/files/disk.ts';
import { listOf, quote, suggest } from '../base/text.ts';
import { forEachLeaf, formatPath, Tagged } from '../base/yaml/value.ts';
import { lacksVip } from '../model/rules/network.ts';
import { expandAliases } from '../model/steps/catalog.ts';
import { withDependents, withNeeds } from '../model/steps/graph.ts';
import { networkScriptIn } from '../model/steps/network-script.ts';
import type { Step } from '../model/steps/step.ts';
import { namesOf } from '../model/topology/nodes.ts';
import type { OperationName, RunRecord } from '../runs/record.ts';
import { livesInCluster, makerOf } from './body.ts';
import { limitRefusal } from './own-playbooks.ts';
import { requireScript } from './script.ts';
import type { Target } from './target.ts';

export interface UpRequest {
  readonly command: 'up';
  /** A step or an alias: it alone, with what it needs. */
  readonly to?: string;
  /** A step or an alias: it alone, provided that what it needs is there. */
  readonly only?: string;
  /** The only nodes that the run may change. */
  readonly limit?: readonly string[];
  /** Leaves alone the steps that are there. */
  readonly missing?: boolean;
  /** Ansible's check mode, and OpenTofu's plan. */
  readonly check?: boolean;
  /** Marks a cluster that has no marker as this topology's. */
  readonly claim?: boolean;
}

export interface DownRequest {
  readonly command: 'down';
  /** A step or an alias: it alone, with what needs it. */
  readonly from?: string;
  readonly check?: boolean;
  readonly wipeDisks?: boolean;
}

/** Work on a cluster that does not converge it. */
export interface OperationRequest {
  readonly command: OperationName;
  /** The options, as the record keeps them. */
  readonly asked?: RunRecord['asked'];
  /** No operation has a check mode. */
  readonly check?: undefined;
}

export type RunRequest = UpRequest | DownRequest;
export type AnyRequest = RunRequest | OperationRequest;

/** The steps that a request covers, in the order in which they are made. */
export function chooseSteps(target: Target, request: RunRequest): Step[] {
  if (request.command === 'up' && request.only !== undefined) {
    const named = stepsNamed(target, request.only);
    return target.steps.filter(({ name }) => named.includes(name));
  }
  const asked = request.command === 'up' ? request.to : request.from;
  if (asked === undefined) return [...target.steps];
  // The alias `base` stands for no layer, so going up to it makes the foundations alone.
  const foundations = namesOf(target.steps.filter(({ kind }) => kind !== 'layer'));
  if (request.command === 'down') return withDependents(target.steps, stepsNamed(target, asked));
  return stepsUpTo(target, asked === 'base' ? foundations : stepsNamed(target, asked));
}

/** A bootstrap that leaves the pod network to a script is not whole without it. */
function stepsUpTo({ steps }: Target, names: readonly string[]): Step[] {
  const needed = withNeeds(steps, names);
  const script = needed.some(({ kind }) => kind === 'bootstrap') && networkScriptIn(steps);
  return script ? withNeeds(steps, [...names, script.name]) : needed;
}

/**
 * The steps that a run takes, in its order. It refuses whatever the repository alone shows to be
 * lacking.
 */
export function planRun(target: Target, request: RunRequest): Step[] {
  const steps = chooseSteps(target, request);
  for (const step of steps) requirePlainVariables(step);
  if (request.command === 'down') {
    for (const step of withNeeds(target.steps, namesOf(steps))) {
      requireFiles(target, step, ['read', 'tofu']);
    }
    for (const step of steps.filter(({ destroy }) => destroy)) {
      requireFiles(target, step, ['destroy']);
      requireLimit(target, step);
    }
    if (request.wipeDisks) requireWiper(steps);
    return steps.toReversed();
  }
  if (request.limit) requireNodes(target, request.limit);
  const isRead = Boolean(request.missing || request.check || request.limit);
  for (const step of steps) requireRunnable(target, step, isRead);
  return steps;
}

/** Why `up` would refuse a step, going by the repository alone. `isRead` is for one that it reads. */
export function refusalOf(target: Target, step: Step, isRead: boolean): CadastreError | undefined {
  try {
    requirePlainVariables(step);
    requireRunnable(target, step, isRead);
    return undefined;
  } catch (error) {
    return asFailure(error);
  }
}

function requireRunnable(target: Target, step: Step, isRead: boolean): void {
  requireFiles(target, step, ['playbook', 'run', 'tofu', ...(isRead ? (['read'] as const) : [])]);
  if (step.run) requireScript(target.root, step, step.run);
  requireLimit(target, step);
  requireVip(target, step);
}

/** The steps that must come before one, however far back. */
export function ancestorsOf({ steps }: Target, step: Step): Step[] {
  return withNeeds(steps, step.needs);
}

/** Whether a step makes the cluster, lives in it, or comes after one that does. */
export function followsCluster(target: Target, step: Step): boolean {
  return withNeeds(target.steps, [step.name]).some(
    (each) => each.kind === 'bootstrap' || livesInCluster(each),
  );
}

function stepsNamed({ topology, config, steps }: Target, asked: string): string[] {
  const own = namesOf(steps);
  // cadastre.yaml may no longer define a layer that was dropped.
  if (own.includes(asked)) return [asked];
  const named = expandAliases(config.catalog, [asked], topology.storage.backend);
  if (named.some((name) => own.includes(name))) return named;
  const problem = `${topology.name} has no step ${quote(asked)}.`;
  const misspelt = named.length === 0 && !config.catalog.aliases.has(asked);
  if (misspelt && own.length > 0) throw new CadastreError(problem, suggest(asked, own));
  throw new CadastreError(
    problem,
    `Its steps are: ${listOf(own) || 'none'}. A layer must be in its "layers".`,
  );
}

function requireNodes({ topology }: Target, limit: readonly string[]): void {
  const names = namesOf(topology.nodes);
  if (limit.length === 0) {
    throw new CadastreError('--limit names no node.', `Use ${listOf(names, 'or')}.`);
  }
  const unknown = limit.find((name) => !names.includes(name));
  if (unknown === undefined) return;
  throw new CadastreError(
    `${topology.name} has no node ${quote(unknown)}.`,
    suggest(unknown, names),
  );
}

function requireFiles(
  { root }: Target,
  step: Step,
  keys: readonly ('playbook' | 'run' | 'read' | 'destroy' | 'tofu')[],
): void {
  for (const key of keys) {
    const named = step[key] === true ? step.playbook : step[key];
    const path = [named ?? []].flat().find((each) => !statIfAny(resolve(root, each)));
    if (path === undefined) continue;
    throw new CadastreError(
      `The step ${step.name} needs ${quote(path)}, which does not exist.`,
      `Add it, or correct steps.${step.name}.${key} in cadastre.yaml.`,
    );
  }
}

function requireLimit(target: Target, step: Step): void {
  const refusal = limitRefusal(target, step);
  if (refusal) throw refusal;
}

function requirePlainVariables({ name, tofu, vars }: Step): void {
  forEachLeaf(tofu && vars, ['steps', name, 'vars'], (leaf, path) => {
    if (!(leaf instanceof Tagged)) return;
    throw new CadastreError(
      `${formatPath(path)} is tagged ${leaf.tag}, which OpenTofu cannot read.`,
      `Take it out of cadastre.yaml, and export TF_VAR_${path[3]}.`,
    );
  });
}

function requireWiper(steps: readonly Step[]): void {
  if (steps.some(({ kind, destroy }) => kind === 'bootstrap' || kind === 'vms' || destroy)) return;
  throw new CadastreError(
    'Disks are wiped when bootstrap is undone, and this run does not undo it.',
    'Leave out --wipe-disks, or take the whole cluster down.',
  );
}

function requireVip({ root, topology }: Target, step: Step): void {
  if (step.kind === 'bootstrap' && makerOf(step, root).kind === 'built-in' && lacksVip(topology)) {
    throw new CadastreError(
      `The load balancer of ${topology.name} has no VIP.`,
      'Set network.control_plane_lb.ip to a free address.',
    );
  }
}
