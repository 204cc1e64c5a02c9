// Plays the changes to the nodes on a copy of the cluster, in the order of install.yaml.
import type { NodeChanges } from '../changes.ts';
import { toleratesForGood } from '../snapshot/selectors.ts';
import type { Snapshot } from '../snapshot/snapshot.ts';
import { drain } from './drain.ts';
import { SimulatedNode } from './node.ts';
import type { PodProblem } from './problem.ts';
import { relabel, restartStranded } from './relabel.ts';
import { Simulation } from './simulation.ts';
import type { Strategy } from './strategy.ts';

export interface SimulationResult {
  readonly problems: readonly PodProblem[];
  /** What it cost, in pods and in checks of a pod against a node. */
  readonly work: number;
}

const UNREACHABLE = { key: 'node.kubernetes.io/unreachable', effect: 'NoExecute' };
const UNDRAINABLE =
  'Its node is silent. If the host still answers over SSH, it is drained, and no pod there stops';

export function simulate(
  snapshot: Snapshot,
  changes: NodeChanges,
  strategy: Strategy,
): SimulationResult {
  const simulation = new Simulation(snapshot, strategy);
  const { scheduler } = simulation;
  simulation.settle();

  fail(simulation, scheduler.named(changes.fail));
  for (const host of scheduler.named(changes.forget)) forget(simulation, host);
  if (changes.forget.length > 0) simulation.settle();
  for (const host of scheduler.named(changes.reboot)) cycle(simulation, host, { stopsPods: true });
  for (const host of scheduler.named(changes.upgrade))
    cycle(simulation, host, { stopsPods: false });
  for (const node of changes.join) scheduler.addHost(new SimulatedNode(node));
  const stranded = [...new Set([...changes.label, ...changes.taint])].flatMap((marks) =>
    scheduler.named([marks.name]).flatMap((host) => relabel(simulation, host, marks)),
  );
  simulation.schedule(scheduler.waiting);

  // From here on nothing waits for a pod to start, so these nodes leave as good as together.
  for (const host of scheduler.named(changes.uncordon)) reopen(simulation, host);
  const resting = scheduler.named(changes.maintenance);
  for (const host of resting) host.isCordoned = true;
  for (const host of resting.filter(({ isUp }) => isUp)) drain(simulation, host, 'drain');
  for (const host of scheduler.named(changes.retire)) {
    drain(simulation, host, 'forced-drain');
    remove(simulation, host);
  }
  simulation.settle();
  simulation.noteWaiting('for-good');
  restartStranded(simulation, stranded);
  return { problems: simulation.problems, work: scheduler.work + snapshot.pods.length };
}

/** The Nodes stay, and so do the pods that Kubernetes cannot be sure have stopped. */
function fail(simulation: Simulation, hosts: readonly SimulatedNode[]): void {
  for (const host of hosts) {
    host.isUp = false;
    host.taints = [...host.taints, UNREACHABLE, { ...UNREACHABLE, effect: 'NoSchedule' }];
    for (const pod of [...host.pods]) {
      const isHeld =
        pod.controllerKind === 'StatefulSet' ||
        toleratesForGood(pod.needs.tolerations, UNREACHABLE);
      if (isHeld && pod.fate === 'replaced') {
        simulation.problems.push({ type: 'held', pod, node: host.name });
      }
      simulation.displace(pod, host, 'loss');
    }
  }
}

function forget(simulation: Simulation, host: SimulatedNode): void {
  for (const pod of host.pods) {
    if (pod.fate === 'replaced') simulation.noteUnknown(pod, host.name, UNDRAINABLE);
  }
  remove(simulation, host);
}

/** Drains a node and gives it back. The only node of a cluster is not drained. */
function cycle(
  simulation: Simulation,
  host: SimulatedNode,
  { stopsPods }: { stopsPods: boolean },
): void {
  const { isCordoned } = host;
  if (simulation.scheduler.hosts.length > 1) drain(simulation, host, 'drain');
  simulation.noteWaiting('meanwhile');
  for (const pod of stopsPods ? host.pods : []) {
    if (pod.fate === 'static') continue;
    simulation.interrupt(pod, host.name);
    simulation.health.start(pod);
  }
  if (!isCordoned) reopen(simulation, host);
  simulation.settle();
}

function reopen(simulation: Simulation, host: SimulatedNode): void {
  host.isCordoned = false;
  simulation.scheduler.reconsider(host);
  simulation.schedule(simulation.scheduler.waiting);
}

/** Deletes a Node, and with it the pods that a drain left there or that came back. */
function remove(simulation: Simulation, host: SimulatedNode): void {
  simulation.scheduler.removeHost(host);
  for (const pod of [...host.pods]) simulation.displace(pod, host, 'loss');
  simulation.schedule();
}
