import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeYaml } from '../core/base/yaml/write.ts';
import type { Manifest } from '../core/systems/kubernetes/cluster.ts';
import { putKeys } from '../test/support/kubernetes/etcd.ts';
import { nodeObject } from '../test/support/kubernetes/objects.ts';
import { TestCluster } from '../test/support/kubernetes/test-cluster.ts';
import {
  cadastre,
  type Figure,
  type Invocation,
  median,
  milliseconds,
  peakMemory,
  ratioOf,
} from './measure.ts';

const NODES = 500;
const ROUNDS = 3;
const REPLICAS = 10;
/** That makes 30 pods for each node. */
const WORKLOADS_PER_NODE = 3;
const HOSTNAME = 'kubernetes.io/hostname';
const ZONE = 'topology.kubernetes.io/zone';
const RUNNING = { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] };

function range(from: number, to: number): number[] {
  return Array.from({ length: to - from }, (_, index) => from + index);
}

/** A third of the workloads have an anti-affinity, and another third a spread constraint. */
function podSpec(index: number, labels: Record<string, string>): object {
  const labelSelector = { matchLabels: labels };
  const terms = [{ topologyKey: HOSTNAME, labelSelector }];
  const spread = {
    topologyKey: ZONE,
    labelSelector,
    maxSkew: 2,
    whenUnsatisfiable: 'DoNotSchedule',
  };
  const constraints = [
    { affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: terms } } },
    { topologySpreadConstraints: [spread] },
  ];
  const container = {
    name: 'main',
    image: 'localhost/none:1',
    env: range(0, 5).map((each) => ({ name: `SETTING_${each}`, value: `value-${each}` })),
    resources: { requests: { cpu: '100m', memory: '128Mi' } },
  };
  return { containers: [container], ...constraints[index % 3] };
}

/** An object, under its key in etcd. */
function stored(folder: string, { metadata, ...object }: Manifest): [string, object] {
  const { namespace, name } = metadata;
  const key = ['/registry', folder, namespace, name].filter(Boolean).join('/');
  const made = { uid: name, generation: 1, creationTimestamp: '2026-01-01T00:00:00Z' };
  return [key, { apiVersion: 'v1', ...object, metadata: { ...metadata, ...made } }];
}

/** A ReplicaSet, its Ready pods on ten nodes in a row, and its budget. */
function workload(index: number): [string, object][] {
  const name = `app-${index}`;
  const metadata = { namespace: `team-${index % 50}`, name };
  const labels = { app: name };
  const selector = { matchLabels: labels };
  const spec = podSpec(index, labels);
  const set = { apiVersion: 'apps/v1', kind: 'ReplicaSet' };
  const ownerReferences = [{ ...set, name, uid: name, controller: true }];
  const firstNode = Math.floor(index / (WORKLOADS_PER_NODE * REPLICAS)) * REPLICAS;
  const pods = range(firstNode, firstNode + REPLICAS).map((node) =>
    stored('pods', {
      kind: 'Pod',
      metadata: { ...metadata, name: `${name}-${node}`, labels, ownerReferences },
      spec: { ...spec, nodeName: `node-${node}` },
      status: RUNNING,
    }),
  );
  const template = { metadata: { labels }, spec };
  return [
    ...pods,
    stored('replicasets', { ...set, metadata, spec: { replicas: REPLICAS, selector, template } }),
    stored('poddisruptionbudgets', {
      apiVersion: 'policy/v1',
      kind: 'PodDisruptionBudget',
      metadata,
      spec: { selector, maxUnavailable: 1 },
      status: {
        observedGeneration: 1,
        expectedPods: REPLICAS,
        currentHealthy: REPLICAS,
        desiredHealthy: REPLICAS - 1,
        disruptionsAllowed: 1,
      },
    }),
  ];
}

/** It writes to etcd, since the API server would take minutes over so many objects. */
async function populate(cluster: TestCluster, size: number): Promise<void> {
  await cluster.mark('large');
  const nodes = range(0, size).map((index) => {
    const roles = index === 0 ? (['control', 'worker'] as const) : undefined;
    const labels = { [ZONE]: `zone-${index % 3}` };
    return stored('minions', nodeObject(`node-${index}`, { roles, labels, version: '1.34.0' }));
  });
  const workloads = range(0, size * WORKLOADS_PER_NODE).flatMap(workload);
  await putKeys(cluster.plane.etcd, [...nodes, ...workloads]);
  const pods = await cluster.api.listAs({ kind: 'Pod' }, () => true);
  if (pods.length !== size * WORKLOADS_PER_NODE * REPLICAS) {
    throw new Error(`The API server lists ${pods.length} pods on ${size} nodes.`);
  }
}

/** So many nodes retire that thousands of pods fit nowhere, or every node is upgraded. */
function questions(
  cluster: TestCluster,
  scratch: string,
  size: number,
): Record<'retire' | 'upgrade', Invocation> {
  const env = { HOME: scratch, KUBECONFIG: cluster.kubeconfig };
  function ask(file: string, retiring: number, kubernetes: object): Invocation {
    const nodes = range(0, size).map((index) => ({
      name: `node-${index}`,
      roles: index === 0 ? ['control', 'worker'] : ['worker'],
      retire: index >= size - retiring,
    }));
    const settings = {
      network: { pod_subnet: '10.128.0.0/9' },
      exposition: { mode: 'none' },
      storage: { backend: 'local-path' },
    };
    writeFileSync(
      join(scratch, file),
      writeYaml({ name: 'large', ...settings, kubernetes, nodes }),
    );
    return { command: cadastre('impact', file), cwd: scratch, env };
  }
  return {
    retire: { ...ask(`retire-${size}.yaml`, size * 0.4, {}), exitCode: 1 },
    upgrade: ask(`upgrade-${size}.yaml`, 0, { version: '1.34' }),
  };
}

export default async function benchmark(scratch: string): Promise<Figure[]> {
  const small = await new TestCluster().start();
  const large = await new TestCluster().start();
  try {
    await Promise.all([populate(small, NODES / 2), populate(large, NODES)]);
    const half = questions(small, scratch, NODES / 2);
    const { retire, upgrade } = questions(large, scratch, NODES);
    const kubectl: Invocation = {
      command: ['kubectl', 'get', 'pods', '-A', '-o', 'json'],
      env: retire.env,
    };
    const runs = [kubectl, retire, upgrade, half.retire, half.upgrade];
    // One set of alternating rounds serves every ratio, since each run takes seconds.
    const rounds = range(0, ROUNDS).map(() => runs.map(milliseconds));
    const time = (run: Invocation): number =>
      median(rounds.map((times) => times[runs.indexOf(run)] ?? Number.NaN));
    const ratio = (name: string, limit: number, run: Invocation, base: Invocation): Figure =>
      ratioOf(`impact, ${name}`, limit, time(run), time(base));
    return [
      ratio('200 of 500 nodes retire, against kubectl', 1.5, retire, kubectl),
      ratio('500 nodes upgrade, against kubectl', 1.5, upgrade, kubectl),
      ratio('200 of 500 nodes retire, against 100 of 250', 2, retire, half.retire),
      ratio('500 nodes upgrade, against 250', 2, upgrade, half.upgrade),
      peakMemory('impact, 200 of 500 nodes retire, peak memory', 400, retire),
      peakMemory('impact, 500 nodes upgrade, peak memory', 400, upgrade),
    ];
  } finally {
    await Promise.all([small.stop(), large.stop()]);
  }
}
