// The data that goes with a node.

import { groupBy } from '../../base/lists.ts';
import { namesOf } from '../../model/topology/nodes.ts';
import type { Impact, PartialReport, UnknownImpact } from './report.ts';
import type { LiveNode } from './snapshot/nodes.ts';
import type { Pod } from './snapshot/pods.ts';
import type { Snapshot } from './snapshot/snapshot.ts';
import { canMount, type Volume } from './snapshot/volumes.ts';
import { causedBy, someOf } from './wording.ts';

/** A volume whose data is on a node, and that is someone's. */
interface LocalVolume {
  readonly volume: Volume;
  /** Its claim's, or its own if the claim has been deleted. */
  readonly subject: string;
  readonly mounters: readonly Pod[];
}

export function dataImpacts(snapshot: Snapshot, departing: readonly string[]): PartialReport {
  if (departing.length === 0) return {};
  const gone = new Set(departing);
  const leaving = snapshot.nodes.filter(({ name }) => gone.has(name));
  const staying = snapshot.nodes.filter(({ name }) => !gone.has(name));
  function lostWith({ volume, mounters }: LocalVolume): string[] {
    if (volume.livesOn === 'mounter') {
      return mounters.flatMap(({ node = '' }) => (gone.has(node) ? node : []));
    }
    const nodes = namesOf(leaving.filter((node) => canMount(node, volume)));
    return nodes.length > 0 && staying.some((node) => canMount(node, volume)) ? [] : nodes;
  }
  function mayBeOnEither(volume: Volume): boolean {
    if (volume.livesOn === 'mounter') return true;
    const mayMount = (node: LiveNode): boolean => canMount(node, volume);
    return volume.isFolder && leaving.some(mayMount) && staying.some(mayMount);
  }
  const volumes = localVolumesOf(snapshot);
  const unplaced = volumes.filter(
    ({ volume, mounters }) => !mounters.some(({ node }) => node) && mayBeOnEither(volume),
  );
  return {
    impacts: volumes.flatMap((local) => loss(local, lostWith(local))),
    unknown: unplaced.map(unlocated),
  };
}

function localVolumesOf({ pods, claims, volumes }: Snapshot): LocalVolume[] {
  const mounters = groupBy(pods, (pod) => pod.claims);
  const byVolume = new Map([...claims.values()].map((claim) => [claim.volume, claim]));
  return [...volumes.values()].flatMap((volume) => {
    const named = claims.get(volume.claim ?? '');
    // A claim of that name may be a newer one, with another volume.
    const claim = byVolume.get(volume.subject) ?? (named?.volume ? undefined : named);
    if (!volume.livesOn || !(claim || volume.claim) || claim?.isEphemeral) return [];
    const { subject } = claim ?? volume;
    return [{ volume, subject, mounters: mounters.get(subject) ?? [] }];
  });
}

/** `20Gi, mounted by StatefulSet/shop/postgres`. */
export function describeUse(size: string | undefined, mounters: readonly string[]): string {
  return `${size ?? 'size unknown'}, mounted by ${someOf(mounters) || 'no pod'}`;
}

function loss({ volume, subject, mounters }: LocalVolume, nodes: readonly string[]): Impact[] {
  if (nodes.length === 0) return [];
  const owners = mounters.map(({ owner }) => owner);
  const use = describeUse(volume.size, owners);
  const message = `The only copy of its data is on ${someOf(nodes)} (${use}).`;
  const remedy = 'Copy the data to a volume elsewhere first, or delete it if it is not needed.';
  return [{ kind: 'data-lost', ...causedBy(nodes), subject, message, remedy }];
}

function unlocated({ subject }: LocalVolume): UnknownImpact {
  return {
    subject,
    message: 'Its data is in a folder of some node, and nothing says of which.',
    remedy: 'Find the folder, and give the volume an affinity to that node alone.',
  };
}
