import type { Topology } from '../../topology/topology.ts';
import { component } from './component.ts';
import { deployment, type Layer } from './layer.ts';
import { objectsRelease } from './objects.ts';
import { type Release, storageClassOf } from './release.ts';

const NAMESPACE = 'monitoring';
const COLLECTOR = 'logs-collector';
const OFF = { enabled: false };
const NONE = { replicas: 0 };

/** Loki's Service. */
export const LOG_STORE = { namespace: NAMESPACE, name: 'logs-store', port: 3100 } as const;
const STORE_URL = `http://${LOG_STORE.name}.${NAMESPACE}.svc:${LOG_STORE.port}`;

const COLLECTOR_CONFIG = `discovery.kubernetes "pods" {
  role = "pod"
}

discovery.relabel "pods" {
  targets = discovery.kubernetes.pods.targets
  rule {
    source_labels = ["__meta_kubernetes_namespace"]
    target_label  = "namespace"
  }
  rule {
    source_labels = ["__meta_kubernetes_pod_name"]
    target_label  = "pod"
  }
  rule {
    source_labels = ["__meta_kubernetes_pod_container_name"]
    target_label  = "container"
  }
  rule {
    source_labels = ["__meta_kubernetes_pod_node_name"]
    target_label  = "node"
  }
}

loki.source.kubernetes "pods" {
  targets    = discovery.relabel.pods.output
  forward_to = [loki.write.store.receiver]
}

loki.write "store" {
  endpoint {
    url = "${STORE_URL}/loki/api/v1/push"
  }
}
`;

/** Loki, a collector of the pods' logs, and Grafana's way to them. */
export const LOGS: Layer = {
  name: 'logs',
  addedLater: true,
  needs: ['monitoring'],
  // `status` asks every cluster for these, so the released reader's role must cover their kinds.
  signals: [
    { kind: 'StatefulSet', namespace: NAMESPACE, name: LOG_STORE.name },
    deployment(NAMESPACE, COLLECTOR),
  ],
  releases: (topology) => [store(topology), collector(), dataSource()],
};

function store(topology: Topology): Release {
  const schema = {
    from: '2024-04-01',
    store: 'tsdb',
    object_store: 'filesystem',
    schema: 'v13',
    index: { prefix: 'index_', period: '24h' },
  };
  const values = {
    nameOverride: LOG_STORE.name,
    fullnameOverride: LOG_STORE.name,
    deploymentMode: 'Monolithic',
    loki: {
      auth_enabled: false,
      commonConfig: { replication_factor: 1 },
      storage: { type: 'filesystem' },
      schemaConfig: { configs: [schema] },
      // Loki keeps everything unless its compactor is told to delete.
      limits_config: { retention_period: '168h' },
      compactor: { retention_enabled: true, delete_request_store: 'filesystem' },
      analytics: { reporting_enabled: false },
    },
    singleBinary: {
      replicas: 1,
      persistence: {
        storageClass: storageClassOf(topology),
        size: '10Gi',
        // A claim that stayed behind would block the removal of its pool.
        enableStatefulSetAutoDeletePVC: true,
        whenScaled: 'Retain',
      },
    },
    backend: NONE,
    read: NONE,
    write: NONE,
    gateway: OFF,
    // The caches alone would ask for more than 10 GiB of memory.
    memcached: OFF,
    chunksCache: OFF,
    resultsCache: OFF,
    lokiCanary: OFF,
    test: OFF,
    // It would have the right to read every Secret.
    sidecar: { rules: OFF },
  };
  const repo = 'https://grafana-community.github.io/helm-charts';
  const chart = { name: 'loki', repo, version: '18.11.0' };
  const components = [component(LOG_STORE.name, 'loki', 'singleBinary')];
  return { name: LOG_STORE.name, namespace: NAMESPACE, chart, values, components };
}

/** One Alloy that follows the logs through the API, and so needs nothing of the nodes. */
function collector(): Release {
  const reading = { apiGroups: [''], verbs: ['get', 'list', 'watch'] };
  const values = {
    fullnameOverride: COLLECTOR,
    crds: { create: false },
    controller: { type: 'deployment' },
    alloy: { configMap: { content: COLLECTOR_CONFIG }, enableReporting: false },
    // By default it may read every Secret.
    rbac: {
      rules: [{ ...reading, resources: ['pods', 'pods/log'] }],
      clusterRules: [{ ...reading, resources: ['namespaces'] }],
    },
  };
  const chart = { name: 'alloy', repo: 'https://grafana.github.io/helm-charts', version: '1.11.1' };
  const components = [component(COLLECTOR, 'alloy', 'alloy')];
  return { name: COLLECTOR, namespace: NAMESPACE, chart, values, components };
}

/** Grafana's sidecar finds this by its label, so the release of `monitoring` stays as it is. */
function dataSource(): Release {
  const name = 'logs-datasource';
  const loki = { name: 'Loki', uid: 'logs', type: 'loki', access: 'proxy', url: STORE_URL };
  const configMap = {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name, namespace: NAMESPACE, labels: { grafana_datasource: '1' } },
    data: { 'logs.yaml': JSON.stringify({ apiVersion: 1, prune: true, datasources: [loki] }) },
  };
  return objectsRelease(name, NAMESPACE, [configMap]);
}
