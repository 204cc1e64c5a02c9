import { type Path, valueAt } from '../../base/yaml/value.ts';
import type { InstallerSetting } from '../installers/installer.ts';
import { describeHolder } from '../resolve/held-settings.ts';
import { agree, keyValue } from '../resolve/setting-keys.ts';
import { type AddressRange, parseRange } from '../topology/addresses.ts';
import { heldValues } from './held-values.ts';
import type { RuleContext } from './rule.ts';

export interface NamedRange extends AddressRange {
  readonly setting: InstallerSetting;
  readonly text: string;
  readonly label: string;
  readonly path: Path;
  /**
   * A `variable` may be one that the playbooks do not read, and an `assumed` range is Cadastre's
   * default on a cluster that another installer builds. Only a `stated` one can be an error.
   */
  readonly basis: 'stated' | 'variable' | 'assumed';
  /** The variable, in words. */
  readonly holder?: string;
}

/** A cache, because four rules ask for each topology of a fleet. */
const knownRanges = new WeakMap<RuleContext, readonly NamedRange[]>();

/** The subnets and the address pools, from their keys and from another installer's variables. */
export function rangesOf(context: RuleContext): readonly NamedRange[] {
  const ranges = knownRanges.get(context) ?? readRanges(context);
  knownRanges.set(context, ranges);
  return ranges;
}

function readRanges(context: RuleContext): NamedRange[] {
  const rangeKey = context.declared.exposition?.range ? 'range' : 'plage';
  return [
    ...rangesFor('pod_subnet', 'pod subnet', ['network', 'pod_subnet'], context),
    ...rangesFor('service_subnet', 'service subnet', ['network', 'service_subnet'], context),
    ...rangesFor('address_pool', 'exposition range', ['exposition', rangeKey], context),
  ];
}

/** Where a range comes from, for a message that names it in second place. */
export function originOf({ holder, path }: NamedRange, { whereIs }: RuleContext): string {
  return holder ?? whereIs(path);
}

function rangesFor(
  setting: InstallerSetting,
  name: string,
  path: Path,
  context: RuleContext,
): NamedRange[] {
  const { topology, declared, usesKubeadm, intact } = context;
  const named = (text: string, source: Pick<NamedRange, 'path' | 'basis' | 'holder'>) => {
    const range = parseRange(text);
    return range ? [{ ...range, ...source, setting, text, label: `${name} ${text}` }] : [];
  };
  const held = heldValues(setting, context);
  const isStated = usesKubeadm || valueAt(declared, path) !== undefined;
  const counts = intact(path.join('.')) && (isStated || held.length === 0);
  const own = counts ? keyValue(topology, setting) : undefined;
  return [
    ...named(own ?? '', { path, basis: isStated ? 'stated' : 'assumed' }),
    ...held.flatMap((found) =>
      found.values
        .filter((text) => own === undefined || !agree(setting, text, own))
        .flatMap((text) =>
          named(text, { path: found.path, basis: 'variable', holder: describeHolder(found) }),
        ),
    ),
  ];
}
