import { namesOf } from '../../model/topology/nodes.ts';
import type { Cluster } from '../../systems/kubernetes/cluster.ts';
import { describeNode } from '../../systems/kubernetes/nodes.ts';
import { unknown } from '../../systems/kubernetes/observation.ts';
import { pairedNodeFinder } from '../../systems/kubernetes/pairing.ts';
import type { Session } from '../session.ts';
import { ownBootId, readBoots } from './boots.ts';
import { isCordonedByHand, markOf } from './marks.ts';
import type { Member, Situation } from './plan.ts';

/** Reads the Nodes, and the hosts of `chosen` and of the control nodes. It changes nothing. */
export async function readSituation(
  session: Session,
  cluster: Cluster,
  chosen: readonly string[],
): Promise<Situation> {
  const { topology } = session.site;
  const asked = topology.nodes.filter(
    ({ name, roles, maintenance }) =>
      chosen.includes(name) || (roles.includes('control') && !maintenance),
  );
  const boots = await readBoots(session, namesOf(asked));
  const nodes = await cluster.list({ kind: 'Node' });
  const find = pairedNodeFinder(
    topology,
    nodes.map((node) => describeNode(node)),
  );
  const members = topology.nodes.flatMap(({ name, roles, maintenance }): Member[] => {
    const observed = find(name);
    const node = nodes.find(({ metadata }) => metadata.name === observed?.name);
    if (!observed || !node) return [];
    const { bootID, machineID } = node.status?.nodeInfo ?? {};
    const member = {
      name,
      nodeName: observed.name,
      isControl: roles.includes('control'),
      inMaintenance: maintenance === true,
      isReady: observed.ready,
      isCordonedByHand: isCordonedByHand(node),
      reported: { id: bootID, machineId: machineID || undefined },
      boot: boots.get(name) ?? unknown('It was not asked.'),
      mark: markOf(node),
    };
    return [member];
  });
  return { members, size: nodes.length, ownBootId: await ownBootId(), now: new Date() };
}
