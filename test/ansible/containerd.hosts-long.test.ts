import { join } from 'node:path';
import { beforeAll, expect, it, vi } from 'vitest';
import {
  airGap,
  changes,
  KUBERNETES_VERSION,
  PREVIOUS_VERSION,
  SITE_NEEDS,
  useSite,
} from '../support/hosts/index.ts';
import { Internet, WEB_SERVER } from '../support/hosts/internet.ts';
import { describeWith } from '../support/requirements.ts';

const RUNTIME = '.status.nodeInfo.containerRuntimeVersion';
const DEBIANS = expect.stringMatching(/^containerd:\/\/1\.6\./);
const SECOND = expect.stringMatching(/^containerd:\/\/2\./);
const KEYRING = '/usr/share/keyrings/kubernetes.asc';
const NO_HEALTH_CHECK = join(import.meta.dirname, 'no-health-check.yaml');

// One cluster's life: each test goes on from where the last one left it.
describeWith([...SITE_NEEDS, 'kubectl'], 'a running cluster with its own package mirror', () => {
  const operator = useSite('cp1', 'w1');
  const internet = new Internet(operator.site);
  const host = (name: string) => operator.site.host(name);
  const startOf = (name: string) =>
    host(name).sh('systemctl show containerd --value --property=ActiveEnterTimestampMonotonic');
  beforeAll(() => internet.start([PREVIOUS_VERSION, KUBERNETES_VERSION]));

  async function declare(vars = {}, version = PREVIOUS_VERSION) {
    const { images, image_repository } = await airGap(version);
    await operator.declare(
      { cp1: ['control', 'worker'], w1: ['worker'] },
      {
        kubernetes: { version, air_gap: { images, image_repository } },
        hardening: { enabled: true, tags: ['upgrades'] },
        vars: { node_package_repository: `${WEB_SERVER}/kubernetes`, ...vars },
      },
    );
  }

  /** kubeadm's first test Job gets no pod, as when the scheduler has yet to take its lease. */
  async function admitSecondHealthCheck() {
    const seen = new Set<string>();
    await vi.waitFor(
      async () => {
        const jobs = await operator.kubectl('get', 'jobs', '-n', 'kube-system', '-o', 'name');
        for (const job of jobs.match(/upgrade-health-check-\w+/g) ?? []) seen.add(job);
        expect(seen.size).toBeGreaterThan(1);
      },
      { timeout: 600_000, interval: 2000 },
    );
    await operator.kubectl('delete', `--filename=${NO_HEALTH_CHECK}`);
  }

  it("is installed with the distribution's containerd", async () => {
    await declare();
    await operator.up();
    expect(await operator.nodes(RUNTIME)).toEqual({ cp1: DEBIANS, w1: DEBIANS });
  });

  it('has an expired key renewed, and its containerd left alone by a new source', async () => {
    await host('w1').sh(`curl -fsS ${WEB_SERVER}/kubernetes/v1.33/deb/Expired.key -o ${KEYRING}`);
    const update = () => host('w1').sh('apt-get update --error-on=any');
    await expect(update()).rejects.toThrow('EXPKEYSIG');
    const started = await startOf('w1');

    await declare({ node_containerd_repository: `${WEB_SERVER}/docker` });
    expect(changes(await operator.up())).toBe(1);
    await update();
    expect(await startOf('w1')).toBe(started);
  });

  it('needs no repository for a run that installs nothing, and keeps its key', async () => {
    const key = await host('w1').sh(`cat ${KEYRING}`);
    await declare({ node_package_key: `${WEB_SERVER}/gone` });
    expect(changes(await operator.up())).toBe(0);
    expect(await host('w1').sh(`cat ${KEYRING}`)).toBe(key);
  });

  it('takes back, on the first node, settings that containerd cannot work with', async () => {
    const started = await startOf('w1');
    const settings = await host('cp1').sh('cat /etc/containerd/config.toml');
    const table = 'plugins."io.containerd.grpc.v1.cri".containerd';
    await declare({ node_containerd_config: `[${table}]\ndefault_runtime_name = "absent"` });

    const said = await operator.refusal();
    expect(said).toContain('It runs on the former ones again');
    expect(said).toContain('absent');
    expect(await host('cp1').sh('cat /etc/containerd/config.toml')).toBe(settings);
    expect(await startOf('w1')).toBe(started);
  });

  it('gets containerd 2 with its next upgrade, on one drained node after another', async () => {
    // apt runs this before it changes any package.
    const look = `kubectl --kubeconfig=/etc/kubernetes/kubelet.conf get node $(hostname) -o jsonpath={.spec.unschedulable}`;
    await host('w1').sh(
      'cat >/etc/apt/apt.conf.d/99witness',
      `DPkg::Pre-Install-Pkgs {"! grep -q containerd || ${look} >/root/cordoned";};`,
    );
    await declare({ node_containerd_repository: `${WEB_SERVER}/docker` }, KUBERNETES_VERSION);
    await operator.kubectl('apply', `--filename=${NO_HEALTH_CHECK}`);
    await Promise.all([operator.up(), admitSecondHealthCheck()]);

    expect(await operator.nodes(RUNTIME)).toEqual({ cp1: SECOND, w1: SECOND });
    expect(await operator.nodes('.spec.unschedulable')).toEqual({ cp1: '', w1: '' });
    expect(await host('w1').sh('cat /root/cordoned')).toBe('true');
    expect(await host('w1').sh('apt-mark showhold')).toContain('containerd.io');
  });
});
