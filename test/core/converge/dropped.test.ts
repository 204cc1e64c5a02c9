import { expect, it } from 'vitest';
import { KUBERNETES, useCluster } from '../../support/kubernetes/index.ts';
import { describeWith } from '../../support/requirements.ts';
import { ANSIBLE, play, site, trace, traced } from './site.ts';

const TOPOLOGY = 'topologies/site.yaml';
const DOWN = ['down', '--yes', '--confirm', 'site', '--from'];
const CHART = {
  'chart/Chart.yaml': 'apiVersion: v2\nname: web\nversion: 1.0.0\n',
  'chart/templates/map.yaml': 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\n',
};
const WEB = {
  chart: { path: 'chart', namespace: 'default' },
  signal: { kind: 'ConfigMap', namespace: 'default', name: 'web' },
};

const step = (name: string, more = {}) => ({
  playbook: play([trace(name)]),
  destroy: play([trace(`undo-${name}`)]),
  ...more,
});

function drop(repo: ReturnType<typeof site>, ...layers: string[]) {
  const lines = new RegExp(`^  - (?:${layers.join('|')})\\n`, 'gm');
  const text = repo.read(TOPOLOGY).replace(lines, '');
  repo.write({ [TOPOLOGY]: text.replace(/^layers:\n(?! )/m, 'layers: []\n') });
}

describeWith(ANSIBLE, 'down --from a dropped layer', () => {
  it('takes the dropped layers that need it, from playbooks that only Git has, and no other', async () => {
    const repo = site({
      db: step('db', { before: ['kept'] }),
      app: step('app', { needs: ['db'] }),
      kept: step('kept'),
    });
    repo.commit();
    drop(repo, 'db', 'app');
    repo.commit({
      'cadastre.yaml': 'steps:\n  kept: {playbook: plays/kept-playbook.yaml}\n',
      'plays/db-destroy.yaml': null,
    });
    repo.commit({ 'README.md': 'Later.\n' });
    const { exitCode, stderr } = await repo.cadastre(...DOWN, 'db');
    expect(exitCode, String(stderr)).toBe(0);
    expect(traced(repo)).toEqual(['undo-app', 'undo-db']);
    expect(repo.git('status', '--porcelain')).toBe('?? runs/');
  });

  it('finds a layer that a shared file dropped, even if that file has since been renamed', async () => {
    const repo = site({ db: step('db') }, { layers: undefined, extends: 'shared/old.yaml' });
    repo.commit({ 'topologies/shared/old.yaml': 'layers: [db]\n' });
    repo.commit({ 'topologies/shared/old.yaml': 'layers: []\n' });
    expect((await repo.cadastre(...DOWN, 'db', '--check')).exitCode).toBe(0);

    repo.commit({
      'topologies/shared/old.yaml': null,
      'topologies/shared/new.yaml': 'layers: []\n',
      [TOPOLOGY]: repo.read(TOPOLOGY).replace('old.yaml', 'new.yaml'),
    });
    expect(await repo.cadastre(...DOWN, 'db')).toMatchObject({ exitCode: 0 });
    expect(traced(repo)).toEqual(['undo-db']);
  });

  it('refuses a layer that the topology never had', async () => {
    const repo = site({ kept: step('kept'), other: step('other') }, { layers: ['kept'] });
    repo.commit();
    expect((await repo.cadastre(...DOWN, 'other')).stderr).toContain('has no step "other"');
  });

  it('refuses a release that a renamed step has taken over', async () => {
    const repo = site({ web: { chart: WEB.chart } });
    repo.commit(CHART);
    repo.commit({
      'cadastre.yaml': 'steps:\n  shop: {chart: {path: chart, namespace: default, release: web}}\n',
      [TOPOLOGY]: repo.read(TOPOLOGY).replace('- web', '- shop'),
    });
    expect(await repo.cadastre(...DOWN, 'web')).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining('the release default/web, which now belongs to shop'),
    });
  });

  it('says that it did not check a default branch which the clone lacks', async () => {
    const repo = site({ db: step('db') });
    repo.commit();
    drop(repo, 'db');
    repo.git('remote', 'add', 'origin', repo.scratch);
    expect((await repo.cadastre(...DOWN, 'db')).stderr).toContain('there was not checked');
  });

  it('refuses what a layer still needs on the default branch', async () => {
    const repo = site({ db: step('db'), app: step('app', { needs: ['db'] }) });
    repo.commit();
    drop(repo, 'db');
    repo.write({ 'cadastre.yaml': 'steps:\n  app: {playbook: plays/app-playbook.yaml}\n' });
    expect((await repo.cadastre(...DOWN, 'db')).stderr).toContain('db is still needed by app');

    repo.write({ '.git/refs/remotes/origin/main': '' });
    expect((await repo.cadastre(...DOWN, 'db')).stderr).toMatch(/^error: .*broken ref/m);
    expect(traced(repo)).toEqual([]);
  });
});

describeWith([...ANSIBLE, ...KUBERNETES, 'helm'], 'a dropped chart', () => {
  const cluster = useCluster();

  async function installed(commits: boolean, name = 'web') {
    await Promise.all([
      cluster.mark('site'),
      cluster.addNode('cp1', { roles: ['control'] }),
      cluster.addNode('node1'),
    ]);
    const repo = site({ [name]: WEB }, { kubeconfig: cluster.kubeconfig });
    repo.write(CHART);
    if (commits) repo.commit();
    expect(await repo.cadastre('up', '--yes')).toMatchObject({ exitCode: 0 });
    const releases = async () =>
      (await repo.run('helm', ['list', '--short', '--kubeconfig', cluster.kubeconfig])).stdout;
    expect(await releases()).toBe(name);
    drop(repo, name);
    return { repo, releases };
  }

  it('is pending until it is removed, which leaves the topology converged', async () => {
    const { repo, releases } = await installed(true);
    repo.commit();
    await repo.cadastre('up', '--yes');
    const before = await repo.json('status');
    expect(before.items).toContainEqual(
      expect.objectContaining({ subject: 'web', action: 'pending' }),
    );
    expect(await repo.cadastre(...DOWN, 'web')).toMatchObject({ exitCode: 0 });
    expect(await releases()).toBe('');
    const after = await repo.json('status');
    expect(after.items.map(({ subject }) => subject)).not.toContain('web');
    expect(after.convergence.state).toBe('converged');
  });

  // A built-in layer has the second name too.
  it.each(['web', 'logs'])('is removed from its record alone, once %s is deleted', async (name) => {
    const { repo, releases } = await installed(false, name);
    repo.write({ 'cadastre.yaml': null, chart: null });
    const { exitCode, stderr } = await repo.cadastre(...DOWN, name);
    expect(exitCode, String(stderr)).toBe(0);
    expect(await releases()).toBe('');
  });
});
