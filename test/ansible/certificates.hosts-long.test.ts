import { X509Certificate } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { expect, it, onTestFailed } from 'vitest';
import { aged } from '../support/certificates.ts';
import {
  BUSYBOX,
  changes,
  PATIENTLY,
  SITE_NEEDS,
  TOPOLOGY,
  useSite,
  VIP,
} from '../support/hosts/index.ts';
import { describeWith } from '../support/requirements.ts';

const NEEDS = [...SITE_NEEDS, 'kubectl', 'openssl'];
const PKI = '/etc/kubernetes/pki';
const KUBELET = '/var/lib/kubelet/pki/kubelet-client-current.pem';
const CONTROL_FILES = [
  ...['admin', 'controller-manager', 'scheduler'].map((name) => `/etc/kubernetes/${name}.conf`),
  ...['apiserver', 'apiserver-etcd-client', 'apiserver-kubelet-client', 'front-proxy-client'].map(
    (name) => `${PKI}/${name}.crt`,
  ),
  ...['server', 'peer', 'healthcheck-client'].map((name) => `${PKI}/etcd/${name}.crt`),
];
/** Those of the API server, and of etcd for its clients and its peers. */
const PORTS = [6443, 2379, 2380];
const HOLDERS = ['etcd', 'kube-apiserver', 'kube-controller-manager', 'kube-scheduler'];
const DAY_MS = 86_400_000;

function daysLeftIn(text: string) {
  const embedded = /client-certificate-data: (\S+)/.exec(text)?.[1];
  const { validTo } = new X509Certificate(embedded ? Buffer.from(embedded, 'base64') : text);
  return Math.round((Date.parse(validTo) - Date.now()) / DAY_MS);
}

/** A kubelet that is not let in exits, so whether it is found stopped is a matter of chance. */
function actionsOf(run: { actions: { action: string; node: string }[] }) {
  return run.actions.flatMap(({ action, node }) => (action === 'start' ? [] : `${action} ${node}`));
}

/** Boots the hosts for the current suite. */
function useAgeingSite(...names: string[]) {
  const operator = useSite(...names);
  const host = (name: string) => operator.site.host(name);
  const read = (name: string, path: string) => host(name).sh(`cat ${path}; echo`);

  async function signAgain(files: Record<string, string>, days: number) {
    const authorities = ['ca', 'etcd/ca', 'front-proxy-ca'].map((ca) =>
      read('cp1', `${PKI}/${ca}.crt ${PKI}/${ca}.key`),
    );
    return aged(files, days, await Promise.all(authorities));
  }

  async function age(name: string, days: number, paths: string[]) {
    const files: Record<string, string> = {};
    for (const path of paths) files[path] = await read(name, path);
    for (const [path, text] of Object.entries(await signAgain(files, days))) {
      await host(name).sh(`cat > ${path}`, text);
    }
  }

  async function endOurKubeconfig() {
    const { ours = '' } = await signAgain({ ours: readFileSync(operator.kubeconfig, 'utf8') }, -1);
    writeFileSync(operator.kubeconfig, ours);
  }

  /** The hosts boot again, so that no process is left with a longer-lived certificate. */
  async function ageAll(days: number) {
    await endOurKubeconfig();
    const filesOf = (name: string) => [KUBELET, ...(name.startsWith('cp') ? CONTROL_FILES : [])];
    await Promise.all(names.map((name) => age(name, days, filesOf(name))));
    await Promise.all(names.map((name) => host(name).powerOff()));
    await Promise.all(names.map((name) => host(name).powerOn()));
  }

  async function expectRenewed(name: string) {
    for (const path of CONTROL_FILES) expect(daysLeftIn(await read(name, path)), path).toBe(365);
    for (const port of PORTS) {
      const connect = ['s_client', '-connect', `${host(name).address}:${port}`];
      const { stdout } = await operator.run('openssl', connect, { input: '' });
      expect(daysLeftIn(String(stdout)), `${name}:${port}`).toBe(365);
    }
  }

  /** This takes the controller manager, the scheduler, the kubelet, and the API server's way to it. */
  async function expectWorkToRun() {
    await operator.kubectl('create', 'job', 'after', `--image=${BUSYBOX}`, '--', 'echo', 'alive');
    await expect.poll(() => operator.kubectl('logs', 'job/after'), PATIENTLY).toBe('alive');
  }

  function explainFailure() {
    const show = 'tail -n8 /var/log/pods/*/*/*.log; journalctl -n25 --unit=kubelet --output=cat';
    onTestFailed(async () => console.log(await host('cp1').sh(`(${show}) | cut -c-300`)));
  }

  return {
    operator,
    host,
    read,
    age,
    ageAll,
    endOurKubeconfig,
    expectRenewed,
    expectWorkToRun,
    explainFailure,
  };
}

// In each suite, a test goes on from where the last one left the cluster.
describeWith(NEEDS, 'the certificates of one control node and a worker', () => {
  const site = useAgeingSite('cp1', 'w1');
  const { operator, read } = site;

  it('are renewed after they all ended while the hosts were off', async () => {
    site.explainFailure();
    await operator.declare({ cp1: ['control'], w1: ['worker'] });
    await operator.up();
    await site.ageAll(-1);
    const renewals = ['renew cp1', 'renew w1'];
    expect.soft(actionsOf(await operator.up('--check'))).toEqual(renewals);
    expect(daysLeftIn(await read('cp1', `${PKI}/apiserver.crt`))).toBe(-1);

    expect.soft(actionsOf(await operator.up())).toEqual(renewals);
    await site.expectRenewed('cp1');
    for (const name of ['cp1', 'w1']) expect(daysLeftIn(await read(name, KUBELET))).toBe(365);
    await site.expectWorkToRun();
  });

  it('are renewed 60 days before their end, as is the kubeconfig', async () => {
    site.explainFailure();
    await site.age('cp1', 59, [...CONTROL_FILES, '/etc/kubernetes/super-admin.conf']);
    const doctor = await operator.cadastre('doctor', TOPOLOGY);
    expect.soft(doctor.stdout).toContain("The API server's certificate is valid only until");
    const kubeconfig = readFileSync(operator.kubeconfig, 'utf8');
    expect.soft(actionsOf(await operator.up())).toEqual(['renew cp1']);
    await site.expectRenewed('cp1');
    expect(daysLeftIn(await read('cp1', '/etc/kubernetes/super-admin.conf'))).toBe(365);
    expect(readFileSync(operator.kubeconfig, 'utf8')).not.toBe(kubeconfig);
  });

  it('are left alone if only our kubeconfig has ended, which is fetched anew', async () => {
    await site.endOurKubeconfig();
    const status = await operator.cadastre('status', TOPOLOGY);
    expect.soft(`${status.stdout}${status.stderr}`).toContain('client certificate ended on');
    const { exitCode, stdout, stderr } = await operator.cadastre('up', TOPOLOGY, '--yes', '--json');
    expect(exitCode, String(stderr)).toBe(0);
    expect(stderr).toContain('no longer gets in');
    expect(stderr).not.toContain('No lock is held');
    expect(changes(JSON.parse(String(stdout)))).toBe(0);
  });

  it('are not taken for a missing API server when it answers 401', async () => {
    const stranger = 'kubectl --kubeconfig=/etc/kubernetes/admin.conf config';
    await site
      .host('cp1')
      .sh(
        `${stranger} set-credentials x --token=wrong; ${stranger} set-context --current --user=x`,
      );
    const said = await operator.refusal();
    expect(said).toContain('The API server of cp1 answers');
    expect(said).not.toMatch(/No API server|discard/);

    // The remedy of docs/certificates.md.
    await site.host('cp1').sh(`
      mv /etc/kubernetes/admin.conf /root/admin.conf.old
      endpoint=$(sed -n 's|.*server: https://||p' /root/admin.conf.old)
      kubeadm init phase kubeconfig admin --control-plane-endpoint "$endpoint" --kubernetes-version "$(kubeadm version -o short)"`);
    expect(actionsOf(await operator.up())).toEqual([]);
  });
});

describeWith(NEEDS, 'the certificates of three control nodes', () => {
  const controls = ['cp1', 'cp2', 'cp3'];
  const site = useAgeingSite(...controls);
  const { operator } = site;
  const processes = (name: string) =>
    Promise.all(HOLDERS.map((program) => site.host(name).sh(`pgrep --full '^${program} '`)));

  it('are renewed after they all ended under the running cluster', async () => {
    site.explainFailure();
    const roles = ['control', 'worker'];
    await operator.declare(
      { cp1: roles, cp2: roles, cp3: roles },
      { network: { control_plane_lb: { mode: 'keepalived', ip: VIP } } },
    );
    await operator.up();
    const lifetimeMs = 60_000;
    await site.ageAll(lifetimeMs / DAY_MS);
    await setTimeout(lifetimeMs);
    const asking = operator.kubectl(`--server=https://${site.host('cp1').address}:6443`, 'version');
    await expect.soft(asking).rejects.toThrow('certificate has expired');

    expect.soft(actionsOf(await operator.up())).toEqual(controls.map((name) => `renew ${name}`));
    for (const name of controls) await site.expectRenewed(name);
    await site.expectWorkToRun();
  });

  it('are renewed where they are due, and only there are the servers restarted', async () => {
    site.explainFailure();
    await site.age('cp1', 59, CONTROL_FILES);
    await site.age('cp2', 30, ['/etc/kubernetes/scheduler.conf']);
    await site.age('cp3', 61, CONTROL_FILES);
    const before = await Promise.all(controls.map(processes));

    expect.soft(actionsOf(await operator.up())).toEqual(['renew cp1', 'renew cp2']);
    await site.expectRenewed('cp1');
    await site.expectRenewed('cp2');
    const [cp1, cp2 = [], cp3 = []] = (await Promise.all(controls.map(processes))).map(
      (pids, node) => HOLDERS.filter((_, at) => pids[at] !== before[node]?.[at]),
    );
    expect(cp1).toEqual(HOLDERS);
    expect(cp2).toContain('kube-scheduler');
    // The controller manager and the scheduler also end when they lose their lease.
    expect([...cp2, ...cp3]).not.toContain('etcd');
    expect([...cp2, ...cp3]).not.toContain('kube-apiserver');
  });
});
