import { activeNodes, nodesWithRole } from '../../model/topology/nodes.ts';
import type { Node, Role } from '../../model/topology/topology.ts';
import { describeNode } from '../../systems/kubernetes/nodes.ts';
import type { ObservedNode } from '../../systems/kubernetes/observation.ts';
import { pairedNodeFinder } from '../../systems/kubernetes/pairing.ts';
import { fail, skip } from './outcome.ts';
import type { Stage } from './stage.ts';

/** A node of the cluster, with the roles that the topology gives it. */
export type StageNode = Omit<ObservedNode, 'roles'> &
  Pick<Node, 'roles'> & { readonly declaredName: string };

/**
 * The declared nodes that are not in maintenance. A scenario takes its targets from these alone, so
 * it never aims at a machine that the topology does not name.
 */
export async function readyNodes(
  { cluster, topology }: Stage,
  role?: Role,
): Promise<[StageNode, ...StageNode[]]> {
  const find = pairedNodeFinder(topology, await cluster.listAs({ kind: 'Node' }, describeNode));
  const declared = role ? nodesWithRole(topology, role) : activeNodes(topology);
  const [first, ...others] = declared
    .filter(({ maintenance }) => !maintenance)
    .map(({ name, roles }) => {
      const node = find(name) ?? fail(`${name} has not joined`);
      return node.ready ? { ...node, roles, declaredName: name } : fail(`${name} is not Ready`);
    });
  return first ? [first, ...others] : skip(`needs a ${role ?? 'declared'} node in service`);
}
