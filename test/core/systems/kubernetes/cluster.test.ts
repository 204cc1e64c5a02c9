import { readFileSync } from 'node:fs';
import { describe, expect, it, vi } from 'vitest';
import { connect } from '../../../../core/systems/kubernetes/cluster.ts';
import {
  claimCluster,
  guardChange,
  guardRead,
  readMarker,
} from '../../../../core/systems/kubernetes/identity.ts';
import { startSampler } from '../../../../core/systems/kubernetes/sampler.ts';
import { KUBERNETES, useCluster } from '../../../support/kubernetes/index.ts';
import { resolved } from '../../../support/model.ts';
import { describeWith } from '../../../support/requirements.ts';
import { workspace } from '../../../support/workspace.ts';
import { ON_LIMA, owner } from './owner.ts';

const DEFAULT = { kind: 'Namespace', name: 'default' };

describeWith(KUBERNETES, 'a real API server', () => {
  const k8s = useCluster();

  async function behindProxy(limits = {}) {
    const proxy = await k8s.faultProxy();
    return { proxy, cluster: await connect(proxy.kubeconfig, limits) };
  }

  describe('requests', () => {
    it('reads a long list in pages, and starts again when its snapshot has expired', async () => {
      const names = Array.from({ length: 501 }, (_, index) => `n${1000 + index}`);
      await Promise.all(names.map((name) => k8s.addNode(name)));
      const { proxy, cluster } = await behindProxy();
      proxy.inject({ match: /continue=/, answer: 410, times: 1 });
      expect(await cluster.listAs({ kind: 'Node' }, ({ metadata }) => metadata.name)).toEqual(
        names,
      );
      expect(proxy.requests.map((line) => line.includes('continue='))).toEqual([
        false,
        true,
        false,
        true,
      ]);
    });

    it.each([429, 500, 503, 'drop'] as const)('retries a read after %s', async (answer) => {
      const { proxy, cluster } = await behindProxy();
      proxy.inject({ answer, times: 2 });
      expect(await cluster.get(DEFAULT)).toMatchObject({ metadata: { name: 'default' } });
      expect(proxy.requests).toHaveLength(3);
    });

    it('waits as long as Retry-After asks', async () => {
      const { proxy, cluster } = await behindProxy();
      proxy.inject({ answer: 429, times: 1, headers: { 'retry-after': '1' } });
      const start = performance.now();
      await cluster.get(DEFAULT);
      expect(performance.now() - start).toBeGreaterThan(1000);
    });

    it('gives up after its retries, and does not repeat a refusal or a creation', async () => {
      const { proxy, cluster } = await behindProxy({ retries: 1 });
      proxy.inject({ match: /nodes/, answer: 403 });
      proxy.inject({ answer: 503 });
      await expect(cluster.get(DEFAULT)).rejects.toThrow('answered 503');
      await expect(cluster.list({ kind: 'Node' })).rejects.toThrow('answered 403');
      await expect(cluster.create({ kind: 'Namespace', metadata: { name: 'a' } })).rejects.toThrow(
        'answered 503',
      );
      expect(proxy.requests).toHaveLength(4);
    });

    it('times out on a server that never answers', async () => {
      const { proxy, cluster } = await behindProxy({ timeoutMs: 200 });
      proxy.inject({ answer: 'hang' });
      await expect(cluster.get(DEFAULT)).rejects.toThrow('no answer in 0.2 s');
    });

    it.each([
      [404, 'Not Found'],
      [200, '<html>Sign in</html>'],
      [200, '{}'],
      [200, ''],
    ])('does not take a proxy that answers %i %j for absence', async (answer, body) => {
      const { proxy, cluster } = await behindProxy();
      proxy.inject({ answer, body });
      await expect(cluster.get(DEFAULT)).rejects.toThrow('answered');
      await expect(cluster.list({ kind: 'Node' })).rejects.toThrow('answered');
      await expect(cluster.get({ kind: 'CephCluster', namespace: 'a', name: 'a' })).rejects.toThrow(
        'answered',
      );
    });

    it('finds a custom resource under whichever version its group serves', async () => {
      const widget = { apiVersion: 'example.test/v1', kind: 'Widget', name: 'a' };
      expect(await k8s.api.get(widget)).toBeUndefined();
      await k8s.addSignal({ ...widget, apiVersion: 'example.test/v2' });
      expect(await k8s.api.get(widget)).toMatchObject({ apiVersion: 'example.test/v2' });
    });

    it('reads a token file afresh for each request', async () => {
      const config = readFileSync(k8s.kubeconfig, 'utf8').replace(
        '"token": "admin"',
        '"tokenFile": "token"',
      );
      const repo = workspace({ config, token: 'expired\n' });
      const cluster = await connect(repo.path('config'));
      await expect(cluster.get(DEFAULT)).rejects.toThrow("Renew the kubeconfig's credentials");
      repo.write({ token: 'admin\n' });
      expect(await cluster.get(DEFAULT)).toBeDefined();
    });

    it('signs in through a credential plugin, and gives up on one that never answers', async () => {
      const withPlugin = (script: string, limits = {}) => {
        const exec = JSON.stringify({ command: process.execPath, args: ['-e', script] });
        const config = readFileSync(k8s.kubeconfig, 'utf8').replace(
          '"token": "admin"',
          `"exec": ${exec}`,
        );
        return connect(workspace({ config }).path('config'), limits);
      };
      const working = await withPlugin(
        'console.log(JSON.stringify({ status: { token: "admin" } }))',
      );
      expect(await working.get(DEFAULT)).toMatchObject({ metadata: { name: 'default' } });
      const silent = await withPlugin('setTimeout(() => {}, 60_000)', { timeoutMs: 50 });
      await expect(silent.get(DEFAULT)).rejects.toThrow('its plugin gave no answer in 0.3 s');
    });

    it('does not trust a server that the kubeconfig does not vouch for', async () => {
      const config = readFileSync(k8s.kubeconfig, 'utf8').replace(
        'certificate-authority-data',
        'unused',
      );
      const cluster = await connect(workspace({ config }).path('config'));
      await expect(cluster.get(DEFAULT)).rejects.toThrow(/cannot be reached: .*certificate/);
    });
  });

  describe('identity', () => {
    const prod = owner();

    it.each([
      ['other', 'prod'],
      ['prod', 'lima'],
    ])('refuses a cluster marked %s (%s) although its nodes match', async (name, target_kind) => {
      await k8s.addNode('cp1', { roles: ['control'] });
      await k8s.mark(name, target_kind);
      for (const act of [guardRead, guardChange, claimCluster]) {
        await expect(act(k8s.api, prod)).rejects.toThrow(
          `it is marked as "${name}", target kind "${target_kind}"`,
        );
      }
      expect(await readMarker(k8s.api)).toEqual({ name, target_kind });
    });

    it('reads an unmarked cluster that has a declared control node, and changes it only once claimed', async () => {
      await k8s.addNode('cp1.example.test', { roles: ['control'] });
      expect(await guardRead(k8s.api, prod)).toMatchObject({ state: 'unmarked' });
      await expect(guardChange(k8s.api, prod)).rejects.toThrow('cadastre up prod --claim');
      await guardChange(k8s.api, prod, { claim: true });
      expect(await readMarker(k8s.api)).toBeUndefined();
      await claimCluster(k8s.api, prod);
      expect(await guardChange(k8s.api, prod)).toEqual({ state: 'own' });
    });

    it('neither reads nor claims an unmarked cluster that shares only other names', async () => {
      await k8s.addNode('cp1');
      await k8s.addNode('w1', { roles: ['control'] });
      await expect(guardRead(k8s.api, prod)).rejects.toThrow(
        'no declared control node (it shows "w1")',
      );
      await expect(claimCluster(k8s.api, prod)).rejects.toThrow("is not prod's");
    });

    it("knows a control node by the label of the site's own installer", async () => {
      await k8s.addNode('cp1', { labels: { 'example.test/brain': 'yes' } });
      const ours = resolved(
        'kubernetes: {installer: external}\nnodes: [{name: cp1, roles: control}]',
        'installers: {ours: {labels: {control: example.test/brain}}}',
      );
      expect(await guardRead(k8s.api, ours)).toMatchObject({ recognised: true });
    });

    it('refuses a cluster that has the names at other addresses, and says if a claim would help', async () => {
      const at = (address: string) =>
        resolved(`nodes: [{name: cp1, roles: control, ansible_host: ${address}}]`);
      await k8s.addNode('cp1', { roles: ['control'], address: '198.51.100.7' });
      for (const act of [guardRead, guardChange, claimCluster]) {
        await expect(act(k8s.api, at('198.51.100.1'))).rejects.toThrow(
          /none of the declared addresses(?!.*--claim)/s,
        );
      }
      const behindNat = at('203.0.113.1');
      await expect(guardRead(k8s.api, behindNat)).rejects.toThrow('cadastre up prod --claim');
      await claimCluster(k8s.api, behindNat);
      expect(await guardRead(k8s.api, behindNat)).toEqual({ state: 'own' });
    });

    it('takes lima-NAME for NAME on Lima alone', async () => {
      await k8s.addNode('lima-cp1', { roles: ['control'] });
      await expect(guardRead(k8s.api, prod)).rejects.toThrow("is not prod's");
      expect(await guardRead(k8s.api, { ...prod, ...ON_LIMA })).toMatchObject({ recognised: true });
    });

    it('lets one of two simultaneous claims through, on a cluster that shows no control node', async () => {
      const claims = await Promise.allSettled(
        ['a', 'b'].map((name) => claimCluster(k8s.api, { ...prod, name })),
      );
      expect(claims.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected']);
    });

    it('does not take a marker that it may not read for a missing one', async () => {
      await k8s.addNode('cp1', { roles: ['control'] });
      const weak = await connect(
        await k8s.userWith([{ apiGroups: [''], resources: ['nodes'], verbs: ['list'] }]),
      );
      await expect(guardRead(weak, prod)).rejects.toThrow(/is prod's is unknown.*403/);
    });
  });

  // The API server proxies to no kubelet on loopback, so the proxy answers for them here.
  describe('sampling', () => {
    it('starts before the cluster exists, and leaves out a kubelet that does not answer', async () => {
      for (const name of ['a', 'mute']) await k8s.addNode(name);
      const { proxy, cluster } = await behindProxy();
      const summary = (seconds: number) =>
        JSON.stringify({
          node: {
            cpu: { usageCoreNanoSeconds: seconds * 1e9 },
            memory: { workingSetBytes: 2 ** 30 },
          },
        });
      proxy.inject({ match: /nodes\/a\/proxy/, answer: 200, body: summary(100), times: 1 });
      proxy.inject({ match: /nodes\/a\/proxy/, answer: 200, body: summary(112) });
      proxy.inject({ match: /proxy/, answer: 502 });
      let asked = 0;
      const sampler = startSampler(
        () => (asked++ === 0 ? Promise.reject(new Error('not yet')) : cluster),
        { intervalMs: 10 },
      );
      await expect.poll(() => asked, { timeout: 60_000 }).toBeGreaterThan(3);
      const figures = { cpu_core_s: 12, ram_peak_mib: 1024, ram_mean_mib: 1024 };
      expect(await sampler.stop()).toEqual({ ...figures, nodes: { a: figures } });
    });

    it('measures the containers of a workload, and keeps a kill that has no figures', async () => {
      await k8s.addNode('a');
      const resources = { requests: { cpu: '0.1', memory: '64Mi' }, limits: { memory: '1Gi' } };
      const killed = { reason: 'OOMKilled', exitCode: 137 };
      const addPod = (name: string, kind: string, lastState = {}) =>
        k8s.put({
          kind: 'Pod',
          metadata: {
            namespace: 'shop',
            name,
            labels: { 'pod-template-hash': '5d8f' },
            ownerReferences: [
              { apiVersion: 'apps/v1', kind, name: name.slice(0, -2), uid: name, controller: true },
            ],
          },
          spec: { containers: [{ name: 'app', image: 'app', resources }] },
          status: { phase: 'Running', containerStatuses: [{ name: 'app', lastState }] },
        });
      await addPod('web-5d8f-a', 'ReplicaSet');
      await addPod('web-5d8f-b', 'ReplicaSet');
      await addPod('db-0', 'StatefulSet', { terminated: killed });
      await addPod('once-a', 'Job');
      const stats = (name: string, amount: number) => ({
        podRef: { namespace: 'shop', name },
        containers: [
          {
            name: 'app',
            cpu: { usageNanoCores: amount * 1e6 },
            memory: { workingSetBytes: amount * 2 ** 20 },
          },
        ],
      });
      const body = JSON.stringify({
        node: { cpu: { usageCoreNanoSeconds: 1 }, memory: { workingSetBytes: 1 } },
        pods: [stats('web-5d8f-a', 10), stats('web-5d8f-b', 30), stats('once-a', 99)],
      });
      const { proxy, cluster } = await behindProxy();
      proxy.inject({ match: /nodes\/a\/proxy/, answer: 200, body });
      const reach = vi.fn(() => cluster);
      const sampler = startSampler(reach, { namespaces: ['shop'], intervalMs: 10 });
      await expect.poll(() => reach.mock.calls.length, { timeout: 60_000 }).toBeGreaterThan(2);
      const given = {
        container: 'app',
        cpu_request_m: 100,
        ram_request_mib: 64,
        ram_limit_mib: 1024,
      };
      expect((await sampler.stop()).containers).toMatchObject([
        { ...given, workload: 'db', replicas: 1, samples: 0, oom_killed: true },
        { ...given, workload: 'web', replicas: 2, cpu_mean_m: 20, ram_peak_mib: 30 },
      ]);
    });

    it('gives no figures, rather than zeros, where nothing answered', async () => {
      expect(await startSampler(() => k8s.api).stop()).toBeUndefined();
    });
  });
});
