import { BACKENDS, type Backend } from '../topology/topology.ts';
import { UNKNOWN, type Unknown } from '../topology/unknown.ts';
import { BUILT_IN_ALIASES, BUILT_IN_STEPS, isBuiltInStep, isLaterLayer } from './built-in.ts';
import type { Needs, StepDefinition } from './step.ts';
import { usesBuiltInPlaybooks } from './work.ts';

/** Every step and alias that a repository knows, built-in ones first. */
export interface StepCatalog {
  readonly steps: ReadonlyMap<string, StepDefinition>;
  readonly aliases: ReadonlyMap<string, Needs>;
}

/** The steps that are not layers: the topology's other settings decide whether they run. */
const FOUNDATIONS = ['vms', 'bootstrap', 'hardening'] as const;

export function isFoundation(name: string): name is (typeof FOUNDATIONS)[number] {
  return FOUNDATIONS.some((foundation) => foundation === name);
}

/**
 * The built-in catalogue with a repository's steps added, or their named fields replaced. A layer
 * that was added later is left out where the repository has a step or an alias of its name.
 */
export function stepCatalog(
  ownSteps: Readonly<Record<string, StepDefinition>> = {},
  ownAliases: Readonly<Record<string, Needs>> = {},
): StepCatalog {
  const isTaken = (name: string): boolean =>
    isLaterLayer(name) && (hasBody(ownSteps[name]) || Object.hasOwn(ownAliases, name));
  const steps = new Map(Object.entries(BUILT_IN_STEPS).filter(([name]) => !isTaken(name)));
  for (const [name, own] of Object.entries(ownSteps)) {
    const stated = Object.entries(own).filter(([, value]) => value !== undefined);
    steps.set(name, { ...steps.get(name), ...Object.fromEntries(stated) });
  }
  const aliases = Object.entries({ ...BUILT_IN_ALIASES, ...ownAliases });
  return { steps, aliases: new Map(aliases.filter(([name]) => !steps.has(name))) };
}

/** Whether a step is Cadastre's, even with its work replaced, and not a namesake of a later layer. */
export function isBuiltInHere({ steps }: StepCatalog, name: string): boolean {
  return isBuiltInStep(name) && !(isLaterLayer(name) && hasBody(steps.get(name)));
}

/** Whether Cadastre itself does a step's work, so that the names of what it makes are known. */
export function runsBuiltIn({ steps }: StepCatalog, name: string): boolean {
  return isBuiltInStep(name) && steps.has(name) && !hasBody(steps.get(name));
}

/** What `layers` may name. */
export function layerNames({ steps, aliases }: StepCatalog): string[] {
  return [...steps.keys(), ...aliases.keys()].filter((name) => !isFoundation(name));
}

/** On an unknown backend, only what is needed on every backend. */
export function needsOn(needs: Needs | undefined, backend: Backend | Unknown): readonly string[] {
  if (!needs || isList(needs)) return needs ?? [];
  if (backend !== UNKNOWN) return needs[backend] ?? [];
  const [first = [], ...others] = BACKENDS.map((each) => needs[each] ?? []);
  return first.filter((need) => others.every((list) => list.includes(need)));
}

/** Replaces each alias with its steps, and drops unknown names. */
export function expandAliases(
  catalog: StepCatalog,
  names: readonly string[],
  backend: Backend | Unknown,
): string[] {
  const seen = new Set(names);
  for (const name of seen) {
    for (const member of needsOn(catalog.aliases.get(name), backend)) seen.add(member);
  }
  return [...seen].filter((name) => catalog.steps.has(name));
}

/** The steps that a step needs or modifies. */
export function directNeeds(
  catalog: StepCatalog,
  name: string,
  backend: Backend | Unknown,
): string[] {
  const { needs, modifies } = catalog.steps.get(name) ?? {};
  return expandAliases(
    catalog,
    [...needsOn(needs, backend), ...(modifies ? [modifies] : [])],
    backend,
  );
}

/** Whether a definition gives a step something of its own to run. */
function hasBody(definition: StepDefinition = {}): boolean {
  return definition.chart !== undefined || !usesBuiltInPlaybooks(definition);
}

function isList(needs: Needs): needs is readonly string[] {
  return Array.isArray(needs);
}
