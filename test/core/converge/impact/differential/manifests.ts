// A scenario as Kubernetes objects, and as the topology that asks for its change.
import type { Manifest } from '../../../../../core/systems/kubernetes/cluster.ts';
import { nodeObject } from '../../../../support/kubernetes/objects.ts';
import { resolved } from '../../../../support/model.ts';
import { type Fields, mounting, roleLabels, topologyText } from '../site.ts';
import type { Scenario, Workload } from './generate.ts';

export const NEW_TAINT = { key: 'repair', effect: 'NoExecute' };

export function topologyOf({ controlNode, nodes, change, targets }: Scenario) {
  const edits: Record<string, Fields> = {
    retire: { retire: true },
    maintenance: { maintenance: true },
    taint: { taints: [`${NEW_TAINT.key}:${NEW_TAINT.effect}`] },
    upgrade: {},
  };
  const workers = nodes.map(({ name }) => [name, targets.includes(name) ? edits[change] : {}]);
  const declared = { [controlNode]: {}, ...Object.fromEntries(workers) };
  return resolved(topologyText(declared, { kubernetes: { version: '1.34' } }));
}

/** The nodes of an upgrade have a kubelet that is older than the API server. */
export function nodeManifests({ controlNode, nodes, change, targets }: Scenario): Manifest[] {
  const workers = nodes.map(({ name, labels, isTainted, allocatable }) => {
    const version = change === 'upgrade' && targets.includes(name) ? '1.34.0' : undefined;
    const node = nodeObject(name, { version, labels: { ...roleLabels(name), ...labels } });
    return {
      ...node,
      spec: { taints: isTainted ? [{ key: 'dedicated', effect: 'NoSchedule' }] : [] },
      status: Object.assign({}, node.status, { allocatable, capacity: allocatable }),
    };
  });
  const control = nodeObject(controlNode, { roles: ['control'], labels: roleLabels(controlNode) });
  return [control, ...workers];
}

/** A claim and its volume, as the volume controller leaves them once they are bound. */
export function volumeManifests(namespace: string, { name, volume }: Workload): Manifest[] {
  if (!volume) return [];
  const storage = { storage: '1Gi' };
  const common = { accessModes: ['ReadWriteMany'], storageClassName: '' };
  const volumeName = `${namespace}-${name}`;
  const source = { local: { path: '/data' }, nodeAffinity: { required: volume } };
  return [
    {
      kind: 'PersistentVolume',
      metadata: { name: volumeName },
      spec: { ...common, ...source, capacity: storage, claimRef: { namespace, name } },
    },
    {
      kind: 'PersistentVolumeClaim',
      metadata: { namespace, name, annotations: { 'pv.kubernetes.io/bind-completed': 'yes' } },
      spec: { ...common, volumeName, resources: { requests: storage } },
    },
  ];
}

export function workloadManifest(namespace: string, workload: Workload): Manifest {
  const { kind, name, replicas, requests, container, volume } = workload;
  const labels = { app: name };
  const spec = {
    containers: [
      { name: 'main', image: 'localhost/none:1', resources: { requests }, ...container },
    ],
    ...(volume ? mounting(name) : {}),
    ...workload.spec,
  };
  const metadata = { namespace, name, labels };
  if (kind === 'Pod') return { kind, metadata, spec };
  const controller = {
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec },
  };
  return { kind, metadata, spec: kind === 'DaemonSet' ? controller : { ...controller, replicas } };
}

export function budgetManifests(namespace: string, { name, budgets }: Workload): Manifest[] {
  return budgets.map((spec, index) => ({
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    metadata: { namespace, name: `${name}-${index}` },
    spec: { ...spec, selector: { matchLabels: { app: name } } },
  }));
}
