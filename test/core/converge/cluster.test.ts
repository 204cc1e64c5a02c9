import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, vi } from 'vitest';
import { readMarker } from '../../../core/systems/kubernetes/identity.ts';
import { KUBERNETES, useCluster, waitingPod } from '../../support/kubernetes/index.ts';
import { describeWith } from '../../support/requirements.ts';
import {
  ANSIBLE,
  fail,
  PATIENTLY,
  play,
  publish,
  script,
  site,
  start,
  statuses,
  trace,
  traced,
} from './site.ts';

const WEB = { kind: 'Deployment', namespace: 'shop', name: 'web' };
const DB = { kind: 'Deployment', namespace: 'shop', name: 'db' };
const SHOP = {
  db: { signal: DB, playbook: play([trace('db')]), destroy: play([trace('undo-db')]) },
  web: {
    needs: ['db'],
    signal: WEB,
    playbook: play([trace('web')]),
    destroy: play([trace('undo-web')]),
  },
};
const KUBEADM = { kubernetes: { installer: 'kubeadm' } };

describeWith([...ANSIBLE, ...KUBERNETES], 'converging a cluster', () => {
  const cluster = useCluster();
  const shop = (steps: Parameters<typeof site>[0] = SHOP) =>
    site(steps, { kubeconfig: cluster.kubeconfig });

  async function waitingFor(repo: ReturnType<typeof site>, text: string, ...args: string[]) {
    const run = start(repo, ...args);
    await vi.waitFor(() => expect(run.progress()).toContain(text), PATIENTLY);
    return run;
  }

  it('previews from signals, and runs only the next step, through its gate', async () => {
    await cluster.mark('site');
    await cluster.addSignal(DB);
    const repo = shop({ ...SHOP, blind: { playbook: play([]) } });

    expect((await repo.json('preview', '--missing')).steps).toMatchObject([
      { name: 'db', state: 'ready', action: 'skip' },
      { name: 'web', state: 'absent', action: 'run' },
      { name: 'blind', state: 'unknown', action: 'run', observable: false },
    ]);
    expect((await repo.cadastre('preview', '--mermaid')).stdout).toContain(
      's1["web: absent"]:::absent\n',
    );
    expect(await repo.json('next')).toMatchObject({ next: 'web' });

    const { child } = await waitingFor(repo, '[web] waiting (absent)', 'next', '--yes');
    await cluster.addSignal(WEB);
    expect(await child).toMatchObject({ exitCode: 0 });
    expect(traced(repo)).toEqual(['web']);
    expect((await repo.json('runs')).runs).toMatchObject([{ status: 'passed', whole: false }]);

    // History says that it was installed, and the cluster decides.
    await cluster.remove(DB);
    expect(await repo.json('next')).toMatchObject({ next: 'db' });
  });

  it('waits through a back-off, and fails at once on a verdict', async () => {
    await cluster.mark('site');
    await cluster.addSignal(DB, { ready: false });
    await cluster.addPod(DB, waitingPod('ImagePullBackOff'));
    const repo = shop();
    const { child } = await waitingFor(repo, '[db] waiting (recoverable)', 'up', '--yes');
    await cluster.addPod(DB, waitingPod('InvalidImageName'));
    const { exitCode, stdout } = await child;
    expect(exitCode).toBe(1);
    expect(stdout).toMatch(/InvalidImageName.*Suggestion: intervene on Pod shop\/db-0/s);
    expect(traced(repo)).toEqual(['db']);
  });

  it('says what the cluster shows after a time-out, and after a playbook that failed', async () => {
    await cluster.mark('site');
    await cluster.addSignal(DB, { ready: false });
    const repo = shop({
      db: { ...SHOP.db, timeout: 1 },
      web: { signal: WEB, playbook: play([fail('No')]) },
    });
    const { stderr } = await repo.cadastre('up', '--yes');
    expect(stderr).toMatch(/\[db\] +Timed out after 1 s.*\[db\] +Suggestion: wait/s);
    expect(stderr).toMatch(/\[web\] +Suggestion: intervene on Deployment shop\/web/);
  });

  it("refuses another's cluster, from any source, but not for steps that do not touch it", async () => {
    await cluster.mark('other');
    const repo = site({ outside: { playbook: play([trace('outside')]) }, ...SHOP });
    repo.env.KUBECONFIG = cluster.kubeconfig;
    const commands = [
      ['preview'],
      ['up', '--yes', '--claim'],
      ['down', '--yes', '--confirm', 'site'],
    ];
    for (const args of [...commands, ['up', '--yes', '--kubeconfig', cluster.kubeconfig]]) {
      expect(await repo.cadastre(...args)).toMatchObject({
        exitCode: 2,
        stderr: expect.stringContaining('"other"'),
      });
    }
    expect(traced(repo)).toEqual([]);
    expect(await repo.cadastre('up', '--yes', '--to', 'outside')).toMatchObject({ exitCode: 0 });
  });

  it('changes an unmarked cluster only once it is claimed', async () => {
    await cluster.addNode('cp1', { roles: ['control'] });
    await cluster.addSignal(DB);
    const repo = shop({ db: SHOP.db });
    expect(await repo.cadastre('up', '--yes')).toMatchObject({
      exitCode: 2,
      stderr: expect.stringMatching('--claim'),
    });
    expect(await repo.cadastre('up', '--check', '--claim')).toMatchObject({ exitCode: 0 });
    expect(await readMarker(cluster.api)).toBeUndefined();
    expect(await repo.cadastre('up', '--yes', '--claim')).toMatchObject({ exitCode: 0 });
    expect(await readMarker(cluster.api)).toEqual({ name: 'site', target_kind: 'prod' });
  });

  it('claims a cluster whose kubeconfig a step of the same run brings', async () => {
    await cluster.addSignal(DB);
    const rent = {
      playbook: play([{ raw: `cp ${cluster.kubeconfig} {{ cadastre.kubeconfig }}` }]),
    };
    const repo = site({ rent, db: { ...SHOP.db, needs: ['rent'] } }, { kubeconfig: 'admin.conf' });
    expect(await repo.cadastre('up', '--yes', '--claim')).toMatchObject({ exitCode: 0 });
    expect(await readMarker(cluster.api)).toEqual({ name: 'site', target_kind: 'prod' });
  });

  it('marks a hosted cluster that its own bootstrap made', async () => {
    await Promise.all([cluster.addNode('cp1'), cluster.addNode('node1')]);
    const fetch = `mkdir -p {{ cadastre.fetch_kubeconfig | dirname }}; cp ${cluster.kubeconfig} {{ cadastre.fetch_kubeconfig }}`;
    const repo = site({ bootstrap: { playbook: play([{ raw: fetch }]) } }, KUBEADM);
    expect(await repo.cadastre('up', '--yes')).toMatchObject({ exitCode: 0 });
    expect(await readMarker(cluster.api)).toEqual({ name: 'site', target_kind: 'prod' });
  });

  it('undoes what a read finds in the exported cluster, although its signal never came', async () => {
    await cluster.mark('site');
    const read = play([
      publish({ present: `{{ cadastre.kubeconfig == '${cluster.kubeconfig}' }}` }),
    ]);
    const repo = site({ db: { ...SHOP.db, read } });
    repo.env.KUBECONFIG = cluster.kubeconfig;
    expect((await repo.json('preview')).steps).toMatchObject([{ state: 'partial' }]);
    await repo.cadastre('down', '--yes', '--confirm', 'site');
    expect(traced(repo)).toEqual(['undo-db']);
  });

  it('asks again before each step whose cluster it is', async () => {
    await cluster.mark('site');
    const repo = shop();
    const { child } = await waitingFor(repo, '[db] waiting', 'up', '--yes');
    await cluster.mark('other');
    await cluster.addSignal(DB);
    expect(await child).toMatchObject({
      exitCode: 1,
      stdout: expect.stringContaining('marked as "other"'),
    });
    expect(traced(repo)).toEqual(['db']);
  });

  it('shows an unreadable cluster as unknown, and changes nothing in it', async () => {
    await cluster.mark('site');
    const proxy = await cluster.faultProxy();
    proxy.inject({ match: /deployments/, answer: 403 });
    const repo = site(SHOP, { kubeconfig: proxy.kubeconfig });
    expect((await repo.json('preview')).steps).toMatchObject([
      { state: 'unknown' },
      { state: 'unknown' },
    ]);
    expect(statuses(await repo.json('up', '--yes', '--missing'))).toEqual({
      db: 'failed',
      web: 'not-run',
    });
    proxy.inject({ answer: 403 });
    expect(await repo.cadastre('up', '--yes')).toMatchObject({ exitCode: 2 });
    expect(traced(repo)).toEqual([]);
  });

  it('undoes a step and what needs it in reverse, waiting for each to go', async () => {
    await cluster.mark('site');
    await Promise.all([cluster.addSignal(DB), cluster.addSignal(WEB)]);
    const down = ['down', '--from', 'db', '--yes', '--confirm', 'site'];
    const stuck = shop({ ...SHOP, db: { ...SHOP.db, destroy: undefined } });
    expect(await stuck.cadastre(...down)).toMatchObject({
      exitCode: 2,
      stderr: expect.stringMatching('no destroy'),
    });
    expect(traced(stuck)).toEqual([]);

    const repo = shop();
    const { child } = await waitingFor(repo, '[web] waiting', ...down);
    expect(traced(repo)).toEqual(['undo-web']);
    await Promise.all([cluster.remove(DB), cluster.remove(WEB)]);
    expect(await child).toMatchObject({ exitCode: 0 });
    expect(traced(repo)).toEqual(['undo-web', 'undo-db']);
  });

  it('creates a cluster that does not exist yet, marks it, and forgets its kubeconfig with it', async () => {
    await Promise.all([cluster.addNode('cp1', { roles: ['control'] }), cluster.addSignal(DB)]);
    const fetch = `mkdir -p {{ cadastre.fetch_kubeconfig | dirname }}; cp ${cluster.kubeconfig} {{ cadastre.fetch_kubeconfig }}`;
    const bootstrap = {
      playbook: play([{ raw: fetch }]),
      destroy: play([trace('reset-{{ cadastre.wipe_disks }}')]),
    };
    const db = { signal: DB, playbook: play([trace('$KUBECONFIG')]) };
    const repo = site({ bootstrap, db }, { ...KUBEADM, kubeconfig: 'admin.conf' });

    const { child } = await waitingFor(repo, '1 of 2 nodes are Ready', 'up', '--yes');
    await cluster.addNode('node1');
    expect(await child).toMatchObject({ exitCode: 0 });
    expect(await readMarker(cluster.api)).toEqual({ name: 'site', target_kind: 'prod' });

    const down = await repo.json('down', '--yes', '--confirm', 'site', '--wipe-disks');
    expect(statuses(down)).toEqual({ db: 'skipped', bootstrap: 'passed' });
    expect(traced(repo)).toEqual([repo.path('admin.conf'), 'reset-True']);
    expect([repo.has('admin.conf'), existsSync(join(repo.home, 'kubeconfigs/site.yaml'))]).toEqual([
      false,
      false,
    ]);
  });

  it("lets a cni script follow the site's bootstrap, and waits for Ready nodes after it", async () => {
    await cluster.mark('site');
    await cluster.addSignal(DB);
    await cluster.addNode('cp1', { roles: ['control'], ready: false });
    const steps = {
      bootstrap: { run: 'step.sh', timeout: 20 },
      db: { signal: DB, run: 'step.sh' },
      cni: { run: 'step.sh' },
    };
    const repo = site(steps, { ...KUBEADM, kubeconfig: cluster.kubeconfig });
    repo.write({
      'step.sh': `node -p 'require(process.env.CADASTRE_VARS).cadastre.step' >> ../trace`,
    });

    const { child, progress } = await waitingFor(repo, 'has not joined', 'up', '--yes');
    await cluster.addNode('node1', { ready: false });
    await vi.waitFor(() => expect(progress()).toMatch(/\[cni\] waiting.*0 of 2/), PATIENTLY);
    expect(traced(repo)).toEqual(['bootstrap', 'cni']);
    await Promise.all([cluster.addNode('cp1', { roles: ['control'] }), cluster.addNode('node1')]);
    expect(await child).toMatchObject({ exitCode: 0 });
    expect(traced(repo)).toEqual(['bootstrap', 'cni', 'db']);
  });

  it.each([
    [['--limit', 'cp1'], 'bootstrap'],
    [['--missing', '--to', 'bootstrap'], 'cni'],
  ])('still waits for Ready nodes where %j skips the cni script', async (flags, step) => {
    await cluster.mark('site');
    await cluster.addSignal(DB);
    await cluster.addNode('node1');
    await cluster.addNode('cp1', { roles: ['control'], ready: false });
    const steps = {
      bootstrap: { playbook: play([], 'cloud'), timeout: 1 },
      cni: { run: 'cni.sh', signal: DB, timeout: 1 },
    };
    const repo = site(steps, { ...KUBEADM, kubeconfig: cluster.kubeconfig });
    repo.write({ 'cni.sh': '' });
    const { failure } = await repo.json('up', '--yes', ...flags);
    expect(failure).toMatchObject({ step, message: expect.stringContaining('is not Ready') });
  });

  it('does not let a stranger in $KUBECONFIG block, or take part in, the making of a cluster', async () => {
    await cluster.mark('other');
    const repo = site({ bootstrap: { playbook: play([trace('$KUBECONFIG')]) } }, KUBEADM);
    repo.env.KUBECONFIG = cluster.kubeconfig;
    expect(await repo.cadastre('up', '--yes')).toMatchObject({
      exitCode: 0,
      stderr: expect.stringMatching('not used'),
    });
    expect(traced(repo)).toEqual([join(repo.home, 'kubeconfigs/site.yaml')]);
  });

  it('tries SSH for a missing kubeconfig, and never takes its absence for no cluster', async () => {
    const repo = site(SHOP, { ...KUBEADM, vars: { ansible_ssh_executable: 'SSH' } });
    const ssh = script(repo, 'ssh', `echo ssh >> ${repo.scratch}/trace; exit 255`);
    repo.write({ 'topologies/site.yaml': repo.read('topologies/site.yaml').replace('SSH', ssh) });
    expect((await repo.json('preview')).steps.map(({ state }) => state)).toEqual([
      'unknown',
      'unknown',
      'unknown',
    ]);
    const { exitCode, stderr } = await repo.cadastre(
      'down',
      '--from',
      'web',
      '--yes',
      '--confirm',
      'site',
    );
    expect(exitCode).toBe(2);
    expect(stderr).toContain('none could be fetched over SSH');
    expect(new Set(traced(repo))).toEqual(new Set(['ssh']));
  });
});
