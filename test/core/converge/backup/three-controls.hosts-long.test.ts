import { expect, it } from 'vitest';
import { changes, SITE_NEEDS, useSite, VIP } from '../../../support/hosts/index.ts';
import { describeWith } from '../../../support/requirements.ts';
import { Drill } from './drill.ts';

const CONTROLS = ['cp1', 'cp2', 'cp3'];
const NODES = { cp1: ['control'], cp2: ['control'], cp3: ['control'], w1: ['worker'] };
const SETTINGS = { network: { control_plane_lb: { mode: 'keepalived', ip: VIP } } };

// One cluster's life: each test goes on from where the last one left it.
describeWith([...SITE_NEEDS, 'kubectl', 'age'], 'a cluster with three control nodes', () => {
  const operator = useSite(...Object.keys(NODES));
  const drill = new Drill(operator);
  const rebuild = (...names: string[]) =>
    Promise.all(names.map((name) => operator.site.host(name).rebuild()));
  let before: Awaited<ReturnType<Drill['state']>>;

  async function expectWhole() {
    expect(await operator.nodes()).toEqual({ cp1: 'True', cp2: 'True', cp3: 'True', w1: 'True' });
    const members = await drill.etcdctl('cp1', 'member', 'list');
    expect(members.match(/(?<=started, )\w+/g)?.sort()).toEqual(CONTROLS);
    await drill.etcdctl('cp1', 'endpoint', 'health', '--cluster');
  }

  it('is backed up', async () => {
    await operator.declare(NODES, SETTINGS);
    await operator.up();
    await drill.populate();
    before = await drill.state();

    const { archive } = await drill.backUp();
    expect(archive.cluster.nodes).toEqual(Object.keys(NODES));
    for (const name of CONTROLS) {
      expect(await operator.site.host(name).sh('ls /var/backups/etcd')).toMatch(/^etcd-\w+\.db$/);
    }
  });

  it('is restored once all three are wiped, with its Secret and its running workload', async () => {
    await rebuild(...CONTROLS);
    await drill.restore();

    await expectWhole();
    expect(await drill.state()).toEqual(before);
    await drill.expectServing('cp2');
    expect(changes(await operator.up())).toBe(0);
  });

  it('is restored again with one node left, at a later revision, and a wiped worker joins', async () => {
    const revision = await drill.revision();
    await operator.kubectl('delete', 'secret/kept');
    await rebuild('cp1', 'cp3', 'w1');
    await drill.restore();

    await expectWhole();
    expect(await drill.revision()).toBeGreaterThan(revision);
    const secret = await operator.kubectl('get', 'secret/kept', '-o=jsonpath={.data.text}');
    expect(atob(secret)).toBe(before.secret);
  });

  it('is restored on one node when the other two are gone for good, beside a silent worker', async () => {
    const gone = { roles: ['control'], retire: true };
    await Promise.all(['cp2', 'cp3', 'w1'].map((name) => operator.site.host(name).powerOff()));
    await operator.declare({ ...NODES, cp2: gone, cp3: gone }, SETTINGS);
    const { left_out } = await drill.restore();

    expect(left_out).toEqual([{ node: 'w1', reason: 'silent' }]);
    expect(await operator.nodes()).toEqual({ cp1: 'True', w1: 'Unknown' });
    expect((await drill.etcdctl('cp1', 'member', 'list')).split('\n')).toHaveLength(1);
  });
});
