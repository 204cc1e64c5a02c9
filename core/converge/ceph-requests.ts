import { Tagged, type Variables, valueAt } from '../base/yaml/value.ts';
import { appliedReleasesOf } from '../model/steps/applied-releases.ts';
import { combine } from '../model/steps/combine.ts';
import { CLUSTER_RELEASE } from '../model/steps/layers/ceph.ts';
import type { Step } from '../model/steps/step.ts';
import { quantityOf } from '../model/topology/quantities.ts';
import type { Topology } from '../model/topology/topology.ts';

/** What a pod requests. The preflight gets these types as they are, so keys are in snake case. */
interface PodRequests {
  readonly millicpus: number;
  readonly memory_mib: number;
}

interface DaemonRequests {
  readonly each: PodRequests;
  /** How many different hosts it needs. */
  readonly hosts: number;
}

/** The least that Ceph needs. What only Ansible or Rook can work out counts as nothing. */
export interface CephRequests {
  /** The release whose values hold them. */
  readonly release: string;
  /** By node, for all of its OSDs together. */
  readonly osds: Readonly<Record<string, PodRequests>>;
  readonly mon: DaemonRequests;
  readonly mgr: DaemonRequests;
  /** Whether monitors and managers may be let onto tainted control nodes. */
  readonly on_control: boolean;
}

/** The defaults of the chart rook-ceph-cluster, v1.19 and v1.20, that bear on it. */
const CHART_VALUES: Variables = {
  cephClusterSpec: {
    mon: { allowMultiplePerNode: false },
    mgr: { allowMultiplePerNode: false },
    logCollector: { enabled: true },
    resources: {
      osd: { requests: { cpu: '1', memory: '4Gi' }, limits: { memory: '4Gi' } },
      mon: { requests: { cpu: '1', memory: '1Gi' }, limits: { memory: '2Gi' } },
      mgr: { requests: { cpu: '500m', memory: '512Mi' }, limits: { memory: '1Gi' } },
      logcollector: { requests: { cpu: '100m', memory: '100Mi' }, limits: { memory: '1Gi' } },
    },
  },
};

/** Undefined unless the step installs the built-in Ceph, with values that can be read here. */
export function cephRequests(topology: Topology, step: Step): CephRequests | undefined {
  const release = appliedReleasesOf(topology, step).find(({ name }) => name === CLUSTER_RELEASE);
  if (!release || step.chart || release.overrides instanceof Tagged) return undefined;
  const spec = combine(CHART_VALUES, release.values).cephClusterSpec;
  const nodes = itemsAt(spec, 'storage', 'nodes');
  return {
    release: release.name,
    osds: Object.fromEntries(nodes.map((node) => [valueAt(node, ['name']), osdsOf(spec, node)])),
    mon: daemonOf(spec, 'mon'),
    mgr: daemonOf(spec, 'mgr'),
    on_control: valueAt(spec, ['placement']) !== undefined,
  };
}

function daemonOf(spec: unknown, name: string): DaemonRequests {
  const count = amountOf(valueAt(spec, [name, 'count']));
  const isSpread = valueAt(spec, [name, 'allowMultiplePerNode']) === false;
  return {
    each: podsOf(spec, valueAt(spec, ['resources', name]), 1),
    hosts: isSpread ? count : Math.min(count, 1),
  };
}

function osdsOf(spec: unknown, node: unknown): PodRequests {
  const counts = itemsAt(node, 'devices').map((device) => {
    const holders = [device, node, valueAt(spec, ['storage'])];
    const settings = holders.map((holder) => valueAt(holder, ['config', 'osdsPerDevice']));
    return amountOf(settings.find((setting) => setting !== undefined)) || 1;
  });
  const count = counts.reduce((sum, each) => sum + each, 0);
  if (valueAt(node, ['resources', 'requests'])) {
    return podsOf(spec, valueAt(node, ['resources']), count);
  }
  // A key such as `osd-ssd` is for a class of disks, and only Rook finds out a disk's class.
  const keys = Object.keys(valueAt(spec, ['resources']) ?? {});
  const isByClass = keys.some((key) => key.startsWith('osd-'));
  return podsOf(spec, isByClass ? undefined : valueAt(spec, ['resources', 'osd']), count);
}

/** Each daemon's pod also holds a log collector. */
function podsOf(spec: unknown, resources: unknown, count: number): PodRequests {
  const collects = valueAt(spec, ['logCollector', 'enabled']) === true;
  const collector = collects ? valueAt(spec, ['resources', 'logcollector']) : undefined;
  const total = (name: string): number =>
    count * (requestOf(resources, name) + requestOf(collector, name));
  return {
    millicpus: Math.round(total('cpu') * 1000),
    memory_mib: Math.round(total('memory') / 2 ** 20),
  };
}

/** Kubernetes takes a container's limit for a request that it lacks. */
function requestOf(resources: unknown, name: string): number {
  if (valueAt(resources, ['requests']) instanceof Tagged) return 0;
  return amountOf(valueAt(resources, ['requests', name]) ?? valueAt(resources, ['limits', name]));
}

function amountOf(value: unknown): number {
  return quantityOf(value) || 0;
}

function itemsAt(root: unknown, ...path: string[]): unknown[] {
  const value = valueAt(root, path);
  return Array.isArray(value) ? value : [];
}
