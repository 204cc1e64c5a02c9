import { chmodSync } from 'node:fs';
import { beforeEach, describe, expect, it, onTestFinished } from 'vitest';
import { isAlive } from '../../../../core/base/pids.ts';
import { KUBERNETES, useCluster } from '../../../support/kubernetes/index.ts';
import { CONTAINERS } from '../../../support/kubernetes/objects.ts';
import { describeWith } from '../../../support/requirements.ts';
import { workspace } from '../../../support/workspace.ts';

const PATIENTLY = { timeout: 60_000 };

describeWith(KUBERNETES, 'playing scenarios against an API server', () => {
  const k8s = useCluster({ controllers: ['persistentvolume-binder', 'pvc-protection'] });

  beforeEach(async () => {
    await k8s.mark('site', 'lima');
    onTestFinished(k8s.sweepNamespaces());
  });

  const ownNamespaces = () =>
    k8s.api.list({ kind: 'Namespace', labelSelector: 'cadastre/scenario' });

  function site(topology = '', files = {}, kubeconfig = k8s.kubeconfig) {
    const kind = topology.includes('target_kind') ? '' : 'catalog: {terrain: local}\n';
    return workspace({
      'topologies/site.yaml': `kubeconfig: ${kubeconfig}\n${kind}${topology}\n`,
      ...files,
    });
  }

  const play = async (repo, ids, ...args) =>
    (await repo.json('scenarios', '--play', ids, ...args)).scenarios;

  it("keeps secrets and workflow commands out of a script's results", async () => {
    const lines = ['chart-hunter2', 'topology-hunter2', '$API_TOKEN', '::error::x', '##[error]x'];
    const key = [
      '-----BEGIN PRIVATE KEY-----',
      ...Array(50).fill('hunter2'),
      '-----END PRIVATE KEY-----',
    ];
    const repo = site('vars: {db_password: topology-hunter2}', {
      'cadastre.yaml': `scenarios: [{id: own, type: security, run: own.sh}]
steps: {web: {chart: {path: web, namespace: web, values: {auth: {password: chart-hunter2}}}}}`,
      'own.sh': `${[...key, ...lines].map((line) => `echo "${line}"\n`).join('')}exit 1`,
    });
    repo.env.API_TOKEN = 'environment-hunter2';
    const args = ['scenarios', '--play', 'own', '--junit', 'report.xml'];
    const runs = [await repo.cadastre(...args), await repo.cadastre(...args, '--json')];
    for (const text of [...runs.map(({ stdout }) => stdout), repo.read('report.xml')]) {
      expect(text).toContain('********');
      expect(text).not.toMatch(/hunter2|^\s*::|##\[/m);
    }
  });

  describe('smoke', () => {
    it('sees a claim bound, and leaves nothing', async () => {
      const spec = {
        capacity: { storage: '1Gi' },
        accessModes: ['ReadWriteOnce'],
        hostPath: { path: '/unused' },
      };
      await k8s.put({ kind: 'PersistentVolume', metadata: { name: 'disk' }, spec });
      const { exitCode, stdout } = await site('layers: [store]').cadastre('smoke');
      expect([exitCode, stdout]).toEqual([
        0,
        expect.stringContaining('the claim was bound, and both are gone'),
      ]);
      expect(await k8s.api.list({ kind: 'PersistentVolumeClaim' })).toEqual([]);
      expect(await ownNamespaces()).toEqual([]);
    });

    it('fails where the declared storage binds nothing, and still cleans up', async () => {
      const { exitCode, stdout } = await site('layers: [store]').cadastre(
        'smoke',
        '--timeout',
        '0.001',
      );
      expect([exitCode, stdout]).toEqual([
        1,
        expect.stringContaining('timed out waiting for the claim to be bound'),
      ]);
      expect(await ownNamespaces()).toEqual([]);
    });

    it('says that it tried no claim where there is no storage', async () => {
      expect((await site().cadastre('smoke')).stdout).toMatch(/^passed .*no claim was tried/);
    });

    it('cleans up when interrupted', async () => {
      const running = site('layers: [store]').cadastre('smoke');
      await expect
        .poll(() => k8s.api.list({ kind: 'PersistentVolumeClaim' }), PATIENTLY)
        .toHaveLength(1);
      running.kill('SIGINT');
      expect(await running).toMatchObject({
        exitCode: 1,
        stdout: expect.stringContaining('smoke: interrupted'),
      });
      expect(await ownNamespaces()).toEqual([]);
    });

    it('fails at once for a user who may create nothing', async () => {
      const reader = await k8s.userWith([
        { apiGroups: [''], resources: ['configmaps'], verbs: ['get'] },
      ]);
      expect((await site('', {}, reader).cadastre('smoke')).stdout).toMatch(
        /^failed .*403.*cannot create/,
      );
    });
  });

  describe('smoke --layer', () => {
    const LAYER = {
      'cadastre.yaml': 'steps: {own: {playbook: up.yaml, destroy: down.yaml}}',
      'up.yaml': '[]',
      'down.yaml': '[]',
    };

    it.each([
      ['on prod', 'target_kind: prod', ['own', '--yes'], 'where smoke takes no layer down'],
      ['for a foundation', '', ['bootstrap', '--yes'], 'smoke undoes only layers'],
      ['for a misspelt layer', '', ['owm', '--yes'], 'Did you mean "own"?'],
      ['without consent', '', ['own'], '--yes'],
    ])('is refused %s, before any request', async (_what, topology, args, problem) => {
      const proxy = await k8s.faultProxy();
      const repo = site(`${topology}\nlayers: [own]`, LAYER, proxy.kubeconfig);
      const { exitCode, stderr } = await repo.cadastre('smoke', '--layer', ...args);
      expect([exitCode, stderr]).toEqual([2, expect.stringContaining(problem)]);
      expect(proxy.requests).toEqual([]);
    });

    it("with --bench, keeps off the cluster of the bench's topology", async () => {
      await k8s.mark('site', 'prod');
      const proxy = await k8s.faultProxy();
      const args = ['--bench', '--yes', '--kubeconfig', proxy.kubeconfig];
      const repo = site('target_kind: prod\nlayers: [gitops]');
      const { exitCode, stderr } = await repo.cadastre('smoke', '--layer', 'gitops', ...args);
      expect([exitCode, stderr]).toEqual([2, expect.stringContaining('site-bench')]);
      expect(proxy.requests).not.toEqual([]);
      expect(proxy.requests.filter((line) => !line.startsWith('GET '))).toEqual([]);
    });
  });

  describe('guards', () => {
    it.each([
      ['smoke', ['smoke']],
      ['a chaos scenario', ['scenarios', '--play', 'pod-kill']],
    ])('keep %s off a cluster that is marked as production', async (_what, command) => {
      await k8s.mark('site', 'prod');
      const proxy = await k8s.faultProxy();
      const { exitCode, stderr } = await site('', {}, proxy.kubeconfig).cadastre(...command);
      expect([exitCode, stderr]).toEqual([2, expect.stringContaining('target kind "prod"')]);
      expect(proxy.requests.filter((line) => !line.startsWith('GET '))).toEqual([]);
    });

    it('ask on a prod target, and leave chaos out even when told yes', async () => {
      await k8s.mark('site', 'prod');
      const scenarios =
        'scenarios: [{id: attack, type: gitops, run: a.sh, offensive: true}, {id: b, type: gitops, run: b.sh}]';
      const repo = site('target_kind: prod', {
        'cadastre.yaml': scenarios,
        'a.sh': 'touch a',
        'b.sh': 'touch b',
      });
      expect((await repo.cadastre('scenarios', '--play', 'gitops')).stderr).toContain('Pass --yes');
      expect((await repo.cadastre('scenarios', '--play', 'chaos', '--yes')).exitCode).toBe(2);
      expect(repo.has('b')).toBe(false);
      await repo.cadastre('scenarios', '--play', 'gitops', '--yes');
      expect([repo.has('a'), repo.has('b')]).toEqual([false, true]);
    });
  });

  describe("a repository's scripts", () => {
    function withScripts(scripts: Record<string, string | undefined>) {
      const scenarios = Object.keys(scripts).map((id) => ({ id, type: 'gitops', run: `${id}.sh` }));
      const files = Object.entries(scripts).flatMap(([id, text]) =>
        text ? [[`${id}.sh`, text]] : [],
      );
      return site('', {
        'cadastre.yaml': JSON.stringify({ scenarios }),
        ...Object.fromEntries(files),
      });
    }

    it('cannot give a CI runner commands', async () => {
      const repo = withScripts({ loud: 'echo "::error::one"; echo "two ##[error]"; exit 1' });
      const { stdout, stderr } = await repo.cadastre('scenarios', '--play', 'loud');
      expect(stdout).toContain('two ## [error]');
      expect(`${stdout}\n${stderr}`).not.toMatch(/^\s*::|##\[/m);
    });

    it('pass on 0, skip on 77 and fail on anything else, each after the other', async () => {
      const repo = withScripts({
        bad: 'echo "::error::one" >&2; exit 3',
        missing: undefined,
        idle: 'echo no backup target; exit 77',
        good: '#!/bin/sh\necho "$EXPECTED_STACK_ID $EXPECTED_TARGET_KIND $KUBECONFIG"',
      });
      chmodSync(repo.path('good.sh'), 0o755);
      expect(await play(repo, 'bad,missing,idle,good', '--junit', 'out/junit.xml')).toMatchObject([
        { status: 'failed', detail: 'bad.sh exited 3', evidence: ['::error::one'] },
        { status: 'failed', detail: 'there is no script missing.sh' },
        { status: 'skipped', detail: 'no backup target' },
        { status: 'passed', detail: `site lima ${k8s.kubeconfig}` },
      ]);
      expect(repo.read('out/junit.xml')).toContain('tests="4" failures="2" errors="0" skipped="1"');
      const exitCode = async (...args) =>
        (await repo.cadastre('scenarios', '--play', ...args)).exitCode;
      expect(await exitCode('good,idle')).toBe(0);
      expect(await exitCode('good,idle', '--strict')).toBe(1);
      expect(await exitCode('idle')).toBe(1);
    });

    it('fail when they run out of time', async () => {
      const [result] = await play(withScripts({ slow: 'sleep 600' }), 'slow', '--timeout', '0.1');
      expect(result).toMatchObject({ status: 'failed', detail: 'slow.sh ran out of time' });
    });

    it('are stopped with all that they started, and may clean up first', async () => {
      const slow =
        'trap "touch cleaned; exit 0" TERM; sleep 600 & echo $! > pid; mv pid child; wait';
      const repo = withScripts({ slow, next: 'true' });
      const running = repo.cadastre('scenarios', '--play', 'slow,next', '--json');
      await expect.poll(() => repo.has('child'), PATIENTLY).toBe(true);
      running.kill('SIGTERM');
      expect(JSON.parse((await running).stdout).scenarios).toMatchObject([
        { status: 'failed' },
        { status: 'skipped' },
      ]);
      expect(repo.has('cleaned')).toBe(true);
      expect(isAlive(Number(repo.read('child')))).toBe(false);
    });
  });

  it('pod-security passes by a label, and fails where hardening promises a default that is not there', async () => {
    expect(await play(site(), 'pod-security')).toMatchObject([{ status: 'passed' }]);
    expect(await play(site('hardening: {enabled: true}'), 'pod-security')).toMatchObject([
      { status: 'failed', detail: 'a namespace with no label admits a privileged pod' },
    ]);
    expect(await k8s.api.list({ kind: 'Pod' })).toEqual([]);
  });

  it('pod-escape names each way out that is admitted, and starts no pod', async () => {
    expect(await play(site(), 'pod-escape')).toMatchObject([{ status: 'passed' }]);
    const [{ detail }] = await play(site('hardening: {enabled: true}'), 'pod-escape');
    expect(detail).toContain(
      'admits a pod with hostPath, hostPID, hostIPC, hostNetwork, SYS_ADMIN or',
    );
    expect(await k8s.api.list({ kind: 'Pod' })).toEqual([]);
  });

  it("host-hardening does not hold a site's own hardening to Cadastre's", async () => {
    const repo = site('hardening: true', {
      'cadastre.yaml': 'steps: {hardening: {playbook: own.yaml}}',
      'own.yaml': '[]',
    });
    expect(await play(repo, 'host-hardening')).toMatchObject([{ status: 'skipped' }]);
  });

  it('a node that is missing fails a scenario that is about every node', async () => {
    expect(await play(site('hardening: true'), 'pod-connectivity,host-hardening')).toMatchObject(
      Array(2).fill({ status: 'failed', detail: expect.stringContaining('has not joined') }),
    );
  });

  it('limits-audit skips with nothing to audit, and names the container that lacks a limit', async () => {
    const repo = site();
    const addPod = (namespace, name, resources) =>
      k8s.put({
        kind: 'Pod',
        metadata: { namespace, name },
        spec: { containers: [{ ...CONTAINERS[0], resources }] },
      });
    await addPod('monitoring', 'exempt', {});
    expect(await play(repo, 'limits-audit')).toMatchObject([{ status: 'skipped' }]);
    await addPod('shop', 'sized', { requests: { cpu: '1' }, limits: { memory: '1Gi' } });
    expect(await play(repo, 'limits-audit')).toMatchObject([{ status: 'passed' }]);
    await addPod('shop', 'greedy', { requests: { cpu: '1', memory: '1Gi' } });
    expect(await play(repo, 'limits-audit')).toMatchObject([
      { status: 'failed', evidence: ['shop/greedy, container main: no memory limit'] },
    ]);
  });

  it('argocd-healthy needs every component, and every application healthy', async () => {
    const repo = site('layers: [gitops]');
    const outcome = async () => (await play(repo, 'argocd-healthy', '--timeout', '0.001'))[0];
    const application = (health, sync) =>
      k8s.put({
        apiVersion: 'argoproj.io/v1alpha1',
        kind: 'Application',
        metadata: { namespace: 'argocd', name: 'shop' },
        status: { health: { status: health }, sync: { status: sync } },
      });
    for (const name of ['argocd-server', 'argocd-repo-server']) {
      await k8s.addSignal({ kind: 'Deployment', namespace: 'argocd', name });
    }
    expect((await outcome()).detail).toContain('argocd-application-controller: it does not exist');
    await k8s.addSignal({
      kind: 'StatefulSet',
      namespace: 'argocd',
      name: 'argocd-application-controller',
    });
    await application('Healthy', 'Synced');
    expect(await outcome()).toMatchObject({
      status: 'passed',
      detail: expect.stringContaining('1 healthy application'),
    });
    await application('Healthy', 'Unknown');
    expect((await outcome()).detail).toContain('cannot be compared with its source');
    await application('Degraded', 'Synced');
    expect((await outcome()).detail).toMatch(/^gave up .*Application argocd\/shop: it is Degraded/);
  });

  it('prometheus-scrapes needs targets, all of them up', async () => {
    const proxy = await k8s.faultProxy();
    const repo = site('layers: [monitoring]', {}, proxy.kubeconfig);
    const outcome = async () => (await play(repo, 'prometheus-scrapes', '--timeout', '0.001'))[0];
    // No Prometheus runs here, so the proxy answers for it.
    const withTargets = (...healths) => {
      const activeTargets = healths.map((health) => ({
        scrapePool: 'kubelet',
        health,
        lastError: 'refused',
      }));
      const body = JSON.stringify({ status: 'success', data: { activeTargets } });
      proxy.inject({ match: /proxy\/api\/v1\/targets/, answer: 200, body, times: 1 });
      return outcome();
    };
    expect((await outcome()).detail).toContain('"prometheus-operated" not found');
    expect((await withTargets()).detail).toContain('it has no target');
    expect((await withTargets('up', 'down')).detail).toContain('not up: kubelet (refused)');
    expect(await withTargets('up', 'up')).toMatchObject({
      status: 'passed',
      detail: '2 targets, all up',
    });
  });

  it("the etcd scenarios skip a control plane that is not kubeadm's", async () => {
    expect(await play(site(), 'etcd-snapshot,secrets-encrypted')).toMatchObject(
      Array(2).fill({ status: 'skipped' }),
    );
  });
});
