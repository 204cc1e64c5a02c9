import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import {
  CONFIG,
  ENDLESS,
  FAILING,
  FILE,
  PROD,
  RESTLESS,
  SITE,
} from '../../action/pipelines/site.ts';
import { KUBERNETES, useCluster } from '../../support/kubernetes/index.ts';
import { standInLima } from '../../support/lima/index.ts';
import { describeWith } from '../../support/requirements.ts';
import { workspace } from '../../support/workspace.ts';

describeWith([...KUBERNETES, 'ansible-playbook'], 'cadastre prove', () => {
  const cluster = useCluster();

  async function operator(files = {}) {
    const site = workspace();
    site.commit({ ...SITE, [FILE]: `layers: [note]\n${PROD}`, ...files });
    Object.assign(site.env, { SITE_KUBECONFIG: cluster.kubeconfig, SITE_NOTES: site.scratch });
    await cluster.addNode('cp1', { roles: ['control', 'worker'] });
    onTestFinished(cluster.sweepNamespaces());
    return { site, lima: standInLima(site) };
  }

  const phasesOf = (record) =>
    record.phases.map(({ name, status }) => `${name} ${status}`).join(', ');

  it('proves a topology, and is no convergence', async () => {
    const { site, lima } = await operator({
      'cadastre.yaml': CONFIG.replace('bench: true', 'bench: true, idempotent: false'),
      'playbooks/note.yaml': RESTLESS,
    });
    site.env.ANSIBLE_SKIP_TAGS = 'hardware';
    const { stdout, stderr, exitCode } = await site.cadastre(
      'prove',
      'prod',
      '--scenarios',
      'holds',
      '--yes',
    );
    expect(exitCode, stderr).toBe(0);
    expect(stdout).toMatch(
      /^up +passed.*· note .*replay +passed.*smoke +passed.*· holds +passed.*down +passed/s,
    );
    expect(lima.takeChanges()).toEqual(['create cp1', 'start cp1', 'delete cp1']);

    const { runs, freshness, convergence } = await site.json('runs');
    const { fingerprint } = await site.json('show', 'prod');
    expect(runs).toMatchObject([
      { command: 'prove', topology: 'prod-bench', status: 'passed', fingerprint, dirty: false },
    ]);
    expect(freshness).toMatchObject([{ topology: 'prod', state: 'proven', run: runs[0].id }]);
    expect(runs[0].omissions).toContainEqual(expect.stringContaining('ANSIBLE_SKIP_TAGS'));
    expect(convergence).toEqual([]);
    expect(Object.keys(runs[0].inputs)).toEqual(runs[0].steps.map(({ name }) => name));
  });

  it('fails where a scenario does', async () => {
    const { site } = await operator({
      [FILE]: PROD,
      'cadastre.yaml': `${CONFIG}proof: {scenarios: holds}\n`,
      'scenarios/holds.sh': '#!/bin/sh\necho "it broke"\nexit 1\n',
    });
    const record = await site.json('prove', '--yes');
    expect(phasesOf(record)).toBe(
      'up passed, replay passed, smoke passed, scenarios failed, down passed',
    );
    expect(record).toMatchObject({
      status: 'failed',
      failure: { step: 'holds', diagnosis: [expect.stringContaining('it broke')] },
    });
  });

  it('fails where a second up changes something', async () => {
    const { site } = await operator({ 'playbooks/note.yaml': RESTLESS });
    const record = await site.json('prove', '--yes');
    expect(phasesOf(record)).toBe(
      'up passed, replay failed, smoke not-run, scenarios not-run, down passed',
    );
    expect(record.failure.message).toContain('1 change in note');
  });

  it('records a failure, and removes the VMs although a step cannot be undone', async () => {
    const { site, lima } = await operator({
      'cadastre.yaml': CONFIG.replace(
        'bench: true',
        'bench: true, needs: [vms], destroy: playbooks/note.yaml',
      ),
      'playbooks/note.yaml': FAILING,
    });
    expect((await site.cadastre('prove', '--yes')).exitCode).toBe(1);
    const [record] = (await site.json('runs')).runs;
    expect(phasesOf(record)).toBe(
      'up failed, replay not-run, smoke not-run, scenarios not-run, down failed',
    );
    expect(record.failure).toMatchObject({ step: 'note', task: 'Break' });
    expect(lima.vms('prod-bench')).toEqual([]);
  });

  it('lets no second proof in, and takes the bench down when it is interrupted', async () => {
    const { site, lima } = await operator({
      'cadastre.yaml': CONFIG.replace('bench: true', 'bench: true, needs: [vms]'),
      'playbooks/note.yaml': ENDLESS,
    });
    const proving = site.cadastre('prove', '--yes', '--json');
    await vi.waitUntil(() => existsSync(join(site.scratch, 'waiting')), { timeout: 110_000 });
    expect(await site.cadastre('prove', '--yes')).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining('holds the lock'),
    });
    expect((await site.json('runs')).runs).toMatchObject([{ running: true }]);
    expect(lima.vms('prod-bench')).toEqual(['cp1']);

    proving.kill('SIGINT');
    const record = JSON.parse((await proving).stdout);
    expect(record.status).toBe('interrupted');
    expect(phasesOf(record)).toBe(
      'up interrupted, replay not-run, smoke not-run, scenarios not-run, down passed',
    );
    expect(lima.vms('prod-bench')).toEqual([]);
  });

  it.each([
    [[], 'Pass --yes'],
    [['--yes', '--scenarios', 'hodls'], 'Did you mean "holds"?'],
    [['--yes', '--scenarios', 'control-node-loss'], 'does not apply to prod'],
  ])('refuses %j before it makes anything', async (args, message) => {
    const { site, lima } = await operator();
    expect(await site.cadastre('prove', ...args)).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining(message),
    });
    expect(lima.takeChanges()).toEqual([]);
    expect(site.has('runs')).toBe(false);
  });
});
