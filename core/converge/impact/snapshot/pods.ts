import { type ObjectOf, subjectOf } from '../../../systems/kubernetes/kinds.ts';
import { type Controller, controllerRefOf } from './controllers.ts';
import { type PodSpec, type Requirements, requirementsOf } from './requirements.ts';
import { larger, sum } from './resources.ts';
import type { Labels } from './selectors.ts';
import { hostPathsOf, unmodelledIn } from './unmodelled.ts';
import { attachments, type Claim, type Volume } from './volumes.ts';

/**
 * What becomes of a pod that leaves its node. A drain passes over a `daemon` and a `static` pod.
 * Rook takes its own daemons away, and rewrites their budgets as it goes.
 */
export type Fate = 'replaced' | 'unmanaged' | 'fails-its-job' | 'daemon' | 'static' | 'rook';

/** A pod that has not ended. It also stands for the pod that replaces it. */
export interface Pod {
  readonly subject: string;
  readonly namespace: string;
  readonly labels: Labels;
  /** Its workload's subject, or its own. */
  readonly owner: string;
  /** Its direct controller's kind. */
  readonly controllerKind?: string;
  readonly node?: string;
  readonly isReady: boolean;
  /** Whether it has not started yet, so that no budget protects it. */
  readonly isPending: boolean;
  readonly priority: number;
  readonly fate: Fate;
  readonly needs: Requirements;
  readonly pinnedTo?: string;
  /** Its number, in a StatefulSet that makes its pods in order. */
  readonly ordinal?: number;
  readonly claims: readonly string[];
  readonly volumes: readonly Volume[];
  /** The folders of its node in which it may keep data, and the claims that are such folders. */
  readonly hostPaths: readonly string[];
  /** Why its eviction or its replacement cannot be foreseen. */
  readonly whyUnknown?: string;
}

/** What a pod refers to, each by its subject. */
export interface RelatedObjects {
  readonly controllers: ReadonlyMap<string, Controller>;
  readonly claims: ReadonlyMap<string, Claim>;
  readonly volumes: ReadonlyMap<string, Volume>;
  /** The resources of which some node can attach only so many. */
  readonly limited: ReadonlySet<string>;
}

const ROOK_DAEMON = /^rook-ceph-(?:osd|mon|crashcollector|exporter)$/;

export function podOf(pod: ObjectOf<'Pod'>, related: RelatedObjects): Pod {
  const { metadata, spec = { containers: [] }, status } = pod;
  const { namespace = '', labels = {} } = metadata;
  const subject = subjectOf('Pod', metadata);
  const ref = controllerRefOf(pod);
  const parent = ref && subjectOf(ref.kind, { namespace, name: ref.name });
  const controller = related.controllers.get(parent ?? '');
  const claims = claimsOf(namespace, spec);
  const volumes = claims.flatMap(
    (claim) => related.volumes.get(related.claims.get(claim)?.volume ?? '') ?? [],
  );
  const needs = requirementsOf(spec, labels, status);
  const requests = volumes
    .map(({ driver = '' }) => attachments(driver))
    .filter((resource) => related.limited.has(resource))
    .reduce((total, resource) => sum(total, { [resource]: 1 }), needs.requests);
  const fate = fateOf(pod, controller);
  return {
    subject,
    namespace,
    labels,
    owner: fate === 'static' ? subject : (controller?.workload ?? parent ?? subject),
    controllerKind: ref?.kind,
    node: spec.nodeName,
    isReady: !!status?.conditions?.some(
      ({ type, status }) => type === 'Ready' && status === 'True',
    ),
    isPending: status?.phase === 'Pending',
    priority: spec.priority ?? 0,
    fate,
    // A pod that was shrunk in place comes back at its template's size.
    needs: { ...needs, requests: larger(requests, controller?.needs?.requests ?? {}) },
    pinnedTo: controller?.pinnedTo,
    ordinal: controller?.isOrdered ? Number(metadata.name.split('-').at(-1)) : undefined,
    claims,
    volumes,
    hostPaths: [
      ...hostPathsOf(spec),
      ...volumes.flatMap(({ livesOn, isFolder, claim = '' }) =>
        livesOn === 'mounter' || isFolder ? claim : [],
      ),
    ],
    whyUnknown:
      volumes.length < claims.length
        ? 'It mounts a claim whose volume is not known'
        : unmodelledIn(pod, controller),
  };
}

/** The pod that a DaemonSet would put on a node. */
export function daemonOf({ subject, labels, needs }: Controller): Pod[] {
  const [kind, namespace = ''] = subject.split('/');
  if (kind !== 'DaemonSet' || !needs) return [];
  const state = { isReady: false, isPending: true, priority: 0, fate: 'daemon' } as const;
  const storage = { claims: [], volumes: [], hostPaths: [] };
  return [{ subject, owner: subject, namespace, labels, needs, ...state, ...storage }];
}

function claimsOf(namespace: string, { volumes = [] }: PodSpec): string[] {
  return volumes.flatMap(({ persistentVolumeClaim: claim }) =>
    claim ? [subjectOf('PersistentVolumeClaim', { namespace, name: claim.claimName })] : [],
  );
}

function fateOf(pod: ObjectOf<'Pod'>, controller: Controller | undefined): Fate {
  const { annotations = {}, labels = {} } = pod.metadata;
  const ref = controllerRefOf(pod);
  if ('kubernetes.io/config.mirror' in annotations) return 'static';
  if (!ref) return 'unmanaged';
  if (ref.kind === 'DaemonSet' && ref.apiVersion === 'apps/v1') return 'daemon';
  if (ROOK_DAEMON.test(labels.app ?? '')) return 'rook';
  return controller?.isOutOfRetries ? 'fails-its-job' : 'replaced';
}
