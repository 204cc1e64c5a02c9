import type { Edit } from '../base/yaml/splice/edit.ts';
import { valueAt } from '../base/yaml/value.ts';
import type { ValidTopologyFile } from '../model/repository/select.ts';
import { declaredLayers } from '../model/resolve/resolve.ts';
import type { StepCatalog } from '../model/steps/catalog.ts';
import { layerClosure } from '../model/steps/graph.ts';

/**
 * An alias that stands for no layers. It is used because an empty list would bring back the
 * profile's layers.
 */
const NOTHING = 'base';
const PATH = ['layers'];

/** The edits that add and prune some layers, and leave every other layer declared. */
export function layerEdits(
  { declared, topology }: ValidTopologyFile,
  catalog: StepCatalog,
  data: unknown,
  { add: added, remove: pruned }: Readonly<Record<'add' | 'remove', readonly string[]>>,
): Edit[] {
  if (added.length + pruned.length === 0) return [];
  const closureOf = (...names: string[]): string[] =>
    layerClosure(catalog, names, topology.storage.backend);
  const stays = (name: string): boolean => !closureOf(name).some((layer) => pruned.includes(layer));

  const kept = declaredLayers(declared).filter(stays);
  // A layer that was declared only through a removed name must now be listed itself.
  const covered = closureOf(...kept, ...added);
  const orphans = topology.layers.filter(
    (layer) => !pruned.includes(layer) && !covered.includes(layer),
  );
  const named = orphans.filter(
    (layer) => !orphans.some((other) => other !== layer && closureOf(other).includes(layer)),
  );
  const fresh = [...named, ...added];

  // A list replaces the profile's or a shared file's, so a new one must name all that stays.
  if (!declared.layers?.length || valueAt(data, PATH) === undefined) {
    const names = [...kept.filter((name) => closureOf(name).length > 0), ...fresh];
    return [
      {
        op: 'set',
        path: PATH,
        value: names.length > 0 ? names : [NOTHING],
        after: ['catalog', 'extends'],
      },
    ];
  }
  const written = [valueAt(data, PATH)].flat().map((name) => String(name).trim().toLowerCase());
  return [
    ...written.flatMap((name, index): Edit[] =>
      stays(name) ? [] : [{ op: 'remove', path: PATH, index }],
    ),
    ...(kept.length + fresh.length > 0 ? fresh : [NOTHING]).map(
      (value): Edit => ({ op: 'insert', path: PATH, value }),
    ),
  ];
}
