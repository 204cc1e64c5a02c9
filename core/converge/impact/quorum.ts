import { count } from '../../base/text.ts';
import { CONTROL_KEY } from '../../model/topology/marks.ts';
import { namesOf } from '../../model/topology/nodes.ts';
import type { NodeChanges } from './changes.ts';
import type { Impact } from './report.ts';
import type { Snapshot } from './snapshot/snapshot.ts';
import { someOf } from './wording.ts';

/** Whether each of etcd's members is up, by its node. */
type Members = Map<string, boolean>;

const ETCD_LABEL = 'node-role.kubernetes.io/etcd';

/** The first change with which etcd loses its quorum. Nothing after it would happen. */
export function quorumImpacts(snapshot: Snapshot, changes: NodeChanges): Impact[] {
  const [first] = problems(membersOf(snapshot), changes);
  return first ? [first] : [];
}

/** A member is down if its node is not Ready, or its pod. Some installers label their members. */
function membersOf({ nodes, pods }: Snapshot): Members {
  const etcd = new Map(
    pods
      .filter(({ namespace, labels }) => namespace === 'kube-system' && labels.component === 'etcd')
      .map(({ node, isReady }) => [node, isReady]),
  );
  const labelled = nodes.filter(({ labels }) => ETCD_LABEL in labels);
  const members =
    labelled.length > 0
      ? labelled
      : nodes.filter(({ name, roles }) => roles.includes('control') || etcd.has(name));
  return new Map(members.map(({ name, ready }) => [name, ready && (etcd.get(name) ?? true)]));
}

function* problems(members: Members, changes: NodeChanges): Generator<Impact> {
  const among = (names: readonly string[]): string[] => names.filter((name) => members.has(name));
  for (const node of among(changes.fail)) {
    members.set(node, false);
    yield* unlessQuorate(members, node, 'Without it');
  }
  for (const node of among(changes.forget)) members.delete(node);
  for (const node of among(changes.reboot)) yield* restart(members, node, 'While it reboots');
  for (const node of among(changes.upgrade)) {
    yield* restart(members, node, 'While it upgrades');
    yield* unlessWhole(members, node, 'upgrade');
  }
  for (const node of namesOf(changes.join.filter(({ labels }) => CONTROL_KEY in labels))) {
    yield* unlessWhole(members, node, 'join');
    members.set(node, true);
  }
  // A node goes into maintenance to be switched off.
  for (const node of among(changes.maintenance)) {
    members.set(node, false);
    yield* unlessQuorate(members, node, 'Once it is switched off');
  }
  for (const node of among(changes.retire)) {
    members.delete(node);
    yield* unlessQuorate(members, node, 'Once it has retired');
  }
}

/** A lone member has no quorum to keep: the API pauses, and the pods run on. */
function restart(members: Members, node: string, when: string): Impact[] {
  return members.size > 1 ? unlessQuorate(new Map(members).set(node, false), node, when) : [];
}

function unlessQuorate(members: Members, node: string, when: string): Impact[] {
  const down = downOf(members);
  const up = members.size - down.length;
  const needed = Math.floor(members.size / 2) + 1;
  if (up >= needed) return [];
  const others = down.filter((name) => name !== node);
  const state = `${up} of its ${count(members.size, 'member')} up, and it needs ${needed}`;
  const remedy =
    others.length > 0
      ? `Keep ${someOf(others)} up, or repair it first.`
      : 'Run three control nodes.';
  return [quorum(node, `${when}, etcd would have ${state}.`, remedy)];
}

function unlessWhole(members: Members, node: string, verb: string): Impact[] {
  const down = someOf(downOf(members).filter((name) => name !== node));
  if (!down) return [];
  const message = `etcd is down on ${down}, and kubeadm does not ${verb} a control node until it is whole.`;
  return [quorum(node, message, `Repair or retire ${down} first.`)];
}

function downOf(members: Members): string[] {
  return [...members].flatMap(([name, isUp]) => (isUp ? [] : name));
}

function quorum(node: string, message: string, remedy: string): Impact {
  return { kind: 'quorum', node, subject: `Node/${node}`, message, remedy };
}
