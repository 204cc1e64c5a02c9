import type { Needs, Signal, StepDefinition } from './step.ts';

const ROOK = 'ceph.rook.io/v1';
const STORAGE_CLASS: Needs = { 'local-path': ['storage-simple'], ceph: ['sc'] };
const STORE: Needs = { 'local-path': ['storage-simple'], ceph: ['ceph', 'sc', 'datalake'] };

function deployment(namespace: string, name: string): Signal {
  return { kind: 'Deployment', namespace, name };
}

/** What each layer needs and how it shows. What it installs is in `core/layers`. */
export const BUILT_IN_STEPS: Readonly<Record<string, StepDefinition>> = {
  vms: {},
  bootstrap: { needs: ['vms'] },
  hardening: { needs: ['bootstrap'] },
  'storage-simple': { backend: 'local-path', signal: [deployment('local-path-storage', 'local-path-provisioner')] },
  ceph: {
    backend: 'ceph',
    signal: [
      {
        apiVersion: ROOK,
        kind: 'CephCluster',
        namespace: 'rook-ceph',
        name: 'rook-ceph',
        ready: [{ path: 'status.phase', equals: ['Ready', 'Connected'] }],
      },
    ],
  },
  sc: { backend: 'ceph', needs: ['ceph'], signal: [{ kind: 'StorageClass', name: 'rook-ceph-block-replicated' }] },
  datalake: {
    backend: 'ceph',
    needs: ['sc'],
    signal: [
      {
        apiVersion: ROOK,
        kind: 'CephObjectStore',
        namespace: 'rook-ceph',
        name: 'datalake',
        ready: [{ path: 'status.phase', equals: ['Ready', 'Connected'] }],
      },
    ],
  },
  'metrics-server': { signal: [deployment('kube-system', 'metrics-server')] },
  monitoring: { needs: ['store'], signal: [deployment('monitoring', 'monitoring-operator')] },
  gitops: { needs: STORAGE_CLASS, signal: [deployment('argocd', 'argocd-server')] },
  registry: { needs: STORAGE_CLASS, signal: [deployment('registry', 'registry')] },
  dataops: { needs: ['monitoring', 'registry'], signal: [deployment('cnpg-system', 'cnpg-cloudnative-pg')] },
};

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
