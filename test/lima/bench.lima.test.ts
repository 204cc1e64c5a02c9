import { existsSync } from 'node:fs';
import { expect, it } from 'vitest';
import { stringify } from 'yaml';
import { fetchedKubeconfig } from '../../core/home.ts';
import { limaHome } from '../../core/lima/home.ts';
import { airGap, changes, PATIENTLY } from '../support/hosts/operator.ts';
import { guestImage, LIMA_NEEDS, useLimaSandbox } from '../support/lima/real.ts';
import { describeWith } from '../support/requirements.ts';

const OWN_STEPS = {
  'cadastre.yaml': `steps:
  vms: {timeout: 2400}
  web:
    chart: {path: charts/web, namespace: web}
    signal: {kind: ConfigMap, namespace: web, name: web}
  look: {needs: [vms], before: [bootstrap], playbook: look.yaml, bench: true}
`,
  'charts/web/Chart.yaml': 'apiVersion: v2\nname: web\nversion: 1.0.0\n',
  'charts/web/templates/web.yaml': 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\n',
  'look.yaml': `- hosts: control
  gather_facts: false
  tasks:
    - name: The disk is there, raw and of the declared size
      ansible.builtin.command: lsblk --noheadings --output=SIZE,FSTYPE /dev/{{ node_disks[0].name }}
      register: disk
      changed_when: false
      failed_when: disk.stdout | trim != '1G'
    - name: The user has sudo
      ansible.builtin.copy: {content: "{{ node_ip }}", dest: /etc/visited}
      become: true
`,
};

/** Emulation is too slow to renew a lease in time. */
const NO_ELECTION = { extraArgs: [{ name: 'leader-elect', value: 'false' }] };

describeWith([...LIMA_NEEDS, 'helm', 'kubectl'], 'a bench on real VMs, under software emulation', () => {
  const sandbox = useLimaSandbox();
  const home = limaHome(sandbox.home, 'site-bench');

  async function cadastre(command: string, ...args: string[]) {
    const { exitCode, stdout, stderr } = await sandbox.cadastre(command, 'site', '--bench', '--yes', '--json', ...args);
    expect(exitCode, `${stderr}\n${stdout}`).toBe(0);
    return JSON.parse(String(stdout));
  }

  async function node() {
    const kubeconfig = `--kubeconfig=${fetchedKubeconfig(sandbox.home, 'site-bench')}`;
    const fields = '{.status.conditions[?(@.type=="Ready")].status} {.status.addresses[0].address}';
    return (await sandbox.run('kubectl', [kubeconfig, 'get', 'node', 'cp1', `--output=jsonpath=${fields}`])).stdout;
  }

  it('boots a VM with its disk, and runs a playbook on it', async () => {
    const topology = {
      layers: ['look', 'web'],
      nodes: [{ name: 'cp1', roles: ['control', 'worker'], disks: [{ name: '/dev/disk/by-id/wwn-1', size: '1GiB' }] }],
      resources: { cpus: 2, memory: '3GiB', disk: '12GiB' },
      network: { cni: 'bridge' },
      exposition: 'nodeport',
      storage: 'local-path',
      kubernetes: { air_gap: { ...(await airGap()), vm_image: await guestImage() } },
      vars: {
        kubeadm_init_configuration: {
          timeouts: { controlPlaneComponentHealthCheck: '20m', kubeletHealthCheck: '10m', kubernetesAPICall: '5m' },
        },
        kubeadm_cluster_configuration: {
          etcd: { local: { imageTag: '3.5.16-0' } },
          controllerManager: NO_ELECTION,
          scheduler: NO_ELECTION,
        },
      },
    };
    sandbox.write({ ...OWN_STEPS, 'topologies/site.yaml': stringify(topology) });
    expect(changes(await cadastre('up', '--to', 'look'))).toBe(2);
  });

  it('reuses the VM', async () => {
    expect(changes(await cadastre('up', '--to', 'look'))).toBe(0);
  });

  it('comes up as far as a Ready node and a layer, through the forwarded port', async () => {
    await cadastre('up');
    await expect.poll(node, PATIENTLY).toBe('True 192.168.104.1');
  });

  it('changes nothing on a second up', async () => {
    expect(changes(await cadastre('up'))).toBe(0);
  });

  it('is deleted by down, with its disks and every process', async () => {
    await cadastre('down');
    expect(existsSync(home)).toBe(false);
    const processes = async () => (await sandbox.run('ps', ['-e', '-o', 'comm='])).stdout;
    await expect.poll(processes, PATIENTLY).not.toMatch(/qemu|limactl/);
  });
});
