import type { V1ResourceQuota } from '@kubernetes/client-node';
import { groupBy } from '../../../base/lists.ts';
import {
  type KubeObject,
  type ObjectOf,
  subjectOf,
  type Wire,
} from '../../../systems/kubernetes/kinds.ts';
import type { Reader } from '../reader.ts';
import { type Budget, budgetOf, readBudgets } from './budgets.ts';
import { readControllers } from './controllers.ts';
import type { LiveNode } from './nodes.ts';
import { PodIndex } from './pod-index.ts';
import { daemonOf, type Pod, podOf, type RelatedObjects } from './pods.ts';
import { resourcesOf } from './resources.ts';
import { blockingFinalizer } from './unmodelled.ts';
import { readAttachLimits, readClaims, readVolumes } from './volumes.ts';

/** What runs in a cluster, with no more of each object than a simulation needs. */
export interface Snapshot extends Pick<RelatedObjects, 'claims' | 'volumes'> {
  readonly nodes: readonly LiveNode[];
  readonly pods: readonly Pod[];
  /** The pods that are being deleted, and that a finalizer holds back. */
  readonly terminating: readonly Pod[];
  /** One for each DaemonSet. */
  readonly daemons: readonly Pod[];
  readonly index: PodIndex;
  readonly budgetsOf: ReadonlyMap<Pod, readonly Budget[]>;
}

export const UNFINISHED = 'status.phase!=Succeeded,status.phase!=Failed';

/** What cannot be read is missing from it, and the reader says so. */
export async function readSnapshot(reader: Reader, nodes: readonly LiveNode[]): Promise<Snapshot> {
  const [controllers, claims, volumes, limits, namespaces, quotas] = await Promise.all([
    readControllers(reader),
    readClaims(reader),
    readVolumes(reader),
    readAttachLimits(reader),
    reader.list(
      { kind: 'Namespace' },
      ({ metadata }) => [metadata.name, metadata.labels ?? {}] as const,
    ),
    reader.list({ apiVersion: 'v1', kind: 'ResourceQuota' }, overrunOf),
  ]);
  const related: RelatedObjects = {
    controllers,
    claims: bySubject(claims),
    volumes: bySubject(volumes),
    limited: new Set([...limits.values()].flatMap(Object.keys)),
  };
  const unlimited = Object.fromEntries([...related.limited].map((name) => [name, Infinity]));
  const [found = [], budgets = []] = await Promise.all([
    reader.list({ kind: 'Pod', fieldSelector: UNFINISHED }, (pod) => classify(pod, related)),
    readBudgets(reader),
  ]);
  const active = found.flatMap(({ active }) => active ?? []);
  const pods = withSharedUnknowns(active, related, new Map(quotas?.flat()));
  const index = new PodIndex(pods, new Map(namespaces));
  return {
    claims: related.claims,
    volumes: related.volumes,
    nodes: nodes.map((node) => ({
      ...node,
      allocatable: { ...node.allocatable, ...unlimited, ...limits.get(node.name) },
    })),
    pods,
    terminating: found.flatMap(({ terminating }) => terminating ?? []),
    daemons: [...controllers.values()].flatMap(daemonOf),
    index,
    budgetsOf: groupBy(
      budgets.map((budget) => budgetOf(budget, index)),
      (budget) => budget.pods,
    ),
  };
}

function classify(
  object: ObjectOf<'Pod'>,
  related: RelatedObjects,
): { readonly active?: Pod; readonly terminating?: Pod } {
  const pod = podOf(object, related);
  if (!object.metadata.deletionTimestamp) return { active: pod };
  const whyUnknown = blockingFinalizer(object);
  if (whyUnknown) return { terminating: { ...pod, whyUnknown } };
  // Other controllers have made its replacement already.
  return pod.controllerKind === 'StatefulSet' ? { active: { ...pod, isReady: false } } : {};
}

/** Adds the unknowns that no pod shows by itself. `overrun` holds a quota for each namespace. */
function withSharedUnknowns(
  pods: readonly Pod[],
  { claims }: RelatedObjects,
  overrun: ReadonlyMap<string, string>,
): Pod[] {
  const mounters = groupBy(pods, (pod) => [...new Set(pod.claims)]);
  const isContested = (claim: string): boolean =>
    Boolean(claims.get(claim)?.isExclusive) && (mounters.get(claim)?.length ?? 0) > 1;
  const unready = groupBy(pods, (pod) =>
    pod.isReady || pod.ordinal === undefined ? [] : [pod.owner],
  );
  return pods.map((pod) => {
    const earlier = unready.get(pod.owner)?.find(({ ordinal = 0 }) => ordinal < (pod.ordinal ?? 0));
    const quota = overrun.get(pod.namespace);
    const shared = pod.claims.find(isContested);
    const whyUnknown =
      pod.whyUnknown ??
      (quota && `${quota} is exceeded, and may refuse a new pod`) ??
      (earlier && `It makes no later pod again while ${earlier.subject} is not Ready`) ??
      (shared && `It shares ${shared}, which only one node at a time can mount`);
    return whyUnknown ? { ...pod, whyUnknown } : pod;
  });
}

/** A replacement takes its forerunner's share, so only a quota that is overrun can refuse it. */
function overrunOf({ metadata, status }: KubeObject & Wire<V1ResourceQuota>): [string, string][] {
  const used = resourcesOf(status?.used);
  const isOverrun = Object.entries(resourcesOf(status?.hard)).some(
    ([name, most]) => (used[name] ?? 0) > most,
  );
  return isOverrun ? [[metadata.namespace ?? '', subjectOf('ResourceQuota', metadata)]] : [];
}

function bySubject<T extends { readonly subject: string }>(items: T[] = []): Map<string, T> {
  return new Map(items.map((item) => [item.subject, item]));
}
