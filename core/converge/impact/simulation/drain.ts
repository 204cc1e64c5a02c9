import type { Pod } from '../snapshot/pods.ts';
import type { SimulatedNode } from './node.ts';
import type { Simulation } from './simulation.ts';

const STALE = 'Its controller has not seen its last edit, and nothing is evicted until it has';
const OPERATED = 'It holds the drain until its operator has handed over to another pod';

/**
 * As `kubectl drain --ignore-daemonsets`: it lists the node's pods once, and tries each until it is
 * evicted. Where the real one would hang, this notes why and goes on, to find the rest.
 */
export function drain(
  simulation: Simulation,
  host: SimulatedNode,
  cause: 'drain' | 'forced-drain',
): void {
  const { health, strategy } = simulation;
  host.isCordoned = true;
  let left = strategy.order(host.pods).filter(({ fate }) => fate !== 'daemon' && fate !== 'static');
  noteUnknowns(simulation, host, left);
  while (left.length > 0) {
    const refused: Pod[] = [];
    for (const pod of left) {
      if (health.mayEvict(pod)) simulation.displace(pod, host, cause);
      else refused.push(pod);
      if (strategy.schedulesAtOnce()) simulation.schedule();
    }
    // A drain waits for a replacement only where a budget makes it.
    const budgets = new Set(refused.flatMap((pod) => health.budgetsOver(pod)));
    const awaited = [...budgets].flatMap(({ pods }) => pods);
    simulation.schedule(awaited);
    const hasWaited = health.settle(awaited);
    if (!hasWaited && refused.length === left.length) break;
    left = refused;
  }
  for (const pod of left) noteRefusal(simulation, host, pod);
  for (const pod of left) simulation.displace(pod, host, cause);
  simulation.schedule();
}

function noteUnknowns(simulation: Simulation, { name }: SimulatedNode, pods: readonly Pod[]): void {
  for (const pod of simulation.snapshot.terminating) {
    if (pod.node === name && pod.whyUnknown)
      simulation.noteUnknown(pod, name, pod.whyUnknown, pod.subject);
  }
  for (const pod of pods) {
    for (const { isStale, subject } of simulation.health.budgetsOver(pod)) {
      if (isStale) simulation.noteUnknown(pod, name, STALE, subject);
    }
  }
}

function noteRefusal(simulation: Simulation, { name: node }: SimulatedNode, pod: Pod): void {
  const { health, problems } = simulation;
  const budgets = health.budgetsOver(pod);
  // CloudNativePG guards its primary so, and promotes a standby once the node is cordoned.
  const [first, second] = budgets;
  if (first?.owner === pod.owner && !second && health.serving(pod.owner) > 1) {
    simulation.noteUnknown(pod, node, OPERATED, first.subject);
    return;
  }
  for (const budget of budgets) {
    const others = budgets.filter((other) => other !== budget);
    problems.push(
      others.length > 0
        ? { type: 'overlap', pod, node, budget, others }
        : { type: 'budget', pod, node, budget, healthy: health.healthy(budget) },
    );
  }
}
