import { isDeepStrictEqual } from 'node:util';
import pLimit from 'p-limit';
import type { Cluster } from '../../../systems/kubernetes/cluster.ts';
import { ClusterError } from '../../../systems/kubernetes/cluster-error.ts';
import { type KubeObject, subjectOf } from '../../../systems/kubernetes/kinds.ts';
import { type BlamedField, blameFields, editedField, identityOf } from '../blame.ts';
import { compareRelease } from '../compare.ts';
import type { ObjectEdit } from '../edits.ts';
import { digestFields } from '../field-digests.ts';
import { type FieldPath, fieldAt } from '../field-path.ts';
import { LiveObjects, type ReleaseRef } from '../live.ts';
import type { ObjectRecord, ReleaseRecord } from '../record.ts';
import { type DeclaredObject, declaredObjects } from './declared.ts';
import { restoreDeclared } from './write.ts';

/** An object of a release, with the hand edit that is to be undone on it, if it has one. */
export interface PlannedObject {
  readonly declared: DeclaredObject;
  readonly live: KubeObject | undefined;
  readonly edit?: ObjectEdit;
  readonly paths: readonly FieldPath[];
}

export interface UndoPlan {
  readonly objects: readonly PlannedObject[];
  /** The record, if it still holds. `objects` then has only the Secrets, which it leaves out. */
  readonly standing?: ReleaseRecord;
}

export interface InstalledManifest extends ReleaseRef {
  readonly manifest: string;
  /** The record of this very revision, if there is one. */
  readonly record?: ReleaseRecord;
  /** Helm has just made the release, so a field that is missing was dropped by the server. */
  readonly isNew?: boolean;
}

const PARALLEL_REQUESTS = 8;

/** Finds the hand edits to a release's objects, Secrets included. It changes nothing. */
export async function planUndo(cluster: Cluster, release: InstalledManifest): Promise<UndoPlan> {
  const { manifest, record } = release;
  const standing = record && (await stillHolds(cluster, record)) ? record : undefined;
  const declared = await declaredObjects(cluster, release, manifest, standing && 'secrets');
  const live = await LiveObjects.read(cluster, [], declared);
  const recorded = new Map(record?.objects.map((object) => [idOf(object), object]));
  const limit = pLimit(PARALLEL_REQUESTS);
  const planned = declared.map((object) =>
    limit(() => planObject(cluster, release, object, live.get(object), recorded.get(idOf(object)))),
  );
  return { objects: await Promise.all(planned), standing };
}

function idOf(object: ObjectRecord | DeclaredObject): string {
  return `${object.apiVersion} ${subjectOf(object.kind, object)}`;
}

async function stillHolds(cluster: Cluster, record: ReleaseRecord): Promise<boolean> {
  if (record.unfinished) return false;
  const live = await LiveObjects.read(cluster, [record], record.objects);
  const { byHand, byHelm } = compareRelease(record, live);
  return live.failures.length + byHand.length + byHelm.length === 0;
}

async function planObject(
  cluster: Cluster,
  { record, isNew }: InstalledManifest,
  declared: DeclaredObject,
  live: KubeObject | undefined,
  recorded: ObjectRecord | undefined,
): Promise<PlannedObject> {
  const subject = subjectOf(declared.kind, declared);
  if (!live || live.metadata.deletionTimestamp) {
    return { declared, live, paths: [], edit: { subject, change: 'deleted', fields: [] } };
  }
  const known = recorded?.identity === identityOf(live) ? recorded.fields : undefined;
  const digests = known ?? digestFields(declared.body, live, 'declared');
  const suspects = blameFields(digests, live, record?.installedAt).filter(
    ({ by, change }) => by !== 'controller' && !(isNew && change === 'deleted'),
  );
  // Without a record, a field that is missing may be one that the server never keeps.
  const certain = suspects.filter(({ change }) => known || change === 'changed');
  const edited = (await confirmed(cluster, declared, live, suspects)) ?? certain;
  const edit = { subject, change: 'edited', fields: edited.map(editedField) } as const;
  return {
    declared,
    live,
    paths: edited.map(({ path }) => path),
    edit: edited.length > 0 ? edit : undefined,
  };
}

/**
 * The suspects that restoring would change. A dry run tells, since only the server knows how it
 * normalises. Undefined if it refuses the dry run.
 */
async function confirmed(
  cluster: Cluster,
  declared: DeclaredObject,
  live: KubeObject,
  suspects: readonly BlamedField[],
): Promise<BlamedField[] | undefined> {
  if (suspects.length === 0) return [];
  const paths = suspects.map(({ path }) => path);
  try {
    // A webhook that is not up yet must not hold up the install that starts it.
    const hasty = cluster.with({ retries: 1 });
    const tried = await restoreDeclared(hasty, declared, paths, { dryRun: true });
    return suspects.filter(
      ({ path }) => !isDeepStrictEqual(fieldAt(tried, path), fieldAt(live, path)),
    );
  } catch (error) {
    if (error instanceof ClusterError) return undefined;
    throw error;
  }
}
