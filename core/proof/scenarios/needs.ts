import { count, listOf } from '../../base/text.ts';
import { runsBuiltIn, type StepCatalog } from '../../model/steps/catalog.ts';
import { cniTraits, isBuiltInCni } from '../../model/topology/cni.ts';
import { activeNodes, nodesWithRole } from '../../model/topology/nodes.ts';
import type { Role, Topology } from '../../model/topology/topology.ts';

export function needsLayers(topology: Topology, layers: readonly string[]): string | undefined {
  const missing = layers.filter((layer) => !topology.layers.includes(layer));
  return missing.length > 0
    ? `needs the ${missing.length > 1 ? 'layers' : 'layer'} ${listOf(missing)}`
    : undefined;
}

/** For a scenario that knows a layer's objects by name, which a repository's own step may not keep. */
export function needsBuiltInLayer(
  topology: Topology,
  catalog: StepCatalog,
  layer: string,
): string | undefined {
  if (!runsBuiltIn(catalog, layer)) return `needs Cadastre's own layer ${layer}`;
  return needsLayers(topology, [layer]) ?? needsWorker(topology);
}

export function needsNodes(topology: Topology, least: number, role?: Role): string | undefined {
  const { length } = role ? nodesWithRole(topology, role) : activeNodes(topology);
  return length < least
    ? `needs ${count(least, role ? `${role} node` : 'node')}, and has ${length}`
    : undefined;
}

/** Most scenarios run a pod, which needs somewhere to run. */
export function needsWorker(topology: Topology): string | undefined {
  return needsNodes(topology, 1, 'worker');
}

export function needsPolicies(topology: Topology): string | undefined {
  const { cni } = topology.network;
  if (cniTraits(cni).enforces_network_policy) return needsWorker(topology);
  return isBuiltInCni(cni)
    ? `the ${cni} CNI enforces no NetworkPolicy`
    : `needs a CNI that is known to enforce NetworkPolicy, and network.cni is ${cni}`;
}
