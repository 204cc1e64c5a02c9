import type { Backend, Topology } from '../../topology/topology.ts';
import type { Needs, Signal, StatusMatch } from '../step.ts';
import type { Entrance } from './entrance.ts';
import type { Release } from './release.ts';

/** A layer that ships with Cadastre. Each has a file in this folder, and a line in built-in.ts. */
export interface Layer {
  readonly name: string;
  /** The first release did not have it, so a repository may already use its name. */
  readonly addedLater?: boolean;
  /** The only storage backend with which it makes sense. */
  readonly backend?: Backend;
  readonly needs: Needs;
  /** The objects that show that it is installed and ready. */
  readonly signals: readonly [Signal, ...Signal[]];
  /** The Services that people use. */
  readonly entrances?: readonly Entrance[];
  /** Seconds that it may take to become ready, where the default is too short. */
  readonly timeout?: number;
  /** Installed in this order, and removed in reverse. */
  readonly releases: (topology: Topology, context?: VersionContext) => Release[];
}

/** What a layer needs to know if its releases depend on versions. */
export interface VersionContext {
  /** The variable `layer_versions`, which may be of any form. */
  readonly asked?: unknown;
  readonly running?: RunningVersions;
  /** Asks for each release that any version has, so that a removal leaves none behind. */
  readonly everyRelease?: boolean;
}

export interface RunningVersions {
  readonly kubernetes: string | undefined;
  /** By release. */
  readonly charts: Readonly<Record<string, string>>;
  /** The tag of Ceph's image. */
  readonly ceph?: string;
}

/** Seconds, for a layer that pulls large images and then starts them one after another. */
export const LONG_TIMEOUT = 1800;

/** What a layer needs in order to claim volumes. */
export const NEEDS_STORAGE_CLASS: Needs = { 'local-path': ['storage-simple'], ceph: ['sc'] };

export function deployment(namespace: string, name: string): Signal {
  return { kind: 'Deployment', namespace, name };
}

export function phase(...equals: string[]): StatusMatch[] {
  return [{ path: 'status.phase', equals }];
}
