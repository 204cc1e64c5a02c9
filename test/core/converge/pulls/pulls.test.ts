// One cluster: w1 runs a pod that nothing would make again, and w2 runs nothing. The
// release web holds a claim.
import { join } from 'node:path';
import { getOctokit } from '@actions/github';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { type ImpactPassOptions, runImpactPass } from '../../../../core/converge/pulls/pass.ts';
import { ObjectCache } from '../../../../core/systems/github/objects.ts';
import { Hub } from '../../../action/pipelines/hub.ts';
import { run } from '../../../action/pipelines/site.ts';
import { runAction } from '../../../support/action.ts';
import { MANIFEST, startBot } from '../../../support/bot.ts';
import { FakeGitHub, type FakeRepository, fakeGitHub } from '../../../support/github/index.ts';
import type { Permissions, PullRequest } from '../../../support/github/model.ts';
import type { Files } from '../../../support/github/repository.ts';
import { KUBERNETES, useCluster } from '../../../support/kubernetes/index.ts';
import { describeWith } from '../../../support/requirements.ts';
import { onTerminal } from '../../../support/terminal.ts';
import { workspace } from '../../../support/workspace.ts';

interface PassOptions extends ImpactPassOptions {
  readonly kubeconfig?: string;
  readonly permissions?: Permissions;
  readonly folder?: string;
}

const FILE = 'topologies/prod.yaml';
const LOST_POD = 'Pod/shop/debug';

function retiring(...names: string[]): string {
  const worker = (name: string): string =>
    `  - name: ${name}\n    roles: [worker]\n${names.includes(name) ? '    retire: true\n' : ''}`;
  return `storage: {backend: local-path}
exposition: {mode: nodeport}
kubernetes: {version: 1.34.3}
nodes:
  - {name: cp1, roles: [control, worker]}
${worker('w1')}${worker('w2')}`;
}

function propose(repo: FakeRepository, files: Files, { fork = '', by = 'maintainer' } = {}) {
  const branch = `${by.endsWith('[bot]') ? 'cadastre/' : ''}change-${repo.events.length}`;
  repo.commit(branch, files);
  return repo.pulls.open(branch, { fork: fork || undefined }, by);
}

/** What Cadastre shows on a pull request. */
function shown(repo: FakeRepository, { comments, pull }: PullRequest) {
  return {
    comments: comments.map(({ body }) => body).filter((body) => /^<!-- cadastre:impact/.test(body)),
    statuses: repo.automation
      .statusesOf(pull.headSha)
      .map(({ context, state, description }) => `${context}, ${state}, ${description}`),
  };
}

function saying(text: string | RegExp, status: string) {
  return { comments: [expect.stringMatching(text)], statuses: [expect.stringContaining(status)] };
}

const NOTHING = { comments: [], statuses: [] };

const SHARED = 'topologies/shared/site.yaml';
const EXTENDING = {
  [FILE]: retiring().replace(/^kubernetes:.*/m, 'extends: shared/site.yaml'),
  [SHARED]: 'kubernetes: {version: 1.34.3}\n',
};
const SHARED_UPGRADE = { [SHARED]: 'kubernetes: {version: 1.34.9}\n' };

describeWith([...KUBERNETES, 'git', 'python3'], 'where people see the impact', () => {
  const k8s = useCluster({ reset: false });
  const github = new FakeGitHub();

  beforeAll(async () => {
    await Promise.all([
      github.start(),
      k8s.mark('prod'),
      k8s.addNode('cp1', { roles: ['control', 'worker'] }),
      k8s.addNode('w1'),
      k8s.addNode('w2'),
    ]);
    const annotations = {
      'meta.helm.sh/release-name': 'web',
      'meta.helm.sh/release-namespace': 'web',
    };
    await k8s.put({
      kind: 'PersistentVolumeClaim',
      metadata: { namespace: 'web', name: 'data', annotations },
      spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
    });
    const owner = { kind: 'Pod', namespace: 'shop', name: 'debug' };
    await k8s.addPod(owner, { phase: 'Running' }, { name: 'debug', spec: { nodeName: 'w1' } });
  });
  afterAll(() => github.stop());

  function repository(files: Files = {}) {
    const name = `example/site-${github.repositories.size}`;
    return github.createRepository(name, { [FILE]: retiring(), ...files });
  }

  /** A pass in this process, with a client that does not pace its writes. Returns those. */
  async function pass(repo: FakeRepository, options: PassOptions = {}) {
    const { kubeconfig = k8s.kubeconfig, permissions = MANIFEST.default_permissions } = options;
    const { login } = github.app;
    const site = {
      github: getOctokit(github.token({ login, permissions }), { baseUrl: github.url }),
      repository: { owner: repo.owner, repo: repo.name },
      login,
      folder: options.folder ?? '',
      env: {},
      cache: new ObjectCache(),
    };
    const before = github.writes.length;
    const watched = [{ topology: 'prod', kubeconfig }];
    const { outcomes } = await runImpactPass(site, watched, options);
    for (const outcome of outcomes) if ('error' in outcome) throw outcome.error;
    return github.writes
      .slice(before)
      .filter(({ path }) => path.startsWith(`/repos/${repo.fullName}/`))
      .map(({ operation }) => operation);
  }

  describe('a pass', () => {
    it('keeps one comment and one status, and writes only what changes', async () => {
      const repo = repository();
      const request = propose(repo, { [FILE]: retiring('w1') });
      const push = (files: Files) => repo.commit(request.pull.head, files);
      await pass(repo);
      expect(shown(repo, request)).toEqual(
        saying(
          new RegExp(`retire w1.*${LOST_POD}.* \\d\\d:\\d\\d UTC.*${request.pull.headSha}`, 's'),
          'Cadastre impact, failure, prod: blocked',
        ),
      );
      expect(await pass(repo)).toEqual([]);

      push({ 'README.md': 'Ours.\n' });
      repo.issues.comment(request, request.comments[0].body, github.app.login);
      expect(await pass(repo)).toEqual(['issues/delete-comment', 'repos/create-commit-status']);

      push({ [FILE]: retiring('w2') });
      await pass(repo);
      expect(shown(repo, request)).toEqual(saying('retire w2', 'success, prod: clear'));

      push({ [FILE]: retiring() });
      await pass(repo);
      expect(shown(repo, request)).toEqual(saying('no longer changes', 'success'));
    });

    it('judges the merge with the default branch as it is now, and not the head', async () => {
      const repo = repository();
      const request = propose(repo, { [FILE]: retiring('w2') });
      repo.commit('main', { [FILE]: retiring('w1') });
      await pass(repo);
      expect(shown(repo, request)).toEqual(saying(/retire w1 and w2.*debug/s, 'blocked'));

      repo.commit('main', { [FILE]: `${retiring()}    maintenance: true\n` });
      await pass(repo);
      expect(shown(repo, request)).toEqual(saying('conflict', 'error, prod: unknown'));
    });

    it('answers for a change to a shared file alone, with the merged settings', async () => {
      const repo = repository(EXTENDING);
      const upgrade = propose(repo, SHARED_UPGRADE);
      const deleted = propose(repo, { [SHARED]: null });
      await pass(repo);
      expect(shown(repo, upgrade)).toEqual(saying(/upgrade cp1, w1 and w2.*debug/s, 'blocked'));
      expect(shown(repo, deleted)).toEqual(saying('It has errors', 'unknown'));

      repo.commit('main', { [SHARED]: 'kubernetes: {version: 1.34.4}\n' });
      await pass(repo);
      expect(shown(repo, upgrade)).toEqual(saying('conflict', 'unknown'));
    });

    it('does not pass over a shared file of a topology that has errors already', async () => {
      const repo = repository({ ...EXTENDING, [FILE]: `${EXTENDING[FILE]}storgae: {}\n` });
      const request = propose(repo, SHARED_UPGRADE);
      await pass(repo);
      expect(shown(repo, request)).toEqual(saying('It has errors', 'unknown'));
    });

    it('says unknown, and never clear, for what it cannot judge', async () => {
      const chart = {
        'cadastre.yaml': 'steps: {web: {chart: {path: web, namespace: web}}}\n',
        'web/Chart.yaml': 'apiVersion: v2\nname: web\nversion: 1.0.0\n',
      };
      const repo = repository({ ...chart, [FILE]: `layers: [web]\n${retiring()}` });
      const invalid = propose(repo, { [FILE]: `${retiring('w2')}storgae: {}\n` });
      const deleted = propose(repo, { [FILE]: null });
      const unrendered = propose(repo, { 'web/values.yaml': 'persistence: false\n' });
      const elsewhere = propose(repo, { [FILE]: `layers: [web]\n${retiring('w2')}` });
      await pass(repo);
      expect(shown(repo, invalid)).toEqual(saying('It has errors', 'unknown'));
      expect(shown(repo, deleted)).toEqual(saying('no such topology', 'unknown'));
      expect(shown(repo, unrendered)).toEqual(saying(/web.data.*not be rendered/, 'unknown'));
      expect(shown(repo, elsewhere)).toEqual(saying('retire w2', 'clear'));
    });

    it("sees a chart change through a link, even one that leaves the site's folder", async () => {
      const repo = repository({
        [`infra/${FILE}`]: `layers: [web]\n${retiring()}`,
        'infra/cadastre.yaml': 'steps: {web: {chart: {path: web, namespace: web}}}\n',
        'infra/v1/Chart.yaml': 'apiVersion: v2\nname: web\nversion: 1.0.0\n',
        'infra/v2/Chart.yaml': 'apiVersion: v2\nname: web\nversion: 2.0.0\n',
        'common/claim.yaml': 'kind: PersistentVolumeClaim\n',
      });
      const links = {
        'infra/web': 'v1',
        'infra/v1/templates/common': '../../../common',
        'infra/v1/loop': '.',
        'infra/v1/outside': '/nowhere',
      };
      repo.commit('main', links, { asLinks: true });
      repo.commit('relink', { 'infra/web': 'v2' }, { asLinks: true });
      const requests = [
        repo.pulls.open('relink'),
        propose(repo, { 'common/claim.yaml': '' }),
        propose(repo, { 'README.md': 'Ours.\n' }),
      ];
      await pass(repo, { folder: 'infra' });
      const unknown = saying(/web.data.*not be rendered/, 'unknown');
      expect(requests.map((each) => shown(repo, each))).toEqual([unknown, unknown, NOTHING]);
    });

    it("uses only its own kubeconfig, and keeps that one's faults out of the comment", async () => {
      const repo = repository();
      const request = propose(repo, { [FILE]: `kubeconfig: ${k8s.kubeconfig}\n${retiring('w2')}` });
      await pass(repo, { kubeconfig: join(github.folder, 'private-path') });
      expect(shown(repo, request)).toEqual(saying('cannot be read', 'error, prod: unknown'));
      expect(request.comments[0].body).not.toContain('private-path');

      const kubeconfig = await k8s.userWith([
        { apiGroups: [''], resources: ['nodes', 'configmaps'], verbs: ['get', 'list'] },
      ]);
      await pass(repo, { kubeconfig });
      expect(shown(repo, request)).toEqual(saying('lacks the right to list pods', 'unknown'));

      const proxy = await k8s.faultProxy();
      proxy.inject({ match: /\/pods\?/, answer: 400 });
      await pass(repo, { kubeconfig: proxy.kubeconfig });
      expect(shown(repo, request)).toEqual(saying('list pods failed', 'unknown'));
      expect(request.comments[0].body).not.toContain('127.0.0.1');
    });

    it("refuses another topology's cluster, whatever the pull request calls itself", async () => {
      const repo = repository({ [FILE]: `catalog: {terrain: local}\n${retiring()}` });
      const request = propose(repo, { [FILE]: retiring('w1') });
      await pass(repo);
      expect(shown(repo, request)).toEqual(saying("is not this topology's", 'unknown'));
    });

    it('leaves alone what changes no watched topology, and asks GitHub about it once', async () => {
      const repo = repository({ 'topologies/lab.yaml': retiring() });
      repo.commit('release', { 'README.md': 'Old.\n' });
      repo.commit('backport', { [FILE]: retiring('w1') });
      const requests = [
        propose(repo, { 'topologies/lab.yaml': retiring('w1'), [FILE]: `# Ours.\n${retiring()}` }),
        repo.pulls.open('backport', { base: 'release' }),
      ];
      const quiet = new Map();
      expect(await pass(repo, { quiet })).toEqual([]);
      const before = github.requests.length;
      await pass(repo, { quiet });
      const paths = github.requests.slice(before).map(({ path }) => path);
      expect(paths.filter((path) => /comments|compare/.test(path))).toEqual([]);

      repo.pulls.retarget(requests[1], 'main');
      await pass(repo, { quiet });
      expect(requests.map((each) => shown(repo, each))).toEqual([
        NOTHING,
        saying(LOST_POD, 'blocked'),
      ]);
    });

    it('costs one request where no pull request is open', async () => {
      const repo = repository();
      await pass(repo);
      const own = github.requests.filter(({ path }) => path.startsWith(`/repos/${repo.fullName}`));
      expect(own.map(({ operation }) => operation)).toEqual(['pulls/list']);
    });

    it("comments on the bot's own proposal only if it has an impact", async () => {
      const repo = repository();
      const by = github.app.login;
      const requests = ['w2', 'w1'].map((node) =>
        propose(repo, { [FILE]: retiring(node) }, { by }),
      );
      await pass(repo);
      expect(requests.map((each) => shown(repo, each))).toEqual([
        NOTHING,
        saying(LOST_POD, 'blocked'),
      ]);
    });

    it('answers a fork only when asked, and only for that commit', async () => {
      const repo = repository();
      const request = propose(repo, { [FILE]: retiring('w2') }, { fork: 'visitor', by: 'visitor' });
      expect(await pass(repo)).toEqual([]);
      const { createdAt } = repo.issues.comment(request, '/cadastre impact');
      const asked = new Map([[request.number, createdAt]]);
      await pass(repo, { asked });
      expect(shown(repo, request)).toEqual(saying('retire w2', 'success, prod: clear'));
      expect(await pass(repo)).toEqual([]);

      repo.commit(request.pull.head, { [FILE]: retiring('w1') }, { by: 'visitor' });
      await expect(pass(repo, { asked })).rejects.toThrow('pushed to after you asked');
      await pass(repo);
      expect(shown(repo, request)).toEqual(saying('answer is withdrawn', 'pending'));
      expect(await pass(repo)).toEqual([]);
    });
  });

  describe.concurrent('the built programs', () => {
    async function botFor(repo: FakeRepository, permissions: Permissions) {
      github.app.install([repo.fullName], permissions);
      const topologies = { prod: k8s.kubeconfig };
      const config = { interval: '1d', repositories: { [repo.fullName]: { topologies } } };
      return startBot(github, { config });
    }
    const ENDED = { msg: 'Impact pass ended', failed: false };

    it('the bot answers a new pull request, and a command from someone with write access', async () => {
      const repo = repository();
      const bot = await botFor(repo, MANIFEST.default_permissions);
      const deliver = (name: string) => github.webhooks.deliver(repo.lastEvent(name));
      async function ask(on: PullRequest, by: string) {
        const { id } = repo.issues.comment(on, '/cadastre impact', by);
        await deliver('issue_comment');
        await bot.logged({ msg: 'Command ended', comment: id });
      }
      try {
        await bot.logged(ENDED);
        Object.assign(github.webhooks, { url: bot.webhookUrl, automatic: false });
        const own = propose(repo, { [FILE]: retiring('w1') });
        await deliver('pull_request');
        await bot.logged(ENDED, 2);
        expect(shown(repo, own)).toEqual(saying(LOST_POD, 'blocked'));

        const fork = propose(repo, { [FILE]: retiring('w2') }, { fork: 'visitor', by: 'visitor' });
        await deliver('pull_request');
        await bot.logged(ENDED, 3);
        await ask(fork, 'visitor');
        expect(shown(repo, fork)).toEqual(NOTHING);
        await ask(fork, 'maintainer');
        expect(shown(repo, fork)).toEqual(saying('retire w2', 'clear'));
        expect(fork.comments.at(-1)?.body).toMatch(/I looked at .* UTC.*prod: clear/);
      } finally {
        await bot.stop();
      }
    });

    it('the bot comments with the released permissions, and logs what a status needs', async () => {
      const repo = repository(EXTENDING);
      const request = propose(repo, SHARED_UPGRADE);
      const { statuses: _statuses, ...released } = MANIFEST.default_permissions;
      const bot = await botFor(repo, released);
      await bot.logged(ENDED).finally(() => bot.stop());
      expect(shown(repo, request)).toEqual({ ...saying(LOST_POD, ''), statuses: [] });
      expect(JSON.stringify(bot.matching({ level: 'warn' }))).toContain('statuses: write');
    });

    function act(repo: FakeRepository, name: string, ref = 'refs/heads/main') {
      const permissions = { contents: 'read', pull_requests: 'write', statuses: 'write' } as const;
      return runAction(repo, {
        event: name === 'schedule' ? { name, payload: {} } : repo.lastEvent(name),
        token: github.token({ permissions }),
        inputs: { command: 'impact', topology: 'prod', kubeconfig: k8s.kubeconfig },
        env: { GITHUB_REF: ref },
      });
    }

    it('the Action runs only from the default branch, and passes whatever it finds', async () => {
      const repo = repository(EXTENDING);
      const request = propose(repo, SHARED_UPGRADE);
      const refused = await act(repo, 'pull_request', `refs/pull/${request.number}/merge`);
      expect([refused.exitCode, shown(repo, request)]).toEqual([2, NOTHING]);
      expect(refused.summary).toContain('only from main');

      const { exitCode, summary } = await act(repo, 'schedule');
      expect([exitCode, summary]).toEqual([0, expect.stringContaining(LOST_POD)]);
      expect(shown(repo, request)).toEqual(saying(LOST_POD, 'Cadastre impact (prod), failure'));
    });

    it('the Action answers a fork only for someone with write access', async () => {
      const repo = repository();
      const request = propose(repo, { [FILE]: retiring('w1') }, { fork: 'visitor', by: 'visitor' });
      repo.issues.comment(request, '/cadastre impact', 'visitor');
      const { exitCode, summary } = await act(repo, 'issue_comment');
      expect([exitCode, shown(repo, request)]).toEqual([0, NOTHING]);
      expect(summary).toContain('write access');

      repo.issues.comment(request, '/cadastre impact');
      await act(repo, 'issue_comment');
      expect(shown(repo, request)).toEqual(saying(LOST_POD, 'blocked'));
    });
  });

  describeWith(['ansible-playbook', 'helm'], 'before a run', () => {
    const OWN_BOOTSTRAP = {
      'cadastre.yaml': `steps: {bootstrap: {playbook: bootstrap.yaml}}
installs: {prod: {check_impact: true}}
`,
      'bootstrap.yaml': '- {hosts: control_host, gather_facts: false, tasks: []}\n',
    };

    it('an install that is blocked or unread needs allow-destructive', async () => {
      const hub = new Hub(await fakeGitHub(), { ...OWN_BOOTSTRAP, [FILE]: retiring() });
      hub.record(run({ commit: hub.head }));
      hub.merge({ [FILE]: retiring('w1') });
      const asked = { topology: 'prod', confirm: 'prod' };
      const named = { ...asked, kubeconfig: k8s.kubeconfig };
      const [blocked, unknown, allowed] = await Promise.all([
        hub.dispatch('install', named),
        hub.dispatch('install', asked),
        hub.dispatch('install', { ...named, 'allow-destructive': 'true', 'dry-run': 'true' }),
      ]);
      expect(blocked).toMatchObject({
        exitCode: 2,
        log: expect.stringMatching(/is blocked.*debug/),
      });
      expect(unknown).toMatchObject({ exitCode: 2, log: expect.stringMatching(/is unknown/) });
      expect(hub.repository.github.writes).toEqual([]);
      expect(allowed).toMatchObject({ exitCode: 0, summary: expect.stringContaining(LOST_POD) });
    });

    it('a first install has no cluster to ask, and goes ahead', async () => {
      const hub = new Hub(await fakeGitHub(), { ...OWN_BOOTSTRAP, [FILE]: retiring() });
      const inputs = { topology: 'prod', confirm: 'prod', 'dry-run': 'true' };
      expect(await hub.dispatch('install', inputs)).toMatchObject({
        exitCode: 0,
        log: expect.stringContaining('The impact was not checked'),
      });
    });

    it('up shows it before it asks', async () => {
      const repo = workspace({ ...OWN_BOOTSTRAP, [FILE]: retiring('w1') });
      const terminal = onTerminal(repo, ['up', 'prod', '--kubeconfig', k8s.kubeconfig]);
      await terminal.waitFor('shop/debug');
      await terminal.answer('Type prod to bring it up', 'no\r');
      expect((await terminal.finished()).exitCode).toBe(2);
    });

    it('up --only shows the claims that its chart drops, and nothing of the nodes', async () => {
      const repo = workspace({
        'cadastre.yaml': 'steps: {web: {chart: {path: web, namespace: web}}}\n',
        'web/Chart.yaml': 'apiVersion: v2\nname: web\nversion: 1.0.0\n',
        [FILE]: `layers: [web]\n${retiring('w1')}`,
      });
      const args = ['up', 'prod', '--only', 'web', '--kubeconfig', k8s.kubeconfig];
      const terminal = onTerminal(repo, args);
      await terminal.answer('Type prod to bring it up', 'no\r');
      const { screen } = await terminal.finished();
      expect(screen).toContain('PersistentVolumeClaim/web/data (data-lost)');
      expect(screen).not.toContain(LOST_POD);
    });
  });
});
