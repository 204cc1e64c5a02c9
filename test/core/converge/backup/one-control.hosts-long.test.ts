import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import {
  airGap,
  changes,
  KUBERNETES_VERSION,
  PREVIOUS_VERSION,
  SITE_NEEDS,
  TOPOLOGY,
  useSite,
} from '../../../support/hosts/index.ts';
import { describeWith } from '../../../support/requirements.ts';
import { CLI } from '../../../support/workspace.ts';
import { Drill } from './drill.ts';

const NODES = { cp1: ['control'], w1: ['worker'] };

// One cluster's life: each test goes on from where the last one left it.
describeWith([...SITE_NEEDS, 'kubectl', 'age'], 'a cluster with one control node', () => {
  const operator = useSite('cp1', 'w1');
  const drill = new Drill(operator);
  const host = (name: string) => operator.site.host(name);
  const snapshots = async () => (await host('cp1').sh('ls /var/backups/etcd')).split('\n');
  let before: Awaited<ReturnType<Drill['state']>>;

  it('has a snapshot from its install, whose age status --deep gives', async () => {
    await operator.declare(NODES);
    await operator.up();
    await drill.populate();
    before = await drill.state();

    const { stdout } = await operator.cadastre('status', TOPOLOGY, '--deep');
    expect(stdout).toMatch(/^Last etcd snapshot on cp1: \d+ minutes? ago\.$/m);
    expect(await snapshots()).toHaveLength(1);
  });

  it("takes snapshots with no kubelet, no kubeconfig, and etcd's certificates expired", async () => {
    await host('cp1').sh(`
      cd /etc/kubernetes
      tar -cf /root/sound.tar admin.conf pki/etcd
      trap 'tar -xf /root/sound.tar; systemctl start kubelet' EXIT
      systemctl stop kubelet
      rm admin.conf
      for name in pki/etcd/server pki/etcd/peer pki/etcd/healthcheck-client; do
        openssl x509 -x509toreq -in $name.crt -key $name.key -copy_extensions copy -out /root/request
        openssl x509 -req -in /root/request -copy_extensions copy -days 0 \\
          -CA pki/etcd/ca.crt -CAkey pki/etcd/ca.key -out $name.crt
      done
      sleep 2
      openssl s_client -connect 127.0.0.1:2379 </dev/null 2>/dev/null | openssl x509 -checkend 0 | grep 'will expire'
      systemctl start cadastre-etcd-snapshot || { journalctl -u cadastre-etcd-snapshot >&2; false; }`);
    expect(await snapshots()).toHaveLength(2);
  });

  it('keeps its snapshots when one fails, and status --deep says that it did', async () => {
    const kept = await snapshots();
    await host('cp1').sh(`
      cd /etc/kubernetes/pki/etcd
      mv ca.key ca.away
      systemctl start cadastre-etcd-snapshot || true
      mv ca.away ca.key`);

    expect(await snapshots()).toEqual(kept);
    const status = await operator.json('status', TOPOLOGY, '--deep');
    expect(status.etcd_snapshots).toMatchObject([{ node: 'cp1', state: 'taken', failing: true }]);
  });

  it('is backed up with nothing in the clear on either machine, even by a verbose run', async () => {
    const log = join(operator.scratch, 'ansible.log');
    const env = { ANSIBLE_VERBOSITY: '4', ANSIBLE_LOG_PATH: log, ANSIBLE_PIPELINING: 'false' };
    const args = [CLI, ...(await drill.backupArguments())];
    const { exitCode, stdout, stderr } = await operator.run(process.execPath, args, { env });
    expect(exitCode, `${stderr}\n${stdout}`).toBe(0);
    expect(String(stdout).replace(/\s+/g, ' ')).toContain('holds no volume data');

    // The second pattern is how any gzip file begins in base64.
    const search = ['-rlE', 'BEGIN RSA PRIVATE KEY|H4sI', operator.scratch];
    expect(readFileSync(log, 'utf8')).toContain('base64');
    expect((await operator.run('grep', search)).stdout).toBe('');
    expect(await host('cp1').sh('ls /var/lib/etcd')).toBe('member');
  });

  it("is backed up by the Action's schedule, in spite of another topology's errors", async () => {
    const folder = join(operator.scratch, 'backups');
    const job = await drill.inSite('action-in-site.ts', await drill.recipient(), folder);

    expect(job.summary).toMatch(/`broken` failed.*`site` saved.*holds no volume data/s);
    expect(job.exitCode).toBe(1);
    expect(job.records).toMatchObject([{ command: 'backup', status: 'passed' }]);
    const [file = ''] = readdirSync(folder);
    const text = await drill.open(join(folder, file));
    expect(text('etcd/snapshot.db')).toContain('/registry/secrets/default/kept');
  });

  it('goes back in time while it runs, at a later revision with nothing before it', async () => {
    await operator.kubectl('delete', 'secret/kept');
    await drill.runPod('later', 'w1');
    const revision = await drill.revision();

    await drill.restore();

    expect(await drill.state()).toEqual(before);
    expect(await operator.kubectl('get', 'pods', '-o=name')).toBe('pod/web');
    await expect.poll(() => host('w1').sh('pgrep -cx httpd'), { timeout: 90_000 }).toBe('1');
    expect(await drill.revision()).toBeGreaterThan(revision);
    await expect(drill.etcdctl('cp1', 'get', 'any', `--rev=${revision}`)).rejects.toThrow(
      'has been compacted',
    );
    expect(await host('cp1').sh('ls -d /var/lib/etcd/before-restore-*/member')).not.toBe('');
  });

  it('is pointed to restore by up once its control node is wiped', async () => {
    await host('cp1').rebuild();
    const said = (await operator.refusal()).replace(/\s+/g, ' ');
    expect(said).toContain('has lost its control plane');
    expect(said).toContain('restore site FILE');
  });

  it('is not restored with the programs of another version', async () => {
    await operator.declare(NODES, { kubernetes: { air_gap: await airGap(PREVIOUS_VERSION) } });
    const { exitCode, stdout } = await operator.cadastre(...drill.restoreArguments, '--json');
    await operator.declare(NODES);

    expect(JSON.parse(String(stdout)).failure.message).toContain(`is not ${KUBERNETES_VERSION}`);
    expect(exitCode).toBe(2);
    await host('cp1').sh('test ! -e /etc/cadastre');
  });

  it('is left alone by up after a restore that was interrupted', async () => {
    const run = operator.run(process.execPath, [CLI, ...drill.restoreArguments]);
    const hasData = () => host('cp1').sh('test -e /var/lib/etcd/member && echo yes || true');
    const interrupted = expect.poll(hasData, { timeout: 300_000, interval: 200 }).toBe('yes');
    await Promise.race([interrupted, run]);
    run.kill('SIGINT');
    const { stdout, stderr } = await run;

    expect(stdout, String(stderr)).toContain('restore interrupted');
    expect(await operator.refusal()).toContain('A restore was cut short on cp1');
  });

  it('is restored by the next one, with its Secret and its running workload', async () => {
    await drill.restore();

    expect(await operator.nodes()).toEqual({ cp1: 'True', w1: 'True' });
    expect(await drill.state()).toEqual(before);
    await drill.expectServing('cp1');
    expect(await snapshots()).toHaveLength(1);
    expect(await host('cp1').sh('cat /etc/kubernetes/kubelet.conf')).toContain('client-current');
    expect(changes(await operator.up())).toBe(0);
  });

  it("passes a proof's drill, once it is marked as a bench", async () => {
    const patch = '--patch={"data": {"target_kind": "lima"}}';
    await operator.kubectl('patch', 'configmap/cadastre', '-n=kube-system', patch);
    for (const name of Object.keys(NODES)) {
      await host(name).sh('sed -i s/prod/lima/ /etc/cadastre/marker.json');
    }
    const serverKey = () => host('cp1').sh('sha256sum /etc/kubernetes/pki/apiserver.key');
    const former = await serverKey();

    expect(await drill.inSite('proof-in-site.ts')).toMatchObject([{ status: 'passed' }]);
    expect(await serverKey()).not.toBe(former);
  });
});
