import { CEPH } from './layers/ceph.ts';
import { DATALAKE } from './layers/datalake.ts';
import { DATAOPS } from './layers/dataops.ts';
import { GITOPS } from './layers/gitops.ts';
import type { Layer } from './layers/layer.ts';
import { LOGS } from './layers/logs.ts';
import { METRICS_SERVER } from './layers/metrics-server.ts';
import { MONITORING } from './layers/monitoring.ts';
import { REGISTRY } from './layers/registry.ts';
import { SC } from './layers/sc.ts';
import { STORAGE_SIMPLE } from './layers/storage-simple.ts';
import type { Needs, StepDefinition } from './step.ts';

/**
 * Do not reorder these. A topology's `layers` follow this order, and so do the files that are
 * generated from it.
 */
export const BUILT_IN_LAYERS: readonly Layer[] = [
  STORAGE_SIMPLE,
  CEPH,
  SC,
  DATALAKE,
  METRICS_SERVER,
  MONITORING,
  GITOPS,
  REGISTRY,
  DATAOPS,
  LOGS,
];

export const BUILT_IN_STEPS: Readonly<Record<string, StepDefinition>> = {
  vms: {},
  bootstrap: { needs: ['vms'] },
  hardening: { needs: ['bootstrap'] },
  ...Object.fromEntries(BUILT_IN_LAYERS.map((layer) => [layer.name, definitionOf(layer)])),
};

const STORE: Needs = { 'local-path': ['storage-simple'], ceph: ['ceph', 'sc', 'datalake'] };

export const BUILT_IN_ALIASES: Readonly<Record<string, Needs>> = {
  base: [],
  metrics: ['metrics-server'],
  store: STORE,
  storage: STORE,
  obs: ['monitoring'],
};

export function isBuiltInStep(name: string): boolean {
  return Object.hasOwn(BUILT_IN_STEPS, name);
}

export function isLaterLayer(name: string): boolean {
  return BUILT_IN_LAYERS.some((layer) => layer.addedLater && layer.name === name);
}

function definitionOf({
  name: _name,
  addedLater: _addedLater,
  releases: _releases,
  entrances: _entrances,
  signals,
  ...rest
}: Layer): StepDefinition {
  return { ...rest, signal: signals };
}
