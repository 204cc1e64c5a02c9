import type { Problem } from '../../base/findings/finding.ts';
import { listOf, quote, suggest } from '../../base/text.ts';
import type { Path } from '../../base/yaml/value.ts';
import { declaredLayers } from '../resolve/resolve.ts';
import { isFoundation, layerNames } from '../steps/catalog.ts';
import { layerClosure } from '../steps/graph.ts';
import { unknownSettingsNeededBy } from '../steps/needed-settings.ts';
import { usesBuiltInPlaybooks } from '../steps/work.ts';
import type { Declaration } from '../topology/schema.ts';
import { HARDENING_TAGS } from '../topology/topology.ts';
import { UNKNOWN } from '../topology/unknown.ts';
import type { Rule, RuleContext } from './rule.ts';

function* layers({
  topology,
  declared,
  config: { catalog },
  intact,
}: RuleContext): Iterable<Problem> {
  const known = layerNames(catalog);
  const { backend } = topology.storage;
  for (const [index, name] of declaredLayers(declared).entries()) {
    const path = layerPath(declared, index);
    if (!known.includes(name)) {
      const remedy = isFoundation(name)
        ? 'That step runs by itself where it applies: remove it.'
        : suggest(name, known);
      yield { rule: 'unknown-layer', path, message: `There is no layer ${quote(name)}. ${remedy}` };
    }
    if (backend === UNKNOWN) continue;
    const ruledOut = layerClosure(catalog, [name], backend).filter(
      (layer) => (catalog.steps.get(layer)?.backend ?? backend) !== backend,
    );
    if (ruledOut.length > 0 && intact('storage.backend')) {
      const subject = ruledOut.includes(name)
        ? `The layer ${name}`
        : `${name} needs ${listOf(ruledOut)}, which`;
      const message = `${subject} cannot run on the ${backend} backend. Use the alias "store", or change storage.backend.`;
      yield { rule: 'layer-backend', path, message };
    }
  }
}

function* unknownSettings({ topology, declared, config }: RuleContext): Iterable<Problem> {
  for (const [index, name] of declaredLayers(declared).entries()) {
    const lacking = unknownSettingsNeededBy(name, topology, config.catalog);
    if (lacking.length === 0) continue;
    const problem = `${name} needs ${listOf(lacking)}, which the topology leaves unknown.`;
    const message = `${problem} Write what the cluster has in place of "unknown".`;
    yield { rule: 'unknown-setting', path: layerPath(declared, index), message };
  }
}

function layerPath({ layers }: Declaration, index: number): Path {
  return layers?.length ? ['layers', index] : ['catalog', 'profile'];
}

function* hardeningTags({ declared, config, intact }: RuleContext): Iterable<Problem> {
  if (
    declared.hardening?.tags?.length &&
    declared.hardening.enabled === undefined &&
    intact('hardening')
  ) {
    const message =
      'Hardening is off by default, so these tags do nothing. Add "enabled: true", or false to confirm it.';
    yield { rule: 'hardening-tag', path: ['hardening', 'tags'], message, atKey: true };
  }
  if (!usesBuiltInPlaybooks(config.catalog.steps.get('hardening') ?? {})) return;
  for (const [index, tag] of (declared.hardening?.tags ?? []).entries()) {
    if (HARDENING_TAGS.some((known) => known === tag.toLowerCase())) continue;
    const message = `The built-in hardening has no part ${quote(tag)}, so the tag does nothing. ${suggest(tag, HARDENING_TAGS)}`;
    yield { rule: 'hardening-tag', path: ['hardening', 'tags', index], message };
  }
}

export const LAYER_RULES: readonly Rule[] = [layers, unknownSettings, hardeningTags];
