import type { Problem } from '../../base/findings/finding.ts';
import { listOf, quote, suggest } from '../../base/text.ts';
import { type Path, taggedIn } from '../../base/yaml/value.ts';
import { isBuiltInStep } from '../steps/built-in.ts';
import { isFoundation, needsOn, type StepCatalog } from '../steps/catalog.ts';
import { findCycle, type Graph, orderingGraph } from '../steps/graph.ts';
import type { Needs, StepDefinition } from '../steps/step.ts';
import { usesBuiltInPlaybooks } from '../steps/work.ts';
import { BACKENDS } from '../topology/topology.ts';
import type { ConfigDeclaration } from './schema.ts';

interface Reference {
  readonly name: string;
  readonly path: Path;
  /** Who refers to it, for the chain. */
  readonly from: string;
}

/** What is wrong with the steps and aliases of cadastre.yaml. */
export function stepProblems(declared: ConfigDeclaration, catalog: StepCatalog): Problem[] {
  const known = [...catalog.steps.keys(), ...catalog.aliases.keys()];
  const unknown = references(declared).filter(
    ({ name }) => !catalog.steps.has(name) && !catalog.aliases.has(name),
  );
  const shadowing = Object.keys(declared.aliases ?? {}).filter((name) => catalog.steps.has(name));
  return [
    ...unknown.map(({ name, path, from }): Problem => {
      const message = `There is no step ${quote(name)}, in the chain ${from} → ${name}. ${suggest(name, known)}`;
      return { rule: 'unknown-step', path, message };
    }),
    ...shadowing.map((name): Problem => {
      const message = `${quote(name)} is both an alias and a step. Rename the alias.`;
      return { rule: 'invalid-step', path: ['aliases', name], message, atKey: true };
    }),
    ...cycles(declared, catalog),
    ...Object.entries(declared.steps ?? {}).flatMap(([name, step]) =>
      shapeProblems(name, step, catalog),
    ),
  ];
}

function references({
  steps = {},
  aliases = {},
  vars = [],
  scenarios = [],
}: ConfigDeclaration): Reference[] {
  const at = (names: readonly string[] | undefined, path: Path, from: string): Reference[] =>
    (names ?? []).map((name, index) => ({ name, path: [...path, index], from }));
  const inNeeds = (needs: Needs | undefined, path: Path, from: string): Reference[] => {
    const [onCeph, onLocalPath] = BACKENDS.map((backend) => needsOn(needs, backend));
    if (String(onCeph) === String(onLocalPath)) return at(onCeph, path, from);
    return BACKENDS.flatMap((backend) => at(needsOn(needs, backend), [...path, backend], from));
  };
  return [
    ...Object.entries(steps).flatMap(([name, { needs, before, modifies }]) => [
      ...inNeeds(needs, ['steps', name, 'needs'], name),
      ...at(before, ['steps', name, 'before'], name),
      ...at(modifies ? [modifies] : [], ['steps', name, 'modifies'], name),
    ]),
    ...Object.entries(aliases).flatMap(([name, members]) =>
      inNeeds(members, ['aliases', name], name),
    ),
    ...vars.flatMap((rule, index) =>
      at(rule?.when?.layer, ['vars', index, 'when', 'layer'], 'vars'),
    ),
    ...scenarios.flatMap((own, index) =>
      at(own?.needs?.layers, ['scenarios', index, 'needs', 'layers'], own?.id ?? ''),
    ),
  ];
}

function cycles(declared: ConfigDeclaration, catalog: StepCatalog): Problem[] {
  return BACKENDS.flatMap((backend) => {
    const aliases: Graph = new Map(
      [...catalog.aliases].map(([name, members]) => [name, needsOn(members, backend)]),
    );
    const steps = orderingGraph(catalog, backend, new Set(catalog.steps.keys()));
    return [
      cycleProblem('aliases', findCycle(aliases), declared),
      cycleProblem('steps', findCycle(steps), declared),
    ].flat();
  });
}

function cycleProblem(
  key: 'steps' | 'aliases',
  chain: string[] | undefined,
  declared: ConfigDeclaration,
): Problem[] {
  if (!chain) return [];
  const own = chain.find((name) => Object.hasOwn(declared[key] ?? {}, name)) ?? '';
  const hint = chain.includes('bootstrap')
    ? ' A step with a signal always comes after bootstrap.'
    : '';
  const message = `These ${key} need each other: ${chain.join(' → ')}. Remove one of the links.${hint}`;
  return [{ rule: 'step-cycle', path: [key, own], message, atKey: true }];
}

function shapeProblems(name: string, step: StepDefinition, catalog: StepCatalog): Problem[] {
  const bodies = (['playbook', 'run', 'chart', 'tofu'] as const).filter(
    (key) => step[key] !== undefined,
  );
  const faults = [
    bodies.length > 1 && `has ${listOf(bodies)}. Keep one.`,
    bodies.length === 0 &&
      !isBuiltInStep(name) &&
      'has nothing to run. Give it a playbook, a chart, a tofu folder or a script to run.',
    step.chart &&
      !step.chart.path === !step.chart.name &&
      'needs either a name or a path for its chart. Give one.',
    catalog.aliases.has(step.modifies ?? '') && 'modifies an alias. Name one step.',
    ...idleFields(step),
    isRemovalUnchecked(name, step, catalog) &&
      `has "destroy: true", and nothing shows whether that removed it. Give it a read${isFoundation(name) ? '' : ' or a signal'}.`,
    step.run !== undefined &&
      taggedIn(step.vars).length > 0 &&
      'has a !vault or !jinja value in vars, which a script cannot read. Export it instead.',
    step.env?.PATH?.includes('$') &&
      'has a "$" in env.PATH, which is not expanded. Write out every folder, or export PATH.',
  ];
  return faults
    .filter((fault) => typeof fault === 'string')
    .map((fault) => ({
      rule: 'invalid-step',
      path: ['steps', name],
      message: `The step ${name} ${fault}`,
      atKey: true,
    }));
}

/** The fields that would have no effect with what the step runs. */
function idleFields(step: StepDefinition): (string | false)[] {
  const { playbook, run, read, destroy, outputs = [] } = step;
  const forPlaybooks = [
    step.tags && 'tags',
    step.limit && 'a limit',
    read === true && '"read: true"',
    destroy === true && '"destroy: true"',
  ].filter((field) => typeof field === 'string');
  return [
    !playbook &&
      forPlaybooks.length > 0 &&
      `has ${listOf(forPlaybooks)}, which only a playbook of your own can follow. Give it one, or remove that.`,
    step.env !== undefined &&
      usesBuiltInPlaybooks(step) &&
      'has env, which only your own playbook, script or OpenTofu gets. Remove it, or use vars.',
    run !== undefined &&
      outputs.length > 0 &&
      !read &&
      'has outputs, which a script cannot publish. Give it a read playbook that does.',
  ];
}

/**
 * A playbook that ignores `cadastre.action` would make the step again, and pass. Only a layer waits
 * for its signal to go.
 */
function isRemovalUnchecked(name: string, step: StepDefinition, catalog: StepCatalog): boolean {
  const signals = isFoundation(name) ? [] : (catalog.steps.get(name)?.signal ?? []);
  return step.destroy === true && !step.read && signals.length === 0;
}
