import type { Backend, Topology } from '../topology/topology.ts';
import type { Unknown } from '../topology/unknown.ts';
import {
  directNeeds,
  expandAliases,
  isBuiltInHere,
  isFoundation,
  type StepCatalog,
} from './catalog.ts';
import { finishesBootstrap, NETWORK_SCRIPT } from './network-script.ts';
import type { Step } from './step.ts';

/** Each step with the steps directly before it. */
export type Graph = ReadonlyMap<string, readonly string[]>;

/**
 * The named layers and all that they need, with aliases expanded. Each comes after its needs,
 * whatever the order of `names`.
 */
export function layerClosure(
  catalog: StepCatalog,
  names: readonly string[],
  backend: Backend | Unknown,
): string[] {
  const chosen = new Set(expandAliases(catalog, names, backend));
  for (const name of chosen) {
    for (const need of directNeeds(catalog, name, backend)) chosen.add(need);
  }
  return inOrder(orderingGraph(catalog, backend, chosen)).filter((name) => !isFoundation(name));
}

/** A cache, because a review asks a dozen times for each topology of a fleet. */
const knownSteps = new WeakMap<Topology, { catalog: StepCatalog; steps: readonly Step[] }>();

/** All that `up` does for a topology, each step after what it needs. */
export function stepsOf(topology: Topology, catalog: StepCatalog): Step[] {
  const known = knownSteps.get(topology);
  const steps = known?.catalog === catalog ? known.steps : orderedSteps(topology, catalog);
  knownSteps.set(topology, { catalog, steps });
  return [...steps];
}

function orderedSteps(topology: Topology, catalog: StepCatalog): Step[] {
  const absent = new Set([
    ...(topology.catalog.terrain === 'local' ? [] : ['vms']),
    ...(topology.kubernetes.installer === 'kubeadm' ? [] : ['bootstrap']),
    ...(topology.hardening.enabled ? [] : ['hardening']),
  ]);
  const declared = orderingGraph(catalog, topology.storage.backend, new Set(topology.layers));
  const awaitsNetwork =
    declared.has(NETWORK_SCRIPT) &&
    !absent.has('bootstrap') &&
    finishesBootstrap(catalog.steps.get(NETWORK_SCRIPT), catalog.steps.get('bootstrap'));
  const graph = awaitsNetwork ? insertAfter(declared, 'bootstrap', NETWORK_SCRIPT) : declared;
  // What had to precede a step that does not run still precedes what follows it.
  const needsOf = (name: string): string[] =>
    (graph.get(name) ?? []).flatMap((need) => (absent.has(need) ? needsOf(need) : [need]));
  return inOrder(graph)
    .filter((name) => !absent.has(name))
    .map((name) => stepFrom(catalog, name, [...new Set(needsOf(name))]));
}

/**
 * The order among the chosen layers and the foundations. A step follows its needs, and the steps
 * that list it in `before`. A step that uses the cluster follows bootstrap.
 */
export function orderingGraph(
  catalog: StepCatalog,
  backend: Backend | Unknown,
  chosen: ReadonlySet<string>,
): Graph {
  const steps = [...catalog.steps].filter(([name]) => chosen.has(name) || isFoundation(name));
  const graph = new Map<string, string[]>();
  for (const [name, { signal = [], chart }] of steps) {
    const needsCluster =
      !isFoundation(name) &&
      (signal.length > 0 || chart !== undefined || isBuiltInHere(catalog, name));
    graph.set(name, [
      ...(needsCluster ? ['bootstrap'] : []),
      ...directNeeds(catalog, name, backend),
    ]);
  }
  for (const [name, { before = [] }] of steps) {
    for (const later of expandAliases(catalog, before, backend)) graph.get(later)?.push(name);
  }
  return new Map(
    [...graph].map(([name, needs]) => [name, needs.filter((need) => graph.has(need))]),
  );
}

/** The named steps and all that they need, in the order of `steps`. */
export function withNeeds(steps: readonly Step[], names: readonly string[]): Step[] {
  const wanted = new Set(names);
  for (const step of steps.toReversed()) {
    if (wanted.has(step.name)) for (const need of step.needs) wanted.add(need);
  }
  return steps.filter(({ name }) => wanted.has(name));
}

/** The named steps and all that need them, in the order of `steps`. */
export function withDependents(steps: readonly Step[], names: readonly string[]): Step[] {
  const reached = new Set(names);
  for (const step of steps) {
    if (step.needs.some((need) => reached.has(need))) reached.add(step.name);
  }
  return steps.filter(({ name }) => reached.has(name));
}

/** A chain of names that ends where it starts, if there is one. */
export function findCycle(graph: Graph): string[] | undefined {
  return walk(graph).cycle;
}

/**
 * Puts `step` between `first` and the steps that follow `first`, except for those that it needs.
 * Nothing moves if `first` itself needs it.
 */
function insertAfter(graph: Graph, first: string, step: string): Graph {
  if (reachedFrom(graph, first).has(step)) return graph;
  const earlier = reachedFrom(graph, step);
  const needsOf = (name: string, needs: readonly string[]): readonly string[] => {
    if (name === step) return [first, ...needs];
    return needs.includes(first) && !earlier.has(name) ? [...needs, step] : needs;
  };
  return new Map([...graph].map(([name, needs]) => [name, needsOf(name, needs)]));
}

function reachedFrom(graph: Graph, start: string): Set<string> {
  const reached = new Set([start]);
  for (const name of reached) {
    for (const need of graph.get(name) ?? []) reached.add(need);
  }
  return reached;
}

function inOrder(graph: Graph): string[] {
  return walk(graph).ordered;
}

/**
 * Depth first, with a stack of its own, since a long chain of steps would overflow the call stack.
 */
function walk(graph: Graph): { ordered: string[]; cycle?: string[] } {
  const entered = new Set<string>();
  const left = new Set<string>();
  const chain: string[] = [];
  const pending: Iterator<string>[] = [graph.keys()];
  let cycle: string[] | undefined;
  for (let names = pending.at(-1); names; names = pending.at(-1)) {
    const next = names.next();
    if (next.done) {
      pending.pop();
      const finished = chain.pop();
      if (finished !== undefined) left.add(finished);
    } else if (!entered.has(next.value)) {
      entered.add(next.value);
      chain.push(next.value);
      pending.push((graph.get(next.value) ?? []).values());
    } else if (!left.has(next.value)) {
      cycle ??= [...chain.slice(chain.indexOf(next.value)), next.value];
    }
  }
  return { ordered: [...left], cycle };
}

function stepFrom(catalog: StepCatalog, name: string, needs: readonly string[]): Step {
  const {
    needs: _needs,
    before: _before,
    backend: _backend,
    signal,
    ...rest
  } = catalog.steps.get(name) ?? {};
  return {
    outputs: [],
    vars: {},
    idempotent: true,
    bench: false,
    ...rest,
    name,
    kind: isFoundation(name) ? name : 'layer',
    builtIn: isBuiltInHere(catalog, name),
    needs,
    signals: signal ?? [],
  };
}
