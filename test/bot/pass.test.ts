import { execFileSync } from 'node:child_process';
import { createServer } from 'node:net';
import { getOctokit } from '@actions/github';
import { createEmulator } from 'emulate';
import { beforeEach, expect, it, onTestFinished } from 'vitest';
import { ObjectCache } from '../../core/systems/github/objects.ts';
import { withNode2 } from '../core/drift/fixtures.ts';
import { runAction } from '../support/action.ts';
import { BotProcess, MANIFEST } from '../support/bot.ts';
import { fakeGitHub } from '../support/github/index.ts';
import { KUBERNETES, useCluster } from '../support/kubernetes/index.ts';
import { describeWith } from '../support/requirements.ts';
import { workspace } from '../support/workspace.ts';
import {
  asDeclared,
  configFor,
  createSite,
  declaring,
  FILE,
  filesFor,
  PROD,
  type TestSite,
} from './site.ts';

const ALPHA = 'undeclared-layer:alpha';

describeWith([...KUBERNETES, 'git', 'kubectl'], 'a pass', () => {
  const k8s = useCluster();
  beforeEach(() => asDeclared(k8s));

  const newSite = async (topology?: string) =>
    createSite(await fakeGitHub(), k8s, 'infra', topology);
  const addNode2 = () => k8s.addNode('node2', { address: '192.0.2.12' });

  async function proposing(): Promise<TestSite> {
    const site = await newSite();
    await site.install('alpha');
    await site.pass();
    return site;
  }

  it('goes on after "Update branch", but not after a merge that brings an edit', async () => {
    const site = await proposing();
    const { repo } = site;
    const pull = site.open('refresh');
    repo.commit('main', { 'README.md': 'Ours.\n' });
    repo.pulls.updateBranch(pull);
    expect(await site.writesOfPass()).toEqual([]);
    await site.install('beta');
    await site.pass();
    expect(repo.read(FILE, pull.pull.head)).toContain('beta');

    repo.commit('main', { 'README.md': 'Still ours.\n' });
    const [merge] = repo.git.log('-1', repo.pulls.updateBranch(pull));
    const edited = repo.commit(pull.pull.head, { [FILE]: declaring('alpha') });
    const theirs = repo.git.writeCommit({ ...merge, tree: repo.git.log('-1', edited)[0].tree });
    repo.setRef(`refs/heads/${pull.pull.head}`, theirs);
    await site.install('gamma');
    await site.pass();
    expect(pull.comments[0].body).toContain('stopped pushing');
    expect(repo.git.mergeBase(theirs, pull.pull.headSha)).toBe(theirs);
  });

  it('replaces a proposal that a rule keeps it from rebuilding, unless an item is unticked', async () => {
    const site = await proposing();
    site.repo.blocksForcePushes = true;
    const first = site.open('refresh');
    await site.install('beta');
    await site.pass();
    expect(first.comments).toMatchObject([{ body: expect.stringContaining('forbids force') }]);
    const second = site.open('refresh');
    expect(site.repo.read(FILE, second.pull.head)).toContain('beta');
    expect(await site.writesOfPass()).toEqual([]);

    site.click(second, 'beta');
    await expect(site.pass()).rejects.toThrow('forbids force pushes');
    expect(site.open('refresh')).toBe(second);
    expect(second.comments.at(-1).body).toContain('do not merge it');
  });

  it('names a branch "cadastre" that is in the way of its own', async () => {
    const site = await newSite();
    site.repo.commit('cadastre', { 'README.md': 'Trying Cadastre.\n' });
    await site.install('alpha');
    await expect(site.pass()).rejects.toThrow('while a branch is named cadastre');
  });

  /** Someone acts just before GitHub answers the next such request. */
  function justBefore({ repo }: TestSite, operation: string, act: () => void): void {
    let due = true;
    repo.github.faults.inject({
      kind: 'server-error',
      on(request) {
        if (due && request.operation === operation) {
          due = false;
          act();
        }
        return false;
      },
    });
  }

  it('costs five requests when idle, and forgets a read that failed', async () => {
    const site = await proposing();
    const { github } = site.repo;
    const cache = new ObjectCache();
    github.faults.inject({ kind: 'server-error', on: 'git/get-blob' });
    await expect(site.pass({ cache })).rejects.toThrow('Server Error');
    await site.pass({ cache });
    await site.pass({ cache });
    github.requests.length = 0;
    await site.pass({ cache });
    expect(github.requests.map(({ method }) => method)).toEqual(Array(5).fill('GET'));
  });

  it('proposes what validates, and puts the rest in one issue', async () => {
    const site = await newSite();
    await Promise.all([
      addNode2(),
      k8s.addNode('cp2', { roles: ['control'], address: '192.0.2.2' }),
    ]);
    await k8s.addSignal({ kind: 'StorageClass', name: 'ceph-block' });
    await site.pass();
    expect(site.overview()).toEqual([
      'refresh open undeclared-node:node2',
      'report open backend:ceph undeclared-node:cp2',
    ]);
    expect(site.repo.read(FILE, site.open('refresh').pull.head)).toBe(withNode2());
    expect(site.open('report').body).toMatch(
      /storage backend.*Node cp2.*Because.*control_plane_lb/s,
    );
  });

  it('keeps the issue on another backend while its probe fails, and closes it once that class is gone', async () => {
    const site = await newSite();
    const storageClass = { kind: 'StorageClass', name: 'ceph-block' };
    await k8s.addSignal(storageClass);
    await site.pass();
    await k8s.remove(storageClass);
    const proxy = await k8s.faultProxy();
    proxy.inject({ match: /storageclasses\?/, answer: 403 });
    await site.pass({ kubeconfig: proxy.kubeconfig });
    expect(site.overview()).toEqual(['report open backend:ceph']);
    await site.pass();
    expect(site.overview()).toEqual(['report closed backend:ceph']);
  });

  it("keeps a cluster's and a registry's words as text", async () => {
    const site = await newSite();
    site.repo.commit('main', {
      'drifts.yaml': 'drifts:\n  - {id: "`@team <b>1", summary: Old, status: resolved}\n',
    });
    await k8s.addNode('gh-7', { address: '@team <b> $(id)' });
    await site.pass();
    const { body, pull } = site.open('refresh');
    expect(body).toContain('adds entry `` `@team <b>2 `` to');
    expect(body).toContain('- [x] Node gh-&#8203;7 (worker)');
    expect(body + site.repo.read(FILE, pull.head)).not.toContain('$(id)');
  });

  it('leaves a proposal alone while the probe that found its drift fails', async () => {
    const site = await proposing();
    const proxy = await k8s.faultProxy();
    proxy.inject({ match: /deployments\/alpha/, answer: 403 });
    await site.pass({ kubeconfig: proxy.kubeconfig });
    expect(site.overview()).toEqual([`refresh open ${ALPHA}`, 'unreadable open layer alpha']);
  });

  it("proposes nothing from another topology's cluster, an example or a broken template", async () => {
    const site = await newSite();
    await Promise.all([site.install('alpha'), k8s.mark('staging')]);
    await site.pass();
    expect(site.open('unreadable').body).toContain('not known to be its own');
    await k8s.mark('prod');
    const artifact = 'artifacts: [{topology: prod, template: env.j2, output: env.txt}]\n';
    site.repo.commit('main', {
      'cadastre.yaml': configFor('infra') + artifact,
      'env.j2': '{{ process.env }}',
    });
    await site.pass();
    expect(site.open('report').body).toContain('cannot be rendered');
    site.repo.commit('main', { [FILE]: null, 'topologies/prod.example.yaml': PROD });
    await expect(site.pass()).rejects.toThrow('is an example');
    expect(site.repo.pulls.all).toEqual([]);
  });

  it('respects a closed issue while its drift lasts, and closes the twin that a replica opened', async () => {
    const site = await newSite(declaring('alpha'));
    await site.pass();
    const first = site.open('report');
    site.repo.issues.open(first, first.author);
    site.repo.issues.open(first, 'someone');
    await site.pass();
    expect(site.threads('report').map(({ state }) => state)).toEqual(['open', 'closed', 'open']);
    site.repo.issues.close(first);
    await site.pass();
    expect(site.threads('report')).toHaveLength(3);
    await site.install('alpha');
    await site.pass();
    await site.uninstall('alpha');
    await site.pass();
    expect(site.threads('report')).toHaveLength(4);
  });

  it('takes a reopened pull request as no longer refused', async () => {
    const site = await proposing();
    const pull = site.open('refresh');
    site.repo.issues.close(pull);
    await site.pass();
    site.repo.issues.reopen(pull);
    await site.pass();
    expect(site.overview()).toEqual([
      `refresh open ${ALPHA}`,
      `accident closed ${ALPHA}`,
      `record closed ${ALPHA}`,
    ]);
  });

  it('records an accident once, and closes its issue when the cluster is mended', async () => {
    const site = await proposing();
    site.repo.issues.close(site.open('refresh'));
    await site.pass();
    site.repo.pulls.merge(site.open('record'));
    await site.pass();
    await site.uninstall('alpha');
    await site.pass();
    expect(site.overview()).toEqual([
      `refresh closed ${ALPHA}`,
      `accident closed ${ALPHA}`,
      `record merged ${ALPHA}`,
    ]);
  });

  it('puts back a marker that was edited away, and refuses one of a later format', async () => {
    const site = await proposing();
    const pull = site.open('refresh');
    site.repo.issues.edit(pull, { body: 'Reworded.' });
    await site.pass();
    expect(site.repo.pulls.all).toEqual([site.open('refresh')]);
    site.repo.issues.edit(pull, { body: pull.body.replace('drift/1', 'drift/2') });
    await expect(site.pass()).rejects.toThrow('Upgrade Cadastre');
  });

  it('loses neither a commit nor a refusal that comes while it writes', async () => {
    const site = await proposing();
    const pull = site.open('refresh');
    await site.install('beta');
    justBefore(site, 'git/create-commit', () =>
      site.repo.commit(pull.pull.head, { 'NOTES.md': 'Mine.\n' }),
    );
    await site.pass();
    expect(site.repo.read('NOTES.md', pull.pull.head)).toBe('Mine.\n');

    site.repo.pulls.merge(pull);
    await site.pass();
    const second = site.open('refresh');
    await site.uninstall('beta');
    justBefore(site, 'issues/create-comment', () => site.repo.issues.close(second));
    await site.pass();
    await site.install('beta');
    await site.pass();
    expect(site.open('accident').body).toContain(`#${second.number}`);
  });

  it.each([
    ['an Enterprise Server', 'GitHub Enterprise', [ALPHA, 'undeclared-layer:beta']],
    ['a person with no account', 'Someone', [ALPHA]],
  ])('tells who has the branch where its commit was committed by %s', async (_who, name, items) => {
    const site = await proposing();
    const { git } = site.repo;
    const { head } = site.open('refresh').pull;
    const [commit] = git.log('-1', head);
    const committer = { ...commit.committer, name, email: 'noreply@example.org' };
    site.repo.setRef(`refs/heads/${head}`, git.writeCommit({ ...commit, committer }));
    await site.install('beta');
    await site.pass();
    expect(site.overview()[0]).toBe(`refresh open ${items.join(' ')}`);
  });

  it("takes no kubeconfig from a pull request's topology, in the Action", async () => {
    const { repo } = await newSite();
    repo.commit('change', { [FILE]: `${PROD}kubeconfig: ${k8s.kubeconfig}\n` });
    repo.pulls.open('change');
    const result = await runAction(repo, {
      event: repo.lastEvent('pull_request'),
      inputs: { command: 'refresh' },
    });
    expect(result).toMatchObject({
      exitCode: 2,
      summary: expect.stringContaining('No kubeconfig is named'),
    });
  });

  it('does not repeat a proposal that is merged while it reads', async () => {
    const site = await proposing();
    justBefore(site, 'repos/list-commits', () => site.repo.pulls.merge(site.open('refresh')));
    await site.pass();
    expect(site.overview()).toEqual([`refresh merged ${ALPHA}`]);
  });

  it("keeps a replica's proposal for drift that came after it read the cluster", async () => {
    const site = await proposing();
    await site.uninstall('alpha');
    const install = ['create', 'deployment', 'alpha', '--namespace=infra', '--image=none'];
    justBefore(site, 'issues/list-for-repo', () =>
      execFileSync('kubectl', [`--kubeconfig=${k8s.kubeconfig}`, ...install]),
    );
    await site.pass();
    expect(site.overview()).toEqual([`refresh open ${ALPHA}`]);
  });

  it('never prunes what was declared after the last converged run', async () => {
    const site = await newSite(declaring('alpha'));
    const { repo } = site;
    const record = {
      format: 1,
      id: 'run',
      command: 'up',
      topology: 'prod',
      target_kind: 'prod',
      fingerprint: 'v1:other',
      commit: repo.branches.get('main'),
      started: '2026-01-01T00:00:00Z',
      asked: {},
      whole: true,
      status: 'passed',
      layers: ['alpha'],
      steps: [],
    };
    repo.commit('cadastre/runs', { 'converged/prod.json': JSON.stringify(record) });
    repo.commit('main', { [FILE]: declaring('alpha', 'beta') });
    await site.pass({ prune: new Set(['prod']) });
    expect(site.overview()).toEqual([
      'prune open missing-layer:alpha',
      'report open missing-layer:alpha',
    ]);
  });

  it('works in a folder, and keeps the encoding of a file', async () => {
    const site = await newSite();
    const utf16 = (text: string) => Buffer.from(`\ufeff${text}`, 'utf16le');
    site.repo.commit('main', { [`site/${FILE}`]: utf16(PROD) });
    await addNode2();
    await site.pass({ folder: 'site' });
    await site.pass();
    const [inFolder, atRoot] = site.repo.pulls.opened.map(({ pull }) => pull.head);
    expect(site.repo.git.blob(`${inFolder}:site/${FILE}`)).toEqual(utf16(withNode2()));
    expect(site.repo.read(FILE, inFolder)).toBe(PROD);
    expect(site.repo.read(FILE, atRoot)).toBe(withNode2());
  });

  it("is the Action's refresh command", async () => {
    const site = await newSite();
    const { repo } = site;
    await addNode2();
    const token = repo.github.token({
      login: repo.github.app.login,
      permissions: MANIFEST.default_permissions,
    });
    const run = (inputs: object = {}) =>
      runAction(repo, {
        token,
        event: { name: 'schedule', payload: {} },
        inputs: { command: 'refresh', kubeconfig: k8s.kubeconfig, ...inputs },
      });

    expect((await run({ 'dry-run': 'true' })).summary).toContain(
      'open the pull request "prod: Add node node2"',
    );
    expect(site.writes).toEqual([]);
    const result = await run();
    expect(result).toMatchObject({
      exitCode: 0,
      annotations: [],
      outputs: { verdict: 'pass', topologies: '["prod"]' },
    });
    expect(result.summary).toContain('#1 proposes the additions');
    await k8s.mark('staging');
    expect(await run()).toMatchObject({ exitCode: 1, outputs: { verdict: 'fail' } });
    expect(site.overview()).toEqual([
      'refresh open undeclared-node:node2',
      'unreadable open cluster',
    ]);
  });

  it('makes one proposal on the emulate package, which we did not write', async () => {
    const permissions = MANIFEST.default_permissions;
    const installations = [
      { installation_id: 100, account: 'example', repository_selection: 'all' },
    ];
    const port = await freePort();
    const url = `http://127.0.0.1:${port}`;
    const emulator = await createEmulator({
      service: 'github',
      port,
      baseUrl: url,
      seed: {
        tokens: { owner: { login: 'example', scopes: ['repo'] } },
        github: {
          users: [{ login: 'example' }],
          repos: [{ owner: 'example', name: 'infra', auto_init: true }],
          apps: [{ app_id: 7, slug: 'cadastre', name: 'Cadastre', permissions, installations }],
        },
      },
    });
    onTestFinished(() => emulator.close());
    const { repos, pulls } = getOctokit('owner', { baseUrl: url }).rest;
    const infra = { owner: 'example', repo: 'infra' };
    for (const [path, text] of Object.entries(await filesFor('infra'))) {
      const content = Buffer.from(text).toString('base64');
      await repos.createOrUpdateFileContents({ ...infra, path, content, message: `Add ${path}` });
    }
    await addNode2();

    const key = emulator.generatedSecrets.find(
      ({ kind }) => kind === 'github.app_private_key',
    ).value;
    const bot = new BotProcess(workspace().scratch, {
      config: {
        interval: '1d',
        repositories: { 'example/infra': { topologies: { prod: k8s.kubeconfig } } },
      },
      env: { APP_ID: '7', PRIVATE_KEY: key, WEBHOOK_SECRET: 'unused', GITHUB_API_URL: url },
    });
    onTestFinished(async () => void (await bot.stop()));
    // One pass only: unlike GitHub, it lists no pull request among the issues.
    await bot.logged({ msg: 'Pass ended' });
    expect(bot.matching({ level: 'error' })).toEqual([]);
    expect(bot.matching({ msg: 'Wrote to GitHub' }).map(({ action }) => action)).toEqual([
      'push cadastre/refresh/prod-1',
      'open the pull request "prod: Add node node2"',
    ]);
    const [pull] = (await pulls.list(infra)).data;
    const { data } = await repos.getContent({ ...infra, path: FILE, ref: pull.head.sha });
    expect(Buffer.from(data.content, 'base64').toString()).toBe(withNode2());
  });
});

async function freePort(): Promise<number> {
  const server = createServer();
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}
