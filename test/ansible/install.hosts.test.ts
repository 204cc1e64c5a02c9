import { existsSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { packageFile } from '../../core/package-files.ts';
import { Drill } from '../core/converge/backup/drill.ts';
import {
  airGap,
  BUSYBOX,
  changes,
  PATIENTLY,
  SITE_NEEDS,
  TOPOLOGY,
  useSite,
} from '../support/hosts/index.ts';
import { NODE_PORT, WEB_STEP } from '../support/hosts/web-chart.ts';
import { describeWith } from '../support/requirements.ts';

const PAIR = { cp1: ['control'], w1: ['worker'] };
const SETTINGS = {
  layers: ['web'],
  network: {
    control_plane_endpoint: 'api.site.test',
    pod_subnet: '10.128.0.0/16',
    service_subnet: '10.129.0.0/16',
  },
  hardening: { enabled: true },
};

// One cluster's life: each test goes on from where the last one left it.
describeWith(
  [...SITE_NEEDS, 'kubectl', 'helm', 'curl', 'age'],
  'a cluster on SSH hosts, air-gapped',
  () => {
    const operator = useSite('cp1', 'w1', 'w2');
    const host = (name: string) => operator.site.host(name);
    const greeting = async (name: string) =>
      (
        await operator.run('curl', [
          '--silent',
          '--max-time',
          '3',
          `http://${host(name).address}:${NODE_PORT}`,
        ])
      ).stdout;
    /** A checksum of every file in /etc, on both nodes. */
    const settings = () =>
      Promise.all(
        Object.keys(PAIR).map((name) =>
          host(name).sh('find /etc -type f -exec sha1sum {} + | sort'),
        ),
      );

    it('is installed by a user with sudo', async () => {
      operator.write(WEB_STEP);
      await operator.declare(PAIR, SETTINGS);
      await operator.up();

      expect(await operator.nodes()).toEqual({ cp1: 'True', w1: 'True' });
      expect(statSync(operator.kubeconfig).mode & 0o777).toBe(0o600);
      const marker = { name: TOPOLOGY, target_kind: 'prod' };
      expect(JSON.parse(await host('w1').sh('cat /etc/cadastre/marker.json'))).toEqual(marker);
      expect(
        JSON.parse(
          await operator.kubectl('get', 'cm/cadastre', '-n=kube-system', '-o=jsonpath={.data}'),
        ),
      ).toEqual(marker);
    });

    it('has the declared roles, subnets and endpoint, and a bounded limit of open files', async () => {
      expect(await operator.nodes('.spec.taints[*].key')).toEqual({
        cp1: 'node-role.kubernetes.io/control-plane',
        w1: '',
      });
      expect(
        await operator.kubectl('get', 'nodes', '-l=node-role.kubernetes.io/worker', '-o=name'),
      ).toBe('node/w1');
      expect(await operator.nodes('.spec.podCIDR')).toEqual({
        cp1: '10.128.0.0/24',
        w1: '10.128.1.0/24',
      });
      expect(
        await operator.kubectl('get', 'service/kubernetes', '-o=jsonpath={.spec.clusterIP}'),
      ).toBe('10.129.0.1');
      expect(await host('w1').sh('systemctl show containerd --property=LimitNOFILE')).toBe(
        'LimitNOFILE=1048576',
      );
      expect(await host('w1').sh('getent hosts api.site.test')).toContain(host('cp1').address);
    });

    it("serves the chart's pod on every node's NodePort, and by name to other pods", async () => {
      await expect.poll(() => greeting('w1'), PATIENTLY).toBe('hello');
      await expect.poll(() => greeting('cp1'), PATIENTLY).toBe('hello');
      const fetch = [
        'exec',
        '-n=web',
        'deployment/web',
        '--',
        'timeout',
        '5',
        'wget',
        '-qO-',
        'web.web.svc.cluster.local',
      ];
      await expect.poll(() => operator.kubectl(...fetch), PATIENTLY).toBe('hello');
    });

    it('takes etcd snapshots, the first at the install, in which Secrets are encrypted', async () => {
      expect(await host('cp1').sh('ls /var/backups/etcd')).toMatch(/^etcd-\w+\.db/);
      await operator.kubectl(
        'create',
        'secret',
        'generic',
        'probe',
        '--from-literal=value=text-of-a-secret',
      );
      await operator.kubectl(
        'create',
        'configmap',
        'probe',
        '--from-literal=value=text-of-a-configmap',
      );
      await host('cp1').sh(
        'systemctl is-active cadastre-etcd-snapshot.timer; systemctl start cadastre-etcd-snapshot',
      );

      const found = await host('cp1').sh(
        "grep -haoE 'text-of-a-(secret|configmap)' /var/backups/etcd/*.db | sort -u",
      );
      expect(found).toBe('text-of-a-configmap');
    });

    it('is backed up in an archive that the real age opens', async () => {
      const drill = new Drill(operator);
      await drill.backUp();

      const text = await drill.open();
      for (const name of ['pki/ca.key', 'pki/sa.key', 'cadastre/encryption.json']) {
        const onHost = await host('cp1').sh(`cat /etc/kubernetes/${name}`);
        expect(text(`kubernetes/${name}`)).toBe(onHost);
      }
      expect(text('etcd/snapshot.db')).toContain('/registry/secrets/default/probe');
      expect(text('topology.yaml')).toBe(operator.read('topologies/site.yaml').trim());
    });

    it('is hardened', async () => {
      await expect(
        operator.kubectl('run', 'probe', `--image=${BUSYBOX}`, '--privileged'),
      ).rejects.toThrow(/PodSecurity/);
      expect(
        await host('cp1').sh('grep -m1 namespaces/default/secrets /var/log/kubernetes/audit.log'),
      ).toContain('Metadata');
      expect(await host('w1').sh('sshd -T')).toContain('passwordauthentication no');
      expect(await host('w1').sh('apt-config dump APT::Periodic')).toContain(
        'Unattended-Upgrade "1"',
      );
    });

    it('is left as it is by a second up', async () => {
      expect(changes(await operator.up())).toBe(0);
    });

    it("is refused if a Ready node has another topology's marker", async () => {
      const rename = (from: string, to: string) =>
        host('w1').sh(`sed -i s/${from}/${to}/ /etc/cadastre/marker.json`);
      await rename(TOPOLOGY, 'staging');
      try {
        const { exitCode, stdout, stderr } = await operator.cadastre('up', '--yes');
        expect(exitCode).toBe(2);
        expect(`${stdout}${stderr}`).toContain('w1 belongs to the topology staging');
      } finally {
        await rename('staging', TOPOLOGY);
      }
    });

    it('has what was changed by hand named by --check, and then put right', async () => {
      const edited = [
        'cp1 /etc/cni/net.d/10-cadastre.conflist',
        'cp1 /etc/ssh/sshd_config.d/00-cadastre.conf',
        'w1 /etc/apt/apt.conf.d/90cadastre',
        'w1 /etc/containerd/config.toml',
        'w1 /etc/sysctl.d/90-cadastre.conf',
        'w1 /etc/systemd/system/cadastre-routes.service',
      ];
      const sound = await settings();
      for (const [name, path] of edited.map((entry) => entry.split(' '))) {
        await host(name).sh(`echo >>${path}`);
      }
      await host('cp1').sh('ip route flush proto 77; systemctl stop containerd');
      await host('w1').sh('systemctl stop kubelet; sysctl net.ipv4.ip_forward=0');
      const tampered = await settings();

      const check = await operator.up('--check');
      expect(check.host_files.map(({ node, path }) => `${node} ${path}`).sort()).toEqual(edited);
      expect(check.actions).toEqual(
        expect.arrayContaining([
          { action: 'start', node: 'cp1', detail: 'containerd' },
          { action: 'start', node: 'w1', detail: 'kubelet' },
          { action: 'reconfigure', node: 'w1', detail: 'restart containerd' },
        ]),
      );
      // Beside the files: the two services that are stopped, and the routes of cp1.
      expect(changes(check)).toBe(edited.length + 3);
      expect(await settings()).toEqual(tampered);

      const run = await operator.up();
      expect(changes(run)).toBe(changes(check));
      expect(run.actions).toEqual(expect.arrayContaining(check.actions));
      expect(await settings()).toEqual(sound);
      expect(await host('cp1').sh('ip route')).toContain(`via ${host('w1').address}`);
      expect(
        await host('w1').sh('systemctl is-active kubelet; sysctl -n net.ipv4.ip_forward'),
      ).toBe('active\n1');
    });

    it('has a setting that stops containerd taken back on the one node that got it', async () => {
      const starts = () =>
        Promise.all(
          ['cp1', 'w1'].map((name) => host(name).sh('systemctl show containerd -P InvocationID')),
        );
      const sound = await settings();
      const before = await starts();
      const node_containerd_config = `[plugins."io.containerd.grpc.v1.cri".containerd]
        default_runtime_name = "absent"`;
      await operator.declare(PAIR, { ...SETTINGS, vars: { node_containerd_config } });

      expect(await operator.refusal('--to', 'bootstrap')).toMatch(
        /It runs on the former ones again.*no corresponding runtime configured/s,
      );
      expect((await starts()).filter((id) => !before.includes(id))).toHaveLength(1);
      expect(await settings()).toEqual(sound);
      expect(await operator.nodes()).toEqual({ cp1: 'True', w1: 'True' });
      await operator.declare(PAIR, SETTINGS);
    });

    it("lets people in: by its address, as the administrator, and with a group's rights", async () => {
      const [{ url }] = (await operator.json('access', TOPOLOGY)).services;
      expect((await operator.run('curl', ['--silent', url])).stdout).toBe('hello');

      const before = await settings();
      rmSync(operator.kubeconfig);
      await operator.cadastre('kubeconfig', TOPOLOGY, '-o', '../admin');
      expect(await settings()).toEqual(before);
      const as = (file: string, words: string) =>
        operator.run('kubectl', [`--kubeconfig=../${file}`, ...words.split(' ')]);
      expect((await as('admin', 'auth can-i * *')).stdout).toBe('yes');

      const binding =
        'kubectl -n web create rolebinding viewers --clusterrole=view --group=viewers';
      await operator.cadastre('exec', TOPOLOGY, '--', ...binding.split(' '));
      await operator.cadastre(
        ...['kubeconfig', TOPOLOGY, '--user=on-call', '--group=viewers', '-o', '../named'],
      );
      expect((await as('named', '-n web get pods')).stdout).toContain('Running');
      for (const words of ['-n web get secrets', '-n web delete service web', 'get pods -A']) {
        expect((await as('named', words)).stderr).toContain('User "on-call" cannot');
      }

      const ansible = ['ansible', 'workers', '-m', 'raw', '-a', 'hostname'];
      expect((await operator.cadastre('exec', TOPOLOGY, '--', ...ansible)).stdout).toMatch(
        /^w1\s*$/m,
      );
    });

    it('has a lost kubeconfig fetched again', async () => {
      rmSync(operator.kubeconfig);
      const { steps } = await operator.up('--missing', '--to', 'bootstrap');
      expect(steps).toMatchObject([{ name: 'bootstrap', status: 'skipped' }]);
      expect(await operator.nodes()).toHaveProperty('cp1');
    });

    it('has a node that was joined by hand proposed by refresh', async () => {
      const { binaries, images } = await airGap();
      const w2 = host('w2');
      await w2.receive('/usr/local/bin', join(binaries, 'kubeadm'), join(binaries, 'kubelet'));
      await w2.receive('/root', join(images, 'pause.tar'), join(images, 'kube-proxy.tar'));
      await w2.receive(
        '/etc/systemd/system',
        packageFile('ansible/roles/node/files/kubelet.service'),
      );
      const settings = await host('w1').sh('tar -cP /etc/containerd /etc/cni | base64');
      await w2.sh(
        'base64 --decode | tar -xP; sed -i s/10.128.1.0/10.128.2.0/ /etc/cni/net.d/*',
        settings,
      );
      await w2.sh(`
      echo ${host('cp1').address} api.site.test >>/etc/hosts
      sysctl net.ipv4.ip_forward=1
      systemctl start containerd
      for archive in *.tar; do ctr -n k8s.io images import $archive; done
      ${await host('cp1').sh('kubeadm token create --print-join-command')}`);
      await expect.poll(() => operator.nodes(), PATIENTLY).toHaveProperty('w2', 'True');

      const { stdout } = await operator.cadastre('refresh', TOPOLOGY, '--dry-run');
      expect(stdout).toMatch(/^\+.*name: w2/m);
      expect(stdout).toContain(w2.address);
    });

    it('takes that node in, and drains and resets one that retires', async () => {
      await operator.declare(
        { cp1: ['control'], w1: { roles: ['worker'], retire: true }, w2: ['worker'] },
        SETTINGS,
      );
      await operator.up();

      expect(await operator.nodes()).toEqual({ cp1: 'True', w2: 'True' });
      await expect.poll(() => greeting('cp1'), PATIENTLY).toBe('hello');
      expect(await host('w1').sh('ls -A /etc/kubernetes; ctr -n k8s.io tasks list --quiet')).toBe(
        '',
      );
      expect(await host('cp1').sh('ip route')).not.toContain(host('w1').address);
    });

    it('loses the chart to down --from', async () => {
      expect(await operator.down('--from', 'web')).toMatchObject({ exitCode: 0 });
      expect(await operator.kubectl('get', 'deployments,services', '-n=web', '-o=name')).toBe('');
    });

    it('is reset by down', async () => {
      expect(await operator.down()).toMatchObject({ exitCode: 0 });

      for (const name of ['cp1', 'w2']) {
        const left =
          'find /etc/kubernetes /etc/cadastre /var/lib/etcd /etc/cni/net.d -type f 2>/dev/null || true';
        expect(await host(name).sh(`${left}; ctr -n k8s.io tasks list --quiet`)).toBe('');
      }
      expect(existsSync(operator.kubeconfig)).toBe(false);
    });
  },
);
