// The claims that Helm would delete, or that would go with an object that it deletes.

import { groupBy } from '../../base/lists.ts';
import { valueAt } from '../../base/yaml/value.ts';
import type { Repository } from '../../model/repository/repository.ts';
import { type AppliedRelease, appliedReleasesOf } from '../../model/steps/applied-releases.ts';
import type { Step } from '../../model/steps/step.ts';
import type { Topology } from '../../model/topology/topology.ts';
import type { ChartObject } from '../../review/charts/objects.ts';
import type { RenderOptions } from '../../review/pairs.ts';
import { type KubeObject, type ObjectOf, subjectOf } from '../../systems/kubernetes/kinds.ts';
import { describeUse } from './data.ts';
import { prunerOf, type Reader, releaseOf } from './reader.ts';
import type { Impact, PartialReport, UnknownImpact } from './report.ts';
import { readControllers } from './snapshot/controllers.ts';
import { type Pod, podOf } from './snapshot/pods.ts';
import { UNFINISHED } from './snapshot/snapshot.ts';
import { type Claim, readClaims } from './snapshot/volumes.ts';

export interface ChartSources {
  /** The version of the repository that holds the topology. */
  readonly repository: Repository;
  /** A pull request's base. Charts are fetched only from the places that it names. */
  readonly base?: Repository;
  readonly rendering: RenderOptions;
  /**
   * The steps whose releases differ from what was installed or reviewed before. Another step's
   * release is no unknown if it cannot be rendered. Left out, any may differ.
   */
  readonly changedSteps?: ReadonlySet<string>;
}

/** A claim that lasts only as long as a release holds `holder`. */
interface HeldClaim {
  readonly claim: Claim;
  readonly release: string;
  readonly holder: string;
  /** It stays if its StatefulSet goes, and may only go if that shrinks. */
  readonly outlivesHolder?: boolean;
}

interface Holder {
  readonly subject: string;
  readonly release?: string;
  /** The release that deletes it once the chart drops it. */
  readonly pruner?: string;
  /** The claims of a StatefulSet's replicas. One names no owner until its replica is removed. */
  readonly replicaClaims: readonly Claim[];
}

/** Only a release that has a claim to lose is rendered. */
export async function chartImpacts(
  reader: Reader,
  topology: Topology,
  steps: readonly Step[],
  sources: ChartSources | undefined,
): Promise<PartialReport> {
  const releases = steps
    .filter(({ kind }) => kind === 'layer')
    .flatMap((step) => appliedReleasesOf(topology, step));
  if (releases.length === 0) return {};
  const byRelease = groupBy(await readHeldClaims(reader), ({ release }) => [release]);
  const losses: HeldClaim[] = [];
  const unknown: UnknownImpact[] = [];
  for (const release of releases) {
    const held = byRelease.get(`${release.namespace}/${release.name}`);
    if (!held) continue;
    const { renderWanted } = await import('./rendering.ts');
    const { renderings, whyUnknown } = await renderWanted(topology, release, sources);
    const isSafe = (each: HeldClaim): boolean =>
      renderings.length > 0 && renderings.every((objects) => survives(each, objects));
    const atRisk = held.filter((each) => !isSafe(each));
    if (!whyUnknown) losses.push(...atRisk);
    else if (sources?.changedSteps?.has(release.step) ?? true) {
      unknown.push(...atRisk.map((each) => unsure(each, release, whyUnknown)));
    }
  }
  return { impacts: losses.length > 0 ? await describeLosses(reader, losses) : [], unknown };
}

async function readHeldClaims(reader: Reader): Promise<HeldClaim[]> {
  const claims = (await readClaims(reader)) ?? [];
  if (claims.length === 0) return [];
  const holders = await readHolders(reader, claims);
  const pruners = new Map(holders.map(({ subject, pruner }) => [subject, pruner]));
  const sets = groupBy(holders, ({ replicaClaims }) => replicaClaims);
  return claims.flatMap((claim) => {
    const namespace = `Namespace/${claim.subject.split('/')[1]}`;
    const owned = [claim.subject, ...claim.owners, namespace].flatMap((holder) => {
      const release = holder === claim.subject ? claim.release : pruners.get(holder);
      return release ? [{ claim, release, holder }] : [];
    });
    const scaled = (sets.get(claim) ?? []).flatMap(({ subject: holder, release }) =>
      release ? [{ claim, release, holder, outlivesHolder: true }] : [],
    );
    return [...owned, ...scaled];
  });
}

/** The owners that delete their claims, and the namespaces. */
async function readHolders(reader: Reader, claims: readonly Claim[]): Promise<Holder[]> {
  const byStem = groupBy(claims, ({ subject }) => [subject.replace(/-\d+$/, '')]);
  const databases = { apiVersion: 'postgresql.cnpg.io/v1', kind: 'Cluster' };
  const lists = await Promise.all([
    reader.list({ kind: 'Namespace' }, (namespace) => holderOf('Namespace', namespace)),
    reader.list({ kind: 'StatefulSet' }, (set) =>
      holderOf('StatefulSet', set, replicaClaimsOf(set, byStem)),
    ),
    reader.list(databases, (database) => holderOf(databases.kind, database)),
  ]);
  return lists.flatMap((list) => list ?? []);
}

function holderOf(kind: string, object: KubeObject, replicaClaims: Claim[] = []): Holder {
  const subject = subjectOf(kind, object.metadata);
  return { subject, release: releaseOf(object), pruner: prunerOf(object), replicaClaims };
}

function replicaClaimsOf(
  { metadata, spec }: ObjectOf<'StatefulSet'>,
  byStem: ReadonlyMap<string, readonly Claim[]>,
): Claim[] {
  return (spec?.volumeClaimTemplates ?? [])
    .map((template) => ({ ...metadata, name: `${template.metadata?.name}-${metadata.name}` }))
    .flatMap((stem) => byStem.get(subjectOf('PersistentVolumeClaim', stem)) ?? [])
    .filter((claim) => hasReplicaFor(claim, spec));
}

/** `spec` is a StatefulSet's. One that gives no number of replicas is not scaled down. */
function hasReplicaFor({ subject }: Claim, spec: unknown): boolean {
  const first = Number(valueAt(spec, ['ordinals', 'start']) ?? 0);
  const replicas = Number(valueAt(spec, ['replicas']) ?? Infinity);
  const ordinal = Number(subject.split('-').at(-1));
  return ordinal >= first && ordinal < first + replicas;
}

function survives(held: HeldClaim, objects: readonly ChartObject[]): boolean {
  const { claim, holder, outlivesHolder = false } = held;
  const body = objects.find(
    ({ subject, origin }) => subject === holder && origin === 'release',
  )?.body;
  if (!body) return outlivesHolder;
  const policy = valueAt(body, ['spec', 'persistentVolumeClaimRetentionPolicy', 'whenScaled']);
  return policy !== 'Delete' || hasReplicaFor(claim, body.spec);
}

function unsure({ claim }: HeldClaim, { name }: AppliedRelease, whyUnknown: string): UnknownImpact {
  const size = claim.size ?? 'size unknown';
  return {
    subject: claim.subject,
    message: `Whether the release ${name} keeps it (${size}) is unknown, because ${whyUnknown}.`,
    remedy: 'See what the review says of the chart, or compare it with the release by hand.',
    unread: true,
  };
}

async function describeLosses(reader: Reader, losses: readonly HeldClaim[]): Promise<Impact[]> {
  const mounters = groupBy(await readPods(reader), ({ claims }) => claims);
  return [...groupBy(losses, ({ claim }) => [claim]).values()].map(
    ([{ claim, release, holder }]) => {
      const owners = mounters.get(claim.subject)?.map(({ owner }) => owner) ?? [];
      const way = holder === claim.subject ? '' : ` through ${holder}`;
      return {
        kind: 'data-lost',
        node: null,
        subject: claim.subject,
        message: `The release ${release} would delete it${way} (${describeUse(claim.size, owners)}).`,
        remedy: 'Keep it in the chart, or copy its data first.',
      };
    },
  );
}

async function readPods(reader: Reader): Promise<Pod[]> {
  const controllers = await readControllers(reader);
  const related = {
    controllers,
    claims: new Map(),
    volumes: new Map(),
    limited: new Set<string>(),
  };
  const query = { kind: 'Pod', fieldSelector: UNFINISHED } as const;
  return (await reader.list(query, (pod) => podOf(pod, related))) ?? [];
}
