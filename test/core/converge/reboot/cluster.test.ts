import { expect, it } from 'vitest';
import { cordon, uncordon } from '../../../../core/converge/reboot/marks.ts';
import { handOver } from '../../../../core/converge/reboot/pods.ts';
import { awaitReturn } from '../../../../core/converge/reboot/return.ts';
import { KUBERNETES, useCluster } from '../../../support/kubernetes/index.ts';
import { CONTAINERS, readyCondition } from '../../../support/kubernetes/objects.ts';
import { describeWith } from '../../../support/requirements.ts';
import { ANSIBLE, PATIENTLY, site, UNREACHABLE } from '../site.ts';

const W1 = { kind: 'Node', name: 'w1' } as const;
const AT_ONCE = { pollMs: 0, scheduleMs: 0, readyMs: 0 };

describeWith([...ANSIBLE, ...KUBERNETES], 'a reboot, in the cluster', () => {
  const cluster = useCluster();

  function putPod(kind: string, name: string, nodeName: string, { ready = true, id = 'old' } = {}) {
    const owner = { apiVersion: 'apps/v1', kind, name: name.split('-')[0], uid: '1' };
    const container = { name: 'main', image: '', imageID: '', containerID: id, ready };
    return cluster.put({
      kind: 'Pod',
      metadata: { namespace: 'shop', name, ownerReferences: [{ ...owner, controller: true }] },
      spec: { nodeName, containers: CONTAINERS },
      status: {
        phase: 'Running',
        conditions: [readyCondition(ready)],
        containerStatuses: [container],
      },
    });
  }

  async function evicted() {
    const pods = await cluster.api.list({ kind: 'Pod' });
    return pods.flatMap(({ metadata }) => (metadata.deletionTimestamp ? [metadata.name] : []));
  }

  it("lifts its own cordon, and never a person's", async () => {
    const isCordoned = async () => (await cluster.api.get(W1))?.spec?.unschedulable === true;
    await cluster.addNode('w1');
    await cordon(cluster.api, 'w1');
    expect(await isCordoned()).toBe(true);
    expect([await uncordon(cluster.api, 'w1'), await isCordoned()]).toEqual([true, false]);
    await cluster.api.patch(W1, { spec: { unschedulable: true } });
    await cordon(cluster.api, 'w1');
    expect([await uncordon(cluster.api, 'w1'), await isCordoned()]).toEqual([false, true]);
  });

  it('moves one of the replicas that share the node, and waits until it is Ready', async () => {
    for (const name of ['web-1', 'web-2', 'lone-1', 'spread-1']) {
      await putPod('ReplicaSet', name, 'w1');
    }
    await putPod('ReplicaSet', 'spread-2', 'w2');
    const timing = { pollMs: 20, scheduleMs: 120_000, readyMs: 120_000 };
    const moving = handOver(cluster.api, 'w1', undefined, timing);
    await expect.poll(evicted, PATIENTLY).toEqual(['web-1']);
    await putPod('ReplicaSet', 'web-3', 'w2');
    expect([await moving, await evicted()]).toEqual([[], ['web-1']]);
  });

  it('names a workload whose other replica does not become Ready', async () => {
    await putPod('StatefulSet', 'db-0', 'w1');
    await putPod('StatefulSet', 'db-1', 'w2', { ready: false });
    expect(await handOver(cluster.api, 'w1', undefined, AT_ONCE)).toEqual(['StatefulSet/shop/db']);
    expect(await evicted()).toEqual([]);
  });

  it('does not take what was Ready before the reboot for a return', async () => {
    const daemons = ['DaemonSet/shop/cni'];
    const expected = { node: 'w1', boot: 'new', daemons, formerContainers: ['old'] };
    const back = () => awaitReturn(cluster.api, expected, 0);
    await cluster.addNode('w1');
    await putPod('DaemonSet', 'cni-1', 'w1');
    await putPod('DaemonSet', 'broken-1', 'w1', { ready: false });
    await expect(back()).rejects.toThrow('has not reported the new boot');
    await cluster.setStatus(W1, {
      nodeInfo: { bootID: 'new' },
      conditions: [readyCondition(false)],
    });
    await expect(back()).rejects.toThrow('It is not Ready');
    await cluster.addNode('w1');
    await expect(back()).rejects.toThrow('not Ready again: shop/cni-1.');
    await putPod('DaemonSet', 'cni-1', 'w1', { id: 'new', ready: false });
    await expect(back()).rejects.toThrow('not Ready again: shop/cni-1.');
    await putPod('DaemonSet', 'cni-1', 'w1', { id: 'new' });
    await expect(back()).resolves.toBeUndefined();
    daemons.push('DaemonSet/shop/proxy');
    await expect(back()).rejects.toThrow('It has no pod of DaemonSet/shop/proxy.');
  });

  it.each([
    ['site', ['cp2'], 'Did you mean "cp1"?'],
    ['site', ['w1'], 'w1 is in maintenance'],
    ['other', [], '"other"'],
    ['site', [], 'cp1 does not answer'],
  ])('is refused in the cluster of %s for %j: %s', async (owner, nodes, words) => {
    await cluster.mark(owner);
    await cluster.addNode('cp1', { roles: ['control'] });
    const repo = site(
      {},
      {
        kubeconfig: cluster.kubeconfig,
        kubernetes: { installer: 'kubeadm' },
        nodes: [
          { name: 'cp1', roles: ['control', 'worker'] },
          { name: 'w1', roles: ['worker'], maintenance: true },
        ],
        vars: UNREACHABLE,
      },
    );
    expect(await repo.cadastre('reboot', 'site', ...nodes, '--yes')).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining(words),
    });
    expect(repo.has('runs')).toBe(false);
  });
});
