import { readFileSync } from 'node:fs';
import { beforeAll, beforeEach, describe, expect, it } from 'vitest';
import { parseAllDocuments } from 'yaml';
import {
  impactOfConverging,
  impactOfLosing,
  impactOfRebooting,
} from '../../../../core/converge/impact/impact.ts';
import { openRepository } from '../../../../core/model/repository/repository.ts';
import { packageFile } from '../../../../core/package-files.ts';
import { connect } from '../../../../core/systems/kubernetes/cluster.ts';
import { KUBERNETES, useCluster } from '../../../support/kubernetes/index.ts';
import { memoryTree, resolved } from '../../../support/model.ts';
import { describeWith } from '../../../support/requirements.ts';
import { workspace } from '../../../support/workspace.ts';
import {
  boundClaim,
  CATALOG,
  containers,
  type Fields,
  HOSTNAME,
  mounting,
  onHost,
  ownedBy,
  Site,
  summary,
  topologyText,
  WORKER,
} from './site.ts';

const NODES = { cp1: {}, w1: {}, w2: {}, w3: {} };
const RETIRE = { retire: true };
const WITHOUT_W3 = { ...NODES, w3: RETIRE };
const UPGRADE = { kubernetes: { version: '1.35' } };
const TOPOLOGY = resolved(topologyText(NODES));
const LOCAL = { local: { path: '/data' }, nodeAffinity: { required: onHost('w3') } };
const SILENT = { conditions: [{ type: 'Ready', status: 'Unknown' }] };
const UNREADY = { phase: 'Running', conditions: [{ type: 'Ready', status: 'False' }] };

function apart(app: string) {
  const terms = [{ topologyKey: HOSTNAME, labelSelector: { matchLabels: { app } } }];
  return {
    affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: terms } },
  };
}

describeWith([...KUBERNETES, 'helm'], 'the impact of a change', () => {
  // Kubernetes 1.37 removes this API.
  const k8s = useCluster({ flags: ['--runtime-config=networking.k8s.io/v1beta1=true'] });
  const site = new Site(k8s);
  const found = async (nodes: Record<string, Fields>, more?: Fields) =>
    summary(await site.converge(nodes, more));
  beforeAll(() => k8s.api.text({ path: '/apis/networking.k8s.io/v1beta1/servicecidrs' }));
  beforeEach(() => site.nodes(NODES));

  describe('on a node that retires', () => {
    it('is clear where every pod can move, and passes over daemons and finished pods', async () => {
      await site.workload('web', ['w1', 'w3']);
      await site.budget('web', 2, 1);
      await site.workload('agent', ['w3'], { kind: 'DaemonSet' });
      await site.workload('done', ['w3'], { kind: 'Pod', status: { phase: 'Succeeded' } });
      await site.workload('stuck', ['', ''], { cpu: '64' });
      expect(await site.converge(WITHOUT_W3)).toEqual({
        verdict: 'clear',
        actions: [{ action: 'retire', node: 'w3' }],
        impacts: [],
        unknown: [],
      });
    });

    it('names each object once, with its remedy', async () => {
      await site.add(...boundClaim('postgres', LOCAL));
      await site.workload('postgres', ['w3'], { kind: 'StatefulSet', spec: mounting('postgres') });
      await site.workload('api', ['w1', 'w3']);
      await site.budget('api', 2, 2);
      await site.workload('debug', ['w3'], { kind: 'Pod' });
      await site.workload('search', ['w1', 'w2', 'w3', 'w3'], { cpu: '1800m' });
      await site.workload('filler', ['w1', 'w2'], { cpu: '1' });
      const { verdict, impacts } = await site.converge(WITHOUT_W3);
      expect(verdict).toBe('blocked');
      expect(impacts.map(({ kind, subject, message }) => `${kind} ${subject}: ${message}`)).toEqual(
        [
          'data-lost PersistentVolumeClaim/shop/postgres: The only copy of its data is on w3 (20Gi, mounted by StatefulSet/shop/postgres).',
          'drain-blocked PodDisruptionBudget/shop/api: The drain of w3 would hang on it: it needs 2 healthy pods of Deployment/shop/api, and would have 2 with none to spare.',
          'unmanaged-pod Pod/shop/debug-0: It has no controller, so the drain of w3 would delete it for good.',
          'no-room Deployment/shop/search: 2 pods from w3 would fit nowhere. Ruled out: 1 node by a taint or a cordon and 2 nodes by a lack of cpu.',
          'no-room StatefulSet/shop/postgres: 1 pod from w3 would fit nowhere. Ruled out: 3 nodes by the location of PersistentVolumeClaim/shop/postgres.',
          'downtime StatefulSet/shop/postgres: All its Ready replicas (1 pod) would stop at once, on w3.',
        ],
      );
      expect(impacts.filter(({ node, remedy }) => node !== 'w3' || !remedy)).toEqual([]);
    });

    it('counts the nodes that leave together, unless a budget paces them', async () => {
      const both = { ...WITHOUT_W3, w2: RETIRE };
      await site.workload('web', ['w2', 'w3']);
      expect((await site.converge(both)).impacts).toMatchObject([
        { kind: 'downtime', subject: 'Deployment/shop/web', node: 'w2', nodes: ['w2', 'w3'] },
      ]);
      await site.budget('web', 2, 1);
      expect(await found(both)).toEqual([]);
    });

    it('sees a budget hang on a replacement that fits nowhere', async () => {
      await site.workload('web', ['w1', 'w2', 'w3'], { spec: apart('web') });
      await site.budget('web', 3, 2);
      expect(await found({ ...WITHOUT_W3, w2: RETIRE })).toEqual([
        'drain-blocked PodDisruptionBudget/shop/web',
        'no-room Deployment/shop/web',
      ]);
    });

    it("leaves an operator's own budget to it, if it has a pod to hand over to", async () => {
      const metadata = { ownerReferences: ownedBy('Custom', 'db') };
      await site.workload('db', ['w3'], { kind: 'Custom' });
      await site.budget('db', 1, 1, { metadata });
      expect(await found(WITHOUT_W3)).toContain('drain-blocked PodDisruptionBudget/shop/db');
      await site.workload('standby', ['w1'], { kind: 'Custom', metadata });
      expect(await found(WITHOUT_W3)).toEqual([
        'unknown Custom/shop/db',
        'unknown PodDisruptionBudget/shop/db',
      ]);
    });

    it('does not know the size of a node that has yet to join', async () => {
      await site.workload('web', ['w1', 'w2', 'w3'], { cpu: '3' });
      const { verdict, unknown } = await site.converge({ ...WITHOUT_W3, w4: {} });
      expect(verdict).toBe('unknown');
      expect(unknown[0].message).toContain('w4, whose size is unknown');
      const tainted = { ...WITHOUT_W3, w4: { taints: ['gpu:NoSchedule'] } };
      expect(await found(tainted)).toEqual(['no-room Deployment/shop/web']);
    });

    it('is unknown where the order of the pods decides', async () => {
      await site.workload('filler', ['w1'], { cpu: '1' });
      await site.workload('ballast', ['w2'], { cpu: '3' });
      await site.workload('large', ['w3', 'cp1'], { cpu: '3' });
      await site.workload('small', ['w3', 'cp1'], { cpu: '1' });
      expect(await found(WITHOUT_W3)).toEqual(['unknown Deployment/shop/large']);
    });

    it.each<[string, Parameters<Site['workload']>[2], string]>([
      ['another scheduler', { spec: { schedulerName: 'volcano' } }, 'volcano'],
      ['an operator', { kind: 'Custom' }, 'Its Custom decides'],
      ['a finalizer', { metadata: { finalizers: ['example.test/hold'] } }, 'example.test/hold'],
      ['a claim with no volume', { spec: mounting('none') }, 'volume is not known'],
      [
        'a folder of the host',
        {
          spec: {
            volumes: [{ name: 'data', hostPath: { path: '/srv/data' } }],
            containers: containers('1', { volumeMounts: [{ name: 'data', mountPath: '/data' }] }),
          },
        },
        '/srv/data on w3',
      ],
    ])('is unknown for a pod with %s, if it must move', async (_name, options, words) => {
      await site.workload('odd', ['w1', 'w3'], options);
      const { verdict, unknown } = await site.converge(WITHOUT_W3);
      expect([verdict, unknown[0].message]).toEqual(['unknown', expect.stringContaining(words)]);
      expect(await found({ ...NODES, w2: RETIRE })).toEqual([]);
    });

    it('knows a template that names its node, and a Job with no retry left', async () => {
      await site.workload('pinned', ['w3'], { spec: { nodeName: 'w3' }, status: UNREADY });
      const once = { kind: 'Job', spec: { restartPolicy: 'Never' } };
      await site.workload('once', ['w3'], { ...once, own: { backoffLimit: 0 } });
      await site.workload('again', ['w3'], once);
      expect(await found(WITHOUT_W3)).toEqual([
        'unmanaged-pod Pod/shop/once-0',
        'no-room Deployment/shop/pinned',
      ]);
    });

    it('finds data that no pod mounts, and none on a disk of a zone', async () => {
      await site.nodes({ w3: { labels: { 'topology.kubernetes.io/zone': 'c' } } });
      const zonal = { required: onHost('c', 'topology.kubernetes.io/zone') };
      await site.add(
        ...boundClaim('idle', LOCAL),
        ...boundClaim('zonal', { csi: { driver: 'disk', volumeHandle: '1' }, nodeAffinity: zonal }),
        ...boundClaim('folder', { hostPath: { path: '/data' } }),
        boundClaim('released', LOCAL)[0],
      );
      expect(await found(WITHOUT_W3)).toEqual([
        'data-lost PersistentVolume/released',
        'data-lost PersistentVolumeClaim/shop/idle',
        'unknown PersistentVolumeClaim/shop/folder',
      ]);
    });

    it('does not take a folder that several nodes may mount for one that they share', async () => {
      const folder = { ...LOCAL, nodeAffinity: { required: onHost('', WORKER) } };
      await site.add(...boundClaim('files', folder), ...boundClaim('idle', folder));
      await site.workload('files', ['w3'], { spec: mounting('files'), status: UNREADY });
      expect(await found(WITHOUT_W3)).toEqual([
        'unknown Deployment/shop/files',
        'unknown PersistentVolumeClaim/shop/idle',
      ]);
      expect(await found({ ...NODES, w1: RETIRE })).toEqual([
        'unknown PersistentVolumeClaim/shop/idle',
      ]);
    });

    it('counts the volumes that a node can attach', async () => {
      const drivers = [{ name: 'disk', nodeID: '1', allocatable: { count: 0 } }];
      const limit = (name: string) =>
        site.add({
          apiVersion: 'storage.k8s.io/v1',
          kind: 'CSINode',
          metadata: { name },
          spec: { drivers },
        });
      await site.add(...boundClaim('db', { csi: { driver: 'disk', volumeHandle: '1' } }));
      await site.workload('db', ['w3'], { spec: mounting('db'), status: UNREADY });
      await limit('w1');
      expect(await found(WITHOUT_W3)).toEqual([]);
      await limit('w2');
      expect(await found(WITHOUT_W3)).toEqual(['no-room Deployment/shop/db']);
    });

    it('is unknown where another installer may know it as a Node that nothing declares', async () => {
      const external = { kubernetes: { installer: 'external' } };
      const { w3: _w3, ...others } = NODES;
      expect(await found({ ...others, third: RETIRE }, external)).toEqual(['unknown Node/w3']);
      expect(await found({ ...others, third: {} }, external)).toEqual([]);
      expect(await found({ ...NODES, gone: RETIRE }, external)).toEqual([]);
    });

    it('leaves out the nodes beyond a limit', async () => {
      await site.workload('debug', ['w3'], { kind: 'Pod' });
      expect((await site.converge(WITHOUT_W3, {}, ['w1'])).actions).toEqual([]);
    });
  });

  describe('on labels and taints', () => {
    it('evicts for NoExecute past any budget, and not for NoSchedule', async () => {
      await site.workload('web', ['w3']);
      await site.budget('web', 1, 1);
      await site.workload('debug', ['w3'], { kind: 'Pod' });
      await site.workload('bears', ['w3'], {
        spec: { tolerations: [{ key: 'gpu', operator: 'Exists' }] },
      });
      expect(await found({ ...NODES, w3: { taints: ['gpu:NoSchedule'] } })).toEqual([]);
      expect(await found({ ...NODES, w3: { taints: ['gpu:NoExecute'] } })).toEqual([
        'unmanaged-pod Pod/shop/debug-0',
        'downtime Deployment/shop/web',
      ]);
    });

    it('says which pods could not restart without a label', async () => {
      const metadata = { labels: { disk: 'ssd' }, annotations: { 'cadastre/labels': 'disk' } };
      await k8s.api.patch({ kind: 'Node', name: 'w3' }, { metadata });
      const spec = { nodeSelector: { disk: 'ssd' } };
      await site.workload('db', ['w3'], { spec });
      await site.workload('tuner', ['w3'], { kind: 'DaemonSet', spec });
      const { impacts } = await site.converge(NODES);
      expect(impacts).toMatchObject([
        { kind: 'no-room', message: expect.stringContaining('after a restart') },
        { kind: 'downtime', subject: 'DaemonSet/shop/tuner' },
      ]);
      const moved = await found({ ...NODES, w1: { labels: { disk: 'ssd' } } });
      expect(moved).not.toContain('no-room Deployment/shop/db');
    });
  });

  describe('in a rolling change', () => {
    it('loses no data, and a pod that waits for its own node only disrupts', async () => {
      await site.add(...boundClaim('postgres', LOCAL));
      await site.workload('postgres', ['w3'], { kind: 'StatefulSet', spec: mounting('postgres') });
      await site.workload('web', ['w1', 'w2', 'w3'], { spec: apart('web') });
      await site.budget('web', 3, 2);
      const report = await site.converge(NODES, UPGRADE);
      expect(report.actions.map(({ node }) => node)).toEqual(['cp1', 'w1', 'w2', 'w3']);
      expect(report.verdict).toBe('disruptive');
      expect(summary(report)).toEqual([
        'downtime Deployment/shop/web',
        'downtime StatefulSet/shop/postgres',
      ]);
      expect(report.impacts[1].message).toMatch(
        /stop at once.*until the node is back.*shop.postgres/,
      );
    });

    it('is unknown where a pod would leave its data behind in a folder of its node', async () => {
      await site.add(...boundClaim('files', { hostPath: { path: '/data' } }));
      await site.workload('files', ['w3'], { spec: mounting('files'), status: UNREADY });
      const { unknown } = await impactOfRebooting(k8s.api, TOPOLOGY, ['w3']);
      expect(unknown).toMatchObject([
        { message: expect.stringContaining('PersistentVolumeClaim/shop/files on w3') },
      ]);
    });

    it('is unknown where a StatefulSet waits for an earlier pod', async () => {
      await site.workload('db', ['w1', 'w2', 'w3'], { kind: 'StatefulSet' });
      await k8s.setStatus({ kind: 'Pod', namespace: 'shop', name: 'db-1' }, UNREADY);
      const rebooting = async (node: string) =>
        summary(await impactOfRebooting(k8s.api, TOPOLOGY, [node]));
      expect(await rebooting('w1')).toEqual([]);
      expect(await rebooting('w3')).toEqual(['unknown StatefulSet/shop/db']);
    });

    it("does not know how many nodes another installer's upgrade drains at once", async () => {
      const external = { kubernetes: { version: '1.35', installer: 'external' } };
      expect(await found(NODES, external)).toEqual(['unknown installer']);
    });

    it('follows the pods that an earlier drain has moved', async () => {
      await k8s.api.patch({ kind: 'Node', name: 'w3' }, { spec: { unschedulable: true } });
      await site.workload('web', ['w1', 'w2']);
      const rebooting = async (...nodes: string[]) =>
        summary(await impactOfRebooting(k8s.api, TOPOLOGY, nodes));
      expect(await rebooting('w1')).toEqual([]);
      expect(await rebooting('w1', 'w2')).toEqual(['downtime Deployment/shop/web']);
    });
  });

  describe('on etcd', () => {
    const TRIO = { ...NODES, cp2: {}, cp3: {} };
    const losing = async (...nodes: string[]) =>
      summary(await impactOfLosing(k8s.api, TOPOLOGY, nodes));

    it('counts the members that are down now', async () => {
      expect(await losing('cp1')).toEqual(['quorum Node/cp1']);
      await site.nodes({ cp2: {}, cp3: {} });
      expect(await losing('cp1')).toEqual([]);
      expect(await losing('cp1', 'cp2')).toEqual(['quorum Node/cp2']);
      expect(await found({ ...TRIO, cp2: RETIRE })).toEqual([]);

      await k8s.setStatus({ kind: 'Node', name: 'cp3' }, SILENT);
      expect(await losing('cp1')).toEqual(['quorum Node/cp1']);
      expect(await found({ ...TRIO, cp2: RETIRE })).toEqual(['quorum Node/cp2']);
      expect(await found({ ...TRIO, cp3: RETIRE })).toEqual([]);
      expect(await found(TRIO, { kubernetes: { version: '1.34.9' } })).toEqual(['quorum Node/cp1']);
    });

    it('sees a member that is down on a node that is Ready', async () => {
      await site.nodes({ cp2: {}, cp3: {} });
      await site.add({
        kind: 'Pod',
        metadata: { namespace: 'kube-system', name: 'etcd-cp3', labels: { component: 'etcd' } },
        spec: { containers: containers(), nodeName: 'cp3' },
        status: UNREADY,
      });
      expect(summary(await impactOfRebooting(k8s.api, TOPOLOGY, ['cp1']))).toEqual([
        'quorum Node/cp1',
      ]);
    });
  });

  it('finds the kubelets that are too old, and the APIs in use that go', async () => {
    await site.nodes({ w3: { version: '1.31.2' } });
    expect(await found({ ...NODES, w3: { maintenance: true } }, UPGRADE)).toEqual([
      'version-skew Node/w3',
    ]);
    await site.nodes({ w3: { version: '1.34.3' } });
    expect(await found(NODES, UPGRADE)).toEqual([]);
    expect(await found(NODES, { kubernetes: { version: '1.37' } })).toEqual([
      'removed-api APIService/v1beta1.networking.k8s.io',
      'version-skew Node/cp1',
    ]);
  });

  it('does not take an API server that has just started for one with no old clients', async () => {
    const proxy = await k8s.faultProxy();
    proxy.inject({ match: /^GET \/metrics/, answer: 200, body: '# Nothing yet.\n' });
    const topology = resolved(topologyText(NODES, UPGRADE));
    const report = await impactOfConverging(await connect(proxy.kubeconfig), topology, CATALOG);
    expect(summary(report)).toEqual(['unknown APIService/v1beta1.networking.k8s.io']);
  });

  it('lists no pods where no node changes, and never writes', async () => {
    const proxy = await k8s.faultProxy();
    const cluster = await connect(proxy.kubeconfig);
    const podLists = () => proxy.requests.filter((line) => line.includes('/pods'));
    await impactOfConverging(cluster, TOPOLOGY, CATALOG);
    expect(podLists()).toEqual([]);
    await impactOfConverging(cluster, resolved(topologyText(WITHOUT_W3)), CATALOG);
    expect(podLists()).toHaveLength(1);
    expect(proxy.requests.filter((line) => !line.startsWith('GET '))).toEqual([]);
  });

  it.each(['nodes', 'pods', 'poddisruptionbudgets', 'persistentvolumes', 'replicasets'])(
    'is unknown where the list of %s fails',
    async (resource) => {
      const proxy = await k8s.faultProxy();
      proxy.inject({ match: new RegExp(`/${resource}\\?`), answer: 503 });
      const cluster = await connect(proxy.kubeconfig, { env: {}, retries: 0 });
      const report = await impactOfConverging(cluster, resolved(topologyText(WITHOUT_W3)), CATALOG);
      expect([report.verdict, summary(report)]).toEqual(['unknown', [`unknown ${resource}`]]);
    },
  );

  it('finds the Services that lose their address', async () => {
    const pool = (name: string, cidr: string) =>
      site.add({
        kind: 'CiliumLoadBalancerIPPool',
        metadata: { name },
        spec: { blocks: [{ cidr }] },
      });
    const service = (name: string, ip: string) =>
      site.add({
        kind: 'Service',
        metadata: { namespace: 'shop', name },
        spec: { type: 'LoadBalancer', ports: [{ port: 80 }] },
        status: { loadBalancer: { ingress: [{ ip }] } },
      });
    await pool('cadastre', '192.0.2.192/27');
    await pool('theirs', '198.51.100.0/28');
    await service('low', '192.0.2.200');
    await service('high', '192.0.2.220');
    await service('other-pool', '198.51.100.1');
    await service('other-balancer', '203.0.113.1');
    const within = (range: string) => found(NODES, { exposition: { mode: 'lb-ipam', range } });
    expect(await within('192.0.2.192/27')).toEqual([]);
    expect(await within('192.0.2.200-192.0.2.210')).toEqual(['address-lost Service/shop/high']);
    expect(await found(NODES)).toEqual(
      ['high', 'low', 'other-pool'].map((name) => `address-lost Service/shop/${name}`),
    );
  });

  it("finds the node ports that a layer's Service loses", async () => {
    const annotations = {
      'meta.helm.sh/release-name': 'argocd',
      'meta.helm.sh/release-namespace': 'argocd',
    };
    await site.add({
      kind: 'Service',
      metadata: { namespace: 'argocd', name: 'argocd-server', annotations },
      spec: { type: 'NodePort', ports: [{ port: 80 }] },
    });
    expect(await found(NODES, { layers: ['gitops'] })).toEqual([]);
    expect(await found(NODES, { layers: ['gitops'], exposition: { mode: 'none' } })).toEqual([
      'address-lost Service/argocd/argocd-server',
    ]);
  });

  describe('on a chart', () => {
    const files = (persistence: string) => ({
      'topologies/prod.yaml': topologyText(NODES, { layers: ['db'] }),
      'cadastre.yaml': `steps: {db: {chart: {path: chart, namespace: shop, values: {keep: ${persistence}}}}}`,
      'chart/Chart.yaml': 'apiVersion: v2\nname: db\nversion: 1.0.0\n',
      'chart/templates/claim.yaml':
        '{{- if .Values.keep }}\n{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: db}}\n{{- end }}\n',
    });
    const annotations = {
      'meta.helm.sh/release-name': 'db',
      'meta.helm.sh/release-namespace': 'shop',
    };
    beforeEach(async () => {
      const kept = { ...annotations, 'helm.sh/resource-policy': 'keep' };
      await site.add(
        ...boundClaim('db', LOCAL, { annotations }),
        ...boundClaim('kept', LOCAL, { annotations: kept }),
      );
      await site.workload('db', ['w3'], { spec: mounting('db') });
    });

    it('gives the claims that would go, with their size and who mounts them', async () => {
      await k8s.mark('prod');
      const impact = (persistence: string) =>
        workspace(files(persistence)).json('impact', 'prod', '--kubeconfig', k8s.kubeconfig);
      const [kept, dropped] = await Promise.all([impact('true'), impact('false')]);
      expect(kept.verdict).toBe('clear');
      expect(dropped.impacts).toMatchObject([
        {
          kind: 'data-lost',
          subject: 'PersistentVolumeClaim/shop/db',
          message: 'The release shop/db would delete it (20Gi, mounted by Deployment/shop/db).',
        },
      ]);
    });

    it('finds the claims that a StatefulSet deletes as it shrinks, which name no owner', async () => {
      await site.add(...boundClaim('data-queue-0', LOCAL), ...boundClaim('data-queue-1', LOCAL));
      const volumeClaimTemplates = [
        {
          metadata: { name: 'data' },
          spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '20Gi' } } },
        },
      ];
      await site.workload('queue', [], {
        kind: 'StatefulSet',
        own: { replicas: 2, volumeClaimTemplates },
      });
      const set = { kind: 'StatefulSet', namespace: 'shop', name: 'queue' };
      await k8s.api.patch(set, { metadata: { annotations } });
      const given = async (whenScaled?: string) => {
        const spec = { replicas: 1, persistentVolumeClaimRetentionPolicy: { whenScaled } };
        const shrunk = { apiVersion: 'apps/v1', kind: set.kind, metadata: { name: 'queue' }, spec };
        const tree = files('true');
        const template = { 'chart/templates/set.yaml': whenScaled ? JSON.stringify(shrunk) : '' };
        const repository = await openRepository(memoryTree({ ...tree, ...template }));
        const topology = resolved(tree['topologies/prod.yaml'], tree['cadastre.yaml']);
        const charts = { repository, rendering: { env: process.env } };
        return summary(
          await impactOfConverging(k8s.api, topology, repository.config.catalog, { charts }),
        );
      };
      expect(await given('Delete')).toEqual(['data-lost PersistentVolumeClaim/shop/data-queue-1']);
      expect(await given('Retain')).toEqual([]);
      expect(await given()).toEqual([]);
    });

    it('is unknown without Helm, unless the release is known not to change', async () => {
      const tree = files('false');
      const repository = await openRepository(memoryTree(tree));
      const topology = resolved(tree['topologies/prod.yaml'], tree['cadastre.yaml']);
      const given = async (changedSteps?: Set<string>) => {
        const charts = { repository, rendering: {}, changedSteps };
        return summary(
          await impactOfConverging(k8s.api, topology, repository.config.catalog, { charts }),
        );
      };
      const unknown = ['unknown PersistentVolumeClaim/shop/db'];
      expect(await given()).toEqual(unknown);
      expect(await given(new Set(['db']))).toEqual(unknown);
      expect(await given(new Set())).toEqual([]);
    });
  });

  describe('as a reader', () => {
    const roles = parseAllDocuments(
      readFileSync(packageFile('templates/kubernetes/reader.yaml'), 'utf8'),
    )
      .map((document) => document.toJS())
      .filter(({ kind }) => kind === 'ClusterRole');
    const rulesOf = (...names: string[]) =>
      roles.filter(({ metadata }) => names.includes(metadata.name)).flatMap(({ rules }) => rules);
    const change = resolved(topologyText(WITHOUT_W3, UPGRADE));
    const as = async (kubeconfig: string) =>
      impactOfConverging(await connect(kubeconfig), change, CATALOG);

    it('is whole with the shipped role, which reads no Secret', async () => {
      await site.workload('debug', ['w3'], { kind: 'Pod' });
      const reader = await k8s.userWith(rulesOf('cadastre-reader', 'cadastre-reader-impact'));
      expect(summary(await as(reader))).toEqual(['unmanaged-pod Pod/shop/debug-0']);
      await expect((await connect(reader)).list({ kind: 'Secret' })).rejects.toThrow('403');
    });

    it('is unknown with the released role, and names the missing rights', async () => {
      const { verdict, unknown } = await as(await k8s.userWith(rulesOf('cadastre-reader')));
      expect(verdict).toBe('unknown');
      expect(unknown.map(({ message }) => message)).toEqual(
        expect.arrayContaining(
          ['list pods', 'list poddisruptionbudgets', 'get /metrics'].map(
            (right) => `This user lacks the right to ${right}.`,
          ),
        ),
      );
    });
  });

  it('is a command that exits by the verdict, and only on its own cluster', async () => {
    await k8s.mark('prod');
    await site.workload('web', ['w2']);
    await site.workload('db', ['w1', 'w2'], { kind: 'StatefulSet' });
    await site.workload('debug', ['w3'], { kind: 'Pod' });
    const repo = workspace({
      'topologies/prod.yaml': topologyText(WITHOUT_W3),
      'topologies/other.yaml': topologyText(NODES, { name: 'other' }),
    });
    const run = (...args: string[]) =>
      repo.cadastre('impact', ...args, '--kubeconfig', k8s.kubeconfig);
    const [blocked, disruptive, mistyped, other] = await Promise.all([
      run('prod'),
      run('prod', '--without', 'w2', '--json'),
      run('prod', '--without', 'w22'),
      run('other'),
    ]);
    expect([blocked, disruptive, mistyped, other].map(({ exitCode }) => exitCode)).toEqual([
      1, 0, 2, 2,
    ]);
    expect(blocked.stdout).toMatch(
      /retire w3\n\nBlocks the change:\n {2}Pod\/shop\/debug-0 .*\nBlocked: 1 problem\.$/s,
    );
    expect(summary(JSON.parse(String(disruptive.stdout)))).toEqual([
      'downtime Deployment/shop/web',
      'downtime StatefulSet/shop/db',
    ]);
    expect(mistyped.stderr).toContain('Did you mean "w2"?');
    expect(other.stderr).toContain("is not other's");
  });
});
