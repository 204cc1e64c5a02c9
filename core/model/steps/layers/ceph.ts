import type { Variables } from '../../../base/yaml/value.ts';
import { CONTROL_KEY } from '../../topology/marks.ts';
import type { Node, Topology } from '../../topology/topology.ts';
import type { Component } from './component.ts';
import { type Layer, LONG_TIMEOUT, phase, type VersionContext } from './layer.ts';
import { privilegedNamespace } from './objects.ts';
import type { Release } from './release.ts';
import {
  COPIES,
  cephNodes,
  copiesOf,
  ROOK_API,
  ROOK_NAMESPACE,
  sharedMetadataDevice,
} from './rook.ts';
import { CLUSTER_RELEASE, OPERATOR_RELEASE, rookVersions } from './rook-versions.ts';

export { CLUSTER_RELEASE };

const ROOK_CHARTS = 'https://charts.rook.io/release';
const CSI_CHARTS = 'https://ceph.github.io/ceph-csi-operator';
const BENCH_OSD_MEMORY = 1536 * 1024 * 1024;
const CONTROL_TOLERATION = {
  key: CONTROL_KEY,
  operator: 'Exists',
  effect: 'NoSchedule',
};

/** Rook warns of an OSD with less. */
const LEAST_OSD_MIB = 2048;
const DAEMONS = [daemon('mon'), daemon('mgr'), { ...daemon('osd'), leastCache: LEAST_OSD_MIB }];

export const CEPH: Layer = {
  name: 'ceph',
  backend: 'ceph',
  needs: [],
  signals: [
    // The phase decides, because a working Ceph is often in HEALTH_WARN. The gate also counts the
    // OSDs and checks for HEALTH_ERR.
    {
      apiVersion: ROOK_API,
      kind: 'CephCluster',
      namespace: ROOK_NAMESPACE,
      name: 'rook-ceph',
      ready: phase('Ready', 'Connected'),
    },
  ],
  entrances: [
    {
      title: 'Ceph dashboard',
      namespace: ROOK_NAMESPACE,
      service: 'rook-ceph-mgr-dashboard',
      login: { user: 'admin', secret: 'rook-ceph-dashboard-password', passwordKey: 'password' },
    },
  ],
  timeout: LONG_TIMEOUT,
  releases,
};

function releases(topology: Topology, context: VersionContext = {}): Release[] {
  const { operator, cluster, csiDrivers, heldCeph } = rookVersions(topology, context);
  return [
    privilegedNamespace(ROOK_NAMESPACE),
    // The CSI operator's own resources keep their finalizers once it is gone.
    {
      name: OPERATOR_RELEASE,
      namespace: ROOK_NAMESPACE,
      chart: { name: 'rook-ceph', repo: ROOK_CHARTS, version: operator },
      values: {},
      lingers: true,
    },
    ...(csiDrivers || context.everyRelease ? [csiDriversRelease(csiDrivers)] : []),
    {
      name: CLUSTER_RELEASE,
      namespace: ROOK_NAMESPACE,
      chart: { name: 'rook-ceph-cluster', repo: ROOK_CHARTS, version: cluster },
      values: {
        ...(heldCeph && { cephImage: { tag: heldCeph } }),
        cephClusterSpec: clusterSpec(topology),
        cephBlockPools: [],
        cephFileSystems: [],
        cephObjectStores: [],
      },
      components: DAEMONS,
    },
  ];
}

function daemon(name: string): Component {
  return {
    workload: `rook-ceph-${name}`,
    container: name,
    resources: ['cephClusterSpec', 'resources', name],
  };
}

function csiDriversRelease(version: string | undefined): Release {
  // The storage classes name a driver with Rook's namespace in front.
  const driver = (kind: string): Variables => ({ name: `${ROOK_NAMESPACE}.${kind}.csi.ceph.com` });
  return {
    name: 'ceph-csi-drivers',
    namespace: ROOK_NAMESPACE,
    chart: { name: 'ceph-csi-drivers', repo: CSI_CHARTS, version },
    values: {
      operatorConfig: {
        namespace: ROOK_NAMESPACE,
        driverSpecDefaults: {
          imageSet: { name: 'rook-csi-operator-image-set-configmap' },
          nodePlugin: { priorityClassName: 'system-node-critical' },
          controllerPlugin: { priorityClassName: 'system-cluster-critical' },
        },
      },
      drivers: {
        rbd: driver('rbd'),
        cephfs: driver('cephfs'),
        nfs: { enabled: false },
        nvmeof: { enabled: false },
      },
    },
    lingers: true,
  };
}

function clusterSpec(topology: Topology): Variables {
  const nodes = cephNodes(topology);
  const copies = copiesOf(topology);
  const onBench = topology.catalog.terrain === 'local';
  const onControlOnly = nodes.some(
    ({ roles }) => roles.includes('control') && !roles.includes('worker'),
  );
  return {
    // The chart's default takes every blank disk of every node.
    storage: {
      useAllNodes: false,
      useAllDevices: false,
      nodes: storageNodesOf(topology),
    },
    mon: { count: copies === COPIES ? COPIES : 1 },
    mgr: { count: Math.min(2, copies) },
    cephConfig: {
      global: {
        osd_pool_default_size: String(copies),
        ...(onBench && { osd_memory_target: String(BENCH_OSD_MEMORY) }),
      },
    },
    ...(onControlOnly && { placement: { all: { tolerations: [CONTROL_TOLERATION] } } }),
    // The chart asks for a CPU and 4 GiB for each OSD, which would leave a VM no room for any other
    // layer.
    ...(onBench && { resources: null }),
  };
}

/** The nodes of the CephCluster, each with its devices. */
export function storageNodesOf(topology: Topology): Variables[] {
  const sharedMetadata = sharedMetadataDevice(topology);
  return cephNodes(topology).map((node) => storageNode(node, sharedMetadata));
}

function storageNode({ name, disks }: Node, sharedMetadata: string | undefined): Variables {
  const metadata = disks.find(({ role }) => role === 'metadata')?.name ?? sharedMetadata;
  return {
    name,
    devices: disks
      .filter(({ role }) => role === 'data')
      .map((disk) => ({ name: rookDevice(disk.name) })),
    ...(metadata && { config: { metadataDevice: rookDevice(metadata) } }),
  };
}

/** Rook knows a device by its kernel name, or by the whole path of a link to it. */
function rookDevice(disk: string): string {
  const name = disk.replace(/^\/dev\//, '');
  return name.includes('/') ? `/dev/${name}` : name;
}
