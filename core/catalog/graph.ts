import type { Backend, Topology } from '../topology/topology.ts';
import { isBuiltInStep } from './built-in.ts';
import { directNeeds, expandAliases, isFoundation, type StepCatalog } from './catalog.ts';
import type { Step } from './step.ts';

/** Each step with the steps directly before it. */
export type Graph = ReadonlyMap<string, readonly string[]>;

/** The layers that some names stand for and all that those need, each after its needs, whatever order was typed. */
export function layerClosure(catalog: StepCatalog, names: readonly string[], backend: Backend): string[] {
  const chosen = new Set(expandAliases(catalog, names, backend));
  for (const name of chosen) {
    for (const need of directNeeds(catalog, name, backend)) chosen.add(need);
  }
  return inOrder(orderingGraph(catalog, backend, chosen)).filter((name) => !isFoundation(name));
}

/** All that `up` does for a topology, each step after what it needs. */
export function stepsOf(topology: Topology, catalog: StepCatalog): Step[] {
  const absent = new Set([
    ...(topology.catalog.terrain === 'local' ? [] : ['vms']),
    ...(topology.kubernetes.installer === 'kubeadm' ? [] : ['bootstrap']),
    ...(topology.hardening.enabled ? [] : ['hardening']),
  ]);
  const graph = orderingGraph(catalog, topology.storage.backend, new Set(topology.layers));
  // What had to precede a step that does not run still precedes what follows it.
  const needsOf = (name: string): string[] =>
    (graph.get(name) ?? []).flatMap((need) => (absent.has(need) ? needsOf(need) : [need]));
  return inOrder(graph)
    .filter((name) => !absent.has(name))
    .map((name) => stepFrom(catalog, name, [...new Set(needsOf(name))]));
}

/** What must come first among the chosen layers and the foundations: needs, `before`, and a cluster for a signal. */
export function orderingGraph(catalog: StepCatalog, backend: Backend, chosen: ReadonlySet<string>): Graph {
  const steps = [...catalog.steps].filter(([name]) => chosen.has(name) || isFoundation(name));
  const graph = new Map<string, string[]>();
  for (const [name, { signal = [], chart }] of steps) {
    const needsCluster = !isFoundation(name) && (signal.length > 0 || chart !== undefined || isBuiltInStep(name));
    graph.set(name, [...(needsCluster ? ['bootstrap'] : []), ...directNeeds(catalog, name, backend)]);
  }
  for (const [name, { before = [] }] of steps) {
    for (const later of expandAliases(catalog, before, backend)) graph.get(later)?.push(name);
  }
  return new Map([...graph].map(([name, needs]) => [name, needs.filter((need) => graph.has(need))]));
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
  const cleared = new Set<string>();
  function search(name: string, chain: readonly string[]): string[] | undefined {
    if (chain.includes(name)) return [...chain.slice(chain.indexOf(name)), name];
    if (cleared.has(name)) return undefined;
    cleared.add(name);
    return firstResult(graph.get(name) ?? [], (need) => search(need, [...chain, name]));
  }
  return firstResult(graph.keys(), (name) => search(name, []));
}

function firstResult<T>(names: Iterable<string>, attempt: (name: string) => T | undefined): T | undefined {
  for (const name of names) {
    const result = attempt(name);
    if (result) return result;
  }
  return undefined;
}

function inOrder(graph: Graph): string[] {
  const entered = new Set<string>();
  const ordered: string[] = [];
  function visit(name: string): void {
    if (entered.has(name)) return;
    entered.add(name);
    for (const need of graph.get(name) ?? []) visit(need);
    ordered.push(name);
  }
  for (const name of graph.keys()) visit(name);
  return ordered;
}

function stepFrom(catalog: StepCatalog, name: string, needs: readonly string[]): Step {
  const { needs: _needs, before: _before, backend: _backend, signal, ...rest } = catalog.steps.get(name) ?? {};
  return {
    ...{ outputs: [], vars: {}, idempotent: true, bench: false },
    ...rest,
    name,
    kind: isFoundation(name) ? name : 'layer',
    builtIn: isBuiltInStep(name),
    needs,
    signals: signal ?? [],
  };
}
