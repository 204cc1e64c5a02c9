import type { Topology } from '../../model/topology/topology.ts';
import { canSpareControlNode, type RebootPlan, type Situation, type Turn } from './plan.ts';

/** A line for each turn, such as `w1: drain, reboot, uncordon`. */
export function describeTurns(
  { turns }: RebootPlan,
  { members }: Situation,
  { network }: Topology,
): string[] {
  // With no balancer, the API's name leads to the first control node.
  const sole = network.control_plane_lb ? undefined : members.find(({ isControl }) => isControl);
  return turns.map((turn) => {
    const { member, hasRebooted } = turn;
    const isNeeded = member === sole || (member.isControl && !canSpareControlNode(members));
    const outage = isNeeded && !hasRebooted ? ' (the API is down meanwhile)' : '';
    const ending = member.isCordonedByHand ? 'leave cordoned' : 'uncordon';
    return `${member.name}: ${beginningOf(turn)}${outage}, ${ending}`;
  });
}

function beginningOf({ member, hasRebooted, drains }: Turn): string {
  if (hasRebooted) return 'wait for it after its earlier reboot';
  if (drains) return 'drain, reboot';
  return `reboot with no drain, since it is ${member.isReady ? 'the only node' : 'not Ready'}`;
}
