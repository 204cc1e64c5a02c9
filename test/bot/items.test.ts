import { beforeEach, describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { withNode2 } from '../core/drift/fixtures.ts';
import { runAction } from '../support/action.ts';
import { fakeGitHub } from '../support/github/index.ts';
import { KUBERNETES, useCluster } from '../support/kubernetes/index.ts';
import { describeWith } from '../support/requirements.ts';
import { asDeclared, configFor, createSite, FILE, PROD, type TestSite } from './site.ts';

const NODE2 = 'undeclared-node:node2';
const ALPHA = 'undeclared-layer:alpha';
const BETA = 'undeclared-layer:beta';

function entries({ repo }: TestSite, revision = 'main') {
  return parse(repo.read('drifts.yaml', revision) ?? '')?.drifts ?? [];
}

function accepted(site: TestSite, revision?: string): string[] {
  return entries(site, revision).flatMap(({ items }) => items);
}

async function expectIdle(site: TestSite): Promise<void> {
  expect(await site.writesOfPass()).toEqual([]);
}

describeWith([...KUBERNETES, 'git'], 'a proposal, item by item', () => {
  const k8s = useCluster();
  beforeEach(() => asDeclared(k8s));

  /** A proposal of the node node2 and the layer alpha. */
  async function proposing(config?: string) {
    const site = await createSite(await fakeGitHub(), k8s, 'infra');
    if (config) site.repo.commit('main', { 'cadastre.yaml': config });
    await Promise.all([site.install('alpha'), k8s.addNode('node2', { address: '192.0.2.12' })]);
    await site.pass();
    const pull = site.open('refresh');
    return { site, repo: site.repo, pull, head: pull.pull.head };
  }

  it('leaves out what is unticked, and raises it again after the merge', async () => {
    const { site, repo, pull, head } = await proposing();
    const review = () =>
      runAction(repo, { event: repo.lastEvent('pull_request'), inputs: { 'dry-run': 'true' } });
    site.click(pull, 'Layer alpha');
    const early = await review();
    expect(early.outputs.verdict).toBe('fail');
    expect(JSON.stringify(early.annotations)).toContain(`unticked: ${ALPHA}. Wait`);
    await site.pass();
    expect((await review()).outputs.verdict).toBe('pass');
    expect(pull).toMatchObject({ title: 'prod: Add node node2', comments: [] });
    expect(pull.body).toMatch(/- \[x\] Node node2.*- \[ \] Layer alpha/s);
    expect([repo.read(FILE, head), accepted(site, head)]).toEqual([withNode2(), [NODE2]]);
    await expectIdle(site);

    await site.uninstall('alpha');
    await site.pass();
    await site.install('alpha', 'beta');
    await site.pass();
    expect(accepted(site, head)).toEqual([NODE2, BETA]);

    repo.pulls.merge(pull);
    await site.pass();
    expect(site.overview().slice(1)).toEqual([`refresh open ${ALPHA}`]);
  });

  it('holds nothing while every box is unticked, and takes an item back when it is ticked', async () => {
    const { site, repo, pull, head } = await proposing();
    site.click(pull, 'is not declared');
    await site.pass();
    expect(pull.state).toBe('open');
    expect(repo.git.run(['diff', '--name-only', 'main', head])).toBe('');
    await expectIdle(site);
    site.click(pull, 'Layer alpha');
    await site.pass();
    expect(accepted(site, head)).toEqual([ALPHA]);
  });

  it('heeds only people with write access, whoever edited last', async () => {
    const { site, repo, pull, head } = await proposing();
    repo.collaborators.set('triager', 'triage').set('helper', 'admin');
    for (const by of ['triager', 'helper[bot]']) {
      site.click(pull, 'Layer alpha', by);
      repo.issues.edit(pull, { body: `${pull.body}\nA note by a maintainer.` });
      await site.pass();
      expect(pull.body).toContain('- [x] Layer alpha');
      expect(accepted(site, head)).toEqual([NODE2, ALPHA]);
    }
    expect(pull.comments).toMatchObject([{ body: expect.stringContaining('write access') }]);

    site.click(pull, 'Layer alpha');
    site.click(pull, 'Node node2', 'triager');
    await site.pass();
    expect(accepted(site, head)).toEqual([NODE2]);
    await expectIdle(site);
  });

  it('keeps a click that comes while it writes', async () => {
    const { site, repo, pull, head } = await proposing();
    await site.install('beta');
    let isDue = true;
    repo.github.faults.inject({
      kind: 'server-error',
      on({ operation }) {
        if (isDue && operation === 'git/update-ref') {
          isDue = false;
          site.click(pull, 'Layer alpha');
        }
        return false;
      },
    });
    await site.pass();
    expect(accepted(site, head)).toEqual([NODE2, BETA]);
  });

  it('does not bring in an unticked or refused layer through one that needs it', async () => {
    const config = configFor('infra').replace('beta: {', 'beta: {needs: [alpha], ');
    const { site, repo, pull, head } = await proposing(config);
    site.click(pull, 'Layer alpha');
    await site.install('beta');
    await site.pass();
    expect(repo.read(FILE, head)).toBe(withNode2());
    expect(pull.body).toMatch(/left out too.*beta can only go with undeclared-layer:alpha/s);

    const accident = { id: 'D1', topology: 'prod', summary: 'No', items: [ALPHA], issue: '#9' };
    repo.commit('main', {
      'drifts.yaml': JSON.stringify({ drifts: [{ ...accident, status: 'open' }] }),
    });
    await site.pass();
    expect(site.overview()).toEqual([`refresh open ${NODE2}`, `report open ${BETA}`]);
  });

  it('says so when a proposal is merged before it has seen a click', async () => {
    const { site, repo, pull } = await proposing();
    site.click(pull, 'Layer alpha');
    repo.pulls.merge(pull);
    await site.pass();
    expect(site.overview().slice(1)).toEqual([`unticked open ${ALPHA}`]);
    await expectIdle(site);
    repo.commit('main', { [FILE]: withNode2() });
    await site.pass();
    expect(site.overview().slice(1)).toEqual([`unticked closed ${ALPHA}`]);
  });

  describe('with an item taken out of its branch', () => {
    it('corrects the entry on the branch, and keeps the commit of the person', async () => {
      const { site, repo, pull, head } = await proposing();
      const theirs = repo.commit(head, { [FILE]: withNode2() });
      await site.pass();
      expect(repo.git.log('-1', head)[0].parents).toEqual([theirs]);
      expect(entries(site, head)).toMatchObject([
        { summary: 'Add node node2', items: [NODE2], diff: expect.not.stringContaining('alpha') },
      ]);
      await expectIdle(site);
      repo.pulls.merge(pull);
      await site.pass();
      expect(site.overview().slice(1)).toEqual([`refresh open ${ALPHA}`]);
    });

    it('reads the branch with the shared file that its topology extends', async () => {
      const { site, repo, head } = await proposing();
      const own = `extends: ../shared.yaml\n${withNode2()}`;
      repo.commit(head, { [FILE]: own, 'shared.yaml': 'vars: {zone: a}\n' });
      await site.pass();
      expect(entries(site, head)).toMatchObject([{ items: [NODE2] }]);
    });

    it('takes the entry out if no item is left', async () => {
      const { site, repo, head } = await proposing();
      repo.commit(head, { [FILE]: PROD });
      await site.pass();
      expect(entries(site, head)).toEqual([]);
      await expectIdle(site);
    });

    it.each(['merge', 'squash', 'rebase'] as const)(
      'still has it as drift after an early %s, and corrects the registry',
      async (method) => {
        const { site, repo, pull, head } = await proposing();
        repo.commit(head, { [FILE]: `${repo.read(FILE, head)}# Looked at.\n` });
        repo.commit(head, { [FILE]: withNode2() });
        repo.pulls.merge(pull, undefined, method);
        await site.pass();
        expect(site.overview().slice(1)).toEqual([
          `refresh open ${ALPHA}`,
          `correction open ${ALPHA}`,
        ]);
        await expectIdle(site);
        repo.pulls.merge(site.open('correction'));
        expect(accepted(site)).toEqual([NODE2]);
      },
    );

    it('takes a removal after the merge for pending, and corrects nothing', async () => {
      const { site, repo, pull } = await proposing();
      repo.pulls.merge(pull, undefined, 'rebase');
      repo.commit('main', { [FILE]: withNode2() });
      await expectIdle(site);
    });
  });

  it('carries labels, and warns of a chart that the next install would refuse', async () => {
    const chart = 'chart: {path: charts/alpha, namespace: infra, release: first}';
    const site = await createSite(await fakeGitHub(), k8s, 'infra');
    site.repo.commit('main', {
      'cadastre.yaml': configFor('infra').replace('playbook: layer.yaml', chart),
      'charts/alpha/Chart.yaml': 'apiVersion: v2\nname: alpha\nversion: 1.0.0\n',
    });
    await site.install('alpha');
    await site.pass();
    const pull = site.open('refresh');
    expect(pull.labels).toEqual(['cadastre:drift', 'cadastre:refresh', 'cadastre:breaks-install']);
    expect(pull.body).toContain('add first to layer_take_over');

    site.repo.issues.label(pull, 'ours');
    site.repo.commit('main', { [FILE]: `${PROD}vars: {layer_take_over: [first]}\n` });
    await site.pass();
    expect(pull.labels).toEqual(['cadastre:drift', 'cadastre:refresh', 'ours']);
    expect(pull.body).not.toContain('next install');
    await expectIdle(site);
  });
});
