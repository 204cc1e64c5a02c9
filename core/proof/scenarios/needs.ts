import { count, listOf } from '../../base/text.ts';
import { cniTraits, isBuiltInCni } from '../../model/topology/cni.ts';
import { activeNodes, nodesWithRole } from '../../model/topology/nodes.ts';
import type { Role, Topology } from '../../model/topology/topology.ts';

export function needsLayers(topology: Topology, layers: readonly string[]): string | undefined {
  const missing = layers.filter((layer) => !topology.layers.includes(layer));
  return missing.length > 0
    ? `needs the ${missing.length > 1 ? 'layers' : 'layer'} ${listOf(missing)}`
    : undefined;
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
