import { expect, it } from 'vitest';
import { changes, PATIENTLY, SITE_NEEDS, TOPOLOGY, useSite } from '../support/hosts/index.ts';
import { describeWith } from '../support/requirements.ts';
import {
  commandLine,
  extraArgs,
  kubeadmVariables,
  kubeletConfiguration,
  servedNames,
} from './settings.ts';

const PORT_RANGE = { 'service-node-port-range': '20000-32767' };
const SETTINGS = {
  cluster: { apiServer: { extraArgs: extraArgs(PORT_RANGE), certSANs: ['api.site.test'] } },
  kubelet: { maxPods: 42 },
  proxy: { metricsBindAddress: '127.0.0.1:10299' },
};
const MARKED = {
  roles: ['worker'],
  labels: { tier: 'batch' },
  taints: ['tier=batch:PreferNoSchedule'],
};

// One cluster's life: each test goes on from where the last one left it.
describeWith([...SITE_NEEDS, 'kubectl'], 'the settings of a running cluster', () => {
  const operator = useSite('cp1', 'w1');
  const cp1 = () => operator.site.host('cp1');
  const apiServer = () => commandLine(operator, 'cp1', 'kube-apiserver');
  const stored = () => operator.kubectl('get', '-n=kube-system', 'cm/kubeadm-config', '-o=yaml');

  async function declare(settings: Parameters<typeof kubeadmVariables>[1], w1: object = MARKED) {
    const vars = await kubeadmVariables(operator, settings);
    await operator.declare({ cp1: ['control'], w1: { ...w1 } }, { vars });
  }

  function withFlags(flags: Record<string, string>) {
    const server = { ...SETTINGS.cluster.apiServer, extraArgs: extraArgs(flags) };
    return { ...SETTINGS, cluster: { apiServer: server } };
  }

  it('are shown by --check, which changes nothing', async () => {
    await declare({}, { roles: ['worker'] });
    await operator.up();
    const before = await apiServer();
    await declare(SETTINGS);

    const { stdout } = await operator.cadastre('up', TOPOLOGY, '--check', '--json');
    expect(JSON.parse(String(stdout)).actions).toEqual(
      expect.arrayContaining([
        expect.objectContaining({ action: 'reconfigure', node: 'cp1' }),
        expect.objectContaining({ action: 'reconfigure', node: 'w1' }),
      ]),
    );
    expect(stdout).toContain('/etc/kubernetes/manifests/kube-apiserver.yaml');
    expect(stdout).not.toContain('kube-scheduler');
    expect(await apiServer()).toBe(before);
  });

  it('reach the running components, after a snapshot of etcd', async () => {
    const etcd = await commandLine(operator, 'cp1', 'etcd');
    await cp1().sh('rm /var/backups/etcd/*.db');
    await operator.up();

    const service = ['service', 'nodeport', 'low', '--tcp=80', '--node-port=20001'];
    expect(await operator.kubectl('create', ...service)).toContain('created');
    expect(await servedNames(operator, 'cp1', 6443)).toContain('DNS:api.site.test');
    expect(await kubeletConfiguration(operator, 'cp1')).toMatchObject({ maxPods: 42 });
    expect(await kubeletConfiguration(operator, 'w1')).toMatchObject({ maxPods: 42 });
    expect(await operator.site.host('w1').sh('curl -sS 127.0.0.1:10299/proxyMode')).toBe(
      'iptables',
    );
    expect(await operator.nodes('.metadata.labels.tier')).toEqual({ cp1: '', w1: 'batch' });
    expect(await operator.nodes('.spec.taints[*].key')).toHaveProperty('w1', 'tier');
    expect(await stored()).toContain('20000-32767');
    expect(await cp1().sh('ls /var/backups/etcd')).toMatch(/^etcd-.*\.db/);
    expect(await commandLine(operator, 'cp1', 'etcd')).toBe(etcd);
  });

  it.each([
    [
      'kube-apiserver of cp1 refuses its new flags: Error: unknown flag: --oidc',
      withFlags({ oidc: 'x' }),
    ],
    ['KubeletConfiguration has an unknown field "maxPod"', { ...SETTINGS, kubelet: { maxPod: 9 } }],
  ])('are refused before any restart: %s', async (words, settings) => {
    const before = await apiServer();
    await declare(settings);

    expect(await operator.refusal()).toContain(words);
    expect(await apiServer()).toBe(before);
  });

  it('are undone where the API server will not start on them', async () => {
    const manifest = () => cp1().sh('cat /etc/kubernetes/manifests/kube-apiserver.yaml');
    const before = await manifest();
    await declare(withFlags({ ...PORT_RANGE, 'authorization-mode': 'Nonsense' }));

    const said = await operator.refusal();
    expect(said).toContain('authorization-mode \\"Nonsense\\" is not a valid mode');
    expect(said).toContain('cp1 runs on its former settings again');
    expect(await manifest()).toBe(before);
    expect(await stored()).not.toContain('Nonsense');
    await expect.poll(() => operator.nodes(), PATIENTLY).toEqual({ cp1: 'True', w1: 'True' });
  });

  it('are taken back when they are taken out', async () => {
    const before = await apiServer();
    const cluster = { apiServer: { extraArgs: extraArgs(PORT_RANGE) } };
    await declare({ cluster, proxy: SETTINGS.proxy });
    await operator.up();

    expect(await kubeletConfiguration(operator, 'w1')).toMatchObject({ maxPods: 110 });
    expect(await servedNames(operator, 'cp1', 6443)).not.toContain('api.site.test');
    expect(await apiServer()).toBe(before);
    expect(changes(await operator.up())).toBe(0);
  });
});
