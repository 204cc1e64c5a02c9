import { Tagged, taggedIn, type Variables, valueAt } from '../../base/yaml/value.ts';
import type { Topology } from '../topology/topology.ts';
import { ciliumReleaseOf, ciliumVariables, defaultCiliumRelease } from './cilium.ts';
import { combine, isVariables } from './combine.ts';
import type { Release } from './layers/release.ts';
import { defaultReleasesOf, isExactVersion } from './releases.ts';
import type { Step } from './step.ts';

/** A release as `up` gives it to Helm, as far as that can be told without Ansible. */
export interface AppliedRelease extends Release {
  readonly step: string;
  /** Its values before `layer_values` or `cilium_values`. */
  readonly defaults: Variables;
  /** What those variables say of it. */
  readonly overrides: unknown;
  /** Its `!jinja` and `!vault` values, by key. */
  readonly unevaluated: Readonly<Record<string, Tagged>>;
  /** The variables that its `!jinja` values name, directly or through other variables. */
  readonly referenced: Variables;
  /** Whether a running release keeps its version, whatever `chart` says. */
  readonly keepsVersion: boolean;
  /** Whether `layer_versions` holds something for it that `up` refuses. */
  readonly isMispinned: boolean;
}

/** The releases that a step installs, Cilium included. A mistake in a variable does not throw. */
export function appliedReleasesOf(topology: Topology, step: Step): AppliedRelease[] {
  const cilium = ciliumReleaseOf(topology, step);
  if (cilium) {
    const vars = ciliumVariables(topology, step);
    const whole = Object.fromEntries(cilium.unevaluated.map((name) => [name, vars[name]]));
    return [
      {
        ...cilium,
        ...expressionsIn([cilium.values, whole], vars),
        step: step.name,
        defaults: defaultCiliumRelease(topology).values,
        overrides: vars.cilium_values,
        keepsVersion: !vars.cilium_version || vars.cilium_version instanceof Tagged,
        isMispinned: false,
      },
    ];
  }
  const vars = { ...topology.vars, ...step.vars };
  return (defaultReleasesOf(topology, step) ?? []).map((release) => applied(release, step, vars));
}

function applied(release: Release, step: Step, vars: Variables): AppliedRelease {
  const { name, chart } = release;
  const { layer_values: all } = vars;
  const overrides = isVariables(all) ? all[name] : all;
  const values = isVariables(overrides) ? combine(release.values, overrides) : release.values;
  const version = 'path' in chart ? undefined : valueAt(vars, ['layer_versions', name]);
  const whole = overrides instanceof Tagged ? { layer_values: overrides } : {};
  return {
    ...release,
    ...expressionsIn([values, whole], vars),
    chart: isExactVersion(version) ? { ...chart, version } : chart,
    values,
    step: step.name,
    defaults: release.values,
    overrides,
    keepsVersion: false,
    isMispinned: version !== undefined && !isExactVersion(version),
  };
}

function expressionsIn(
  roots: readonly unknown[],
  vars: Variables,
): Pick<AppliedRelease, 'unevaluated' | 'referenced'> {
  const unevaluated = roots.flatMap(taggedIn);
  // The loop also visits the names that it adds.
  const names = new Set(roots.flatMap(wordsIn));
  for (const name of names) {
    for (const word of wordsIn(valueAt(vars, [name]))) names.add(word);
  }
  return {
    unevaluated: Object.fromEntries(unevaluated),
    referenced: Object.fromEntries(Object.entries(vars).filter(([name]) => names.has(name))),
  };
}

function wordsIn(value: unknown): string[] {
  return taggedIn(value).flatMap(([, { tag, text }]) =>
    tag === '!jinja' ? text.split(/\W+/) : [],
  );
}
