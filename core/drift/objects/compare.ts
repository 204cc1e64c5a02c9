import { type KubeObject, subjectOf } from '../../systems/kubernetes/kinds.ts';
import { blameFields, editedField, identityOf, isLaterHelm } from './blame.ts';
import type { ObjectEdit } from './edits.ts';
import type { LiveObjects } from './live.ts';
import { writersOf } from './managers.ts';
import type { ObjectRecord, ReleaseRecord } from './record.ts';

export interface ReleaseComparison {
  readonly byHand: readonly ObjectEdit[];
  /** What Helm has written since the install. It may have added an object or a field. */
  readonly byHelm: readonly ObjectEdit[];
  readonly byControllers: readonly ObjectEdit[];
}

type Blamed = readonly [by: 'person' | 'helm' | 'controller', edit: ObjectEdit];

/** How the live objects differ from their record. A kind that was not read gives nothing. */
export function compareRelease(release: ReleaseRecord, live: LiveObjects): ReleaseComparison {
  const { installedAt } = release;
  const blamed = release.objects
    .filter((record) => live.wasRead(record))
    .flatMap((record) => compareObject(record, live.get(record), installedAt));
  const editsBy = (who: Blamed[0]): ObjectEdit[] =>
    blamed.filter(([by]) => by === who).map(([, edit]) => edit);

  const changedFields = new Map(editsBy('helm').map(({ subject, fields }) => [subject, fields]));
  const written = new Map(live.annotatedFor(release));
  const byHelm = [...written].flatMap(([subject, object]): ObjectEdit[] => {
    const helm = writersOf(object).findLast((writer) => isLaterHelm(writer, installedAt));
    if (!helm) return [];
    const fields = changedFields.get(subject) ?? [];
    return [{ subject, change: 'edited', fields, manager: helm.manager, time: helm.time }];
  });
  // Another release has taken these over, so this one was not upgraded.
  const taken = editsBy('helm').filter(({ subject }) => !written.has(subject));
  return { byHand: [...editsBy('person'), ...taken], byHelm, byControllers: editsBy('controller') };
}

function compareObject(
  record: ObjectRecord,
  live: KubeObject | undefined,
  installedAt: string,
): Blamed[] {
  const subject = subjectOf(record.kind, record);
  if (!live || live.metadata.deletionTimestamp) {
    const time = live?.metadata.deletionTimestamp;
    return [['person', { subject, change: 'deleted', fields: [], time }]];
  }
  if (identityOf(live) !== record.identity) {
    const creator = writersOf(live).find(({ isDirect }) => isDirect);
    const by = creator?.role === 'helm' || creator?.role === 'controller' ? creator.role : 'person';
    const time = live.metadata.creationTimestamp;
    return [[by, { subject, change: 'replaced', fields: [], manager: creator?.manager, time }]];
  }
  const blamed = blameFields(record.fields, live, installedAt);
  return [...new Set(blamed.map(({ by }) => by))].map((by) => {
    const fields = blamed.filter((field) => field.by === by).map(editedField);
    return [by, { subject, change: 'edited', fields }];
  });
}
