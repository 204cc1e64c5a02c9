import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it, vi } from 'vitest';
import { parse } from 'yaml';
import { packageFile } from '../../core/package-files.ts';
import { runAction } from '../support/action.ts';
import { type BotProcess, imageIn, MANIFEST, startBot } from '../support/bot.ts';
import { FakeGitHub, MAINTAINER } from '../support/github/index.ts';
import { KUBERNETES, useCluster } from '../support/kubernetes/index.ts';
import { describeWith } from '../support/requirements.ts';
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

const SHARED = [
  'merged',
  'moved',
  'edited',
  'refused',
  'gone',
  'pending',
  'pruned',
  'dark',
  'trust',
  'proof',
  'faults',
];
const DECLARED = { pending: declaring('alpha'), pruned: declaring('alpha', 'beta') };
const ALPHA = 'undeclared-layer:alpha';
const BETA = 'undeclared-layer:beta';

// The bot paces its writes as GitHub asks, so these mostly wait, and run side by side on one
// process.
vi.setConfig({ maxConcurrency: 16 });

describeWith(
  [...KUBERNETES, 'git'],
  'the bot, with App authentication and a real API server',
  () => {
    const k8s = useCluster({ reset: false });
    const github = new FakeGitHub();
    const sites: Record<string, TestSite> = {};
    const kubeconfigOf = (name: string) => join(github.folder, `${name}.kubeconfig`);
    let shared: BotProcess;

    async function addSite(name: string) {
      sites[name] = await createSite(github, k8s, name, DECLARED[name]);
      github.app.install([`example/${name}`], MANIFEST.default_permissions);
      copyFileSync(k8s.kubeconfig, kubeconfigOf(name));
      return sites[name];
    }

    function configOf(...names: string[]) {
      const entries = names.map((name) => [
        `example/${name}`,
        { topologies: { prod: `${name}.kubeconfig` } },
      ]);
      return { interval: '1d', repositories: Object.fromEntries(entries) };
    }

    const ended = ({ repo }: TestSite) => ({ msg: 'Pass ended', repository: repo.fullName });

    /** Delivers the last event of a name, and waits for the pass that it starts. */
    async function wake(site: TestSite, event = 'push') {
      const before = shared.matching(ended(site)).length;
      const isDue = ({ name, payload }) =>
        name === event && (event !== 'push' || payload.ref === 'refs/heads/main');
      expect(MANIFEST.default_events).toContain(event);
      expect(await github.webhooks.deliver(site.repo.events.findLast(isDue))).toMatchObject({
        status: 200,
      });
      return shared.logged(ended(site), before + 1);
    }

    async function expectIdle(site: TestSite, event = 'push') {
      const before = site.writes;
      expect(await wake(site, event)).toMatchObject({ failed: false });
      expect(site.writes).toEqual(before);
    }

    function say(
      { repo }: TestSite,
      text: string,
      { on = repo.issues.open({}), by = MAINTAINER } = {},
    ) {
      const { id } = repo.issues.comment(on, text, by);
      const event = repo.lastEvent('issue_comment');
      const done = { msg: 'Command ended', comment: id };
      async function deliver() {
        const before = shared.matching(done).length;
        await github.webhooks.deliver(event);
        const { result } = await shared.logged(done, before + 1);
        return { result, answer: on.comments.find(({ body }) => body.includes(`${id} -->`))?.body };
      }
      return { id, event, deliver };
    }

    beforeAll(async () => {
      await Promise.all([github.start(), asDeclared(k8s)]);
      github.webhooks.automatic = false;
      for (const name of SHARED) await addSite(name);
      await sites.pending.install('alpha');
      await sites.pruned.install('alpha', 'beta');
      shared = await startBot(github, {
        config: configOf('missing', ...SHARED),
        env: { LOG_LEVEL: 'debug' },
      });
      github.webhooks.url = shared.webhookUrl;
      for (const name of SHARED) await shared.logged(ended(sites[name]));
    });

    afterAll(async () => {
      const { exitCode, output } = await shared.stop();
      await github.stop();
      expect(exitCode).toBe(0);
      const keys = [
        github.app.privateKey.split('\n')[2],
        parse(readFileSync(k8s.kubeconfig, 'utf8')).users[0].user.token,
      ];
      for (const secret of [github.webhooks.secret, ...keys, ...github.grants.keys()]) {
        expect(output).not.toContain(secret);
      }
      expect(output).not.toMatch(/eyJ[\w-]+\.eyJ/);
      expect(github.requests.filter(({ apiVersion }) => apiVersion !== '2022-11-28')).toEqual([]);
      expect(github.writes.filter(({ operation }) => /merge|review/.test(operation))).toEqual([]);
      const pushes = [...github.repositories.values()].flatMap(({ events }) =>
        events.filter(({ name }) => name === 'push'),
      );
      const own = pushes.filter(({ payload }) => payload.sender.login === github.app.login);
      expect(own.filter(({ payload }) => !payload.ref.startsWith('refs/heads/cadastre/'))).toEqual(
        [],
      );
    });

    it.concurrent('opens an issue and a record for a refused proposal, and never repeats it', async () => {
      const site = sites.refused;
      await site.install('alpha');
      await wake(site);
      site.repo.issues.close(site.open('refresh'));
      await wake(site, 'pull_request');
      const issue = site.open('accident');
      const record = site.open('record');
      expect(parse(site.repo.read('drifts.yaml', record.pull.head)).drifts).toMatchObject([
        { kind: 'accident', status: 'open', issue: `#${issue.number}`, items: [ALPHA] },
      ]);
      expect(site.repo.read(FILE, record.pull.head)).toBe(PROD);
      await expectIdle(site, 'push');

      await site.install('beta');
      const restarted = await startBot(github, { config: configOf('refused') });
      await restarted.logged(ended(site));
      await restarted.stop();
      expect(site.overview()).toEqual([
        `refresh closed ${ALPHA}`,
        `accident open ${ALPHA}`,
        `record open ${ALPHA}`,
        `refresh open ${BETA}`,
      ]);
    });

    it.concurrent('closes its own pull request when the drift goes, and opens a fresh one when it returns', async () => {
      const site = sites.gone;
      await site.install('alpha');
      await wake(site);
      const first = site.open('refresh');
      await site.uninstall('alpha');
      await wake(site);
      expect(first.comments.map(({ body }) => body)).toEqual([
        expect.stringContaining('no longer differ'),
      ]);
      expect([...site.repo.branches.keys()]).toEqual(['main']);
      await expectIdle(site, 'pull_request');
      await site.install('alpha');
      await wake(site);
      expect(site.overview()).toEqual([`refresh closed ${ALPHA}`, `refresh open ${ALPHA}`]);
    });

    it.concurrent('reports a removal, and proposes it only when asked', async () => {
      const site = sites.pruned;
      await site.uninstall('alpha');
      await wake(site);
      expect(site.overview()).toEqual(['report open missing-layer:alpha']);
      const { answer } = await say(site, '/cadastre refresh --prune', {
        on: site.open('report'),
      }).deliver();
      const pull = site.open('prune');
      expect(answer).toContain(`#${pull.number} proposes the removals`);
      expect(pull.body).toContain('`cadastre:allow-destructive`');
      expect(site.repo.read(FILE, pull.pull.head)).toBe(declaring('beta'));

      await site.uninstall('beta');
      await wake(site);
      expect(site.repo.read(FILE, pull.pull.head)).toBe(declaring('beta'));
      await site.install('alpha', 'beta');
      await wake(site);
      expect(site.overview()).toEqual([
        'report closed missing-layer:alpha missing-layer:beta',
        'prune closed missing-layer:alpha',
      ]);
    });

    it.concurrent('keeps one pull request that passes the review, until a person merges it', async () => {
      const site = sites.merged;
      const { repo } = site;
      await site.install('alpha');
      await wake(site);
      const pull = site.open('refresh');
      expect(pull).toMatchObject({ author: 'cadastre[bot]', title: 'prod: Add layer alpha' });
      expect(pull.body).toMatch(
        /Layer alpha is in the cluster.*```diff.*\+layers.*\*\*Merge\*\*.*\*\*Close\*\*/s,
      );
      await expectIdle(site);

      await site.install('beta');
      await wake(site);
      expect(site.overview()).toEqual([`refresh open ${ALPHA} ${BETA}`]);
      site.click(pull, 'Layer alpha');
      await wake(site, 'pull_request');
      expect(pull.title).toBe('prod: Add layer beta');
      site.click(pull, 'Layer alpha');
      await wake(site, 'pull_request');
      expect(repo.git.log(`main..${pull.pull.head}`)).toHaveLength(1);
      expect(repo.git.run(['diff', '--name-only', 'main', pull.pull.head]).split('\n')).toEqual([
        'drifts.yaml',
        'generated/prod/group_vars/all.yaml',
        FILE,
      ]);
      const review = await runAction(repo, {
        event: repo.lastEvent('pull_request'),
        inputs: { 'dry-run': 'true' },
      });
      expect(review.outputs).toMatchObject({ verdict: 'pass', topologies: '["prod"]' });

      repo.pulls.merge(pull);
      await expectIdle(site);
    });

    it.concurrent('rebuilds a proposal when the base takes its id, and not when the base merely moves', async () => {
      const site = sites.moved;
      const { repo } = site;
      await site.install('alpha');
      await wake(site);
      const pull = site.open('refresh');
      const [{ id }] = parse(repo.read('drifts.yaml', pull.pull.head)).drifts;
      repo.commit('main', { 'README.md': 'Unrelated.\n' });
      await expectIdle(site);

      repo.commit('main', {
        'drifts.yaml': `drifts:\n  - {id: ${id}, summary: Another, status: resolved}\n`,
      });
      expect(pull.pull.mergeSha).toBeNull();
      await wake(site);
      expect(pull.pull.mergeSha).not.toBeNull();
      const ids = parse(repo.read('drifts.yaml', pull.pull.head)).drifts.map((entry) => entry.id);
      expect(new Set(ids).size).toBe(2);
      expect(pull.body).toContain(`\`${ids[1]}\``);
    });

    it.concurrent("stops pushing after a person's commit, and says so once", async () => {
      const site = sites.edited;
      await site.install('alpha');
      await wake(site);
      const pull = site.open('refresh');
      const theirs = site.repo.commit(pull.pull.head, { 'NOTES.md': 'Mine.\n' });
      await github.webhooks.deliver(site.repo.lastEvent('push'));
      await shared.logged(ended(site), 3);
      await site.install('beta');
      await wake(site);
      expect(site.open('report').body).toMatch(/## Waiting.*Layer beta/s);
      await site.uninstall('alpha', 'beta');
      await wake(site);
      expect(pull).toMatchObject({ state: 'open', pull: { headSha: theirs } });
      expect(pull.comments.map(({ body }) => body)).toEqual([
        expect.stringContaining('stopped pushing'),
      ]);
    });

    it.concurrent('says that it ignores the events of a name that it does not serve', async () => {
      const { repo } = await addSite('renamed');
      repo.commit('main', { 'README.md': 'Under a new name.\n' });
      await github.webhooks.deliver(repo.lastEvent('push'));
      expect(await shared.logged({ repository: 'example/renamed' })).toMatchObject({
        level: 'warn',
        remedy: expect.stringContaining('renamed'),
      });
    });

    it.concurrent('never proposes to reverse a merged change, even after the file is renamed', async () => {
      const site = sites.pending;
      site.repo.commit('main', await filesFor('pending', PROD));
      await expectIdle(site);
      site.repo.commit('main', { [FILE]: null, 'topologies/prod.yml': PROD });
      await expectIdle(site);
      expect(site.overview()).toEqual([]);
    });

    it.concurrent('changes nothing for an unreachable cluster, and reports it once', async () => {
      const site = sites.dark;
      await site.install('alpha');
      await wake(site);
      const proxy = await k8s.faultProxy();
      proxy.stop();
      copyFileSync(proxy.kubeconfig, kubeconfigOf('dark'));
      await wake(site);
      await expectIdle(site);
      expect(site.overview()).toEqual([`refresh open ${ALPHA}`, 'unreadable open cluster']);
      expect(site.open('unreadable').body).not.toContain(github.folder);
      expect(
        shared.matching({ msg: 'The cluster cannot be read', repository: 'example/dark' }),
      ).toHaveLength(1);
      copyFileSync(k8s.kubeconfig, kubeconfigOf('dark'));
      await wake(site);
      expect(site.overview()).toEqual([`refresh open ${ALPHA}`, 'unreadable closed cluster']);
    });

    it.concurrent('obeys only signed commands from people with write access, and only its own kubeconfig', async () => {
      const site = sites.trust;
      const { repo } = site;
      const proxy = await k8s.faultProxy();
      repo.commit('main', { [FILE]: `${PROD}kubeconfig: ${proxy.kubeconfig}\n` });
      repo.collaborators.set('triager', 'triage').set('helper[bot]', 'admin');
      await site.install('alpha');

      const unsigned = say(site, '/cadastre refresh');
      const ofBot = say(site, '/cadastre refresh', { by: 'helper[bot]' });
      expect(await github.webhooks.deliver(unsigned.event, null)).toMatchObject({ status: 400 });
      expect(await github.webhooks.deliver(unsigned.event, 'development')).toMatchObject({
        status: 400,
      });
      await github.webhooks.deliver(ofBot.event);
      for (const by of ['triager', 'passer-by']) {
        expect(await say(site, '/cadastre refresh', { by }).deliver()).toMatchObject({
          result: 'forbidden',
        });
      }
      expect(site.writes).toEqual([]);

      const command = say(site, '/cadastre refresh');
      expect((await command.deliver()).answer).toMatch(
        /`prod`: 1 difference\. #\d+ proposes the additions/,
      );
      const { writes } = site;
      expect(await command.deliver()).toMatchObject({ result: 'repeated' });
      expect(site.writes).toEqual(writes);
      expect((await say(site, '/cadastre refresh prdo').deliver()).answer).toContain(
        'Did you mean "prod"?',
      );
      expect([unsigned, ofBot].flatMap(({ id }) => shared.matching({ comment: id }))).toEqual([]);
      expect(proxy.requests).toEqual([]);
    });

    it.concurrent('dispatches a proof of the commit that was the head when asked, and never of a fork', async () => {
      const site = sites.proof;
      const { repo } = site;
      const seen = repo.commit('change', { [FILE]: declaring('alpha') });
      const pull = repo.pulls.open('change');
      expect((await say(site, '/cadastre prove', { on: pull }).deliver()).answer).toContain(
        'has no workflow',
      );

      const workflow = readFileSync(packageFile('templates/workflows/prove.yaml'), 'utf8');
      repo.commit('main', { '.github/workflows/cadastre-prove.yaml': workflow });
      const command = say(site, '/cadastre prove prod', { on: pull });
      repo.commit('change', { 'layer.yaml': '# Pushed after the comment.\n' });
      expect((await command.deliver()).answer).toContain(seen);
      expect(await command.deliver()).toMatchObject({ result: 'repeated' });
      const fork = repo.pulls.open('change', { fork: 'stranger' }, 'stranger');
      expect((await say(site, '/cadastre prove', { on: fork }).deliver()).answer).toContain(
        'A fork is never proven',
      );

      const dispatches = github.writes.filter(
        ({ path, status }) => path.endsWith('/dispatches') && status < 300,
      );
      expect(dispatches.map(({ body }) => body)).toEqual([
        { ref: 'main', inputs: { topology: 'prod', commit: seen, pull: String(pull.number) } },
      ]);
    });

    it.concurrent('rides out a 5xx and a rate limit, and never repeats a creation whose reply was lost', async () => {
      const site = sites.faults;
      const on =
        (id: string) =>
        ({ operation, path }) =>
          operation === id && path.includes('/example/faults/');
      github.faults.inject({ kind: 'server-error', on: on('git/create-tree') });
      github.faults.inject({ kind: 'secondary-rate-limit', on: on('git/create-ref') });
      github.faults.inject({ kind: 'lost-reply', on: on('pulls/create') });
      await site.install('alpha');
      expect(await wake(site)).toMatchObject({ failed: true });
      await wake(site);
      expect(site.writes.slice(-2)).toEqual(['pulls/create', 'issues/add-labels']);
      expect(site.overview()).toEqual([`refresh open ${ALPHA}`]);
    });

    it.concurrent('ends in one pull request with two replicas on a schedule and no webhook', async () => {
      const site = await addSite('twins');
      const config = { ...configOf('twins'), interval: '2s' };
      await site.install('alpha');
      const twins = await Promise.all([startBot(github, { config }), startBot(github, { config })]);
      // A pass that lost a race to the other replica has failed, and leaves its work to the next.
      const passed = { ...ended(site), failed: false };
      // Each stops as soon as it is done, since its schedule would starve the other tests' passes.
      const stopped = twins.map((twin) => twin.logged(passed, 2).then(() => twin.stop()));
      expect(await Promise.all(stopped)).toMatchObject([{ exitCode: 0 }, { exitCode: 0 }]);
      expect(site.overview()).toEqual([`refresh open ${ALPHA}`]);
      expect([...site.repo.branches.keys()]).toEqual(['cadastre/refresh/prod-1', 'main']);
    });

    it.concurrent("stops between two writes on SIGTERM, and the image's files are enough to finish", async () => {
      const site = await addSite('image');
      const artifact = 'artifacts: [{topology: prod, template: layers.j2, output: layers.txt}]\n';
      site.repo.commit('main', {
        'cadastre.yaml': configFor('image') + artifact,
        'layers.j2': '{{ topology.layers }}\n',
      });
      await site.install('alpha');
      const first = await startBot(github, { config: configOf('image') });
      await vi.waitUntil(() => site.writes.length > 0, { timeout: 120_000 });
      expect(await first.stop()).toMatchObject({ exitCode: 0 });
      expect(first.matching({ msg: 'Stopped' })).toHaveLength(1);

      const image = imageIn(github.folder);
      writeFileSync(join(image, 'key.pem'), github.app.privateKey);
      const env = { PRIVATE_KEY: '', PRIVATE_KEY_PATH: join(image, 'key.pem') };
      const second = await startBot(github, {
        config: configOf('image'),
        env,
        program: join(image, 'dist/cadastre-bot.js'),
      });
      await second.logged(ended(site));
      await second.stop();
      expect(site.repo.read('layers.txt', site.open('refresh').pull.head)).toContain('alpha');
    });

    it.concurrent('stays healthy beside a repository that fails, and gives each token one repository', async () => {
      const failure = await shared.logged({
        msg: 'The pass failed',
        repository: 'example/missing',
      });
      expect(failure.problem).toContain('The App is not installed on example/missing.');
      const health = await fetch(`${shared.url}/healthz`);
      expect(await health.json()).toMatchObject({ status: 'ok', repositories: SHARED.length + 1 });
      expect((await fetch(`${shared.url}/probot`)).status).toBe(404);
      const minted = github.requests.filter(
        ({ operation }) => operation === 'apps/create-installation-access-token',
      );
      expect(new Set(minted.map(({ body }) => body.repositories.length))).toEqual(new Set([1]));
    });
  },
);
