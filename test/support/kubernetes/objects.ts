import { CONTROL_KEY } from '../../../core/model/topology/marks.ts';
import type { Manifest } from '../../../core/systems/kubernetes/cluster.ts';
import type { ObjectRef } from '../../../core/systems/kubernetes/kinds.ts';

export interface NodeOptions {
  /** `['worker']` unless given. */
  readonly roles?: readonly ('control' | 'worker')[];
  readonly ready?: boolean;
  readonly address?: string;
  readonly version?: string;
  readonly arch?: string;
  readonly labels?: Record<string, string>;
}

/** A Node as kubeadm and the kubelet leave it. */
export function nodeObject(name: string, options: NodeOptions = {}): Manifest<'Node'> {
  const {
    roles = ['worker'],
    ready = true,
    address,
    version = '1.34.3',
    arch = 'amd64',
    labels,
  } = options;
  const capacity = { cpu: '4', memory: '8Gi', pods: '110' };
  const role = roles.includes('control') ? { [CONTROL_KEY]: '' } : {};
  return {
    kind: 'Node',
    metadata: { name, labels: { 'kubernetes.io/hostname': name.slice(0, 63), ...role, ...labels } },
    spec: {
      taints: roles.includes('worker') ? [] : [{ key: CONTROL_KEY, effect: 'NoSchedule' }],
    },
    status: {
      conditions: [readyCondition(ready)],
      addresses: [
        ...(address ? [{ type: 'InternalIP', address }] : []),
        { type: 'Hostname', address: name },
      ],
      nodeInfo: { kubeletVersion: `v${version}`, architecture: arch },
      capacity,
      allocatable: capacity,
    },
  };
}

export function readyCondition(ready: boolean) {
  return {
    type: 'Ready',
    status: ready ? 'True' : 'False',
    reason: ready ? 'KubeletReady' : 'KubeletNotReady',
  };
}

export const CONTAINERS = [{ name: 'main', image: 'localhost/none:1' }];

/**
 * The least object of a signal's kind, with the status that makes it ready or not. Its pods have
 * the label `app`.
 */
export function signalObject(
  { apiVersion, kind, namespace, name }: ObjectRef,
  ready: boolean,
): Manifest {
  const labels = { app: name };
  const spec = {
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: { containers: CONTAINERS } },
  };
  const up = Number(ready);
  const replicas = { replicas: 1, updatedReplicas: 1, readyReplicas: up, availableReplicas: up };
  const scheduled = {
    desiredNumberScheduled: 1,
    updatedNumberScheduled: 1,
    numberReady: up,
    numberAvailable: up,
  };
  const summary = (type: string) => ({
    status: { conditions: [{ type, status: ready ? 'True' : 'False' }] },
  });
  const fields: Record<string, object> = {
    Deployment: { spec, status: { observedGeneration: 1, ...replicas } },
    StatefulSet: { spec, status: { observedGeneration: 1, ...replicas } },
    DaemonSet: { spec, status: { observedGeneration: 1, ...scheduled } },
    Job: {
      spec: { template: { spec: { containers: CONTAINERS, restartPolicy: 'Never' } } },
      status: ready ? endedJob('Complete') : {},
    },
    Service: { spec: { ports: [{ port: 80 }] } },
    StorageClass: {
      provisioner: name.includes('ceph') ? 'rook-ceph.rbd.csi.ceph.com' : 'rancher.io/local-path',
    },
    CephCluster: {
      status: {
        phase: ready ? 'Ready' : 'Progressing',
        ceph: ready ? { health: 'HEALTH_OK' } : null,
      },
    },
    Cluster: summary('Ready'),
    Prometheus: summary('Available'),
    CephObjectStore: { status: { phase: ready ? 'Ready' : 'Progressing' } },
  };
  return { apiVersion, kind, metadata: { name, namespace }, ...fields[kind] };
}

/** The status of a Job that has ended, with all that the API server demands of one. */
export function endedJob(type: 'Complete' | 'Failed') {
  const time = '2026-01-01T00:00:00Z';
  const complete = type === 'Complete';
  const reason = complete ? 'CompletionsReached' : 'BackoffLimitExceeded';
  const conditions = [complete ? 'SuccessCriteriaMet' : 'FailureTarget', type].map((each) => ({
    type: each,
    status: 'True',
    reason,
  }));
  return {
    startTime: time,
    conditions,
    ...(complete ? { completionTime: time, succeeded: 1 } : { failed: 1 }),
  };
}

/** The status of a pod whose container waits for `reason`, such as `InvalidImageName`. */
export function waitingPod(reason: string) {
  const container = {
    ...CONTAINERS[0],
    imageID: '',
    ready: false,
    restartCount: 0,
    state: { waiting: { reason } },
  };
  return { phase: 'Pending', containerStatuses: [container] };
}

export function definitionObject(apiVersion: string, kind: string, namespaced: boolean): Manifest {
  const [group, version] = apiVersion.split('/');
  const plural = `${kind.toLowerCase()}${kind.endsWith('s') ? 'es' : 's'}`;
  const schema = {
    openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
  };
  return {
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: namespaced ? 'Namespaced' : 'Cluster',
      names: { kind, plural },
      versions: [
        { name: version, served: true, storage: true, schema, subresources: { status: {} } },
      ],
    },
  };
}
