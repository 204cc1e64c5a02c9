import { expect, it } from 'vitest';
import {
  airGap,
  changes,
  KUBERNETES_VERSION,
  PREVIOUS_VERSION,
  SITE_NEEDS,
  useSite,
} from '../support/hosts/index.ts';
import { describeWith } from '../support/requirements.ts';

const BOTH = ['control', 'worker'];

// One cluster's life: each test goes on from where the last one left it.
describeWith([...SITE_NEEDS, 'kubectl'], 'a single air-gapped node, as root', () => {
  const operator = useSite('old', 'new');
  const versions = () => operator.nodes('.status.nodeInfo.kubeletVersion');
  const settings = async (folder: string, version?: string) => ({
    kubernetes: { version, air_gap: await airGap(folder) },
    vars: { ansible_user: 'root' },
  });

  it('starts over after a kubeadm init that failed', async () => {
    const old = operator.site.host('old');
    await operator.declare({ old: BOTH }, await settings(PREVIOUS_VERSION));
    await old.sh('mkdir /var/lib/etcd; touch /var/lib/etcd/stray');
    expect(await operator.refusal()).toContain('/var/lib/etcd is not empty');

    await operator.up();
    expect(await versions()).toEqual({ old: `v${PREVIOUS_VERSION}` });
  });

  it('is not upgraded by newer programs alone', async () => {
    await operator.declare({ old: BOTH }, await settings(KUBERNETES_VERSION));
    await operator.up();
    expect(await versions()).toEqual({ old: `v${PREVIOUS_VERSION}` });
  });

  it('is upgraded by a higher version', async () => {
    await operator.declare({ old: BOTH }, await settings(KUBERNETES_VERSION, KUBERNETES_VERSION));
    await operator.up();
    expect(await versions()).toEqual({ old: `v${KUBERNETES_VERSION}` });
  });

  it('moves to another machine, whose first join fails', async () => {
    await operator.kubectl('create', 'secret', 'generic', 'before');
    await operator.declare(
      { old: { roles: BOTH, retire: true }, new: BOTH },
      await settings(KUBERNETES_VERSION),
    );
    await operator.site.host('new').sh('mkdir /var/lib/etcd; touch /var/lib/etcd/stray');
    expect(await operator.refusal()).toContain('/var/lib/etcd is not empty');
    await operator.up();

    expect(await operator.nodes()).toEqual({ new: 'True' });
    expect(await operator.kubectl('get', 'secrets', '-o=name')).toBe('secret/before');
    await operator.kubectl(
      'rollout',
      'status',
      '-n=kube-system',
      'deployment/coredns',
      '--timeout=300s',
    );
    expect(changes(await operator.up())).toBe(0);
  });

  it('keeps passwords in sshd while they are how the operator gets in', async () => {
    const machine = operator.site.host('new');
    await machine.sh('echo ops:test-password | chpasswd; rm /home/ops/.ssh/authorized_keys');
    await operator.declare(
      { new: BOTH },
      { hardening: { enabled: true, tags: ['sshd'] }, vars: { ansible_password: 'test-password' } },
    );

    expect(await operator.refusal()).toContain('would not let Ansible in with a key alone');
    expect(await machine.sh('sshd -T')).toContain('passwordauthentication yes');
  });
});
