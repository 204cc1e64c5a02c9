import { listOf } from '../base/text.ts';
import { impliedByDisks } from '../model/resolve/resolve.ts';
import { sharedMetadataDevice } from '../model/steps/layers/rook.ts';
import { usesBuiltInPlaybooks } from '../model/steps/work.ts';
import { nodesWithRole } from '../model/topology/nodes.ts';
import { devicePath } from '../model/topology/quantities.ts';
import type { Disk, Node, Topology } from '../model/topology/topology.ts';
import { type CephMember, cephMembers, storageOverrideOf } from './ceph-members.ts';
import { type Change, change } from './change.ts';
import { same, transition } from './differences.ts';
import { hasSameDisks, mayBeOneDisk, ONE_DISK } from './disk-changes.ts';
import { stepNamed } from './installer.ts';
import type { Side } from './pairs.ts';

/** A node that Ceph has before a change, and that the topology still lists after it. */
interface KeptMember {
  readonly oldNode: Node;
  readonly newNode: Node;
  readonly old: CephMember;
  readonly now: CephMember | undefined;
}

const REMAKE = 'Its OSDs must be made again.';

/**
 * What Ceph loses or gains on the nodes that it has. An edit of a node's own `disks`, a node's
 * deletion and another backend are reported by themselves.
 */
export function cephChanges(before: Side, after: Side): Change[] {
  if (after.topology.storage.backend !== before.topology.storage.backend) return [];
  const members = leavesCephAlone(before, after) ? [] : keptMembers(before, after);
  const isInstalled = before.topology.layers.includes('ceph');
  const departures = members
    .filter(({ newNode }) => isInstalled || !newNode.retire)
    .flatMap(departure);
  const metadata = members.flatMap(metadataChange);
  if (metadata.some(({ risk }) => risk === 'destructive')) return [...departures, ...metadata];
  return [...departures, ...metadata, ...metadataSettingChange(before, after, metadata.length > 0)];
}

/** A quick test for the usual change to a large cluster, which at most adds nodes at the end. */
function leavesCephAlone(before: Side, after: Side): boolean {
  const sharedBy = (side: Side): unknown => [
    storageOverrideOf(side),
    sharedMetadataDevice(side.topology),
  ];
  const now = nodesWithRole(after.topology, 'storage');
  const isKept = (old: Node, index: number): boolean =>
    old.name === now[index]?.name && hasSameDisks(old, now[index]);
  return (
    same(sharedBy(before), sharedBy(after)) &&
    nodesWithRole(before.topology, 'storage').every(isKept)
  );
}

function keptMembers(before: Side, after: Side): KeptMember[] {
  const oldMembers = cephMembers(before);
  if (oldMembers.size === 0) return [];
  const newMembers = cephMembers(after);
  const newNodes = new Map(after.topology.nodes.map((node) => [node.name, node]));
  return before.topology.nodes.flatMap((oldNode) => {
    const old = oldMembers.get(oldNode.name);
    const newNode = newNodes.get(oldNode.name);
    return old && newNode ? [{ oldNode, newNode, old, now: newMembers.get(oldNode.name) }] : [];
  });
}

function departure(member: KeptMember): Change[] {
  const { old, now, newNode } = member;
  const gone = old.data.filter(
    (path) => !now?.data.includes(path) && !isListEdited(member, path, 'data'),
  );
  if (gone.length === 0) return [];
  const message = `Ceph loses ${listOf(gone)} of ${newNode.name}. ${causeOfDeparture(newNode)}`;
  return [change('disk-removed', message, newNode.name)];
}

function causeOfDeparture({ retire, roles }: Node): string {
  if (retire) return 'The node retires: check that the other nodes have room for its data.';
  if (roles.includes('storage')) return 'The list of nodes in layer_values leaves it out.';
  return 'The node no longer has the storage role, which workers get only while no node lists it. To keep the data, add storage to its roles.';
}

function metadataChange(member: KeptMember): Change[] {
  const { old, now, newNode } = member;
  if (!now || old.metadata === now.metadata) return [];
  const edit = transition({ before: old.metadata, after: now.metadata });
  const statement = `Ceph's metadata device on ${newNode.name} ${edit}.`;
  if (old.metadata === undefined) {
    return lists(newNode, now.metadata, 'metadata')
      ? []
      : [change('setting', `${statement} Only new OSDs use it.`, newNode.name)];
  }
  if (isListEdited(member, old.metadata, 'metadata')) return [];
  const isRenamed = now.metadata !== undefined && mayBeOneDisk(old.metadata, now.metadata);
  const consequence = isRenamed ? `${ONE_DISK} Otherwise its OSDs must be made again.` : REMAKE;
  return [change('disk-repurposed', `${statement} ${consequence}`, newNode.name)];
}

/** `storage.metadata_device` is also the variable `ceph_metadata_device` of every host. */
function metadataSettingChange(before: Side, after: Side, isTold: boolean): Change[] {
  const old = before.topology.storage.metadata_device;
  const now = after.topology.storage.metadata_device;
  if (old === now) return [];
  const edit = transition({ before: old, after: now });
  const followsDisks = [before, after].every(({ topology }) => isImplied(topology));
  const isReplaced = old !== undefined && devicePath(old) !== devicePath(now ?? '');
  if (isReplaced && !followsDisks && mayUseVariable(before)) {
    return [change('disk-repurposed', `Ceph's metadata device ${edit}. ${REMAKE}`)];
  }
  const comesWithDisk = followsDisks && !(old && now) && !hasOwnCephStep(after);
  return isTold || comesWithDisk ? [] : [change('setting', `ceph_metadata_device ${edit}.`)];
}

function isImplied({ nodes, storage: { metadata_device } }: Topology): boolean {
  return metadata_device === undefined || metadata_device === impliedByDisks(nodes).metadata_device;
}

/** Whether Ceph may have been given its metadata device other than through the listed disks. */
function mayUseVariable(side: Side): boolean {
  const storageNodes = nodesWithRole(side.topology, 'storage');
  return hasOwnCephStep(side) || storageNodes.some(({ disks }) => disks.length === 0);
}

function hasOwnCephStep(side: Side): boolean {
  const step = stepNamed(side, 'ceph');
  return step !== undefined && !usesBuiltInPlaybooks(step);
}

function isListEdited({ oldNode, newNode }: KeptMember, path: string, role: Disk['role']): boolean {
  return lists(oldNode, path, role) && !lists(newNode, path, role);
}

function lists({ disks }: Node, path: string | undefined, role: Disk['role']): boolean {
  return disks.some((disk) => disk.role === role && devicePath(disk.name) === path);
}
