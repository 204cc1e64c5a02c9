import { CadastreError } from '../../base/errors.ts';
import { distinct } from '../../base/lists.ts';
import { type Variables, valueAt } from '../../base/yaml/value.ts';
import type { Topology } from '../topology/topology.ts';
import { BUILT_IN_LAYERS } from './built-in.ts';
import type { RunningVersions, VersionContext } from './layers/layer.ts';
import type { Release } from './layers/release.ts';
import type { Chart, Step } from './step.ts';
import { usesBuiltInPlaybooks } from './work.ts';

const LONGEST_RELEASE_NAME = 53;

/**
 * The Helm releases that a step installs, at the versions that `layer_versions` asks for. Undefined
 * for a step that is not installed with Helm.
 */
export function releasesOf(
  topology: Topology,
  step: Step,
  running?: RunningVersions,
): Release[] | undefined {
  const vars = { ...topology.vars, ...step.vars };
  return defaultReleasesOf(topology, step, { running })?.map((release) => repinned(release, vars));
}

/** The same releases before `layer_versions` is enforced, so that a mistake in it cannot throw. */
export function defaultReleasesOf(
  topology: Topology,
  step: Step,
  context: VersionContext = {},
): Release[] | undefined {
  if (step.chart) return [ownRelease(step.name, step.chart)];
  if (!usesBuiltInPlaybooks(step)) return undefined;
  const layer = BUILT_IN_LAYERS.find(({ name }) => name === step.name);
  return layer?.releases(topology, { ...context, asked: askedVersions(topology, step) });
}

export function releaseNamespaces(topology: Topology, steps: readonly Step[]): string[] {
  const releases = steps.flatMap((step) => defaultReleasesOf(topology, step) ?? []);
  return distinct(releases.map(({ namespace }) => namespace));
}

/** The variable `layer_versions` as a step sees it. */
export function askedVersions(topology: Topology, step: Step): unknown {
  return { ...topology.vars, ...step.vars }.layer_versions;
}

function ownRelease(
  stepName: string,
  { name = '', repo, version, path, release, namespace, values }: Chart,
): Release {
  return {
    name:
      release ?? stepName.replaceAll('_', '-').slice(0, LONGEST_RELEASE_NAME).replace(/-+$/, ''),
    namespace,
    chart: path ? { path } : { name, repo, version },
    values: values ?? {},
  };
}

/** Whether a text names one version of a chart, as opposed to a range or a path. */
export function isExactVersion(version: unknown): version is string {
  return typeof version === 'string' && /^\w[\w.+-]*$/.test(version);
}

function repinned(release: Release, vars: Variables): Release {
  const version = valueAt(vars, ['layer_versions', release.name]);
  if (version === undefined || 'path' in release.chart) return release;
  if (isExactVersion(version)) {
    return { ...release, chart: { ...release.chart, version } };
  }
  throw new CadastreError(
    `layer_versions.${release.name} is not a version.`,
    'Give one exact version, in quotes.',
  );
}
