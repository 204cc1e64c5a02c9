import type { Problem } from '../../../base/findings/finding.ts';
import { listOf, nearName, quote, suggest } from '../../../base/text.ts';
import { formatPath, isMapping, type Path, type Variables } from '../../../base/yaml/value.ts';
import type { Config } from '../../config/config.ts';
import { BUILT_IN_LAYERS } from '../../steps/built-in.ts';
import { expandAliases, layerNames } from '../../steps/catalog.ts';
import { stepsOf } from '../../steps/graph.ts';
import { defaultReleasesOf } from '../../steps/releases.ts';
import type { Step } from '../../steps/step.ts';
import { usesBuiltInPlaybooks } from '../../steps/work.ts';
import type { Topology } from '../../topology/topology.ts';
import { misfits } from './shapes.ts';
import { intendedVariable, OWN_VARIABLES } from './table.ts';

/** Checks Cadastre's own variables for one topology. Paths start at the variable's name. */
export class VariableChecker {
  readonly #topology: Topology;
  readonly #config: Config;
  /** Thousands of nodes may repeat a name, and the search for a near one is slow. */
  readonly #intended = new Map<string, string | undefined>();
  #steps: readonly Step[] | undefined;

  constructor(topology: Topology, config: Config) {
    this.#topology = topology;
    this.#config = config;
  }

  /** The topology's steps in which Cadastre reads a variable. */
  readersOf(name: string): Step[] {
    const { readBy = 'bootstrap' } = OWN_VARIABLES.get(name) ?? {};
    const kinds = {
      bootstrap: ['bootstrap'],
      policies: ['bootstrap', 'hardening'],
      layers: ['layer'],
    };
    this.#steps ??= stepsOf(this.#topology, this.#config.catalog);
    return this.#steps.filter(
      (step) => usesBuiltInPlaybooks(step) && kinds[readBy].includes(step.kind),
    );
  }

  /** The names of the steps' releases. Only a `published` chart has a version to choose. */
  releasesIn(steps: readonly Step[], charts: 'any' | 'published' = 'any'): string[] {
    return steps
      .flatMap((step) => defaultReleasesOf(this.#topology, step) ?? [])
      .filter(({ chart }) => charts === 'any' || !('path' in chart))
      .map(({ name }) => name);
  }

  /** Whether any of these variables is Cadastre's, or looks meant to be. */
  concerns(vars: Variables): boolean {
    for (const name in vars) if (OWN_VARIABLES.has(name) || this.#intendedBy(name)) return true;
    return false;
  }

  /** What is wrong with some variables. Give `step` for those of one step. */
  *problems(vars: Variables, step?: string): Iterable<Problem> {
    for (const name in vars) {
      const variable = OWN_VARIABLES.get(name);
      const meant = variable ? name : this.#intendedBy(name);
      if (meant === undefined || !this.#applies(meant, step)) continue;
      if (!variable) {
        const message = `Cadastre does not read the variable ${quote(name)}. Did you mean ${quote(meant)}?`;
        yield { rule: 'misspelt-variable', path: [name], message, atKey: true };
        continue;
      }
      for (const { path, message } of misfits(variable.shape, vars[name], [name])) {
        yield { rule: 'invalid-variable', path, message: `${formatPath(path)} ${message}` };
      }
      if (variable.readBy === 'layers') yield* this.#unknownReleases(name, vars[name]);
    }
  }

  /**
   * What is lost where `over` replaces the variables of `under`, which come from `source`. Ansible
   * does not merge two values of one variable.
   */
  *dropped(under: Variables, over: Variables, source: string, step?: string): Iterable<Problem> {
    for (const name in over) {
      const variable = OWN_VARIABLES.get(name);
      if (!variable?.gathers || under[name] === undefined) continue;
      const readers = this.readersOf(name).filter((each) => (step ?? each.name) === each.name);
      const installed = this.releasesIn(readers);
      const lost = entriesLacking(under[name], over[name]).filter(([key]) =>
        variable.readBy === 'layers' ? installed.includes(String(key)) : readers.length > 0,
      );
      if (lost.length === 0) continue;
      const problem = `This replaces the whole ${name} of ${source}, and so drops ${listOf(lost.map(formatPath))}.`;
      const message = `${problem} Repeat here what should stay.`;
      yield { rule: 'dropped-entries', path: [name], message, atKey: true };
    }
  }

  #intendedBy(name: string): string | undefined {
    if (!this.#intended.has(name)) this.#intended.set(name, intendedVariable(name));
    return this.#intended.get(name);
  }

  /** The layers' variables are checked even with no layer, since nobody else uses those names. */
  #applies(name: string, step: string | undefined): boolean {
    if (step !== undefined) return this.readersOf(name).some((reader) => reader.name === step);
    return OWN_VARIABLES.get(name)?.readBy === 'layers' || this.readersOf(name).length > 0;
  }

  *#unknownReleases(name: string, value: unknown): Iterable<Problem> {
    const releases = this.#releasesByStep();
    const known = [...new Set([...releases.values()].flat())];
    const listed: [string | number, unknown][] = Array.isArray(value)
      ? [...value.entries()]
      : Object.keys(isMapping(value) ? value : {}).map((key) => [key, key]);
    for (const [key, release] of listed) {
      if (typeof release !== 'string' || known.includes(release)) continue;
      // Cilium is installed by the same role, which lets it take over what is there.
      if (release === 'cilium' && name === 'layer_take_over') continue;
      const problem = `No step has a Helm release ${quote(release)}, so this entry of ${name} does nothing.`;
      const message = `${problem} ${this.#releaseAdvice(release, releases, known)}`;
      yield { rule: 'unknown-release', path: [name, key], message, atKey: true };
    }
  }

  #releaseAdvice(typed: string, releases: Map<string, string[]>, known: string[]): string {
    if (typed === 'cilium') return 'Cilium has the variables cilium_version and cilium_values.';
    if (nearName(typed, known)) return suggest(typed, known);
    const { catalog } = this.#config;
    const steps = expandAliases(
      catalog,
      [nearName(typed, layerNames(catalog)) ?? ''],
      this.#topology.storage.backend,
    );
    const ofSteps = steps.flatMap((step) => releases.get(step) ?? []).map(quote);
    return ofSteps.length > 0 ? `Did you mean ${listOf(ofSteps, 'or')}?` : suggest(typed, known);
  }

  /**
   * The releases of every step, in this topology or not, since variables are often shared. A site's
   * own playbook may look up its step's name, or the releases of the layer that it replaces.
   */
  #releasesByStep(): Map<string, string[]> {
    const { steps } = this.#config.catalog;
    const everyLayer = { ...this.#topology, layers: [...steps.keys()] };
    const layers = stepsOf(everyLayer, this.#config.catalog).filter(({ kind }) => kind === 'layer');
    return new Map(
      layers.map((step) => {
        if (usesBuiltInPlaybooks(step)) return [step.name, this.releasesIn([step])];
        const replaced = BUILT_IN_LAYERS.find(({ name }) => step.builtIn && name === step.name);
        const former = replaced?.releases(this.#topology).map(({ name }) => name) ?? [];
        return [step.name, [step.name, ...former]];
      }),
    );
  }
}

/** The paths in `under` that `over` leaves out. A list's entries are named by their values. */
function entriesLacking(under: unknown, over: unknown): Path[] {
  if (Array.isArray(under) && Array.isArray(over)) {
    return under
      .filter((item) => typeof item === 'string' && !over.includes(item))
      .map((item) => [item]);
  }
  return keysLacking(under, over);
}

function keysLacking(under: unknown, over: unknown): Path[] {
  if (!isMapping(under) || !isMapping(over)) return [];
  return Object.keys(under).flatMap((key) =>
    Object.hasOwn(over, key)
      ? keysLacking(under[key], over[key]).map((path) => [key, ...path])
      : [[key]],
  );
}

/** The same problems, for variables that are written at `path`. */
export function within(path: Path, problems: Iterable<Problem>): Problem[] {
  return [...problems].map((problem) => ({ ...problem, path: [...path, ...problem.path] }));
}
