import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, it, onTestFinished } from 'vitest';
import { fail2banRepository } from '../../../support/hosts/builds.ts';
import { changes, PATIENTLY, SITE_NEEDS, useSite } from '../../../support/hosts/index.ts';
import { WEB_STEP } from '../../../support/hosts/web-chart.ts';
import { describeWith } from '../../../support/requirements.ts';

const NODES = { cp1: ['control', 'worker'], w1: ['worker'] };
const BENCH = {
  catalog: { terrain: 'local' },
  layers: ['web'],
  hardening: { enabled: true, tags: ['sshd', 'upgrades', 'audit', 'pod-security', 'fail2ban'] },
};
/** The site's hosts are the bench's machines, so there is nothing for Lima to make. */
const WITHOUT_LIMA = {
  'cadastre.yaml': `${WEB_STEP['cadastre.yaml']}  vms: {playbook: vms.yaml}\n`,
  'vms.yaml': '- {hosts: localhost, gather_facts: false, tasks: [debug: {}]}\n',
};

/** It comes before the real runc on containerd's PATH, and drops what confines a container. */
const LAX_RUNTIME = `#!/usr/bin/python3
import json, os, sys
if "--bundle" in sys.argv:
    path = sys.argv[sys.argv.index("--bundle") + 1] + "/config.json"
    spec = json.load(open(path))
    spec["root"]["readonly"] = spec["process"]["noNewPrivileges"] = False
    spec["process"]["user"]["uid"] = 0
    spec["process"]["capabilities"]["bounding"] = ["CAP_CHOWN"]
    spec["linux"].pop("seccomp", None)
    json.dump(spec, open(path, "w"))
os.execv("/usr/sbin/runc", sys.argv)
`;

describeWith([...SITE_NEEDS, 'helm'], 'scenarios on a hardened bench, whole and broken', () => {
  const operator = useSite('cp1', 'w1');
  const host = (name: string) => operator.site.host(name);
  const onEachHost = (commands: string) =>
    Promise.all(Object.keys(NODES).map((name) => host(name).sh(commands)));
  const names = (kind: string, ...args: string[]) =>
    operator.kubectl('get', kind, '--output=name', ...args);
  const faults = () => host('w1').sh('iptables-save --table mangle | grep cadastre- || true');

  beforeAll(async () => {
    const repository = await fail2banRepository();
    const files = readdirSync(repository).map((file) => join(repository, file));
    await Promise.all(Object.keys(NODES).map((name) => host(name).receive('/srv', ...files)));
    await onEachHost(`
      echo 'deb [trusted=yes] file:/srv ./' > /etc/apt/sources.list
      systemctl unmask apt-daily-upgrade.service
      systemctl restart apt-daily-upgrade.timer`);
    operator.write({ ...WEB_STEP, ...WITHOUT_LIMA });
    await operator.declare(NODES, BENCH);
    await operator.up();
  });

  async function outcomes(...args: string[]) {
    const { scenarios } = await operator.json(...args, '--yes');
    expect(await names('namespaces', '--selector=cadastre/scenario')).toBe('');
    return scenarios
      .flatMap(({ status, detail, evidence }) => [`${status}: ${detail}`, ...evidence])
      .join('\n');
  }

  const play = (id: string, ...args: string[]) => outcomes('scenarios', '--play', id, ...args);

  /** Breaks a host until the test ends. */
  async function damage(name: string, commands: string, repair: string, input = '') {
    await host(name).sh(commands, input);
    onTestFinished(async () => void (await host(name).sh(repair)), PATIENTLY.timeout);
  }

  const firewall = (name: string, rule: string) =>
    damage(name, `iptables --table raw --insert ${rule}`, `iptables --table raw --delete ${rule}`);

  async function redeclare(more: object) {
    await operator.declare(NODES, { ...BENCH, ...more });
    onTestFinished(() => operator.declare(NODES, BENCH));
  }

  /** Kills Cadastre outright once `fault` shows something, and sees that go by itself. */
  async function expectUndoneAfterKill(args: string[], fault: () => Promise<string>) {
    const running = operator.cadastre('scenarios', '--play', ...args);
    await expect.poll(fault, PATIENTLY).not.toBe('');
    running.kill('SIGKILL');
    expect((await running).signal).toBe('SIGKILL');
    // The pod that made the fault gets no chance to undo it either.
    await onEachHost(`
      for task in $(ctr -n k8s.io containers ls -q 'labels."io.kubernetes.pod.namespace"~=^cadastre-'); do
        ctr -n k8s.io tasks kill --all --signal KILL "$task" || true
      done`);
    expect(await fault()).not.toBe('');
    await expect.poll(fault, PATIENTLY).toBe('');
    await operator.kubectl('delete', 'namespaces', '--selector=cadastre/scenario');
    await expect.poll(() => operator.nodes(), PATIENTLY).toEqual({ cp1: 'True', w1: 'True' });
  }

  it('has nothing to change on a second run', async () => {
    expect(changes(await operator.up('--only', 'hardening'))).toBe(0);
    expect(changes(await operator.up('--only', 'hardening', '--check'))).toBe(0);
  });

  it('leaves fail2ban alone unless its tag is listed', async () => {
    await damage('w1', 'systemctl stop fail2ban', 'systemctl start fail2ban');
    await redeclare({ hardening: { enabled: true } });
    expect(changes(await operator.up('--only', 'hardening'))).toBe(0);
    await operator.declare(NODES, BENCH);
    expect(changes(await operator.up('--only', 'hardening'))).toBe(1);
  });

  it('fail2ban counts no failed login of the control machine or of a node', async () => {
    const options = '-o BatchMode=yes -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null';
    const logins = `for n in $(seq 7); do ssh -F none ${options} stranger@${host('w1').address} 2>&1 || true; done`;
    const { stdout } = await operator.run('sh', ['-c', logins]);
    for (const said of [String(stdout), await host('cp1').sh(logins)]) {
      expect(said.match(/Permission denied/g)).toHaveLength(7);
    }
    for (const address of ['10.77.0.1', host('cp1').address]) {
      const ignored = () => host('w1').sh(`grep -c 'Ignore ${address} ' /var/log/fail2ban.log`);
      await expect.poll(async () => Number(await ignored()), PATIENTLY).toBeGreaterThanOrEqual(7);
    }
    expect(await host('w1').sh('fail2ban-client status sshd')).toMatch(/Total banned:\s+0/);
  });

  it('ssh-guessing fails where a ban is listed and blocks nothing', async () => {
    expect(await play('ssh-guessing')).toMatch(/^passed: w1 banned a pod after \d+ failed logins/);
    await damage(
      'w1',
      'fail2ban-client set sshd delaction iptables-multiport',
      'fail2ban-client restart sshd',
    );
    expect(await play('ssh-guessing')).toMatch(/^failed: on w1, sshd still answers after 20/);
    expect(await host('w1').sh('fail2ban-client status sshd')).toMatch(/Currently banned:\s+0/);
  });

  it('host-hardening fails where other files override ours, and where fail2ban is stopped', async () => {
    expect(await play('host-hardening')).toMatch(
      /^passed: in force on 2 hosts: fail2ban, sshd and upgrades; audit is left out/,
    );
    const [sshd, apt] = ['/etc/ssh/sshd_config.d/0.conf', '/etc/apt/apt.conf.d/99off'];
    await damage(
      'cp1',
      `echo 'PasswordAuthentication yes' > ${sshd}
       echo 'APT::Periodic::Unattended-Upgrade "0";' > ${apt}
       systemctl stop fail2ban`,
      `rm ${sshd} ${apt}; systemctl start fail2ban`,
    );
    expect((await play('host-hardening')).split('\n')).toEqual([
      'failed: the hardening is not in force on cp1',
      'cp1: a container has no audit system',
      'cp1: fail2ban does not watch sshd',
      'cp1: sshd does not have passwordauthentication no',
      'cp1: APT::Periodic::Unattended-Upgrade is not 1',
    ]);
  });

  it('pod-connectivity fails where one node does not reach the pods of another', async () => {
    expect(await play('pod-connectivity')).toMatch(/^passed: .*the pods of 2 workers/);
    await firewall('w1', 'PREROUTING -i eth0 -p tcp --dport 8080 -j DROP');
    expect(await play('pod-connectivity')).toMatch(
      /^failed: pods on cp1 do .*\ncp1 misses .*the pod on w1/,
    );
  });

  it('security-context fails on a runtime that confines nothing', async () => {
    expect(await play('security-context')).toMatch(/^passed: on 2 workers/);
    const file = '/usr/local/sbin/runc';
    await damage('w1', `install /dev/stdin ${file}`, `rm ${file}`, LAX_RUNTIME);
    expect(await play('security-context')).toMatch(
      /^failed: .* on w1\nw1: runAsUser.*capabilities.*allowPrivilegeEscalation.*readOnlyRoot/s,
    );
  });

  it('the saturations fail on a runtime that sets no limit', async () => {
    expect(await play('cpu-saturation,memory-saturation')).toMatch(/^passed: .*\npassed: /);
    // The kubelet also limits each pod as a whole, so the containers are put outside that.
    const unlimited = LAX_RUNTIME.replace(
      / {4}spec\["root".*(?= {4}json\.dump)/s,
      `    spec["linux"]["resources"].update(cpu={}, memory={})
    spec["linux"]["cgroupsPath"] = "system.slice:lax:" + sys.argv[-1]\n`,
    );
    const file = '/usr/local/sbin/runc';
    await damage('w1', `install /dev/stdin ${file}`, `rm ${file}`, unlimited);
    expect(await play('cpu-saturation,memory-saturation')).toMatch(
      /^failed: w1 did not hold a busy pod to its CPU limit\nfailed: .*and was not killed/,
    );
  });

  it('exfiltration fails on a network that enforces no policy', async () => {
    await redeclare({ network: { cni: 'cilium' } });
    expect(await play('exfiltration')).toMatch(/^failed: a pod still reaches a server/);
    // No CNI that enforces policies can run here, so the test does.
    const playing = play('exfiltration');
    const policies = () => names('networkpolicies', '--all-namespaces');
    await expect.poll(policies, PATIENTLY).not.toBe('');
    const outside = await operator.kubectl(
      'get',
      'pods',
      '--all-namespaces',
      '--selector=app=web,!allowed',
      '--field-selector=metadata.namespace!=web',
      '--output=jsonpath={.items[0].status.podIP}',
    );
    const rule = `PREROUTING -d ${outside} -p tcp --dport 8080 -j DROP`;
    await onEachHost(`iptables --table raw --insert ${rule}`);
    await expect.poll(policies, PATIENTLY).toBe('');
    await onEachHost(`iptables --table raw --delete ${rule}`);
    expect(await playing).toMatch(/^passed/);
  });

  it('packet-loss drops packets, and fails on a link that is already bad', async () => {
    const playing = play('packet-loss');
    const dropped = () => host('w1').sh('iptables-save --counters --table mangle');
    await expect.poll(dropped, PATIENTLY).toMatch(/^\[[1-9].*cadastre-.*DROP/m);
    expect([await playing, await faults()]).toEqual([expect.stringMatching(/^passed/), '']);
    const lossy = '-m statistic --mode random --probability 0.8';
    await firewall('w1', `PREROUTING -i eth0 -p tcp --dport 8080 ${lossy} -j DROP`);
    expect(await play('packet-loss')).toMatch(/^failed: .*its pod answered \d+ of 40/);
    expect(await faults()).toBe('');
  });

  it('network-partition fails where no controller watches the nodes', async () => {
    expect(await play('network-partition')).toMatch(/^passed: w1 was cut off/);
    const manifest = '/etc/kubernetes/manifests/kube-controller-manager.yaml';
    const edit = (script: string) =>
      `sed '${script}' ${manifest} > /etc/kubernetes/changed; mv /etc/kubernetes/changed ${manifest}`;
    const without = ',-node-lifecycle-controller';
    const leader = () =>
      operator.kubectl(
        'get',
        'lease/kube-controller-manager',
        '-n',
        'kube-system',
        '-o=jsonpath={.spec.holderIdentity}',
      );
    const former = await leader();
    await damage('cp1', edit(`s/--controllers=.*/&${without}/`), edit(`s/${without}//`));
    await expect.poll(leader, PATIENTLY).not.toBe(former);
    expect(await play('network-partition')).toMatch(/^failed: .*the cluster never noticed/);
    expect(await faults()).toBe('');
  });

  it('a partition ends by itself when Cadastre is killed', async () => {
    await expectUndoneAfterKill(['network-partition'], faults);
  });

  it("worker-drain's cordon is lifted when Cadastre is killed", async () => {
    const cordoned = () => names('nodes', '--field-selector=spec.unschedulable=true');
    expect([await play('worker-drain'), await cordoned()]).toEqual([
      expect.stringMatching(/^passed/),
      '',
    ]);
    expect(await onEachHost("systemctl list-units --no-legend 'cadastre-worker-*'")).toEqual([
      '',
      '',
    ]);
    // With nowhere for the pod to go, the drain lasts until Cadastre is killed.
    await operator.kubectl('taint', 'nodes', 'cp1', 'full:NoSchedule');
    onTestFinished(async () => void (await operator.kubectl('taint', 'nodes', 'cp1', 'full-')));
    await expectUndoneAfterKill(['worker-drain', '--timeout', '60'], cordoned);
    expect(await names('nodes', '--selector=cadastre/scenario-cordon')).toBe('');
  });

  it('smoke takes a layer down and up, and fails if it does not come back', async () => {
    const uid = () =>
      operator.kubectl('get', 'deployment/web', '-n', 'web', '-o=jsonpath={.metadata.uid}');
    const before = await uid();
    expect(await outcomes('smoke', '--layer', 'web')).toMatch(
      /^passed: web went down, and came up again\npassed/,
    );
    expect(await uid()).not.toBe(before);
    operator.write({ 'charts/web/templates/broken.yaml': '{{ fail "a broken chart" }}' });
    expect(await outcomes('smoke', '--layer', 'web')).toMatch(/^failed: web did not go up/);
    expect(await outcomes('smoke', '--layer', 'web')).toMatch(
      /^failed: web is not there to begin with/,
    );
  });

  it('pod-escape fails once the API server no longer guards new namespaces', async () => {
    expect(await play('pod-escape')).toMatch(/^passed: a namespace with no label refuses/);
    await redeclare({ vars: { apiserver_pod_security: 'privileged' } });
    await operator.up('--only', 'hardening');
    expect(await play('pod-escape')).toMatch(/^failed: .*admits a pod with hostPath, hostPID/);
  });
});
