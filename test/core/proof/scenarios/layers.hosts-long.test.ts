// The pods' scripts and the layers' programs are real. The kubelet and the operators are not.
import { chmodSync, mkdirSync, symlinkSync } from 'node:fs';
import { request } from 'node:http';
import { dirname } from 'node:path';
import type { Options } from 'execa';
import { expect, it, onTestFinished } from 'vitest';
import { valueAt } from '../../../../core/base/yaml/value.ts';
import { refTo } from '../../../../core/systems/kubernetes/kinds.ts';
import { freePorts } from '../../../support/kubernetes/control-plane.ts';
import { KUBERNETES, useCluster } from '../../../support/kubernetes/index.ts';
import { Kubelet, listens, reconcile, startProgram } from '../../../support/kubernetes/kubelet.ts';
import { TestCluster } from '../../../support/kubernetes/test-cluster.ts';
import { describeWith } from '../../../support/requirements.ts';
import { workspace } from '../../../support/workspace.ts';
import { defineKinds, describeWithCharts, layerBench, PATIENTLY } from './layer-bench.ts';

/** Long enough for a scenario to come to the part that was broken. */
const BRIEFLY = 40;
const NOBODY = { uid: 65_534, gid: 65_534 };

/** Runs a server until the test ends. */
async function startServer(port: number, program: string, args: string[], options?: Options) {
  const server = startProgram(program, args, options);
  onTestFinished(server.stop);
  const state = async () => (await listens(port)) || server.output();
  await expect.poll(state, PATIENTLY).toBe(true);
  return server;
}

describeWithCharts(['prometheus', 'prometheus-alertmanager'], 'alert-delivery', () => {
  const k8s = useCluster();

  it('needs the rule to fire, and Alertmanager to deliver it', async () => {
    const { proxy, play } = await layerBench(k8s, 'layers: [monitoring]');
    const definitions = 'kube-prometheus-stack/charts/crds/crds';
    await defineKinds(k8s, `${definitions}/crd-prometheusrules.yaml`, 'PrometheusRule');
    await defineKinds(k8s, `${definitions}/crd-alertmanagerconfigs.yaml`, 'AlertmanagerConfig');
    new Kubelet(k8s, proxy);
    const [prometheus, alertmanager] = await freePorts(2);
    const folder = workspace();
    const write = (file: string, value: unknown) => folder.write({ [file]: JSON.stringify(value) });
    const writeRoutes = (routes: unknown[], receivers: unknown[]) =>
      write('routes', {
        route: { receiver: 'null', group_by: ['namespace'], routes },
        receivers: [{ name: 'null' }, ...receivers],
      });
    const targets = [`127.0.0.1:${alertmanager}`];
    const alerting = { alertmanagers: [{ static_configs: [{ targets }] }] };
    write('settings', { rule_files: ['rules*'], alerting });
    writeRoutes([], []);
    const start = (port: number, program: string, ...args: string[]) =>
      startServer(port, program, [`--web.listen-address=127.0.0.1:${port}`, ...args], {
        cwd: folder.root,
      });
    const forRules = ['--config.file=settings', '--storage.tsdb.path=p', '--web.enable-lifecycle'];
    await start(prometheus, 'prometheus', ...forRules);
    const forRoutes = ['--config.file=routes', '--storage.path=a', '--cluster.listen-address='];
    await start(alertmanager, 'prometheus-alertmanager', ...forRoutes);
    proxy.inject({
      match: /monitoring\/services\/http:prometheus-operated:9090\/proxy/,
      answer({ url = '' }, response) {
        const address = `http://127.0.0.1:${prometheus}${url.split('/proxy')[1]}`;
        request(address, (answer) => answer.pipe(response)).end();
      },
    });

    const operated = new Set<string>();
    const loaded = new Set<string | undefined>();
    const operate = (apiVersion: string, kind: string, port: number, load: (object) => void) =>
      reconcile(async () => {
        for (const object of operated.has(kind) ? await k8s.api.list({ apiVersion, kind }) : []) {
          if (loaded.has(object.metadata.uid)) continue;
          load(object);
          await fetch(`http://127.0.0.1:${port}/-/reload`, { method: 'POST' });
          loaded.add(object.metadata.uid);
        }
      });
    operate('monitoring.coreos.com/v1', 'PrometheusRule', prometheus, ({ metadata, spec }) =>
      write(`rules-${metadata.uid}`, spec),
    );
    operate('monitoring.coreos.com/v1alpha1', 'AlertmanagerConfig', alertmanager, (config) => {
      const { route, receivers } = config.spec;
      const matchers = [{ name: 'namespace', value: config.metadata.namespace }, ...route.matchers];
      const converted = {
        receiver: route.receiver,
        matchers: matchers.map(({ name, value }) => `${name}="${value}"`),
        group_wait: route.groupWait,
        group_interval: route.groupInterval,
      };
      const [{ name, webhookConfigs }] = receivers;
      writeRoutes([converted], [{ name, webhook_configs: [{ url: webhookConfigs[0].url }] }]);
    });

    expect(await play('alert-delivery', BRIEFLY / 2)).toMatch(/^failed.*Prometheus to fire/);
    operated.add('PrometheusRule');
    expect(await play('alert-delivery', BRIEFLY)).toMatch(/^failed.*alert to reach its receiver/);
    // No controller empties the deleted namespaces here.
    await k8s.kubectl('delete', 'alertmanagerconfigs', '--all', '--all-namespaces');
    operated.add('AlertmanagerConfig');
    expect(await play('alert-delivery')).toMatch(/^passed/);
  });
});

describeWithCharts(['argocd', 'redis-server', 'git'], 'gitops-push', () => {
  const k8s = useCluster();

  it('needs Argo CD to fetch and apply each commit, and leaves it nothing', async () => {
    const { proxy, play } = await layerBench(k8s, 'layers: [gitops]');
    expect(await play('gitops-push')).toMatch(/^failed: there is no Deployment/);
    await defineKinds(k8s, 'argo-cd/templates/crds/crd-application.yaml', 'Application');
    await defineKinds(k8s, 'argo-cd/templates/crds/crd-appproject.yaml', 'AppProject');
    const namespace = 'argocd';
    await k8s.addSignal({ kind: 'Deployment', namespace, name: 'argocd-repo-server' });
    const labels = { 'app.kubernetes.io/part-of': 'argocd' };
    await k8s.put({ kind: 'ConfigMap', metadata: { namespace, name: 'argocd-cm', labels } });
    await k8s.put({
      kind: 'Secret',
      metadata: { namespace, name: 'argocd-secret', labels },
      stringData: { 'server.secretkey': 'test' },
    });
    new Kubelet(k8s, proxy);

    const { root, env: base } = workspace();
    const [redis, repos, repoMetrics, metrics] = await freePorts(4);
    const kubeconfig = k8s.plane.kubeconfigFor('admin');
    const env = {
      ...base,
      KUBECONFIG: kubeconfig,
      TMPDIR: root,
      ARGOCD_GPG_ENABLED: 'false',
      ARGOCD_FAKE_IN_CLUSTER: 'true',
      ARGOCD_ASK_PASS_SOCK: `${root}/ask.sock`,
      ARGOCD_PLUGINSOCKFILEPATH: root,
      ARGOCD_SSH_DATA_PATH: root,
      ARGOCD_TLS_DATA_PATH: root,
    };
    const start = (port: number, name: string, args: string) =>
      startServer(port, 'argocd', `--redis=127.0.0.1:${redis} ${args}`.split(' '), {
        env: { ...env, ARGOCD_BINARY_NAME: name },
        extendEnv: false,
      });
    await startServer(redis, 'redis-server', ['--bind', '127.0.0.1', '--port', `${redis}`], {
      cwd: root,
    });
    const repoServer = await start(
      repos,
      'argocd-repo-server',
      `--address=127.0.0.1 --port=${repos} --metrics-address=127.0.0.1 --metrics-port=${repoMetrics}`,
    );
    await start(
      metrics,
      'argocd-application-controller',
      `--namespace=argocd --repo-server=127.0.0.1:${repos} --metrics-port=${metrics}`,
    );
    expect(await play('gitops-push')).toMatch(/^passed/);

    // Argo CD then goes on showing the first commit as Synced.
    proxy.inject({
      match: /^PATCH .*applications/,
      answer: 200,
      body: '{"metadata":{"name":"a"}}',
    });
    expect(await play('gitops-push', BRIEFLY)).toMatch(/^failed.*the second commit.*is Synced/);
    await repoServer.stop();
    expect(await play('gitops-push', BRIEFLY)).toMatch(/^failed.*deploy the first commit/);
    expect(await k8s.kubectl('get', 'applications,appprojects', '-A', '-o', 'name')).toBe('');
  });
});

describeWithCharts(['root', 'initdb', 'postgres', 'psql'], 'workflow-postgres', () => {
  const k8s = useCluster();

  it('needs a workflow to run, to log in and to write', async () => {
    const { proxy, play } = await layerBench(k8s, 'layers: [dataops]');
    expect(await play('workflow-postgres')).toBe('failed: no Postgres runs in dataops');
    await defineKinds(k8s, 'cloudnative-pg/templates/crds/crds.yaml', 'Cluster');
    await defineKinds(k8s, 'argo-workflows/files/crds/full/argoproj.io_workflows.yaml', 'Workflow');
    const namespace = 'dataops';
    await k8s.put({
      apiVersion: 'postgresql.cnpg.io/v1',
      kind: 'Cluster',
      metadata: { namespace, name: 'postgres' },
      spec: { instances: 1 },
      status: { image: 'postgres' },
    });
    const folder = workspace({ password: 'right' });
    chmodSync(folder.scratch, 0o755);
    chmodSync(folder.root, 0o777);
    const asNobody = { ...NOBODY, cwd: folder.root };
    const initdb = '-D data -U app --pwfile=password --auth=scram-sha-256 --no-sync'.split(' ');
    await folder.run('initdb', initdb, { ...asNobody, reject: true });
    const [port] = await freePorts(1);
    const start = (...args: string[]) => {
      const where = ['-D', 'data', '-h', '127.0.0.1', '-p', `${port}`, '-k', ''];
      return startServer(port, 'postgres', [...where, ...args], asNobody);
    };
    await start();
    const login = { host: '127.0.0.1', port: `${port}`, dbname: 'postgres', username: 'app' };
    const setPassword = (password: string) =>
      k8s.put({
        kind: 'Secret',
        metadata: { namespace, name: 'postgres-app' },
        stringData: { ...login, password },
      });
    await setPassword('right');
    expect(await play('workflow-postgres', 0.001)).toMatch(/^failed.*it is not begun/);

    new Kubelet(k8s, proxy);
    const workflows = { apiVersion: 'argoproj.io/v1alpha1', kind: 'Workflow', namespace };
    reconcile(async () => {
      for (const workflow of await k8s.api.list(workflows)) {
        const { name } = workflow.metadata;
        const pod = await k8s.api.get({ kind: 'Pod', namespace, name });
        if (pod) {
          const message = pod.status?.containerStatuses?.[0].state?.terminated?.message;
          const status = { phase: pod.status?.phase, message };
          await k8s.api.patch({ ...refTo('Workflow', workflow), ...workflows }, { status });
        } else {
          const containers = [valueAt(workflow, ['spec', 'templates', 0, 'container'])];
          const spec = { containers, volumes: valueAt(workflow, ['spec', 'volumes']) };
          await k8s.put({ kind: 'Pod', metadata: { namespace, name }, spec });
        }
      }
    });
    expect(await play('workflow-postgres')).toMatch(/^passed/);
    const readOnly = 'ALTER ROLE app SET default_transaction_read_only = on';
    const url = `postgresql://app:right@127.0.0.1:${port}/postgres`;
    await folder.run('psql', [url, '-c', readOnly], { reject: true });
    expect(await play('workflow-postgres')).toMatch(/^failed: gave up.*read-only transaction/);
    await setPassword('wrong');
    expect(await play('workflow-postgres')).toMatch(/^failed: gave up.*authentication failed/);
    expect(await k8s.api.list(workflows)).toEqual([]);
  });
});

describeWith([...KUBERNETES, 'busybox'], 'with stand-ins for Loki and Cilium', () => {
  const k8s = useCluster();

  it('log-search needs the line of each node', async () => {
    const { proxy, play } = await layerBench(k8s, 'layers: [logs]');
    const kubelet = new Kubelet(k8s, proxy);
    let unheard = 'w2';
    proxy.inject({
      match: /monitoring\/services\/http:logs-store:3100\/proxy\/loki\/api\/v1\/query_range\?/,
      answer({ url = '' }, response) {
        const query = new URLSearchParams(url.split('?')[1]).get('query');
        const result = kubelet
          .logs()
          .filter(({ pod }) => query === `{namespace="${pod.metadata.namespace}"}`)
          .map(({ pod, lines }) => (pod.spec?.nodeName === unheard ? ['another line'] : lines))
          .map((lines) => ({ stream: {}, values: lines.map((line) => ['1', `${line}\n`]) }));
        response.end(JSON.stringify({ data: { resultType: 'streams', result } }));
      },
    });
    expect(await play('log-search', BRIEFLY / 2)).toMatch(/^failed.*it has nothing from w2$/m);
    unheard = '';
    expect(await play('log-search')).toMatch(/^passed.*each of 4 nodes/);
  });

  it("pod-encryption needs each node's WireGuard to count the bytes", async () => {
    const values = 'vars: {cilium_values: {encryption: {enabled: true, type: wireguard}}}';
    const { proxy, play } = await layerBench(k8s, values);
    const counter = 'cilium_wg0/statistics/rx_bytes';
    const hosts = workspace({ [`idle/${counter}`]: '7\n' });
    // The pods' traffic does cross the loopback interface.
    mkdirSync(dirname(hosts.path(`sound/${counter}`)), { recursive: true });
    symlinkSync('/sys/class/net/lo/statistics/rx_bytes', hosts.path(`sound/${counter}`));
    const broken = new Map<string, string>();
    new Kubelet(k8s, proxy, { hostPath: (node) => hosts.path(broken.get(node) ?? 'sound') });
    expect(await play('pod-encryption')).toMatch(/^passed: on each of 4 nodes/);

    broken.set('w1', 'idle').set('w3', 'absent');
    expect((await play('pod-encryption')).split('\n')).toEqual([
      'failed: no encryption was seen on w1 and w3',
      'w1: only 0 of 16777216 bytes came through WireGuard',
      'w3: it has no WireGuard interface',
    ]);
  });

  it('hubble-flows needs a flow that each node saw itself', async () => {
    const values = 'vars: {cilium_values: {hubble: {relay: {enabled: true}}}}';
    const { proxy, play } = await layerBench(k8s, values);
    const namespace = 'kube-system';
    await k8s.addSignal({ kind: 'DaemonSet', namespace, name: 'cilium' });
    expect(await play('hubble-flows')).toMatch(/^failed: there is no Service/);
    const metadata = { namespace, name: 'hubble-relay' };
    await k8s.put({ kind: 'Service', metadata, spec: { ports: [{ port: 80 }] } });
    const image = workspace({ hubble: '#!/bin/sh\ncat "$0.answer"' });
    chmodSync(image.path('hubble'), 0o755);
    new Kubelet(k8s, proxy, { images: { 'localhost/none:1': image.root } });
    const answer = (...lines: object[]) =>
      image.write({ 'hubble.answer': lines.map((line) => `${JSON.stringify(line)}\n`).join('') });
    const flowOn = (node: string) => ({ flow: {}, node_name: `default/${node}` });

    answer(...['cp1', 'w1', 'w2', 'w3'].map(flowOn));
    expect(await play('hubble-flows')).toMatch(/^passed/);
    answer(...['cp1', 'w1', 'w22', 'w3'].map(flowOn), { lost_events: {}, node_name: 'w2' });
    expect(await play('hubble-flows')).toMatch(/^failed: Hubble shows no traffic on w2\n/);
  });
});

describeWith([...KUBERNETES, 'busybox'], 'api-audit', () => {
  it.each([
    ['Metadata', /^passed: the audit log of cp1/],
    ['None', /^failed: no audit log records/],
    ['Request', /^failed: .* holds the content of a Secret/],
  ])('with Secrets audited at the level %s', async (level, outcome) => {
    const rules = [{ level, resources: [{ resources: ['secrets'] }] }, { level: 'Request' }];
    const policy = { apiVersion: 'audit.k8s.io/v1', kind: 'Policy', rules };
    const host = workspace({ policy: JSON.stringify(policy) });
    const flags = [
      `--audit-policy-file=${host.path('policy')}`,
      `--audit-log-path=${host.path('audit.log')}`,
    ];
    const k8s = await new TestCluster().start({ flags });
    onTestFinished(() => k8s.stop());
    const { proxy, play } = await layerBench(k8s, 'hardening: true');
    new Kubelet(k8s, proxy, { hostPath: () => host.root });
    expect(await play('api-audit')).toMatch(outcome);
  });
});
