import { expect, it } from 'vitest';
import { stringify } from 'yaml';
import type { ImpactReport } from '../../../../core/converge/impact/report.ts';
import { BUSYBOX, PATIENTLY, SITE_NEEDS, TOPOLOGY, useSite } from '../../../support/hosts/index.ts';
import { describeWith } from '../../../support/requirements.ts';
import { KEYS, onTerminal } from '../../../support/terminal.ts';

const HOSTNAME = 'kubernetes.io/hostname';
const STORAGE = { storageClassName: '', accessModes: ['ReadWriteOnce'] };

function podSpec(container: object = {}, spec: object = {}) {
  const main = { name: 'main', image: BUSYBOX, command: ['sleep', '3600'], ...container };
  return { terminationGracePeriodSeconds: 0, containers: [main], ...spec };
}

/** It counts as available while any one of its pods is ready. */
function deployment(name: string, replicas: number, spec: object) {
  const labels = { app: name };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name },
    spec: {
      replicas,
      strategy: { rollingUpdate: { maxUnavailable: replicas - 1 } },
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec },
    },
  };
}

function coreObject(kind: string, name: string, spec: object) {
  return { apiVersion: 'v1', kind, metadata: { name }, spec };
}

/** These are started while only w1 takes pods. `memory` is more than half of a node's. */
function workloads(memory: string) {
  const onW1 = { matchExpressions: [{ key: HOSTNAME, operator: 'In', values: ['w1'] }] };
  return [
    coreObject('PersistentVolume', 'ledger', {
      ...STORAGE,
      capacity: { storage: '1Gi' },
      hostPath: { path: '/srv/ledger', type: 'DirectoryOrCreate' },
      nodeAffinity: { required: { nodeSelectorTerms: [onW1] } },
    }),
    coreObject('PersistentVolumeClaim', 'ledger', {
      ...STORAGE,
      resources: { requests: { storage: '1Gi' } },
    }),
    deployment(
      'db',
      1,
      podSpec(
        { volumeMounts: [{ name: 'data', mountPath: '/data' }] },
        { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'ledger' } }] },
      ),
    ),
    deployment('api', 1, podSpec()),
    {
      apiVersion: 'policy/v1',
      kind: 'PodDisruptionBudget',
      metadata: { name: 'api' },
      spec: { minAvailable: 1, selector: { matchLabels: { app: 'api' } } },
    },
    deployment('cache', 1, podSpec({ resources: { requests: { memory } } })),
    coreObject('Pod', 'debug', podSpec()),
    deployment('web', 1, podSpec()),
    deployment('calm', 1, podSpec()),
  ];
}

// One cluster's life: each test goes on from where the last one left it.
describeWith([...SITE_NEEDS, 'kubectl', 'python3'], 'the impact of retiring a real node', () => {
  const operator = useSite('cp1', 'w1');
  const declare = (w1: object = {}) =>
    operator.declare(
      { cp1: ['control', 'worker'], w1: { roles: ['worker'], ...w1 } },
      { vars: { retire_drain_timeout: 15 } },
    );
  const shop = (...args: string[]) => operator.kubectl('--namespace=shop', ...args);
  const podsOf = (app: string, expression: string) =>
    shop('get', 'pods', `--selector=app=${app}`, `-o=jsonpath={.items[*]${expression}}`);
  const whyUnscheduled = (app: string) =>
    podsOf(app, '.status.conditions[?(@.reason=="Unschedulable")].message');
  const availableSince = (name: string) =>
    shop(
      'get',
      `deployment/${name}`,
      '-o=jsonpath={.status.conditions[?(@.type=="Available")].lastTransitionTime}',
    );
  const before = { web: '', calm: '' };
  let predicted: string[] = [];

  async function apply(objects: object[]) {
    operator.write({ 'shop.yaml': stringify({ apiVersion: 'v1', kind: 'List', items: objects }) });
    await shop('apply', '--filename=shop.yaml');
    await shop('rollout', 'status', 'deployments', '--timeout=120s');
  }

  async function impact(): Promise<ImpactReport> {
    const { stdout, stderr } = await operator.cadastre('impact', TOPOLOGY, '--json');
    expect(stdout, String(stderr)).not.toBe('');
    return JSON.parse(String(stdout));
  }

  it('is clear while the topology is as the cluster runs', async () => {
    await declare();
    await operator.up();
    await operator.kubectl('create', 'namespace', 'shop');
    await expect.poll(() => shop('get', 'serviceaccounts', '-o=name'), PATIENTLY).not.toBe('');
    const { w1: allocatable } = await operator.nodes('.status.allocatable.memory');
    const memory = `${Math.round(Number.parseInt(allocatable, 10) * 0.6)}Ki`;

    await operator.kubectl('cordon', 'cp1');
    await apply(workloads(memory));
    await operator.kubectl('uncordon', 'cp1');
    await operator.kubectl('cordon', 'w1');
    await apply([
      deployment('cache', 2, podSpec({ resources: { requests: { memory } } })),
      deployment('calm', 2, podSpec()),
    ]);
    await operator.kubectl('uncordon', 'w1');
    before.web = await availableSince('web');
    before.calm = await availableSince('calm');

    expect(await impact()).toMatchObject({ verdict: 'clear', impacts: [], unknown: [] });
  });

  it('is not read by an up that has no action to take', async () => {
    const terminal = onTerminal(operator, ['up', TOPOLOGY]);
    await terminal.answer(`Type ${TOPOLOGY}`, `no${KEYS.enter}`);
    expect((await terminal.finished()).screen).toMatch(/plans no action on the nodes\.\W+Type/);
  });

  it('predicts one impact of each kind', async () => {
    await declare({ retire: true });
    const report = await impact();
    predicted = report.impacts.map(({ kind, subject }) => `${kind} ${subject}`);
    const kinds = new Set(report.impacts.map(({ kind }) => kind));
    expect([report.verdict, [...kinds].sort()], JSON.stringify(report, null, 2)).toEqual([
      'blocked',
      ['data-lost', 'downtime', 'drain-blocked', 'no-room', 'unmanaged-pod'],
    ]);
  });

  it('drain-blocked: up shows it before it asks, and the drain then sticks on the budget', async () => {
    const terminal = onTerminal(operator, ['up', TOPOLOGY]);
    await terminal.answer(`Type ${TOPOLOGY}`, `${TOPOLOGY}${KEYS.enter}`);
    const { exitCode, screen } = await terminal.finished();
    const shown = screen.slice(0, screen.indexOf(`Type ${TOPOLOGY}`));

    expect(screen.slice(shown.length)).toMatch(/Cannot\s+evict\s+pod.*disruption\s+budget/s);
    expect([exitCode, await podsOf('api', '.spec.nodeName')]).toEqual([1, 'w1']);
    expect(shown).toMatch(/w1: retire.*shop\/api/s);
    expect(predicted).toContain('drain-blocked PodDisruptionBudget/shop/api');
  });

  it('lets the node go once the budget is out of the way', async () => {
    await shop('delete', 'poddisruptionbudget', 'api');
    await operator.up();
    expect(await operator.nodes()).toEqual({ cp1: 'True' });
  });

  it('data-lost: no node is left that can mount the claim', async () => {
    await shop('rollout', 'restart', 'deployment/db');
    await expect
      .poll(() => whyUnscheduled('db'), PATIENTLY)
      .toMatch(/0\/1 nodes are available: 1 node.* (volume node|PersistentVolume's node) affinity/);
    expect(await podsOf('db', '.spec.nodeName')).toBe('');
    expect(predicted).toContain('data-lost PersistentVolumeClaim/shop/ledger');
  });

  it('no-room: the evicted pod stays Pending', async () => {
    await expect.poll(() => whyUnscheduled('cache'), PATIENTLY).toContain('Insufficient memory');
    expect(await podsOf('cache', '.spec.nodeName')).toBe('cp1');
    expect(predicted).toContain('no-room Deployment/shop/cache');
  });

  it('unmanaged-pod: nothing makes the pod again', async () => {
    expect(await shop('get', 'pods', '-o=name')).not.toContain('pod/debug');
    expect(predicted).toContain('unmanaged-pod Pod/shop/debug');
  });

  it('downtime: the workload was unavailable, and one with a pod elsewhere never was', async () => {
    await shop('rollout', 'status', 'deployment/web', 'deployment/calm', '--timeout=120s');
    expect(Date.parse(await availableSince('web'))).toBeGreaterThan(Date.parse(before.web));
    expect(await availableSince('calm')).toBe(before.calm);
    expect(predicted).toContain('downtime Deployment/shop/web');
    expect(predicted.join('\n')).not.toContain('shop/calm');
  });
});
