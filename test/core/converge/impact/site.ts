// Workloads as the controllers and a kubelet would leave them, for a cluster that runs neither.
import { stringify } from 'yaml';
import { impactOfConverging } from '../../../../core/converge/impact/impact.ts';
import type { ImpactReport } from '../../../../core/converge/impact/report.ts';
import { readConfig } from '../../../../core/model/config/read.ts';
import type { Manifest } from '../../../../core/systems/kubernetes/cluster.ts';
import type { NodeOptions } from '../../../support/kubernetes/objects.ts';
import type { TestCluster } from '../../../support/kubernetes/test-cluster.ts';
import { resolved } from '../../../support/model.ts';

export type Fields = Record<string, unknown>;

export const HOSTNAME = 'kubernetes.io/hostname';
export const CATALOG = readConfig(undefined).config.catalog;
export const RUNNING = { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] };
export const WORKER = 'node-role.kubernetes.io/worker';
const STORAGE = 'node-role.kubernetes.io/storage';
const NO_BALANCERS = 'node.kubernetes.io/exclude-from-external-load-balancers';

/** A topology of these nodes. One is a control node if its name starts with `cp`. */
export function topologyText(nodes: Record<string, Fields>, more: Fields = {}) {
  const declared = Object.entries(nodes).map(([name, fields]) => ({
    name,
    roles: [name.startsWith('cp') ? 'control' : 'worker'],
    ...fields,
  }));
  const isRedundant = declared.filter(({ name }) => name.startsWith('cp')).length > 1;
  return stringify({
    name: 'prod',
    catalog: { terrain: 'baremetal' },
    nodes: declared,
    network: isRedundant ? { control_plane_lb: { mode: 'keepalived', ip: '192.0.2.100' } } : {},
    exposition: { mode: 'nodeport' },
    storage: { backend: 'local-path' },
    ...more,
  });
}

/** The labels that `up` gives a node for its roles. */
export function roleLabels(name: string): Record<string, string> {
  return name.startsWith('cp') ? { [NO_BALANCERS]: '' } : { [WORKER]: '', [STORAGE]: '' };
}

export function containers(cpu = '100m', more: Fields = {}) {
  return [{ name: 'main', image: 'localhost/none:1', resources: { requests: { cpu } }, ...more }];
}

export function onHost(node: string, key = HOSTNAME) {
  return { nodeSelectorTerms: [{ matchExpressions: [{ key, operator: 'In', values: [node] }] }] };
}

/** A claim and its volume, already bound. */
export function boundClaim(name: string, source: Fields, metadata: Fields = {}): Manifest[] {
  const namespace = 'shop';
  const common = { accessModes: ['ReadWriteOnce'], storageClassName: '' };
  const claimRef = { namespace, name };
  return [
    {
      kind: 'PersistentVolume',
      metadata: { name },
      spec: { ...common, capacity: { storage: '20Gi' }, claimRef, ...source },
    },
    {
      kind: 'PersistentVolumeClaim',
      metadata: { namespace, name, ...metadata },
      spec: { ...common, volumeName: name, resources: { requests: { storage: '20Gi' } } },
    },
  ];
}

export function mounting(claimName: string) {
  return { volumes: [{ name: 'data', persistentVolumeClaim: { claimName } }] };
}

/** `kind subject` of each impact, and `unknown subject` of the rest. */
export function summary({ impacts, unknown }: ImpactReport) {
  return [
    ...impacts.map(({ kind, subject }) => `${kind} ${subject}`),
    ...unknown.map(({ subject }) => `unknown ${subject}`),
  ];
}

interface WorkloadOptions {
  readonly kind?: string;
  readonly cpu?: string;
  readonly spec?: Fields;
  readonly status?: Fields;
  readonly metadata?: Fields;
  /** More of the controller's own spec. */
  readonly own?: Fields;
}

interface BudgetOptions {
  readonly name?: string;
  readonly spec?: Fields;
  readonly metadata?: Fields;
}

export class Site {
  readonly #k8s: TestCluster;

  constructor(k8s: TestCluster) {
    this.#k8s = k8s;
  }

  /** Each has 4 CPUs. */
  async nodes(nodes: Record<string, NodeOptions>) {
    for (const [name, options] of Object.entries(nodes)) {
      await this.#k8s.addNode(name, {
        roles: [name.startsWith('cp') ? 'control' : 'worker'],
        ...options,
        labels: { ...roleLabels(name), ...options.labels },
      });
    }
  }

  /** A workload in the namespace shop, with a pod on each of `nodes`. An empty name is no node. */
  async workload(name: string, nodes: readonly string[], options: WorkloadOptions = {}) {
    const { kind = 'Deployment', cpu, status = RUNNING, own } = options;
    const labels = { app: name };
    const spec = { containers: containers(cpu), ...options.spec };
    const controller =
      kind === 'Deployment' ? ownedBy('ReplicaSet', `${name}-1`) : ownedBy(kind, name);
    const [{ kind: direct, name: directName }] = controller;
    if (kind !== 'Pod' && kind !== 'Custom') {
      const ownerReferences = kind === 'Deployment' ? ownedBy(kind, name) : undefined;
      const selector = kind === 'Job' ? undefined : { matchLabels: labels };
      await this.#k8s.put({
        kind: direct,
        metadata: { namespace: 'shop', name: directName, ownerReferences },
        spec: { selector, template: { metadata: { labels }, spec }, ...own },
      });
    }
    for (const [index, nodeName] of nodes.entries()) {
      const ownerReferences = kind === 'Pod' ? undefined : controller;
      await this.#k8s.put({
        kind: 'Pod',
        metadata: {
          namespace: 'shop',
          name: `${name}-${index}`,
          labels,
          ownerReferences,
          ...options.metadata,
        },
        spec: { ...spec, nodeName },
        status: nodeName ? status : undefined,
      });
    }
  }

  /** A budget over a workload, with the status that its controller would write. */
  budget(app: string, healthy: number, desired: number, options: BudgetOptions = {}) {
    const { name = app, spec, metadata } = options;
    return this.add({
      apiVersion: 'policy/v1',
      kind: 'PodDisruptionBudget',
      metadata: { namespace: 'shop', name, ...metadata },
      spec: { selector: { matchLabels: { app } }, minAvailable: desired, ...spec },
      status: {
        observedGeneration: 1,
        currentHealthy: healthy,
        desiredHealthy: desired,
        expectedPods: Math.max(healthy, desired),
        disruptionsAllowed: Math.max(0, healthy - desired),
      },
    });
  }

  async add(...manifests: Manifest[]) {
    for (const manifest of manifests) await this.#k8s.put(manifest);
  }

  converge(nodes: Record<string, Fields>, more: Fields = {}, limit?: string[]) {
    const topology = resolved(topologyText(nodes, more));
    return impactOfConverging(this.#k8s.api, topology, CATALOG, { limit });
  }
}

export function ownedBy(kind: string, name: string) {
  const apiVersion = { Job: 'batch/v1', Custom: 'example.test/v1' }[kind] ?? 'apps/v1';
  return [{ apiVersion, kind, name, uid: name, controller: true }];
}
