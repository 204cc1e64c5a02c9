import { getOctokit } from '@actions/github';
import { describe, expect, it, onTestFinished } from 'vitest';
import { parseCommand } from '../../../bot/commands/parse.ts';
import { COMMANDS } from '../../../bot/commands/table.ts';
import { messageOf } from '../../../core/base/errors.ts';
import { claimAnswer } from '../../../core/converge/comments/answer.ts';
import { WORKFLOW_LOGIN } from '../../../core/systems/github/api.ts';
import { ObjectCache } from '../../../core/systems/github/objects.ts';
import { declaring, FILE, filesFor } from '../../bot/site.ts';
import { runAction } from '../../support/action.ts';
import { MANIFEST, startBot } from '../../support/bot.ts';
import { fakeGitHub } from '../../support/github/index.ts';
import type { Issue } from '../../support/github/model.ts';
import type { Files } from '../../support/github/repository.ts';
import { Hub, permissionsOf } from './hub.ts';

const INSTALL = '/cadastre install prod --confirm prod';
const PROD = { topology: 'prod', confirm: 'prod' };
const GENERATE = '/cadastre generate';
const BUMPED = `${declaring('alpha')}vars: {cilium_version: 1.20.2}\n`;
const INVENTORY = 'generated/prod/inventory.yaml';

async function site(): Promise<Hub> {
  return new Hub(await fakeGitHub(), await filesFor('infra'));
}

function propose({ repository }: Hub, files: Files, fork?: string) {
  repository.commit('bump', files);
  return repository.pulls.open('bump', { fork });
}

function siteAs({ repository: { github, owner, name: repo } }: Hub, login: string) {
  const token = github.token({ login, permissions: MANIFEST.default_permissions });
  const client = getOctokit(token, { baseUrl: github.url });
  const repository = { owner, repo };
  return { github: client, repository, cache: new ObjectCache(), login, folder: '' };
}

/** The answer of the bot's own command, in this process. `meanwhile` follows the comment. */
async function ask(hub: Hub, on: Issue, text: string, meanwhile = () => {}) {
  const { github, issues } = hub.repository;
  const { createdAt } = issues.comment(on, text);
  meanwhile();
  const place = { issue: on.number, onPull: Boolean(on.pull), defaultBranch: 'main' };
  const request = { ...parseCommand(text), ...place, askedAt: createdAt };
  return COMMANDS.get(request.name)
    ?.perform(request, siteAs(hub, github.app.login))
    .catch(messageOf);
}

function runWorkflowStep({ repository }: Hub, event = repository.lastEvent('issue_comment')) {
  const token = repository.github.token({ permissions: permissionsOf('comment') });
  return runAction(repository, { event, token, inputs: { command: 'comment' } });
}

function dispatches({ repository }: Hub): unknown[] {
  const events = repository.events.filter(({ name }) => name === 'workflow_dispatch');
  return events.map(({ payload }) => payload.inputs);
}

describe('/cadastre install', () => {
  it('starts nothing for prod without its name typed twice', async () => {
    const hub = await site();
    const issue = hub.repository.issues.open({});
    for (const [words, answer] of [
      ['', 'names no topology. Add prod'],
      ['prod', 'Ask again with "--confirm prod"'],
      ['prod --confirm', 'prod is a prod target'],
      ['--confirm prod', 'names no topology'],
      ['prod --confirm prdo', '"prdo" is not prod'],
      ['prdo --confirm prdo', 'Did you mean "prod"?'],
    ]) {
      expect(await ask(hub, issue, `/cadastre install ${words}`)).toContain(answer);
    }
    expect(dispatches(hub)).toEqual([]);
  });

  it('starts nothing on an open pull request, or for a merge that came after the comment', async () => {
    const hub = await site();
    const request = propose(hub, { [FILE]: BUMPED });
    expect(await ask(hub, request, INSTALL)).toContain('is not merged into main');
    const merge = () => void hub.repository.pulls.merge(request);
    expect(await ask(hub, request, INSTALL, merge)).toContain('main has moved since you asked');
    expect(dispatches(hub)).toEqual([]);
  });

  it('starts one install with what was typed, whether the bot or the workflow is first', async () => {
    const hub = await site();
    const { github, issues, fullName } = hub.repository;
    github.app.install([fullName], MANIFEST.default_permissions);
    const bot = await startBot(github, { config: { repositories: { [fullName]: {} } } });
    onTestFinished(async () => void (await bot.stop()));
    github.webhooks.url = bot.webhookUrl;
    github.webhooks.automatic = false;

    for (const order of [
      ['bot', 'workflow'],
      ['workflow', 'bot'],
    ]) {
      const issue = issues.open({});
      const { id } = issues.comment(issue, `${INSTALL} --dry-run --allow-destructive`);
      const event = hub.repository.lastEvent('issue_comment');
      for (const next of order) {
        if (next === 'workflow') await runWorkflowStep(hub, event);
        else {
          await github.webhooks.deliver(event);
          await bot.logged({ msg: 'Command ended', comment: id });
        }
      }
      expect(issue.comments.slice(1)).toMatchObject([
        { body: expect.stringContaining('I have asked for a dry run') },
      ]);
    }
    const typed = { ...PROD, 'dry-run': 'true', 'allow-destructive': 'true' };
    expect(dispatches(hub)).toEqual([typed, typed]);
  });

  it('is claimed by one of those who look at the same moment, and by no stranger', async () => {
    const hub = await site();
    const { github, issues, collaborators } = hub.repository;
    const issue = issues.open({});
    const { id } = issues.comment(issue, INSTALL);
    collaborators.set('triager', 'triage');
    issues.comment(issue, `<!-- cadastre:answer%2F${id} -->`, 'triager');
    const request = { name: 'install', issue: issue.number, comment: id };
    const logins = [github.app.login, github.app.login, WORKFLOW_LOGIN];
    const claims = await Promise.all(logins.map((each) => claimAnswer(siteAs(hub, each), request)));
    expect(claims.filter(Boolean)).toHaveLength(1);
    expect(issue.comments).toHaveLength(3);
  });

  it('is answered by the workflow, once, and only for a new comment with write access', async () => {
    const hub = await site();
    const { issues, collaborators, github } = hub.repository;
    const request = hub.merge({ 'README.md': 'Later.\n' });
    collaborators.set('triager', 'triage');
    issues.comment(request, INSTALL, 'triager');
    await runWorkflowStep(hub);
    issues.editComment(request, issues.comment(request, 'Thanks.'), INSTALL);
    await runWorkflowStep(hub);
    expect(github.writes).toEqual([]);

    issues.comment(request, INSTALL);
    const event = hub.repository.lastEvent('issue_comment');
    const { exitCode, log } = await runWorkflowStep(hub, event);
    expect(exitCode, log).toBe(0);
    await runWorkflowStep(hub, event);
    expect(request.comments.at(-1)?.body).toContain(`an install of \`prod\` at ${hub.head}`);
    expect(dispatches(hub)).toEqual([
      { ...PROD, 'dry-run': 'false', 'allow-destructive': 'false' },
    ]);
  });
});

describe('/cadastre generate', () => {
  it('commits what the review misses, and says that a workflow starts no review', async () => {
    const hub = await site();
    const { repository } = hub;
    const request = propose(hub, { [FILE]: BUMPED });
    const review = async () => {
      const event = repository.lastEvent('pull_request');
      return (await runAction(repository, { event, inputs: { offline: 'true' } })).outputs.verdict;
    };
    expect(await review()).toBe('fail');
    repository.issues.comment(request, GENERATE);
    await runWorkflowStep(hub);
    expect(request.comments.at(-1)?.body).toMatch(/I have committed.*is not reviewed yet/s);
    expect(await review()).toBe('pass');
    expect(await ask(hub, request, GENERATE)).toContain('are up to date');
  });

  it('is held up by no old mistake in another topology', async () => {
    const hub = await site();
    hub.merge({ 'topologies/old.yaml': 'storgae: {}\n' });
    const answer = await ask(hub, propose(hub, { [FILE]: BUMPED }), GENERATE);
    expect(answer).toMatch(/^I have committed \d generated files? of prod, as \w+\.$/);
  });

  it.each<[string, Files, string, string?]>([
    ['a fork', {}, 'never commit to a fork', 'stranger'],
    ['a topology with errors', { [FILE]: `${BUMPED}storgae: {}\n` }, 'More than the generated'],
    ['errors in cadastre.yaml', { 'cadastre.yaml': 'stpes: {}\n' }, 'More than the generated'],
    ["a person's file", { [INVENTORY]: '# Mine.\nall: {}\n' }, "lacks Cadastre's header"],
    ['a file that does not belong', { 'generated/prod/notes.txt': 'Mine.\n' }, 'does not generate'],
  ])('commits nothing with %s', async (_name, files, answer, fork) => {
    const hub = await site();
    const request = propose(hub, { [FILE]: BUMPED, ...files }, fork);
    expect(await ask(hub, request, GENERATE)).toContain(answer);
    expect(hub.repository.github.writes).toEqual([]);
  });

  it('commits nothing through a link, to the default branch, or on an issue', async () => {
    const hub = await site();
    const { repository } = hub;
    const moved = { 'kept.yaml': repository.read(INVENTORY) ?? '' };
    const request = propose(hub, { ...moved, [FILE]: BUMPED.replace('node1', 'node2') });
    repository.commit('bump', { [INVENTORY]: '../../kept.yaml' }, { asLinks: true });
    expect(await ask(hub, request, GENERATE)).toContain('symbolic link');

    repository.commit('release', { 'README.md': 'Released.\n' });
    repository.commit('main', { [FILE]: BUMPED });
    const backport = repository.pulls.open('main', { base: 'release' });
    expect(await ask(hub, backport, GENERATE)).toContain('never commit to the default branch');
    expect(await ask(hub, repository.issues.open({}), GENERATE)).toContain('Only an open pull');
    expect(repository.github.writes).toEqual([]);
  });
});
