// A real Ceph of three OSDs in memory, with its gateway. Rook and the kubelet are stand-ins, and a
// node is lost by the death of its OSD.
import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, expect, it, onTestFinished, vi } from 'vitest';
import { valueAt } from '../../../../core/base/yaml/value.ts';
import { presign } from '../../../../core/proof/scenarios/s3.ts';
import { freePorts } from '../../../support/kubernetes/control-plane.ts';
import { useCluster } from '../../../support/kubernetes/index.ts';
import { Kubelet, listens, reconcile, startProgram } from '../../../support/kubernetes/kubelet.ts';
import { Workspace } from '../../../support/workspace.ts';
import { defineKinds, describeWithCharts, layerBench, PATIENTLY } from './layer-bench.ts';

const PROGRAMS = ['ceph', 'ceph-authtool', 'ceph-mgr', 'ceph-mon', 'ceph-osd', 'monmaptool'];
const NEEDS = [...PROGRAMS, 'rados', 'radosgw', 'radosgw-admin', 'kube-controller-manager'];
const namespace = 'rook-ceph';
const POOLS = { apiVersion: 'ceph.rook.io/v1', kind: 'CephBlockPool', namespace };

describeWithCharts(NEEDS, "Ceph's scenarios", () => {
  const k8s = useCluster({ reset: false, controllers: ['garbagecollector', 'namespace'] });
  const folder = new Workspace();
  const daemons = new Map<string, ReturnType<typeof startProgram>>();
  folder.env.CEPH_CONF = folder.path('ceph.conf');

  async function run(line: string) {
    const [program, ...args] = line.split(' ');
    return String((await folder.run(program, args, { reject: true })).stdout);
  }

  function start(program: string, name: string, ...args: string[]) {
    const options = { cwd: folder.root, env: folder.env, extendEnv: false };
    daemons.set(name, startProgram(program, ['-f', `--name=${name}`, ...args], options));
  }

  const startOsd = (id: number) =>
    start('ceph-osd', `osd.${id}`, `--crush-location=root=default host=w${id + 1}`);

  beforeAll(async () => {
    const [port] = await freePorts(1);
    const monitor = `[v2:127.0.0.1:${port}]`;
    const fsid = randomUUID();
    const { root } = folder;
    folder.write({
      'ceph.conf': `[global]
fsid = ${fsid}
mon_host = ${monitor}
public_addr = 127.0.0.1
cluster_addr = 127.0.0.1
keyring = ${root}/keyring
run_dir = ${root}
crash_dir = ${root}
log_file = ${root}/$name.log
mon_cluster_log_file = ${root}/cluster.log
mon_data = ${root}/mon
mgr_data = ${root}
osd_data = ${root}/$name
osd_objectstore = memstore
osd_pool_default_pg_num = 4
osd_pool_default_pg_autoscale_mode = off
mon_allow_pool_size_one = true
mon_allow_pool_delete = true
mon_data_avail_crit = 0
mgr_initial_modules =
`,
    });
    await run('ceph-authtool --create-keyring keyring --gen-key --name=mon.');
    for (const name of ['client.admin', 'mgr.a', 'osd.0', 'osd.1', 'osd.2']) {
      const rights = ['mon', 'osd', 'mgr'].flatMap((kind) => ['--cap', kind, 'allow *']);
      await folder.run('ceph-authtool', ['keyring', '--gen-key', `--name=${name}`, ...rights]);
    }
    await run(`monmaptool --create --fsid ${fsid} --addv a ${monitor} map`);
    await run('ceph-mon -i a --mkfs --monmap map');
    start('ceph-mon', 'mon.a');
    start('ceph-mgr', 'mgr.a');
    for (const id of [0, 1, 2]) {
      const uuid = randomUUID();
      await run(`ceph osd create ${uuid}`);
      folder.write({ [`osd.${id}/.keep`]: '' });
      await run(`ceph-osd -i ${id} --mkfs --osd-uuid ${uuid}`);
      startOsd(id);
    }

    const definitions = 'rook-ceph/templates/resources.yaml';
    await defineKinds(k8s, definitions, 'CephCluster', 'CephBlockPool', 'ObjectBucketClaim');
    const spec = { cephVersion: { image: 'ceph' } };
    await k8s.put({ kind: 'CephCluster', metadata: { namespace, name: 'rook-ceph' }, spec });
    const putSecret = (name: string, stringData: object) =>
      k8s.put({ kind: 'Secret', metadata: { namespace, name }, stringData });
    await putSecret('rook-ceph-config', { mon_host: monitor });
    const key = await run('ceph-authtool keyring --print-key --name=client.admin');
    await putSecret('rook-ceph-mon', { 'ceph-username': 'client.admin', 'ceph-secret': key });
    await vi.waitUntil(async () => (await run('ceph osd stat')).includes('3 up'), PATIENTLY);
  });

  afterAll(async () => {
    await Promise.all([...daemons.values()].map(({ stop }) => stop()));
    folder.remove();
  });

  async function bench({ resizes = true } = {}) {
    const made = await layerBench(k8s, 'layers: [store]\nstorage: {backend: ceph}');
    const sizes = new Map<string, unknown>();
    onTestFinished(async () => {
      for (const name of sizes.keys()) {
        await run(`ceph osd pool rm ${name} ${name} --yes-i-really-really-mean-it`);
      }
    });
    reconcile(async () => {
      for (const pool of await k8s.api.list(POOLS)) {
        const { name } = pool.metadata;
        const size = valueAt(pool, ['spec', 'replicated', 'size']);
        if (!sizes.has(name)) await run(`ceph osd pool create ${name} 4 4 --size ${size}`);
        else if (resizes && sizes.get(name) !== size) {
          await run(`ceph osd pool set ${name} size ${size}`);
        }
        sizes.set(name, size);
      }
    });
    return { ...made, kubelet: new Kubelet(k8s, made.proxy) };
  }

  const leftovers = () => k8s.kubectl('get', 'cephblockpools,pods', '-n', namespace, '-o', 'name');
  const podsNamed = async (ending: string) =>
    (await k8s.api.list({ kind: 'Pod' })).filter(
      ({ metadata }) => metadata.name.endsWith(ending) && !metadata.deletionTimestamp,
    );

  /** Plays the part of the fault's pod, until `isOver`. */
  async function loseNode(kubelet: Kubelet, isOver: () => Promise<boolean>) {
    // That of an earlier test may outlive its namespace here.
    const isNew = ({ status }) => status?.phase === 'Pending';
    const fault = await vi.waitUntil(async () => (await podsNamed('fault')).find(isNew), PATIENTLY);
    expect(fault.spec?.nodeName).toBe('w3');
    // The script gets the seconds, the share, the API's port, and the other nodes alone.
    expect(fault.spec?.containers[0].command?.slice(-6).join(' ')).toBe(
      '180 1 6443 127.0.1.1 127.0.1.2 127.0.1.3',
    );
    await daemons.get('osd.2')?.stop();
    await expect.poll(isOver, PATIENTLY).toBe(true);
    await kubelet.end(fault, 0);
    startOsd(2);
  }

  it('pool-replication passes, and leaves nothing', async () => {
    const { play } = await bench();
    expect(await play('pool-replication')).toMatch(/^passed: a scratch pool went from 2 to 3/);
    expect(await leftovers()).toBe('');
  });

  it('pool-replication fails if Ceph makes no copy', async () => {
    const { play } = await bench({ resizes: false });
    expect(await play('pool-replication', 75)).toMatch(/^failed.*have 3 copies.*on 2 nodes/);
  });

  it('what a killed Cadastre leaves beside Rook goes with its namespace', async () => {
    const { repo } = await bench();
    const running = repo.cadastre('scenarios', '--play', 'pool-replication');
    await expect.poll(leftovers, PATIENTLY).toMatch(/cephblockpool.*pod/s);
    running.kill('SIGKILL');
    await running;
    await k8s.kubectl('delete', 'namespace', '--selector', 'cadastre/scenario');
    await expect.poll(leftovers, PATIENTLY).toBe('');
  });

  it('storage-node-loss passes while every pool has copies elsewhere', async () => {
    const { play, kubelet, proxy } = await bench();
    const hasAskedSinceWriting = async () => {
      const [writer] = await podsNamed('rewrite');
      const after = proxy.requests.findLastIndex((line) => line.endsWith('-rewrite'));
      const hasAsked = proxy.requests.slice(after).some((line) => line.includes('/log?'));
      return writer?.status?.phase === 'Succeeded' && hasAsked;
    };
    const playing = play('storage-node-loss');
    await loseNode(kubelet, hasAskedSinceWriting);
    expect(await playing).toMatch(/^passed: without the 1 OSD of w3/);
    expect(await leftovers()).toBe('');
  });

  it("storage-node-loss fails if one of the site's pools stops", async () => {
    await run('ceph osd pool create fragile 4');
    await run('ceph osd pool set fragile min_size 3');
    onTestFinished(async () => void (await run('ceph osd pool set fragile min_size 2')));
    const { play, kubelet, proxy } = await bench();
    const isSettled = (reading: string) => {
      const states = reading.match(/(?<="state":")[^"]+/g) ?? [];
      const inactive = states.filter((state) => !state.startsWith('active+undersized'));
      return inactive.length === 4 && inactive.every((state) => state.includes('peered'));
    };
    // Cadastre has read that only that pool's groups are inactive.
    const hasSettled = async () => kubelet.linesRead.filter(isSettled).length > 1;
    const playing = play('storage-node-loss');
    await loseNode(kubelet, hasSettled);
    expect(await playing).toMatch(/^failed: gave up.*serve without w3.*pool fragile is .*peered/);
    expect(proxy.requests.filter((line) => line.endsWith('-rewrite'))).toEqual([]);
  });

  it('storage-node-loss makes no fault in a Ceph that is not whole', async () => {
    await run('ceph osd pool create fragile 4');
    await run('ceph osd pool set fragile size 4');
    onTestFinished(async () => void (await run('ceph osd pool set fragile size 3')));
    const { play, proxy } = await bench();
    expect(await play('storage-node-loss', 75)).toMatch(/^failed.*whole to begin with.*fragile/);
    expect(proxy.requests.filter((line) => /^POST .*cadastre-.*\/pods/.test(line))).toEqual([]);
  });

  it('object-round-trip needs a bucket, and keys that the gateway takes', async () => {
    const { play } = await bench();
    expect(await play('object-round-trip', 0.001)).toMatch(/^failed.*Rook to make a bucket/);
    const [port] = await freePorts(1);
    start('radosgw', 'client.admin', `--rgw-frontends=beast endpoint=127.0.0.1:${port}`);
    await expect.poll(() => listens(port), PATIENTLY).toBe(true);
    const keys = { accessKey: 'SCENARIO', secretKey: 'right' };
    await run(
      'radosgw-admin user create --uid=u --display-name=u --access-key=SCENARIO --secret=right',
    );
    const bucket = { host: `127.0.0.1:${port}`, name: 'made', region: 'us-east-1', ...keys };
    const url = `http://${bucket.host}${presign(bucket, 'PUT', '', new Date())}`;
    expect((await fetch(url, { method: 'PUT' })).status).toBe(200);

    const claims = { apiVersion: 'objectbucket.io/v1alpha1', kind: 'ObjectBucketClaim' };
    reconcile(async () => {
      for (const claim of await k8s.api.list(claims)) {
        const metadata = { namespace: claim.metadata.namespace, name: claim.metadata.name };
        const isOurs = valueAt(claim, ['spec', 'storageClassName']) === 'rook-ceph-bucket';
        const home = await k8s.api.get({ kind: 'Namespace', name: metadata.namespace ?? '' });
        if (!isOurs || home?.status?.phase !== 'Active' || valueAt(claim, ['status'])) continue;
        const data = { BUCKET_HOST: '127.0.0.1', BUCKET_PORT: `${port}`, BUCKET_NAME: 'made' };
        await k8s.put({ kind: 'ConfigMap', metadata, data });
        const stringData = {
          AWS_ACCESS_KEY_ID: keys.accessKey,
          AWS_SECRET_ACCESS_KEY: keys.secretKey,
        };
        await k8s.put({ kind: 'Secret', metadata, stringData });
        await k8s.setStatus({ ...claims, ...metadata }, { phase: 'Bound' });
      }
    });
    expect(await play('object-round-trip')).toMatch(/^passed/);
    keys.secretKey = 'wrong';
    expect(await play('object-round-trip')).toMatch(/^failed.*PUT did not get 200.*403/);
  });
});
