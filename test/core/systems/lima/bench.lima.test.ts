import { existsSync } from 'node:fs';
import { beforeAll, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { fetchedKubeconfig } from '../../../../core/base/home.ts';
import { limaHome } from '../../../../core/systems/lima/home.ts';
import { airGap, changes, KUBERNETES_VERSION, PATIENTLY } from '../../../support/hosts/index.ts';
import { NODE_PORT, WEB_STEP } from '../../../support/hosts/web-chart.ts';
import {
  EASE_EMULATION,
  guestImage,
  LIMA_NEEDS,
  useLimaSandbox,
} from '../../../support/lima/real.ts';
import { describeWith } from '../../../support/requirements.ts';

const PATCHES = '/etc/kubeadm-patches';

const OWN_STEPS = {
  ...WEB_STEP,
  'cadastre.yaml': `${WEB_STEP['cadastre.yaml']}
  vms: {timeout: 2400}
  look: {needs: [vms], before: [bootstrap], playbook: look.yaml, bench: true}
  ease: {needs: [look], before: [bootstrap], playbook: ease.yaml, bench: true}
`,
  'ease.yaml': `- hosts: cloud
  gather_facts: false
  become: true
  tasks:
    - ansible.builtin.script: {cmd: ${EASE_EMULATION} ${PATCHES}, executable: /bin/sh, creates: /etc/eased}
`,
  'look.yaml': `- hosts: control
  gather_facts: false
  tasks:
    - name: The disk is there, raw and of the declared size
      ansible.builtin.command: lsblk --noheadings --output=SIZE,FSTYPE /dev/{{ node_disks[0].name }}
      register: disk
      changed_when: false
      failed_when: disk.stdout | trim != '1G'
    - name: The user has sudo
      ansible.builtin.copy: {content: "{{ stack_id }}", dest: /etc/visited}
      become: true
`,
};

/** Emulation is too slow to renew a lease in time. */
const NO_ELECTION = { name: 'leader-elect', value: 'false' };
const TIMEOUTS = {
  controlPlaneComponentHealthCheck: '20m',
  kubeletHealthCheck: '10m',
  kubernetesAPICall: '5m',
};
const NODE = {
  name: 'cp1',
  roles: ['control', 'worker'],
  disks: [{ name: '/dev/disk/by-id/wwn-1', size: '1GiB' }],
};

// The cluster has one node, since two starve each other on two cores.
// One bench's life: each test goes on from where the last one left it.
describeWith(
  [...LIMA_NEEDS, 'helm', 'kubectl'],
  'a bench on real VMs, under software emulation',
  () => {
    const sandbox = useLimaSandbox();
    const homeOf = (name: string) => limaHome(sandbox.home, `${name}-bench`);
    let repository: string;

    beforeAll(async () => {
      repository = await sandbox.servePackages(KUBERNETES_VERSION);
      sandbox.write(OWN_STEPS);
    });

    async function declare(name: string, resources: object) {
      const { images, image_repository } = await airGap();
      const topology = {
        layers: ['ease', 'web'],
        nodes: [NODE],
        resources: { ...resources, disk: '12GiB' },
        network: { cni: 'bridge' },
        exposition: 'nodeport',
        storage: 'local-path',
        kubernetes: {
          version: KUBERNETES_VERSION,
          air_gap: { images, image_repository, vm_image: await guestImage() },
        },
        vars: {
          node_package_repository: repository,
          kubeadm_init_configuration: { timeouts: TIMEOUTS, patches: { directory: PATCHES } },
          kubeadm_cluster_configuration: {
            etcd: { local: { imageTag: '3.5.16-0' } },
            encryptionAlgorithm: 'ECDSA-P256',
            dns: { disabled: true },
            controllerManager: {
              extraArgs: [NO_ELECTION, { name: 'node-monitor-grace-period', value: '5m' }],
            },
            scheduler: { extraArgs: [NO_ELECTION] },
          },
        },
      };
      sandbox.write({
        [`topologies/${name}.yaml`]: stringify(topology, { aliasDuplicateObjects: false }),
      });
    }

    async function cadastre(...args: string[]) {
      const { exitCode, stdout, stderr } = await sandbox.cadastre(
        ...args,
        '--bench',
        '--yes',
        '--json',
      );
      expect(exitCode, `${stderr}\n${stdout}`).toBe(0);
      return JSON.parse(String(stdout));
    }

    async function sh(name: string, commands: string) {
      const shell = ['shell', '--workdir=/', 'cp1', 'sudo', 'sh', '-c', commands];
      return (await sandbox.run('limactl', shell, { env: { LIMA_HOME: homeOf(name) } })).stdout;
    }

    async function readyNodes() {
      const kubeconfig = `--kubeconfig=${fetchedKubeconfig(sandbox.home, 'site-bench')}`;
      const rows =
        '{range .items[*]}{.metadata.name}={.status.conditions[?(@.type=="Ready")].status} {end}';
      return String(
        (await sandbox.run('kubectl', [kubeconfig, 'get', 'nodes', `-o=jsonpath=${rows}`])).stdout,
      ).trim();
    }

    it('boots a VM with its disk, and runs a playbook on it', async () => {
      await declare('site', { cpus: 2, memory: '3GiB' });
      expect(changes(await cadastre('up', 'site', '--to', 'look'))).toBe(2);
    });

    it('has a second bench with the same node come and go beside it', async () => {
      await declare('twin', { cpus: 1, memory: '1GiB' });
      await cadastre('up', 'twin', '--to', 'look');
      expect(await sh('twin', 'cat /etc/visited')).toBe('twin-bench');

      await cadastre('down', 'twin');
      expect(existsSync(homeOf('twin'))).toBe(false);
      expect(await sh('site', 'cat /etc/visited')).toBe('site-bench');
    });

    it('comes up as far as a Ready node and a pod that answers, through the forwarded port', async () => {
      await sh('site', 'fallocate -l 64M /swap; mkswap /swap; swapon /swap');
      expect(await sh('site', 'cat /proc/swaps')).toContain('/swap');
      await cadastre('up', 'site');

      expect(await sh('site', 'cat /proc/$(pidof etcd)/environ')).toContain('GOGC=400');
      await expect.poll(readyNodes, PATIENTLY).toBe('cp1=True');
      const greeting = () =>
        sh('site', `curl --silent --max-time 10 lima-cp1.internal:${NODE_PORT}`);
      await expect.poll(greeting, PATIENTLY).toBe('hello');
    });

    it('reuses the VM, and finds the cluster and the layer there', async () => {
      const { steps } = await cadastre('up', 'site', '--missing');
      const skipped = steps.filter(({ status }) => status === 'skipped').map(({ name }) => name);
      expect(skipped).toEqual(['vms', 'bootstrap', 'web']);
    });

    it('is deleted by down, with its disks and every process', async () => {
      await cadastre('down', 'site');
      expect(existsSync(homeOf('site'))).toBe(false);
      const processes = async () => (await sandbox.run('ps', ['-e', '-o', 'comm='])).stdout;
      await expect.poll(processes, PATIENTLY).not.toMatch(/qemu|limactl/);
    });
  },
);
