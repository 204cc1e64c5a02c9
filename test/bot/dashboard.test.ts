import { join } from 'node:path';
import { beforeEach, expect, it, onTestFinished, vi } from 'vitest';
import { readOverview } from '../../bot/dashboard/overview.ts';
import { dashboardText } from '../../bot/dashboard/wording.ts';
import { Git } from '../../core/base/git/git.ts';
import { commitTree } from '../../core/base/git/trees.ts';
import { openRepository } from '../../core/model/repository/repository.ts';
import { benchInputs, playbooksDigest } from '../../core/proof/playbooks.ts';
import { newRunId } from '../../core/runs/id.ts';
import type { RunRecord } from '../../core/runs/record.ts';
import { revisionOf, validTopology } from '../../core/runs/revision.ts';
import { recordFile } from '../../core/runs/store.ts';
import { ObjectCache } from '../../core/systems/github/objects.ts';
import { daysAgo, proof, run } from '../action/pipelines/site.ts';
import { imageIn, MANIFEST, startBot } from '../support/bot.ts';
import { fakeGitHub, MAINTAINER } from '../support/github/index.ts';
import { KUBERNETES, useCluster } from '../support/kubernetes/index.ts';
import { describeWith } from '../support/requirements.ts';
import { workspace } from '../support/workspace.ts';
import { asDeclared, createSite, declaring, FILE, PROD, type TestSite } from './site.ts';

const FAILED = {
  status: 'failed',
  whole: false,
  steps: [{ name: 'alpha', status: 'failed' }],
  failure: { step: 'alpha', message: 'No.' },
} satisfies Partial<RunRecord>;

/** The default branch as a clone reads it, so that the bot's digests are held against git's. */
async function cloned({ repo }: TestSite) {
  const clone = workspace();
  clone.git('init');
  clone.git('fetch', repo.git.folder, 'main');
  return openRepository(await commitTree(new Git(clone.root, clone.env), 'FETCH_HEAD'));
}

function publish({ repo }: TestSite, record: RunRecord): string {
  const id = newRunId(record.topology, record.command, new Date(record.started));
  const { name, text } = recordFile({ ...record, id });
  repo.commit('cadastre/runs', { [`runs/${name}`]: text });
  return `runs/${name}`;
}

async function install(site: TestSite, days: number, fields: Partial<RunRecord> = {}) {
  const revision = await revisionOf(await cloned(site), 'prod');
  const commit = site.repo.branches.get('main');
  return publish(site, run({ ...revision, commit, started: daysAgo(days), ...fields }));
}

async function prove(site: TestSite, days: number) {
  const repository = await cloned(site);
  const topology = validTopology(repository, 'prod');
  const binding = {
    fingerprint: (await revisionOf(repository, 'prod')).fingerprint,
    playbooks: await playbooksDigest(repository, topology),
    inputs: await benchInputs(repository, topology),
  };
  publish(site, proof({ ...binding, started: daysAgo(days) }));
}

function passOf(site: TestSite, options = {}) {
  return site.writesOfPass({
    dashboard: async (...read) => dashboardText(await readOverview(...read)),
    ...options,
  });
}

function rowIn(text: string, name = 'prod'): string {
  const line = text.split('\n').find((each) => each.startsWith(`| \`${name}\``));
  return line.slice(`| \`${name}\` | `.length, -' |'.length).replace(/^1\.\d+\.\d+/, 'V');
}

async function rowOf(site: TestSite, options = {}): Promise<string> {
  await passOf(site, options);
  return rowIn(site.open('dashboard').body);
}

describeWith([...KUBERNETES, 'git'], 'the dashboard', () => {
  const k8s = useCluster();
  beforeEach(() => asDeclared(k8s));

  async function newSite() {
    const site = await createSite(await fakeGitHub(), k8s, 'infra', declaring('alpha'));
    await site.install('alpha');
    return site;
  }

  it('follows installs, proofs, drift and proposals in one issue', async () => {
    const site = await newSite();
    expect(await rowOf(site)).toBe('V | never converged | none | ok | not proven | none');

    await install(site, 3);
    await prove(site, 3);
    expect(await rowOf(site)).toBe('V | converged | none | ok | proven | none');
    expect(await passOf(site)).toEqual([]);

    await site.install('beta');
    site.repo.commit('main', { 'layer.yaml': '[] # edited\n' });
    const row = await rowOf(site);
    const { number } = site.open('refresh');
    expect(row).toBe(`V | behind | 1 difference | ok | stale | #${number}`);
    expect(site.open('dashboard').body).toContain('Changed: the files of alpha.');

    await install(site, 2, FAILED);
    site.repo.commit('main', { 'layer.yaml': '[]\n' });
    expect(await rowOf(site)).toContain('| failed |');
    expect(site.threads('dashboard')).toHaveLength(1);
  });

  it.each([
    ['down', { command: 'down', whole: false }, 'undone'],
    ['restore', { command: 'restore', ...FAILED, status: 'passed' }, 'behind'],
    ['backup', { command: 'backup', whole: false }, 'converged'],
    ['up of another topology', { topology: 'prod-2', ...FAILED }, 'converged'],
  ] as const)('counts a later %s as the command line does', async (_, fields, state) => {
    const site = await newSite();
    await install(site, 3);
    await install(site, 2, fields);
    expect(await rowOf(site)).toContain(`| ${state} |`);
  });

  it('reads every folder of records, and does not pass over one that was renamed', async () => {
    const site = await newSite();
    const config = `${site.repo.read('cadastre.yaml')}\nhistory: [runs, laptop]\n`;
    site.repo.commit('main', { 'cadastre.yaml': config });
    await install(site, 3);
    const down = run({ command: 'down', whole: false, started: daysAgo(2) });
    site.repo.commit('main', { 'laptop/teardown.json': JSON.stringify(down) });
    expect(await rowOf(site)).toContain('| undone |');
  });

  it('gives no good news of what it cannot read', async () => {
    const site = await newSite();
    await install(site, 3);
    const later = await install(site, 2, FAILED);
    site.repo.commit('cadastre/runs', { [later]: '{' });
    site.repo.commit('main', { 'topologies/lab.yaml': PROD });
    const proxy = await k8s.faultProxy();
    proxy.inject({ match: /./, answer: 403 });

    const row = await rowOf(site, { kubeconfig: proxy.kubeconfig });
    expect(row).toBe('unknown | unknown | unknown | unknown | not proven | none');
    const { body } = site.open('dashboard');
    expect(rowIn(body, 'lab')).toBe(
      'not watched | never converged | not watched | not watched | not proven | not watched',
    );
    expect(body).not.toContain('127.0.0.1');

    site.repo.commit('main', { [FILE]: 'nodes: 3\n' });
    await expect(passOf(site)).rejects.toThrow();
    expect(rowIn(site.open('dashboard').body)).toBe(Array(6).fill('unknown').join(' | '));
  });

  it('reads no record that is too old to matter, and none twice', async () => {
    const site = await newSite();
    const old = await install(site, 400);
    site.repo.commit('cadastre/runs', { [old]: '{' });
    await prove(site, 40);
    await install(site, 3);
    const cache = new ObjectCache();
    expect(await rowOf(site, { cache })).toBe('V | converged | none | ok | not proven | none');

    const { requests } = site.repo.github;
    const before = requests.length;
    await passOf(site, { cache });
    expect(requests.slice(before).filter(({ path }) => /git\/(blobs|trees)/.test(path))).toEqual(
      [],
    );
  });

  it('dates itself daily, comes back if closed, and goes when it is no longer asked for', async () => {
    const site = await newSite();
    await passOf(site);
    vi.setSystemTime(Date.now() + 86_400_000);
    onTestFinished(() => void vi.useRealTimers());
    expect(await passOf(site)).toEqual(['issues/update']);

    site.repo.issues.close(site.open('dashboard'));
    await passOf(site);
    // A workflow's pass knows nothing of the bot's configuration.
    expect(await site.writesOfPass()).toEqual([]);
    expect(site.threads('dashboard').map(({ state }) => state)).toEqual(['closed', 'open']);

    await site.pass({ dashboard: async () => undefined });
    expect(site.threads('dashboard').map(({ state }) => state)).toEqual(['closed', 'closed']);
  });

  it("is kept by the bot's image, which hears of a new run and answers /cadastre status", async () => {
    const site = await newSite();
    const { github, fullName, issues } = site.repo;
    github.app.install([fullName], MANIFEST.default_permissions);
    const served = { dashboard: true, topologies: { prod: k8s.kubeconfig } };
    const bot = await startBot(github, {
      config: { interval: '1d', repositories: { [fullName]: served } },
      program: join(imageIn(github.folder), 'dist/cadastre-bot.js'),
    });
    onTestFinished(async () => void (await bot.stop()));
    github.webhooks.automatic = false;
    github.webhooks.url = bot.webhookUrl;
    await bot.logged({ msg: 'Pass ended' });

    await install(site, 1);
    await github.webhooks.deliver(site.repo.lastEvent('push'));
    await bot.logged({ msg: 'Pass ended' }, 2);
    const dashboard = site.open('dashboard');
    expect(rowIn(dashboard.body)).toBe('V | converged | none | ok | not proven | none');

    issues.comment(dashboard, '/cadastre status', MAINTAINER);
    await github.webhooks.deliver(site.repo.lastEvent('issue_comment'));
    await bot.logged({ msg: 'Command ended' });
    expect(rowIn(dashboard.comments.at(-1).body)).toBe(rowIn(dashboard.body));

    site.repo.commit('main', { 'topologies/lab.yaml': PROD });
    issues.comment(dashboard, '/cadastre status lab', MAINTAINER);
    await github.webhooks.deliver(site.repo.lastEvent('issue_comment'));
    await bot.logged({ msg: 'Command ended' }, 2);
    expect(dashboard.comments.at(-1).body).toContain('| `lab` | not watched |');
  });
});
