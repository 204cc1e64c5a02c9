// A resolved topology as a flat list of settings, each with the place that it comes from.

import { maskSecrets } from '../../base/findings/secrets.ts';
import { distinct } from '../../base/lists.ts';
import { formatPath, isMapping, type Path, valueAt } from '../../base/yaml/value.ts';
import { CONFIG_FILE } from '../config/config.ts';
import { variableGroupsOf } from '../resolve/groups.ts';
import { configuredVariables } from '../resolve/resolve.ts';
import { stepsOf } from '../steps/graph.ts';
import { canonicalJson } from '../topology/fingerprint.ts';
import { namesOf } from '../topology/nodes.ts';
import type { Repository } from './repository.ts';
import type { ValidTopologyFile } from './select.ts';

/** A variable of cadastre.yaml has no line. */
export interface Origin {
  readonly file: string;
  readonly line?: number;
}

export interface Setting {
  /** Such as `network.cni` or `nodes.cp1.roles`. A list is one setting. */
  readonly key: string;
  /** With its secrets masked. */
  readonly value: unknown;
  /** Null for a default, and for what follows from other settings. */
  readonly origin: Origin | null;
}

/** A side is null where its topology does not have the setting. */
export interface SettingDifference {
  readonly key: string;
  readonly own: Omit<Setting, 'key'> | null;
  readonly other: Omit<Setting, 'key'> | null;
}

/** The keys that the file may spell otherwise, or that another key stands in for. */
const OTHER_KEYS: ReadonlyMap<string, Path> = new Map([
  ['layers', ['catalog', 'profile']],
  ['exposition.range', ['exposition', 'plage']],
]);

export function settingsOf(repository: Repository, entry: ValidTopologyFile): Setting[] {
  return [...readSettings(repository, entry).values()].map(({ setting }) => setting);
}

/** Nodes are matched by name. Two secrets that differ are listed, although both are masked. */
export function compareSettings(
  repository: Repository,
  entry: ValidTopologyFile,
  other: ValidTopologyFile,
): SettingDifference[] {
  const left = readSettings(repository, entry);
  const right = readSettings(repository, other);
  const sideOf = (found: ReadSetting | undefined): SettingDifference['own'] =>
    found ? { value: found.setting.value, origin: found.setting.origin } : null;
  return distinct([...left.keys(), ...right.keys()]).flatMap((id) => {
    const own = left.get(id);
    const theirs = right.get(id);
    const key = (own ?? theirs)?.setting.key;
    if (key === undefined || own?.exact === theirs?.exact) return [];
    return [{ key, own: sideOf(own), other: sideOf(theirs) }];
  });
}

export interface ReadSetting {
  /** The parts of its key. */
  readonly names: Path;
  readonly setting: Setting;
  /** The value unmasked, for comparing. */
  readonly exact: string;
}

/** By an id that, unlike the key, tells `a: {b: 1}` from `a.b: 1`. */
export function readSettings(
  repository: Repository,
  entry: ValidTopologyFile,
): Map<string, ReadSetting> {
  const { topology } = entry;
  const masked = maskSecrets(topology);
  const settings = new Map<string, ReadSetting>();
  function add(names: Path, value: unknown, shown: unknown, origin: Origin | null): void {
    const setting = { key: formatPath(names), value: shown, origin };
    settings.set(JSON.stringify(names), { names, setting, exact: canonicalJson(value) });
  }
  function visit(names: Path, path: Path): void {
    const value = valueAt(topology, path);
    if (isMapping(value) && Object.keys(value).length > 0) {
      for (const key of Object.keys(value)) visit([...names, key], [...path, key]);
    } else if (isWorthListing(value, path)) {
      add(names, value, valueAt(masked, path), originOf(repository, entry, path));
    }
  }

  for (const key of Object.keys(topology).filter((each) => each !== 'nodes')) visit([key], [key]);
  const steps = namesOf(stepsOf(topology, repository.config.catalog));
  add(['steps'], steps, steps, null);
  const nodes = namesOf(topology.nodes);
  add(['nodes'], nodes, nodes, originOf(repository, entry, ['nodes']));
  for (const [index, node] of topology.nodes.entries()) {
    for (const key of Object.keys(node).filter((each) => each !== 'name')) {
      visit(['nodes', node.name, key], ['nodes', index, key]);
    }
  }
  return settings;
}

/** An empty setting says nothing, but an empty variable is a value. */
function isWorthListing(value: unknown, path: Path): boolean {
  if (value === undefined) return false;
  if (path.slice(0, -1).includes('vars')) return true;
  if (path.at(-1) === 'retire') return value === true;
  return !isMapping(value) && !(Array.isArray(value) && value.length === 0);
}

function originOf({ config }: Repository, entry: ValidTopologyFile, path: Path): Origin | null {
  const { declared, locator, topology } = entry;
  function placeOf(written: Path): Origin {
    const { file = entry.file, line } = locator.position(written);
    return { file, line };
  }
  const isWritten = (each: Path): boolean => {
    const value = valueAt(declared, each);
    // An empty list of layers leaves the choice to the profile.
    return value !== undefined && !(each[0] === 'layers' && declared.layers?.length === 0);
  };
  const written = [path, OTHER_KEYS.get(formatPath(path))].find((each) => each && isWritten(each));
  if (written) return placeOf(written);

  const [section, name, part, ...variable] = path;
  if (section === 'vars' && typeof name === 'string') {
    const isConfigured = valueAt(configuredVariables(topology, config), [name]);
    const isOwn = config.extraKeys.includes(name) && isConfigured !== topology.vars[name];
    return isOwn ? placeOf(path.slice(1)) : { file: CONFIG_FILE };
  }
  const node = section === 'nodes' && part === 'vars' ? topology.nodes[Number(name)] : undefined;
  if (!node) return null;
  const groups = variableGroupsOf(node, config);
  const inherited = Object.keys(declared.group_vars ?? {})
    .filter((group) => groups.has(group))
    .map((group) => ['group_vars', group, ...variable])
    .findLast(isWritten);
  return inherited ? placeOf(inherited) : null;
}
