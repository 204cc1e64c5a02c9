import { valueAt } from '../../../base/yaml/value.ts';
import { type ObjectOf, subjectOf } from '../../../systems/kubernetes/kinds.ts';
import { prunerOf, type Reader } from '../reader.ts';
import { controllerRefOf } from './controllers.ts';
import type { LabelledNode } from './nodes.ts';
import type { Resources } from './resources.ts';
import { matchesTerms, type NodeTerms } from './selectors.ts';

export interface Volume {
  readonly subject: string;
  /** The claim that has it or had it. */
  readonly claim?: string;
  readonly size?: string;
  /** A node must match each of these to mount it. */
  readonly affinity: readonly NodeTerms[];
  /**
   * `affinity` if its data is on the nodes that may mount it, and `mounter` if it is on whichever
   * node did mount it. Undefined for a volume on the network.
   */
  readonly livesOn?: 'affinity' | 'mounter';
  /** Whether it is a path of whichever node mounts it, and so need not hold the same on each. */
  readonly isFolder: boolean;
  readonly driver?: string;
}

export interface Claim {
  readonly subject: string;
  readonly size?: string;
  /** The volume's subject. */
  readonly volume?: string;
  /** Whether only one node at a time can mount it. */
  readonly isExclusive: boolean;
  /** Whether it is a pod's scratch space, and goes with the pod. */
  readonly isEphemeral: boolean;
  /** The Helm release that holds it, and deletes it once the chart drops it. */
  readonly release?: string;
  /** The objects whose deletion deletes it. */
  readonly owners: readonly string[];
}

const ZONE = /(?:^|[/.-])(?:zone|region)$/;
const ZONE_LABELS = ['topology.kubernetes.io/zone', 'topology.kubernetes.io/region'];

export function readVolumes(reader: Reader): Promise<Volume[] | undefined> {
  return reader.list({ kind: 'PersistentVolume' }, volumeOf);
}

export function readClaims(reader: Reader): Promise<Claim[] | undefined> {
  return reader.list({ kind: 'PersistentVolumeClaim' }, claimOf);
}

export function canMount(node: LabelledNode, { affinity }: Volume): boolean {
  return affinity.every((terms) => matchesTerms(node, terms));
}

/** The resource that stands for the volumes that a CSI driver attaches to a node. */
export function attachments(driver: string): string {
  return `volumes of ${driver}`;
}

/** How many volumes each node can attach, for the drivers that set a limit. */
export async function readAttachLimits(reader: Reader): Promise<Map<string, Resources>> {
  const query = { apiVersion: 'storage.k8s.io/v1', kind: 'CSINode' };
  const limits = await reader.list(query, (node): [string, Resources] => {
    const entries = [valueAt(node, ['spec', 'drivers'])].flat().flatMap((driver) => {
      const limit = valueAt(driver, ['allocatable', 'count']);
      return typeof limit === 'number'
        ? [[attachments(`${valueAt(driver, ['name'])}`), limit]]
        : [];
    });
    return [node.metadata.name, Object.fromEntries(entries)];
  });
  return new Map(limits);
}

function volumeOf({ metadata, spec = {} }: ObjectOf<'PersistentVolume'>): Volume {
  const { claimRef, capacity, nodeAffinity, hostPath, local, csi } = spec;
  const terms = nodeAffinity?.required?.nodeSelectorTerms;
  const zones = ZONE_LABELS.flatMap((key): NodeTerms[] => {
    const values = metadata.labels?.[key]?.split('__');
    return values ? [[{ matchExpressions: [{ key, operator: 'In', values }] }]] : [];
  });
  const keys = terms?.flatMap(({ matchExpressions = [], matchFields = [] }) =>
    [...matchExpressions, ...matchFields].map(({ key }) => key),
  );
  // A disk of a zone outlives the zone's last node.
  const isOnNode = terms && (local || hostPath || keys?.some((key) => !ZONE.test(key)));
  return {
    subject: subjectOf('PersistentVolume', metadata),
    claim:
      claimRef?.name && subjectOf('PersistentVolumeClaim', { ...claimRef, name: claimRef.name }),
    size: capacity?.storage,
    affinity: terms ? [terms, ...zones] : zones,
    livesOn: isOnNode ? 'affinity' : hostPath && 'mounter',
    // To offer it to many nodes at once is to say that they share it.
    isFolder: Boolean(local ?? hostPath) && isExclusive(spec.accessModes),
    driver: csi?.driver,
  };
}

function claimOf(claim: ObjectOf<'PersistentVolumeClaim'>): Claim {
  const { metadata, spec = {}, status } = claim;
  return {
    subject: subjectOf('PersistentVolumeClaim', metadata),
    size: status?.capacity?.storage ?? spec.resources?.requests?.storage,
    volume: spec.volumeName && subjectOf('PersistentVolume', { name: spec.volumeName }),
    isExclusive: isExclusive(spec.accessModes),
    isEphemeral: controllerRefOf(claim)?.kind === 'Pod',
    release: prunerOf(claim),
    owners: (metadata.ownerReferences ?? []).map(({ kind, name }) =>
      subjectOf(kind, { ...metadata, name }),
    ),
  };
}

function isExclusive(accessModes: readonly string[] = []): boolean {
  return !accessModes.some((mode) => mode.endsWith('Many'));
}
