// Decides which nodes a rolling reboot takes, and in which order. It reads and changes nothing.
import { CadastreError } from '../../base/errors.ts';
import { listOf, quote, suggest } from '../../base/text.ts';
import { namesOf } from '../../model/topology/nodes.ts';
import type { Node, Topology } from '../../model/topology/topology.ts';
import type { Reading } from '../../systems/kubernetes/observation.ts';
import type { Boot } from './boots.ts';
import type { RebootMark } from './marks.ts';

export interface RebootRequest {
  /** With none, every node that is not in maintenance. */
  readonly nodes: readonly string[];
  readonly ifNeeded?: boolean;
}

/** A declared node that is in the cluster. */
export interface Member {
  readonly name: string;
  /** What the cluster calls it. */
  readonly nodeName: string;
  readonly isControl: boolean;
  readonly inMaintenance: boolean;
  readonly isReady: boolean;
  readonly isCordonedByHand: boolean;
  /** What its kubelet last reported. */
  readonly reported: Partial<Pick<Boot, 'id' | 'machineId'>>;
  /** What the host at its address says. */
  readonly boot: Reading<Boot>;
  readonly mark?: RebootMark;
}

export interface Situation {
  readonly members: readonly Member[];
  /** How many Nodes the cluster has, declared or not. */
  readonly size: number;
  readonly ownBootId?: string;
  readonly now: Date;
}

export interface Turn {
  readonly member: Member;
  /** The boot that it is to leave. */
  readonly boot: string;
  /** Whether an earlier run rebooted it, so that only the waiting is left. */
  readonly hasRebooted: boolean;
  readonly drains: boolean;
  /** The control node that drains it, and that asks etcd and Ceph. */
  readonly helper: string;
}

export interface RebootPlan {
  readonly turns: readonly Turn[];
  readonly skipped: readonly { readonly member: Member; readonly reason: string }[];
  /** Whose progress is forgotten once the run passes, so that no later run skips them. */
  readonly finished: readonly Member[];
}

/** An older reboot is not the one that is being asked for. */
const RESUMABLE_MS = 7 * 24 * 60 * 60 * 1000;
const FEWEST_MEMBERS_TO_SPARE_ONE = 3;

export function chooseNodes({ name, nodes }: Topology, request: RebootRequest): Node[] {
  for (const asked of request.nodes) {
    const node = nodes.find((each) => each.name === asked);
    if (!node) {
      const problem = `${name} has no node ${quote(asked)}.`;
      throw new CadastreError(problem, suggest(asked, namesOf(nodes)));
    }
    if (node.maintenance) {
      const remedy = 'Reboot it by hand, or end its maintenance first.';
      throw new CadastreError(`${asked} is in maintenance, so it is left alone.`, remedy);
    }
  }
  return request.nodes.length > 0
    ? nodes.filter((node) => request.nodes.includes(node.name))
    : nodes.filter(({ maintenance, retire }) => !maintenance && !retire);
}

/** Refuses with a CadastreError what could not be seen through. */
export function planReboot(
  chosen: readonly string[],
  { ifNeeded }: RebootRequest,
  situation: Situation,
): RebootPlan {
  refuseUnfinished(chosen, situation);
  const candidates = chosen.map((name) => candidateOf(name, situation));
  const isDone = ({ member, hasRebooted }: Candidate): boolean =>
    hasRebooted && member.mark?.done === true;
  // To ask only for nodes that are done is to ask anew.
  const isResumed = !candidates.every(isDone);
  const reasonToSkip = (candidate: Candidate): string | undefined => {
    const { member, boot } = candidate;
    if (isResumed && isDone(candidate)) {
      return `The run that this one goes on from rebooted it, at ${member.mark?.began}.`;
    }
    const isNeeded = !ifNeeded || boot.asksForReboot || isUnfinished(member);
    return isNeeded ? undefined : 'It does not ask for a reboot.';
  };
  const turns = candidates
    .filter((candidate) => !reasonToSkip(candidate))
    .toSorted((left, right) => rankOf(left.member) - rankOf(right.member))
    .map((candidate) => turnOf(candidate, situation));
  refuseLossOfQuorum(turns, situation);
  const skipped = candidates.flatMap((candidate) => {
    const reason = reasonToSkip(candidate);
    return reason ? [{ member: candidate.member, reason }] : [];
  });
  const finished = situation.members.filter(
    (member) => member.mark?.done || turns.some((turn) => turn.member === member),
  );
  return { turns, skipped, finished };
}

/** Whether etcd can keep its majority without one control node. */
export function canSpareControlNode(members: readonly Member[]): boolean {
  return members.filter(({ isControl }) => isControl).length >= FEWEST_MEMBERS_TO_SPARE_ONE;
}

interface Candidate {
  readonly member: Member;
  readonly boot: Boot;
  readonly hasRebooted: boolean;
}

function candidateOf(name: string, { members, now }: Situation): Candidate {
  const member = members.find((each) => each.name === name);
  if (!member) {
    const remedy = 'Run "up" to join it, or name the other nodes.';
    throw new CadastreError(`The cluster has no Node for ${name}.`, remedy);
  }
  const { boot, mark } = member;
  if (boot.state === 'unknown') {
    const state = isUnfinished(member) ? 'has not returned from its reboot' : 'does not answer';
    throw new CadastreError(
      `${name} ${state} (${boot.reason}).`,
      'Bring it back, or set "maintenance: true" there to go on without it.',
    );
  }
  if (!isAtItsAddress(member)) {
    throw new CadastreError(
      `The host at the address of ${name} is not the machine that its Node reports.`,
      'Check its address. If it has only just booted, try again in a minute.',
    );
  }
  const isRecent = mark !== undefined && now.getTime() - Date.parse(mark.began) < RESUMABLE_MS;
  const hasRebooted = isRecent && mark.boot !== boot.value.id && !boot.value.asksForReboot;
  return { member, boot: boot.value, hasRebooted };
}

/** Clones share a machine ID, so it counts only where the kubelet may be a boot behind. */
function isAtItsAddress(member: Member): boolean {
  const { boot, reported, isReady } = member;
  if (boot.state === 'unknown') return false;
  const mayLag = !isReady || isUnfinished(member);
  return boot.value.id === reported.id || (mayLag && boot.value.machineId === reported.machineId);
}

function isUnfinished({ mark }: Member): boolean {
  return mark !== undefined && !mark.done;
}

/** What is down already goes first. Then the workers, so that a bad kernel shows on one of them. */
function rankOf(member: Member): number {
  return [isUnfinished(member), !member.isReady, !member.isControl, true].indexOf(true);
}

function turnOf({ member, boot, ...candidate }: Candidate, situation: Situation): Turn {
  if (boot.id === situation.ownBootId) {
    throw new CadastreError(
      `Cadastre is running on ${member.name}, and could not see its reboot through.`,
      'Run it from another machine, or name the other nodes.',
    );
  }
  const earlier = candidate.hasRebooted && isUnfinished(member) ? member.mark : undefined;
  return {
    member,
    boot: earlier?.boot ?? boot.id,
    hasRebooted: earlier !== undefined,
    // Only a kubelet that runs can stop its pods, and those of a lone node have nowhere to go.
    drains: !earlier && member.isReady && situation.size > 1,
    helper: helperOf(member, situation.members),
  };
}

/** Another node is best, since its answers show that the API will be there during the reboot. */
function helperOf(member: Member, members: readonly Member[]): string {
  const controls = members.filter((each) => each.isControl && isAtItsAddress(each));
  const others = controls.filter((each) => each !== member);
  const helper =
    others.find((each) => each.isReady && !isUnfinished(each)) ??
    controls.find((each) => each.isReady || each === member) ??
    controls[0];
  if (helper) return helper.name;
  throw new CadastreError(
    `No control node answers over SSH, and one is needed to drain ${member.name}.`,
    'Run "doctor" to see why.',
  );
}

function refuseUnfinished(chosen: readonly string[], { members }: Situation): void {
  const left = members.find(
    (member) => isUnfinished(member) && !member.inMaintenance && !chosen.includes(member.name),
  );
  if (!left) return;
  throw new CadastreError(
    `An earlier reboot stopped at ${left.name}, and only one node is taken at a time.`,
    `Name ${left.name} too, or set "maintenance: true" there to go on without it.`,
  );
}

/** This refuses before the first worker is taken. etcd itself is asked before each control node. */
function refuseLossOfQuorum(turns: readonly Turn[], { members }: Situation): void {
  const taken = turns.map(({ member }) => member);
  const next = taken.find(({ isControl, isReady }) => isControl && isReady);
  if (!next || !canSpareControlNode(members)) return;
  const controls = members.filter(({ isControl }) => isControl);
  const down = controls.filter((member) => !member.isReady && !taken.includes(member));
  if (controls.length - down.length - 1 > controls.length / 2) return;
  throw new CadastreError(
    `A reboot of ${next.name} would cost etcd its majority, with ${listOf(namesOf(down))} not Ready.`,
    'Bring that back or retire it, or name only workers.',
  );
}
