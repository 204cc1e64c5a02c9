import type { Variables } from '../../../base/yaml/value.ts';
import { nodesWithRole } from '../../topology/nodes.ts';
import type { Backend, ExpositionMode, Topology } from '../../topology/topology.ts';
import { ifKnown, UNKNOWN } from '../../topology/unknown.ts';
import type { Component } from './component.ts';

/** A chart in a Helm repository. Only a repository's own step may leave out `repo` or `version`. */
export interface PublishedChart {
  readonly name: string;
  readonly repo?: string;
  readonly version?: string;
}

/** A chart folder or archive on the control machine. */
export interface LocalChart {
  readonly path: string;
}

/** One Helm release. A layer is a list of them: installed in order, and removed in reverse. */
export interface Release {
  readonly name: string;
  readonly namespace: string;
  readonly chart: PublishedChart | LocalChart;
  readonly values: Variables;
  /** Whether Helm may take ownership of objects that already exist. */
  readonly adopts?: boolean;
  /** Whether some of its objects outlive it, so that its removal must not wait for them. */
  readonly lingers?: boolean;
  readonly components?: readonly Component[];
}

export const ARGO_CHARTS = 'https://argoproj.github.io/argo-helm';

export const STORAGE_CLASSES = {
  ceph: 'rook-ceph-block-replicated',
  'local-path': 'local-path',
} as const satisfies Record<Backend, string>;

const SERVICE_TYPES = {
  'lb-ipam': 'LoadBalancer',
  nodeport: 'NodePort',
  none: 'ClusterIP',
} as const satisfies Record<ExpositionMode, string>;

/** Null only in a topology that breaks the rule `unknown-setting`. */
export function storageClassOf({ storage }: Topology): string | null {
  return storage.backend === UNKNOWN ? null : STORAGE_CLASSES[storage.backend];
}

/** The type of the Services that people reach from outside. */
export function serviceTypeOf({ exposition }: Topology): string {
  return SERVICE_TYPES[ifKnown(exposition.mode) ?? 'none'];
}

/** The wanted number of replicas, but no more than there are workers, and at least one. */
export function copiesOn(topology: Topology, wanted: number): number {
  return Math.max(1, Math.min(wanted, nodesWithRole(topology, 'worker').length));
}
