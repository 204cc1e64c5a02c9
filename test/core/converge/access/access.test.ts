import { expect, it } from 'vitest';
import { KUBERNETES, useCluster } from '../../../support/kubernetes/index.ts';
import { describeWith } from '../../../support/requirements.ts';
import { play, site, trace } from '../site.ts';

const PASSWORD = 'correct horse';
const SHOP = { chart: { path: 'charts/shop', namespace: 'shop' } };
const CHART = {
  'charts/shop/Chart.yaml': 'apiVersion: v2\nname: shop\nversion: 1.0.0\n',
  'charts/shop/templates/services.yaml': `apiVersion: v1
kind: Service
metadata: {name: front}
spec: {type: NodePort, ports: [{port: 80, nodePort: 30080}]}
---
apiVersion: v1
kind: Service
metadata: {name: cache}
spec: {ports: [{port: 6379}]}
`,
};

describeWith([...KUBERNETES, 'ansible-playbook', 'helm'], 'access', () => {
  const k8s = useCluster();

  async function repository(steps = {}, layers?: string[]) {
    await k8s.mark('site');
    await k8s.addNode('cp1', { roles: ['control'], address: '192.0.2.1', ready: false });
    await k8s.addNode('node1', { address: '192.0.2.2' });
    return site(steps, { kubeconfig: k8s.kubeconfig, ...(layers && { layers }) });
  }

  function addService(path: string, spec: object, status?: object) {
    const [namespace, name = ''] = path.split('/');
    return k8s.put({ kind: 'Service', metadata: { namespace, name }, spec, status });
  }

  async function monitored() {
    const repo = await repository({}, ['monitoring']);
    const balanced = { loadBalancer: { ingress: [{ ip: '192.0.2.200' }] } };
    const web = { type: 'LoadBalancer', ports: [{ name: 'service', port: 80 }] };
    await addService('monitoring/monitoring-grafana', web, balanced);
    await addService('monitoring/monitoring-prometheus', {
      ports: [
        { name: 'http-web', port: 9090 },
        { name: 'reloader-web', port: 8080 },
      ],
    });
    await k8s.put({
      kind: 'Secret',
      metadata: { namespace: 'monitoring', name: 'monitoring-grafana' },
      stringData: { 'admin-user': 'root', 'admin-password': PASSWORD },
    });
    return repo;
  }

  it('lists addresses and logins with no right to Secrets, and names what is missing', async () => {
    const repo = await monitored();
    const reader = await k8s.userWith([
      { apiGroups: [''], resources: ['configmaps'], verbs: ['get'] },
      { apiGroups: ['*'], resources: ['nodes', 'services', 'ingresses'], verbs: ['list'] },
    ]);

    const { exitCode, stdout } = await repo.cadastre('access', 'site', `--kubeconfig=${reader}`);

    expect(exitCode).toBe(0);
    expect(stdout).toContain('Grafana (monitoring)  http://192.0.2.200\n');
    expect(stdout).toContain('the password in the Secret monitoring/monitoring-grafana');
    expect(stdout).toContain('-n monitoring port-forward service/monitoring-prometheus 9090:9090');
    expect(stdout).not.toContain('8080');
    expect(stdout).toContain('monitoring lacks its Service monitoring/monitoring-alertmanager');

    const asked = await repo.cadastre(
      'access',
      'site',
      `--kubeconfig=${reader}`,
      '--show-passwords',
    );
    expect(asked.exitCode).toBe(1);
    expect(asked.stdout).toContain('cannot get resource "secrets"');
  });

  it('prints a password only when asked', async () => {
    const repo = await monitored();

    expect((await repo.cadastre('access', 'site')).stdout).not.toContain(PASSWORD);
    expect(JSON.stringify(await repo.json('access', 'site'))).not.toContain(PASSWORD);
    const { services } = await repo.json('access', 'site', '--show-passwords');
    expect(services[0]).toMatchObject({
      layer: 'monitoring',
      name: 'monitoring-grafana',
      url: 'http://192.0.2.200',
      login: { user: 'root', password: PASSWORD },
    });
  });

  it("follows an Ingress, and falls back on a Ready node's port for a waiting balancer", async () => {
    const repo = await repository({}, ['gitops']);
    await addService('argocd/argocd-server', {
      type: 'LoadBalancer',
      ports: [
        { name: 'http', port: 80 },
        { name: 'https', port: 443, nodePort: 30443 },
      ],
    });
    const backend = { service: { name: 'argocd-server', port: { number: 80 } } };
    await k8s.put({
      kind: 'Ingress',
      metadata: { namespace: 'argocd', name: 'by-hand' },
      spec: {
        tls: [{ hosts: ['*.site.test'] }],
        rules: [
          { host: 'cd.site.test', http: { paths: [{ path: '/', pathType: 'Prefix', backend }] } },
        ],
      },
    });

    expect((await repo.json('access', 'site')).services).toMatchObject([
      { url: 'https://cd.site.test', via: 'ingress' },
      { url: 'https://192.0.2.2:30443', note: 'Its load balancer has given it no address.' },
    ]);
  });

  it("ends up with a chart's exposed Services, and with no one else's", async () => {
    const repo = await repository({ shop: SHOP });
    repo.write(CHART);
    await addService('shop/stranger', { type: 'NodePort', ports: [{ port: 80 }] });

    const { stdout } = await repo.cadastre('up', 'site', '--yes');

    expect(String(stdout).split('\n').slice(-3)).toEqual([
      '',
      'shop  front  http://192.0.2.2:30080',
      'To log in, see: cadastre access site',
    ]);
  });

  it("says which playbooks' layers it did not look at", async () => {
    const playbook = play([trace('ran')]);
    const repo = await repository({
      wiki: { playbook, signal: { kind: 'Deployment', namespace: 'wiki', name: 'wiki' } },
      chat: { playbook, signal: { kind: 'Service', namespace: 'chat', name: 'chat' } },
    });
    await addService('chat/chat', { ports: [{ port: 6667 }] });

    expect(await repo.json('access', 'site')).toMatchObject({
      services: [{ layer: 'chat', url: 'tcp://chat.chat.svc:6667', via: 'cluster' }],
      unseen: ['wiki'],
    });
  });

  it("refuses another topology's cluster", async () => {
    const repo = await monitored();
    await k8s.mark('other');

    const { exitCode, stdout } = await repo.cadastre('access', 'site', '--show-passwords');

    expect({ exitCode, stdout }).toEqual({ exitCode: 2, stdout: '' });
  });
});
