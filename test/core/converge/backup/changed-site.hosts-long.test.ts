import { expect, it } from 'vitest';
import { changes, SITE_NEEDS, useSite } from '../../../support/hosts/index.ts';
import { describeWith } from '../../../support/requirements.ts';
import { Drill } from './drill.ts';

const GHOST = JSON.stringify({ apiVersion: 'v1', kind: 'Node', metadata: { name: 'ghost' } });
const WORKERS = { w1: ['worker'], w2: ['worker'] };

// One cluster's life: each test goes on from where the last one left it.
describeWith([...SITE_NEEDS, 'kubectl', 'age'], 'a site that has changed since its backup', () => {
  const operator = useSite('cp1', 'w1', 'w2', 'spare');
  const drill = new Drill(operator);
  const podRanges = () => operator.nodes('.spec.podCIDR');
  let before: Awaited<ReturnType<Drill['state']>>;

  it('is backed up, and then gains a worker', async () => {
    await operator.declare({ cp1: ['control'], w1: ['worker'] });
    await operator.up();
    await drill.populate();
    before = await drill.state();
    await drill.backUp();

    // Like any node that has come and gone, this frees a pod range below the next node's.
    operator.write({ 'ghost.json': GHOST });
    await operator.kubectl('create', '--filename=ghost.json');
    await operator.kubectl('wait', 'node/ghost', '--for=jsonpath={.spec.podCIDR}');
    await operator.kubectl('delete', 'node/ghost');
    await operator.declare({ cp1: ['control'], ...WORKERS });
    await operator.up();
  });

  it('is restored at another address, and that worker serves on another pod range', async () => {
    const former = await podRanges();
    await operator.site.host('cp1').powerOff();
    const cp1 = { roles: ['control'], ansible_host: operator.site.host('spare').address };
    await operator.declare({ cp1, ...WORKERS });

    await drill.restore();

    expect(await operator.nodes()).toEqual({ cp1: 'True', w1: 'True', w2: 'True' });
    expect((await podRanges()).w2).not.toBe(former.w2);
    expect(await drill.state()).toEqual(before);
    await drill.expectServing('w2');
    expect(changes(await operator.up())).toBe(0);
  });
});
