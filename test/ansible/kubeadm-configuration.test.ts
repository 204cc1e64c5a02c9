import { expect, it } from 'vitest';
import { stringify } from 'yaml';
import { internalVariables } from '../../core/converge/internal-variables.ts';
import { packageFile } from '../../core/package-files.ts';
import { describeWith } from '../support/requirements.ts';
import { workspace } from '../support/workspace.ts';
import { pathWithKubeadm } from './kubeadm.ts';
import { decide } from './survey.ts';

const ROLE = packageFile('ansible/roles/kubeadm');
const DISCOVERY = {
  bootstrapToken: {
    apiServerEndpoint: '192.0.2.100:6443',
    token: 'abcdef.0123456789abcdef',
    caCertHashes: [`sha256:${'0'.repeat(64)}`],
  },
};
const TAINTED = { taints: ['gpu:NoSchedule'] };

/** What the kubeadm role would give to kubeadm on each host of a new cluster with the defaults. */
async function settingsByHost() {
  const hosts = { cp1: {}, cp2: {}, cp3: {}, w1: {} };
  const { topology, plan } = decide(hosts, { declared: { cp2: TAINTED, w1: TAINTED } });
  const repository = workspace();
  const cadastre = { topology, internal: internalVariables(topology, repository.root) };
  const dest = `${repository.root}/{{ inventory_hostname }}.json`;
  const task = {
    copy: { dest, content: '{{ kubeadm_settings | to_json }}' },
    vars: { kubeadm_discovery: { discovery: DISCOVERY } },
  };
  const play = {
    hosts: 'all',
    gather_facts: false,
    vars: {
      cadastre,
      plan,
      host: '{{ plan.hosts[inventory_hostname] }}',
      ansible_python_interpreter: '{{ ansible_playbook_python }}',
    },
    vars_files: [`${ROLE}/defaults/main.yaml`, `${ROLE}/vars/main.yaml`],
    tasks: [task],
  };
  repository.write({ 'play.yaml': stringify([play]) });
  const args = ['--inventory=cp1,cp2,w1', '--connection=local', 'play.yaml'];
  await repository.run('ansible-playbook', args, { reject: true });
  return (name: string) => JSON.parse(repository.read(`${name}.json`));
}

async function kubeadmVersion() {
  const options = { env: { PATH: pathWithKubeadm() } };
  return (await workspace().run('kubeadm', ['version', '--output=short'], options)).stdout;
}

/** What kubeadm objects to. It only warns of a field that is unknown or deprecated. */
async function objections(...documents: object[]) {
  const folder = workspace({
    'kubeadm.yaml': documents.map((document) => JSON.stringify(document)).join('\n---\n'),
  });
  const { exitCode, stderr } = await folder.run(
    'kubeadm',
    ['config', 'validate', '--config=kubeadm.yaml'],
    { env: { PATH: pathWithKubeadm() } },
  );
  const warnings = String(stderr).match(/.*(?:unknown field|deprecated).*/gi) ?? [];
  return exitCode === 0 ? warnings : [stderr];
}

describeWith(['ansible-playbook', 'kube-apiserver'], "the kubeadm role's configuration", () => {
  it('is accepted by kubeadm, for the first node and for both kinds of join', async () => {
    const settingsOf = await settingsByHost();
    const { init, cluster, kubelet, kubelet_defaults, proxy } = settingsOf('cp1');
    // With no version, kubeadm would ask the internet for the latest.
    cluster.kubernetesVersion = await kubeadmVersion();
    const wholeKubelet = { ...kubelet_defaults, ...kubelet };

    expect(await objections(init, cluster, wholeKubelet, proxy)).toEqual([]);
    expect(await objections(settingsOf('cp2').join)).toEqual([]);
    expect(await objections(settingsOf('w1').join)).toEqual([]);

    const mistyped = { ...wholeKubelet, maxPod: 1 };
    expect(String(await objections(init, cluster, mistyped, proxy))).toContain('maxPod');
  });
});
