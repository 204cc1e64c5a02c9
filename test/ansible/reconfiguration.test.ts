import { join } from 'node:path';
import { execa } from 'execa';
import { beforeAll, expect, it } from 'vitest';
import { describeWith } from '../support/requirements.ts';
import { pathWithKubeadm } from './kubeadm.ts';
import { extraArgs } from './settings.ts';
import { ansiblePython } from './survey.ts';

const OIDC = { cluster: { apiServer: { extraArgs: extraArgs({ 'oidc-client-id': 'k8s' }) } } };
const EVERYTHING = {
  init: { nodeRegistration: { kubeletExtraArgs: extraArgs({ v: '3' }) } },
  cluster: {
    apiServer: { ...OIDC.cluster.apiServer, certSANs: ['localhost', 'API.test', '2001:DB8::1'] },
    controllerManager: { extraEnvs: [{ name: 'GOGC', value: '50' }] },
    scheduler: { extraArgs: extraArgs({ 'bind-address': '0.0.0.0' }) },
    etcd: { local: { extraArgs: extraArgs({ 'snapshot-count': '9' }), peerCertSANs: ['p.test'] } },
  },
  kubelet: { maxPods: 42 },
  proxy: { mode: 'nftables' },
};
const ALL_DETAILS = [
  'apiserver-certificate: name 2001:db8::1, name api.test',
  'etcd-peer-certificate: name p.test',
  'etcd: --snapshot-count',
  'kube-apiserver: --oidc-client-id',
  'kube-controller-manager: env GOGC',
  expect.stringMatching(/^kube-scheduler: --bind-address, livenessProbe/),
  'kubelet: --v, maxPods',
  'kube-proxy',
];
const RELEASED = { report: { recorded: false } };
const flagByHand = (flag: string) => ({
  'kube-apiserver.yaml': ['    - kube-apiserver\n', `    - kube-apiserver\n    - ${flag}\n`],
});
const problem = (words: string) => ({ problems: [expect.stringContaining(words)] });
const notice = (words: string) => ({ notices: [expect.stringContaining(words)] });
const components = (...names: string[]) => ({
  nodes: { cp1: names.map((component) => expect.objectContaining({ component })) },
});
const NOTHING = { nodes: {}, cluster: {} };

/** Each case's name, what reconfiguration.py is given, and what it must decide. */
const CASES: [string, object, object][] = [
  ['leaves what is as declared', { installed: EVERYTHING, declared: EVERYTHING }, NOTHING],
  ['applies every kind of setting', { declared: EVERYTHING }, { details: { cp1: ALL_DETAILS } }],
  ['takes every kind back', { installed: EVERYTHING }, { details: { cp1: ALL_DETAILS } }],
  [
    'has the new flags checked, and stored for joins and upgrades',
    { declared: OIDC },
    {
      nodes: { cp1: [expect.objectContaining({ flags: ['--oidc-client-id=k8s'] })] },
      cluster: { 'kubeadm-config': expect.stringContaining('oidc-client-id') },
    },
  ],
  [
    'ignores what only a join writes',
    {
      edited: {
        'etcd.yaml': ['    - etcd\n', '    - etcd\n    - --initial-cluster-state=existing\n'],
      },
    },
    NOTHING,
  ],
  ['undoes a hand edit', { edited: flagByHand('--v=4') }, components('kube-apiserver')],
  ['mends a broken file', { edited: { 'config.yaml': ['kind: ', '[: '] } }, components('kubelet')],
  [
    'sees an interrupted change through, although the files are right',
    { report: { unfinished: ['kubelet'] } },
    components('kubelet'),
  ],
  [
    'gives the add-ons another repository',
    { declared: { cluster: { imageRepository: 'localhost/k8s' } } },
    {
      cluster: {
        images: expect.stringMatching(/^v1\.\d+\.\d+$/),
        'kubeadm-config': expect.any(String),
      },
    },
  ],
  [
    'refuses that while a node is down, since the rollout could not end',
    {
      declared: { cluster: { imageRepository: 'localhost/k8s' } },
      plan: { cluster: { nodes: { w1: { ready: false } } } },
    },
    problem('while w1 is not Ready'),
  ],
  [
    "warns of kube-proxy's settings where there is none",
    { unused_proxy: { mode: 'nftables' } },
    notice('has no kube-proxy'),
  ],
  [
    'leaves a node that is half upgraded, but stores the settings that its upgrade reads',
    { declared: OIDC, report: { upgrading: true }, plan: { upgrade: ['cp1'] } },
    { nodes: {}, cluster: { 'kubeadm-config': expect.any(String) } },
  ],
  [
    'keeps a limited run from what all nodes share',
    { declared: OIDC, limited: true },
    { ...components('kube-apiserver'), cluster: {}, ...notice('wait for a run with no --limit') },
  ],
  [
    'refuses a field that kubeadm would ignore',
    { declared: { proxy: { mod: 'ipvs' } } },
    problem('KubeProxyConfiguration has an unknown field "mod"'),
  ],
  [
    'refuses to move etcd, or to change the DNS domain or the cgroup driver',
    {
      declared: {
        cluster: { etcd: { local: { dataDir: '/srv' } }, networking: { dnsDomain: 'k8s.test' } },
        kubelet: { cgroupDriver: 'cgroupfs' },
      },
    },
    {
      problems: ['etcd.local.dataDir', 'networking.dnsDomain', '--data-dir', 'cgroupDriver'].map(
        (key) => expect.stringMatching(`^${key} of .* cannot change after the install`),
      ),
    },
  ],
  [
    'refuses what is read only at a join',
    {
      declared: {
        init: {
          nodeRegistration: {
            kubeletExtraArgs: extraArgs({ 'node-labels': 'a=b' }),
            taints: [{ key: 'gpu', effect: 'NoSchedule' }],
          },
        },
      },
    },
    { problems: [expect.stringContaining('lacks gpu'), expect.stringContaining('--node-labels')] },
  ],
  [
    "refuses a node's own value for the whole cluster",
    { others: { w1: { clusterName: 'x' } } },
    problem('differs on w1 and cp1'),
  ],
  ["only records an earlier release's node", RELEASED, { ...components('record'), cluster: {} }],
  [
    'applies what that release ignored',
    { ...RELEASED, declared: EVERYTHING },
    { details: { cp1: ALL_DETAILS } },
  ],
  [
    'takes back what that release was told',
    { ...RELEASED, installed: { ...OIDC, kubelet: { maxPods: 42 } } },
    components('record', 'kube-apiserver', 'kubelet'),
  ],
  [
    'keeps a flag that was set by hand under that release',
    { ...RELEASED, edited: flagByHand('--v=4') },
    { ...NOTHING, ...notice('Settings of kube-apiserver on cp1 are not declared: --v') },
  ],
  [
    'keeps a ConfigMap that was edited under it',
    { ...RELEASED, edited: { 'kube-proxy': ['strictARP: false', 'strictARP: true'] } },
    { ...NOTHING, ...notice('ipvs.strictARP') },
  ],
  [
    'refuses a change that would drop such a flag',
    { ...RELEASED, edited: flagByHand('--v=4'), declared: OIDC },
    problem('would drop settings that are not declared: --v'),
  ],
  [
    'restarts nothing when such a flag is declared',
    { ...RELEASED, edited: flagByHand('--oidc-client-id=k8s'), declared: OIDC },
    { ...components('record'), cluster: { 'kubeadm-config': expect.any(String) } },
  ],
];

describeWith(['ansible-playbook', 'kube-apiserver'], 'the plan for a running cluster', () => {
  let decisions: object[];

  beforeAll(async () => {
    const script = join(import.meta.dirname, 'reconfiguration.py');
    const { stdout } = await execa(ansiblePython(), ['-B', script], {
      env: { PATH: pathWithKubeadm(), LC_ALL: 'C.UTF-8' },
      input: JSON.stringify(CASES.map(([, given]) => given)),
    });
    decisions = JSON.parse(stdout);
  });

  for (const [index, [name, , expected]] of CASES.entries()) {
    it(name, () => {
      const decision = decisions[index];
      expect(decision).toEqual({ ...decision, problems: [], notices: [], ...expected });
    });
  }
});
