// Which values of which release size a container that was measured.
import { isMapping, type Path, Tagged, valueAt } from '../../base/yaml/value.ts';
import type { AppliedRelease } from '../../model/steps/applied-releases.ts';
import type { Component } from '../../model/steps/layers/component.ts';
import {
  type Allowance,
  mebibytesIn,
  millicoresIn,
} from '../../systems/kubernetes/container-usage.ts';

export interface Placement {
  readonly release: AppliedRelease;
  /** Undefined where the chart's values do not show what sizes the container. */
  readonly component?: Component;
}

/** What `helm create` calls it, and what most other charts do. */
const REPLICA_KEYS = ['replicaCount', 'replicas'];

type Given = Allowance & { readonly replicas: number };

/**
 * Undefined for a container that Cadastre does not size, such as a built-in layer's sidecar. One
 * that was killed is never passed over, even if only a person can size it.
 */
export function placementOf(
  given: Given,
  releases: readonly AppliedRelease[],
  isOwn: (release: AppliedRelease) => boolean,
): Placement | undefined {
  const near = releases.filter(({ namespace }) => namespace === given.namespace);
  const found = placementAmong(near, given, isOwn);
  if (!given.oom_killed) return found;
  if (found?.component && !isObstructed(found.release, found.component.resources)) return found;
  const release = found?.release ?? near[0];
  return release && { release };
}

function placementAmong(
  near: readonly AppliedRelease[],
  given: Given,
  isOwn: (release: AppliedRelease) => boolean,
): Placement | undefined {
  const workload = given.workload.replace(/-(?:\d+|[a-z])$/, '');
  for (const release of near) {
    const component = release.components?.find(
      (each) => each.workload === workload && each.container === given.container,
    );
    if (component) return { release, component };
  }
  const own = near.filter(isOwn);
  const [match, ...others] = own.flatMap((release) =>
    sectionsOf(release.values, [])
      .filter((section) => gives(valueAt(release.values, [...section, 'resources']), given))
      .map((section) => ({ release, component: componentIn(release, section, given) })),
  );
  return match && others.length === 0 ? match : own[0] && { release: own[0] };
}

/** Whether a value on the way is an expression, or a null that turns the chart's defaults off. */
export function isObstructed({ values, overrides }: AppliedRelease, path: Path): boolean {
  const onTheWay = path.map((_key, index) => valueAt(values, path.slice(0, index + 1)));
  return [overrides, ...onTheWay].some((value) => value === null || value instanceof Tagged);
}

function sectionsOf(values: unknown, path: Path): Path[] {
  if (!isMapping(values)) return [];
  return [
    path,
    ...Object.entries(values).flatMap(([key, inner]) => sectionsOf(inner, [...path, key])),
  ];
}

/** A chart of one's own is known only by this: its values hold what the running container has. */
function gives(resources: unknown, given: Allowance): boolean {
  const limit = (name: string): unknown => valueAt(resources, ['limits', name]);
  // Kubernetes takes a container's limit for a request that it lacks.
  const request = (name: string): unknown => valueAt(resources, ['requests', name]) ?? limit(name);
  return (
    isMapping(resources) &&
    millicoresIn(request('cpu')) === given.cpu_request_m &&
    millicoresIn(limit('cpu')) === given.cpu_limit_m &&
    mebibytesIn(request('memory')) === given.ram_request_mib &&
    mebibytesIn(limit('memory')) === given.ram_limit_mib
  );
}

function componentIn(
  { values }: AppliedRelease,
  section: Path,
  { workload, container, replicas }: Given,
): Component {
  const paths = REPLICA_KEYS.map((key) => [...section, key]);
  return {
    workload,
    container,
    resources: [...section, 'resources'],
    // One replica may be all that the program can bear.
    replicas: replicas > 1 ? paths.find((path) => valueAt(values, path) === replicas) : undefined,
  };
}
