import type { Problem } from '../../base/findings/finding.ts';
import { nearName } from '../../base/text.ts';
import type { Locator, Position } from '../../base/yaml/locator.ts';
import { type Path, type Variables, valueAt } from '../../base/yaml/value.ts';
import type { Config } from '../config/config.ts';
import { HeldSettings } from '../resolve/held-settings.ts';
import { usesKubeadm } from '../resolve/installer-context.ts';
import type { Declaration } from '../topology/schema.ts';
import type { Node, Topology } from '../topology/topology.ts';
import { ADDRESS_RULES } from './addresses.ts';
import { FOREIGN_INSTALLER_RULES } from './foreign-installer.ts';
import { INSTALLER_RULES } from './installer.ts';
import { LAYER_RULES } from './layers.ts';
import { NETWORK_RULES } from './network.ts';
import { NODE_RULES } from './nodes.ts';
import type { RuleContext } from './rule.ts';
import { SETTING_RULES } from './settings.ts';
import { STORAGE_RULES } from './storage.ts';
import { VARIABLE_RULES } from './variables/in-topology.ts';
import { VERSION_RULES } from './versions.ts';

export interface RuleInput {
  readonly topology: Topology;
  readonly declared: Declaration;
  readonly config: Config;
  readonly extras: Variables;
  readonly locator: Locator;
  /** What the schema refused. */
  readonly refused: readonly Problem[];
}

const RULES = [
  ...NODE_RULES,
  ...NETWORK_RULES,
  ...ADDRESS_RULES,
  ...INSTALLER_RULES,
  ...FOREIGN_INSTALLER_RULES,
  ...STORAGE_RULES,
  ...LAYER_RULES,
  ...SETTING_RULES,
  ...VARIABLE_RULES,
  ...VERSION_RULES,
];

export function checkTopology(subject: RuleInput): Problem[] {
  const context = contextOf(subject);
  return RULES.flatMap((rule) => [...rule(context)]);
}

function contextOf({
  topology,
  declared,
  config,
  extras,
  locator,
  refused,
}: RuleInput): RuleContext {
  const indices = declared.nodes?.flatMap((node, index) => (node ? [index] : []));
  const indexOf = new Map<Node, number | undefined>(
    topology.nodes.map((node, at) => [node, indices?.[at]]),
  );
  const invalid = [
    ...new Set(refused.map(({ path }) => path.filter((key) => typeof key === 'string').join('.'))),
  ];
  return {
    topology,
    declared,
    config,
    extras,
    usesKubeadm: usesKubeadm(topology, config),
    held: new HeldSettings(topology),
    pathOf: (node: Node, ...keys: Path): Path => {
      const index = indexOf.get(node);
      return index === undefined ? ['catalog', 'topology'] : ['nodes', index, ...keys];
    },
    whereIs: (path) =>
      valueAt(declared, path) === undefined ? 'the default' : lineOf(locator.position(path)),
    intact: (...parts) =>
      !parts.some((part) => invalid.some((path) => overlaps(path.split('.'), part.split('.')))),
  };
}

function lineOf({ line, file }: Position): string {
  return file === undefined ? `line ${line}` : `line ${line} of ${file}`;
}

/**
 * Whether one path is a prefix of the other. A misspelt key counts as the key that it resembles.
 */
function overlaps(invalid: readonly string[], part: readonly string[]): boolean {
  return invalid
    .slice(0, part.length)
    .every((key, index) => nearName(key, part.slice(index, index + 1)) !== undefined);
}
