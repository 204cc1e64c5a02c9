import { setTimeout } from 'node:timers/promises';
import { afterAll, expect, it } from 'vitest';
import { cephStandIn } from '../../../ansible/ceph-stand-in.ts';
import {
  BUSYBOX,
  PATIENTLY,
  SITE_NEEDS,
  TOPOLOGY,
  useSite,
  VIP,
} from '../../../support/hosts/index.ts';
import { Reboots } from '../../../support/hosts/reboots.ts';
import { NODE_PORT } from '../../../support/hosts/web-chart.ts';
import { describeWith } from '../../../support/requirements.ts';
import { KEYS, onTerminal } from '../../../support/terminal.ts';

const NEEDS = [...SITE_NEEDS, 'kubectl', 'curl'];

/** With no disruption budget, and slow to start, so that losing both replicas would show. */
const WEB = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      terminationGracePeriodSeconds: 3
      containers:
        - name: web
          image: ${BUSYBOX}
          command: [sh, -c, "sleep 10; echo hello >/tmp/index.html; exec httpd -f -p 8080 -h /tmp"]
          readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 1, failureThreshold: 10}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  type: NodePort
  selector: {app: web}
  ports: [{port: 80, targetPort: 8080, nodePort: ${NODE_PORT}}]
`;

/** Boots the hosts for the current suite. */
function useRebootingSite(...hosts: string[]) {
  const operator = useSite(...hosts);
  const reboots = new Reboots(operator.site);
  afterAll(() => reboots.stop());

  /** Asks each node's port at once, as a load balancer would. */
  async function webAnswers() {
    const urls = hosts.map((name) => `http://${operator.site.host(name).address}:${NODE_PORT}`);
    const options = ['--silent', '--noproxy', '*', '--max-time', '2', '--parallel'];
    const { stdout } = await operator.run('curl', [...options, '--parallel-immediate', ...urls]);
    return String(stdout).includes('hello');
  }

  /** Both replicas start on one node, where a plain drain would end them together. */
  async function install(home: string) {
    await reboots.watch(...hosts);
    await operator.up();
    const others = hosts.filter((name) => name !== home);
    operator.write({ 'web.yaml': WEB });
    await operator.kubectl('cordon', ...others);
    await operator.kubectl('create', '--filename=web.yaml');
    await operator.kubectl('rollout', 'status', 'deployment/web', '--timeout=300s');
    await operator.kubectl('uncordon', ...others);
    await expect.poll(webAnswers, PATIENTLY).toBe(true);
  }

  /** Fails the test if the Service stops answering meanwhile. */
  async function reboot(...args: string[]) {
    reboots.asked.length = 0;
    const running = operator.cadastre('reboot', TOPOLOGY, '--yes', ...args);
    const ended = running.then(() => true);
    const answers: boolean[] = [];
    do answers.push(await webAnswers());
    while (!(await Promise.race([ended, setTimeout(500, false)])));
    const { exitCode, stdout, stderr } = await running;
    const said = `${stderr}\n${stdout}`;
    expect.soft(answers, said).not.toContain(false);
    return { exitCode, said, rebooted: [...reboots.asked] };
  }

  return { operator, reboots, install, reboot };
}

// In each suite, a test goes on from where the last one left the cluster.
describeWith(NEEDS, 'a rolling reboot with one control node', () => {
  const { operator, install, reboot } = useRebootingSite('cp1', 'w1');
  const boots = () => operator.nodes('.status.nodeInfo.bootID');

  it('keeps a Service answering, and ends with every node in a new boot', async () => {
    await operator.declare(
      { cp1: ['control', 'worker'], w1: ['worker'] },
      { vars: { reboot_ceph_timeout: 5, kubeadm_drain_timeout: 25 } },
    );
    await install('w1');
    const before = await boots();
    const { exitCode, said, rebooted } = await reboot();
    expect({ exitCode, rebooted }, said).toEqual({ exitCode: 0, rebooted: ['w1', 'cp1'] });
    for (const [name, boot] of Object.entries(await boots())) {
      expect(boot).not.toBe(before[name]);
      expect(boot).toBe(await operator.site.host(name).sh('cat /proc/sys/kernel/random/boot_id'));
    }
    expect(await operator.nodes()).toEqual({ cp1: 'True', w1: 'True' });
    expect(await operator.nodes('.spec.unschedulable')).toEqual({ cp1: '', w1: '' });
  });

  it('takes only a host that asks, with --if-needed', async () => {
    await operator.site.host('w1').sh('touch /run/reboot-required');
    const status = await operator.json('status', TOPOLOGY, '--deep');
    expect.soft(status).toMatchObject({ reboot_required: ['w1'], items: [], unknown: [] });
    const { exitCode, said, rebooted } = await reboot('--if-needed');
    expect({ exitCode, rebooted }, said).toEqual({ exitCode: 0, rebooted: ['w1'] });
    expect(await reboot('--if-needed')).toMatchObject({ exitCode: 0, rebooted: [] });
  });

  it('foresees a budget that forbids the drain, and leaves the node as it was', async () => {
    const budget = ['budget', '--selector=app=web', '--min-available=2'];
    await operator.kubectl('create', 'poddisruptionbudget', ...budget);
    const terminal = onTerminal(operator, ['reboot', TOPOLOGY, 'cp1']);
    await terminal.waitFor('PodDisruptionBudget/default/budget (drain-blocked)');
    await terminal.answer(`Type ${TOPOLOGY}`, `no${KEYS.enter}`);
    await terminal.finished();

    const { exitCode, said, rebooted } = await reboot('cp1');
    expect({ exitCode, rebooted }, said).toEqual({ exitCode: 1, rebooted: [] });
    expect(said).toContain('disruption budget');
    expect(await operator.nodes('.spec.unschedulable')).toEqual({ cp1: '', w1: '' });
  });

  it('asks Ceph before a node, and again after it', async () => {
    const ceph = await cephStandIn(operator, { operatorOn: 'cp1', monitorOn: 'cp1', osds: {} });
    await ceph.putGroupsIn('active+recovering');
    expect(await reboot('w1')).toMatchObject({
      exitCode: 2,
      said: expect.stringContaining('8 placement groups are active+recovering'),
      rebooted: [],
    });
    await ceph.putGroupsIn('active+clean');
    expect(await reboot('w1')).toMatchObject({ exitCode: 0, rebooted: ['w1'] });
    expect(await ceph.commands()).toContain('osd dump');
  });
});

describeWith(NEEDS, 'a rolling reboot with three control nodes', () => {
  const { operator, reboots, install, reboot } = useRebootingSite('cp1', 'cp2', 'cp3');
  const host = (name: string) => operator.site.host(name);
  const cordons = () => operator.nodes('.spec.unschedulable');

  it('stops at a node that does not return', async () => {
    const roles = ['control', 'worker'];
    const network = { control_plane_lb: { mode: 'keepalived', ip: VIP } };
    const cp2 = { roles, vars: { reboot_timeout: 75 } };
    await operator.declare({ cp1: roles, cp2, cp3: roles }, { network });
    await install('cp3');
    await operator.kubectl('cordon', 'cp1');
    reboots.failing.add('cp2');
    const { exitCode, said, rebooted } = await reboot();
    expect({ exitCode, rebooted }, said).toEqual({ exitCode: 1, rebooted: ['cp1', 'cp2'] });
    expect(said).toContain('Once cp2 is back');
    expect(await cordons()).toEqual({ cp1: 'true', cp2: 'true', cp3: '' });
    expect(await reboot()).toMatchObject({
      exitCode: 2,
      said: expect.stringContaining('cp2 has not returned from its reboot'),
      rebooted: [],
    });
  });

  it("goes on from there, and leaves a person's cordon", async () => {
    await host('cp2').powerOn();
    const { exitCode, said, rebooted } = await reboot();
    expect({ exitCode, rebooted }, said).toEqual({ exitCode: 0, rebooted: ['cp3'] });
    expect(await cordons()).toEqual({ cp1: 'true', cp2: '', cp3: '' });
    expect(await operator.kubectl('get', 'nodes', '-o=yaml')).not.toMatch(
      /cadastre\/(?:reboot|cordoned|drained)/,
    );
  });

  it('refuses to cost etcd its majority, although every Node is Ready', async () => {
    await host('cp2').sh('mv /etc/kubernetes/manifests/etcd.yaml /root');
    await expect.poll(() => host('cp2').sh('ss -Hltn sport = :2379'), PATIENTLY).toBe('');
    expect(await reboot('cp3')).toMatchObject({
      exitCode: 2,
      said: expect.stringContaining('etcd is not healthy on cp2'),
      rebooted: [],
    });
    expect(await cordons()).toMatchObject({ cp3: '' });
  });
});
