import { listOf } from '../../base/text.ts';
import { isMapping, valueAt } from '../../base/yaml/value.ts';
import { quantityOf } from '../../model/topology/quantities.ts';
import { type ChartCopy, templatesOf } from '../../systems/helm/chart-copy.ts';
import { annotationOf } from '../../systems/helm/manifest.ts';
import { type Change, change } from '../change.ts';
import { same } from '../differences.ts';
import { type ChartObject, isPruned, type ObjectPair } from './objects.ts';
import { RANDOM } from './randomness.ts';
import { standardSize } from './sizes.ts';
import { describeValues, valueChanges } from './values.ts';

const CRD = 'CustomResourceDefinition.apiextensions.k8s.io';
const CLAIM = 'PersistentVolumeClaim';
const STATEFUL_SET = 'StatefulSet.apps';

const FIXED_IN_CLAIM = ['storageClassName', 'accessModes', 'volumeMode', 'volumeName', 'selector'];

/** What goes with an object of each type. The custom ones are those of the built-in layers. */
const LOSSES: ReadonlyMap<string, string> = new Map([
  [CLAIM, 'the data on its volume'],
  ['PersistentVolume', 'the way to its data'],
  ['Namespace', 'everything in it'],
  [CRD, 'every object of that kind'],
  ['CephCluster.ceph.rook.io', 'every volume on it'],
  ['CephBlockPool.ceph.rook.io', 'every volume in it'],
  ['CephFilesystem.ceph.rook.io', 'its files'],
  ['CephObjectStore.ceph.rook.io', 'its buckets'],
  ['ObjectBucketClaim.objectbucket.io', 'its bucket'],
  ['Cluster.postgresql.cnpg.io', 'its databases'],
]);

/** What makes a template render otherwise on a cluster than in a review. */
export const ASKS_CLUSTER = /\blookup\s|\.Capabilities\.APIVersions/;

const DATA_IN_TEMPLATE =
  /^(?:kind:\s*["']?(PersistentVolume(?:Claim)?|Namespace|CustomResourceDefinition)\b| +(volumeClaimTemplates):)/gm;

/** What an upgrade of a release does to the data of one object. */
export function dataLoss(release: string, { before, after }: ObjectPair): Change[] {
  if (!before) return [];
  const { subject, type } = before;
  const isGone = after?.origin !== 'release' || subject.endsWith(RANDOM);
  const isDeleted = (isGone && isPruned(before)) || (after && isDeletedAsHook(after));
  const loss = lossWith(before);
  if (isDeleted && loss) {
    return [
      change('data-removed', `The release ${release} deletes ${subject}, and with it ${loss}.`),
    ];
  }
  if (type === CLAIM && after) return claimChanges(release, before, after);
  if (type !== STATEFUL_SET) return [];
  if (isDeleted && holdsData(before)) {
    const effect = 'Its claims stay behind, and a StatefulSet of another name starts empty.';
    return [change('claim-templates', `The release ${release} deletes ${subject}. ${effect}`)];
  }
  return after ? statefulSetChanges(release, before, after) : [];
}

/** The data among some objects that the release may no longer hold, with the reason for doubt. */
export function unseenLoss(
  release: string,
  objects: Iterable<ChartObject>,
  reason: string,
): Change[] {
  const atRisk = [...objects].filter((object) => isPruned(object) && holdsData(object));
  if (atRisk.length === 0) return [];
  const subjects = listOf(atRisk.map(({ subject }) => subject).sort());
  return [change('data-removed', `The release ${release} may delete ${subjects}. ${reason}`)];
}

/** The data that a chart's templates stop mentioning, among those that were not seen rendered. */
export function lossInTemplates(
  release: string,
  before: ChartCopy,
  after: ChartCopy,
  isUnseen: (template: string) => boolean,
): Change[] {
  const old = dataInTemplates(before);
  const now = dataInTemplates(after);
  const tally = (mentions: typeof old, kind: string, path?: string): number =>
    mentions.filter((other) => other.kind === kind && other.path === (path ?? other.path)).length;
  const messages = old
    .filter(({ text }) => isUnseen(text))
    .filter(({ kind }) => tally(now, kind) < tally(old, kind))
    .filter(({ kind, path }) => tally(now, kind, path) < tally(old, kind, path))
    .map(({ kind, path }) => `The release ${release} may delete data: ${path} loses its ${kind}.`);
  return [...new Set(messages)].map((message) => change('data-removed', message));
}

function dataInTemplates(chart: ChartCopy): { path: string; text: string; kind: string }[] {
  return templatesOf(chart).flatMap(([path, text]) =>
    [...text.matchAll(DATA_IN_TEMPLATE)].map(([, kind, key = '']) => ({
      path,
      text,
      kind: kind ?? key,
    })),
  );
}

function holdsData(object: ChartObject): boolean {
  return LOSSES.has(object.type) || claimTemplatesOf(object).length > 0;
}

function lossWith(object: ChartObject): string | undefined {
  return deletesClaims(object, 'whenDeleted') ? 'its claims' : LOSSES.get(object.type);
}

/** With no policy, Helm deletes a hook's object before it makes it again. It spares a CRD. */
function isDeletedAsHook({ origin, type, body }: ChartObject): boolean {
  const events = annotationOf(body, 'helm.sh/hook') ?? '';
  const policy = annotationOf(body, 'helm.sh/hook-delete-policy') ?? 'before-hook-creation';
  return (
    origin === 'hook' &&
    type !== CRD &&
    /-upgrade/i.test(events) &&
    /before-hook-creation|hook-succeeded/i.test(policy)
  );
}

function statefulSetChanges(release: string, before: ChartObject, after: ChartObject): Change[] {
  const changes: Change[] = [];
  const edits = valueChanges(claimTemplatesOf(before), claimTemplatesOf(after));
  if (edits.length > 0) {
    const problem = `The release ${release} changes the claim templates of ${before.subject}: ${describeValues(edits)}.`;
    const effect = 'Kubernetes refuses that until the StatefulSet is deleted and made again.';
    changes.push(change('claim-templates', `${problem} ${effect}`));
  }
  const from = replicasOf(before);
  const to = replicasOf(after);
  if (to < from && deletesClaims(after, 'whenScaled')) {
    const problem = `The release ${release} scales ${before.subject} from ${from} to ${to}`;
    changes.push(change('data-removed', `${problem}, which deletes the other pods' claims.`));
  }
  return changes;
}

function replicasOf({ body }: ChartObject): number {
  return Number(valueAt(body, ['spec', 'replicas']) ?? 1);
}

function deletesClaims(object: ChartObject, when: 'whenDeleted' | 'whenScaled'): boolean {
  const policy = valueAt(object.body, ['spec', 'persistentVolumeClaimRetentionPolicy', when]);
  return policy === 'Delete' && claimTemplatesOf(object).length > 0;
}

/** With the API server's defaults filled in, so that spelling one out is no change. */
function claimTemplatesOf({ type, body }: ChartObject): unknown[] {
  const templates = valueAt(body, ['spec', 'volumeClaimTemplates']);
  if (type !== STATEFUL_SET || !Array.isArray(templates)) return [];
  return templates.filter(isMapping).map(({ metadata, spec }) => ({
    metadata: stated(metadata),
    spec: claimSpec(spec),
  }));
}

function claimSpec(spec: unknown): Record<string, unknown> {
  const storage = standardSize(valueAt(spec, ['resources', 'requests', 'storage']));
  const resources = { ...stated(valueAt(spec, ['resources'])), requests: { storage } };
  return { volumeMode: 'Filesystem', ...stated(spec), resources };
}

/** A claim can only grow. A class that was left out has been filled in by the cluster, unseen. */
function claimChanges(release: string, before: ChartObject, after: ChartObject): Change[] {
  const old = claimSpec(before.body.spec);
  const now = claimSpec(after.body.spec);
  const sizeIn = (spec: unknown): number =>
    quantityOf(valueAt(spec, ['resources', 'requests', 'storage']));
  const refused = [
    ...FIXED_IN_CLAIM.filter((key) => key in old && key in now && !same(old[key], now[key])),
    ...(sizeIn(now) < sizeIn(old) ? ['size'] : []),
  ];
  if (refused.length === 0) return [];
  const problem = `The release ${release} changes the ${listOf(refused)} of ${before.subject}.`;
  return [
    change(
      'refused',
      `${problem} Kubernetes refuses that until the claim is deleted, with its data.`,
    ),
  ];
}

function stated(section: unknown): Record<string, unknown> {
  const isEmpty = (value: unknown): boolean =>
    value === null || (isMapping(value) && Object.keys(value).length === 0);
  const entries = isMapping(section) ? Object.entries(section) : [];
  return Object.fromEntries(entries.filter(([, value]) => !isEmpty(value)));
}
