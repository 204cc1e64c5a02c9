import { expect, it } from 'vitest';
import { ACTION_COPY } from '../../../core/model/inputs/action-copy.ts';
import { COPIED_ACTION } from '../../../core/setup/scaffold/action-steps.ts';
import { workflowText } from '../../../core/setup/scaffold/workflows.ts';
import { WORKFLOW_LOGIN } from '../../../core/systems/github/api.ts';
import {
  config,
  Fleet,
  SHARED,
  STAGING as STAGING_FILE,
  shared,
  topology,
} from '../../core/converge/admission/fleet.ts';
import { runAction } from '../../support/action.ts';
import { fakeGitHub } from '../../support/github/index.ts';
import type { PullRequest } from '../../support/github/model.ts';
import type { Files } from '../../support/github/repository.ts';
import { describeWith } from '../../support/requirements.ts';
import { permissionsOf } from './hub.ts';
import { FAILING, FILE, NOTE, recordFiles } from './site.ts';

const NTP = { [SHARED]: shared('vars: {ntp: b}\n') };
const PROD = { topology: 'prod', confirm: 'prod' };
const STAGING = { topology: 'staging', confirm: 'staging' };
const ON_MERGE = '  staging: {on_merge: true}\n';

async function converged(files: Files = {}): Promise<Fleet> {
  const fleet = await new Fleet(await fakeGitHub(), files).converge();
  fleet.record(...fleet.runs);
  return fleet;
}

function promoteMerge({ repository, env }: Fleet, permissions = permissionsOf('promote')) {
  return runAction(repository, {
    event: repository.lastEvent('push'),
    token: repository.github.token({ permissions }),
    inputs: { command: 'promote' },
    env,
  });
}

/** Runs the step of the install workflow for the last dispatch. */
function installDispatched({ repository, env }: Fleet) {
  const event = repository.lastEvent('workflow_dispatch');
  const token = repository.github.token({ permissions: permissionsOf('install') });
  const inputs = { command: 'install', ...event.payload.inputs };
  return runAction(repository, { event, token, inputs, env });
}

function started({ repository }: Fleet): unknown[] {
  const dispatches = repository.github.writes.filter(({ path }) => path.endsWith('/dispatches'));
  return dispatches.map(({ body }) => body.inputs);
}

function awaiting({ comments }: PullRequest): string[] {
  return comments.map(({ body }) => body).filter((body) => body.includes('cadastre:awaiting'));
}

it('tells each pull request of a merge queue what awaits it, and starts nothing unasked', async () => {
  const fleet = await converged({ 'cadastre.yaml': config('') });
  const { repository } = fleet;
  const requests = [NTP, { 'README.md': 'Later.\n' }].map((files, index) => {
    repository.commit(`queued-${index}`, files);
    const request = repository.pulls.open(`queued-${index}`);
    repository.pulls.enqueue(request);
    return request;
  });
  repository.pulls.landQueue();
  const { exitCode, log } = await promoteMerge(fleet);
  expect(exitCode, log).toBe(0);
  expect(requests.map(awaiting)).toEqual([
    [
      expect.stringMatching(
        /`prod` \*\*awaits.*install prod --confirm prod`.*`staging` \*\*awaits/s,
      ),
    ],
    [],
  ]);
  expect(started(fleet)).toEqual([]);
});

it('fails where it cannot start an install, and does not say that it has', async () => {
  const fleet = await converged({ 'cadastre.yaml': config(ON_MERGE) });
  const request = fleet.merge(NTP);
  const { exitCode, log } = await promoteMerge(fleet, { contents: 'read', pull_requests: 'write' });
  expect([exitCode, log]).toEqual([1, expect.stringContaining('"actions: write"')]);
  expect(awaiting(request)[0]).toContain('`staging` **awaits an install.**');
});

it('promotes nothing from another branch', async () => {
  const fleet = await converged({ 'cadastre.yaml': config(ON_MERGE) });
  fleet.repository.commit('side', NTP);
  expect((await promoteMerge(fleet)).summary).toContain('Only what is merged is promoted');
});

it('keeps one issue where a merge starts a destructive install, unless a later one overtook it', async () => {
  const fleet = await converged({ 'cadastre.yaml': config(ON_MERGE) });
  const { repository, env } = fleet;
  fleet.merge({ [SHARED]: shared('network: {pod_subnet: 10.200.0.0/16}\n') });
  await promoteMerge(fleet);
  const ref = fleet.head;
  fleet.merge({ 'README.md': 'Later.\n' });
  const event = repository.lastEvent('workflow_dispatch');
  await runAction(repository, { event, ref, env, inputs: { command: 'install', ...STAGING } });
  expect(repository.issues.all).toEqual([]);

  expect((await installDispatched(fleet)).exitCode).toBe(2);
  await installDispatched(fleet);
  expect(repository.issues.all).toMatchObject([
    { state: 'open', body: expect.stringMatching(/was refused.*allow-destructive/s) },
  ]);
  expect(fleet.note('staging')).toBeUndefined();
});

it('refuses prod in a shallow checkout after "after" left with the change, whatever is allowed', async () => {
  const fleet = await converged();
  fleet.merge({ ...NTP, 'cadastre.yaml': config('') });
  fleet.merge({ 'README.md': 'Later.\n' });
  const result = await fleet.dispatch('install', { ...PROD, 'allow-destructive': 'true' });
  expect(result.summary).toMatch(/prod is installed after staging.*took it out of "after"/);
  expect([result.exitCode, fleet.repository.github.writes]).toEqual([2, []]);
});

it('starts staging on merge, and prod once staging has passed', async () => {
  const installs = `${ON_MERGE}  prod: {on_merge: true, after: [staging]}\n`;
  const fleet = await converged({ 'cadastre.yaml': config(installs) });
  const request = fleet.merge(NTP);
  await promoteMerge(fleet);
  expect(started(fleet)).toEqual([STAGING]);
  expect(awaiting(request)[0]).toMatch(/`prod` \*\*waits for `staging`.*has been asked for/s);

  fleet.record(await fleet.ran('staging'));
  await fleet.dispatch('promote', { topology: 'staging' });
  expect(started(fleet)).toEqual([STAGING, PROD]);
  // An unknown step ends the install after its guards, and so spares the playbooks.
  const { summary } = await fleet.dispatch('install', { ...PROD, step: 'none' });
  expect(summary).toMatch(/`staging` has converged on the setting vars.ntp.*has no step/s);

  fleet.record(await fleet.ran('prod'));
  await fleet.dispatch('promote', { topology: 'prod' });
  expect(started(fleet)).toHaveLength(2);
  expect(awaiting(request)).toEqual([expect.stringContaining('No install is awaited')]);
});

it('awaits an upgrade of the copy for a folder, and holds prod until staging has run it', async () => {
  const fleet = new Fleet(await fakeGitHub(), { [SHARED]: shared().replace('note', 'metrics') });
  const { repository, env, runs } = await fleet.converge();
  const inFolder = (files: [string, unknown][]) =>
    Object.fromEntries(files.map(([path, text]) => [`infra/${path}`, text]));
  const paths = ['cadastre.yaml', SHARED, STAGING_FILE, FILE];
  const settings = { action: COPIED_ACTION, branch: 'main', folder: 'infra', topologies: [] };
  const copyOf = (version: string) => ({
    [`${ACTION_COPY}/package.json`]: `{version: ${version}}`,
  });
  fleet.push({
    ...inFolder(paths.map((path) => [path, repository.read(path)])),
    ...copyOf('0.0.1'),
    '.github/workflows/cadastre-install.yaml': workflowText('install', settings),
  });
  for (const run of runs) {
    run.commit = fleet.head;
    for (const digests of Object.values(run.inputs ?? {})) digests.cadastre &&= 'of 0.0.1';
  }
  repository.commit('cadastre/runs', inFolder(Object.entries(recordFiles(...runs))));

  const request = fleet.merge(copyOf('0.0.2'));
  const inputs = { command: 'promote', 'working-directory': 'infra' };
  await runAction(repository, { event: repository.lastEvent('push'), inputs, env });
  expect(awaiting(request)[0]).toMatch(/`prod` \*\*waits.*own playbooks.*`staging` \*\*awaits/s);
});

it('opens the issue in the post step of an install that was killed', async () => {
  const fleet = new Fleet(await fakeGitHub());
  const STATE_unfinished = JSON.stringify({ command: 'install', file: 'topologies/prod.yaml' });
  await fleet.dispatch('install', PROD, { env: { STATE_unfinished } });
  expect(fleet.repository.issues.all).toMatchObject([
    { title: 'The install of prod did not pass', body: expect.stringContaining('stopped early') },
  ]);
});

describeWith(['ansible-playbook'], 'a merged change', () => {
  it('keeps an issue open while its install fails, until a whole one passes', async () => {
    const fleet = await converged();
    const { issues } = fleet.repository;
    const forged = issues.open({ body: '<!-- cadastre:install-failure%3Astaging -->\nMine.' });
    fleet.merge({ 'playbooks/note.yaml': FAILING });
    await fleet.dispatch('install', STAGING);
    const [, issue] = issues.all;
    expect(issue.state).toBe('open');
    expect(issue.body).toContain(fleet.records.at(-1)?.id);
    expect(issue.body).not.toContain('on fire');

    fleet.merge({ 'playbooks/note.yaml': NOTE });
    // The topology has no foundation, so this run passes with no step.
    expect((await fleet.dispatch('install', { ...STAGING, step: 'base' })).exitCode).toBe(0);
    expect(issue.state).toBe('open');
    await fleet.dispatch('install', STAGING);
    expect([issue.state, forged.state]).toEqual(['closed', 'open']);
  });

  it('closes no issue for an install of something else than the default branch has', async () => {
    const lab = (more = '') => ({
      [STAGING_FILE]: topology('s1', `catalog: {terrain: local}\nlayers: []\n${more}`),
    });
    const fleet = new Fleet(await fakeGitHub(), {
      ...lab(),
      'cadastre.yaml': config('', '  vms: {run: scenarios/holds.sh}\n'),
    });
    const { repository } = fleet;
    const body = '<!-- cadastre:install-failure%3Astaging -->';
    const issue = repository.issues.open({ body }, WORKFLOW_LOGIN);
    const ref = fleet.head;
    repository.commit('side', lab('vars: {x: 1}\n'));
    fleet.push(lab('vars: {x: 2}\n'));
    for (const run of [{ ref, env: { GITHUB_RUN_ATTEMPT: '2' } }, { branch: 'side' }]) {
      const { exitCode, log } = await fleet.dispatch('install', STAGING, run);
      expect([exitCode, issue.state], log).toEqual([0, 'open']);
    }
    await fleet.dispatch('install', STAGING, { env: { GITHUB_RUN_ATTEMPT: '2' } });
    expect(issue.state).toBe('closed');
  });
});
