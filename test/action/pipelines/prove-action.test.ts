import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import { stopTree } from '../../../core/base/process/tree.ts';
import { ACTION_COPY } from '../../../core/model/inputs/action-copy.ts';
import { type ActionRun, runAction } from '../../support/action.ts';
import { fakeGitHub } from '../../support/github/index.ts';
import { standInLima } from '../../support/lima/index.ts';
import { writtenByInit } from '../../support/pipelines.ts';
import { describeWith } from '../../support/requirements.ts';
import { workspace } from '../../support/workspace.ts';
import { Hub } from './hub.ts';
import {
  CONFIG,
  daysAgo,
  ENDLESS,
  FAILING,
  FILE,
  PROD,
  proof,
  RESTLESS,
  recordFiles,
  worker,
} from './site.ts';

const GROWN = PROD + worker('w1');

async function withPull(files = {}, change = { [FILE]: GROWN }, opening = {}) {
  const hub = new Hub(await fakeGitHub(), files);
  const commit = hub.repository.commit('change', change);
  const request = hub.repository.pulls.open('change', opening);
  const event = hub.repository.lastEvent('pull_request');
  return { hub, commit, request, event, pull: String(request.number) };
}

describe('a proof is refused', () => {
  function expectRefusal(hub: Hub, { exitCode, summary }, message: string) {
    expect(summary).toContain(message);
    expect([exitCode, hub.repository.github.writes]).toEqual([2, []]);
  }

  it("on a pull request's own event", async () => {
    const { hub, event } = await withPull();
    expectRefusal(
      hub,
      await runAction(hub.repository, { event, inputs: { command: 'prove' } }),
      'never starts on pull_request',
    );
  });

  it('for a fork, by its number or by its commit', async () => {
    const { hub, commit, pull } = await withPull({}, undefined, { fork: 'visitor' });
    expectRefusal(hub, await hub.dispatch('prove', { pull }), 'comes from a fork');
    expectRefusal(hub, await hub.dispatch('prove', { commit }), 'is not on the branch');
    expectRefusal(hub, await hub.dispatch('prove', {}, { ref: commit }), 'is not on the branch');
  });

  it("for a commit that is not the pull request's", async () => {
    const { hub, pull } = await withPull();
    const commit = hub.repository.commit('other', { 'README.md': 'Other.\n' });
    expectRefusal(hub, await hub.dispatch('prove', { pull, commit }), 'is not in pull request');
  });

  it.each([
    [{ commit: 'main' }, 'Give the whole SHA'],
    [{ pull: 'seven' }, 'Give a number'],
    [{ scenarios: 'Prometheus-Scrapes' }, 'prometheus-scrapes does not apply to prod'],
    [{ kubeconfig: 'prod.conf' }, 'takes no kubeconfig'],
  ])('with %j', async (inputs, message) => {
    const hub = new Hub(await fakeGitHub());
    expectRefusal(hub, await hub.dispatch('prove', inputs), message);
  });
});

it('plans the commit that was asked for, and the topologies that it changes, after a later push', async () => {
  const { hub, commit, pull } = await withPull({
    'topologies/edge.yaml': PROD,
    'topologies/spare.example.yaml': PROD,
  });
  hub.repository.commit('change', { 'topologies/edge.yaml': GROWN });
  const { outputs, log } = await hub.dispatch('prove', { pull, commit, 'dry-run': 'true' });
  expect(outputs, log).toEqual({ commit, topologies: '["prod"]', verdict: 'pass' });

  const event = hub.repository.emit('schedule', 'maintainer', {});
  const weekly = await runAction(hub.repository, {
    event,
    inputs: { command: 'prove', 'dry-run': 'true' },
  });
  expect(weekly.outputs).toMatchObject({ commit: hub.head, topologies: '["edge","prod"]' });
});

it('runs the review again after a proof, or says that it is still running', async () => {
  const { hub, pull } = await withPull();
  const { automation } = hub.repository;
  automation.runStatus = 'in_progress';
  expect((await hub.dispatch('recheck', { pull })).annotations).toMatchObject([
    { severity: 'warning', message: expect.stringContaining('is still running') },
  ]);
  automation.runStatus = 'completed';
  await hub.dispatch('recheck', { pull });
  expect(automation.reruns).toHaveLength(1);
});

describeWith(['ansible-playbook'], 'a proof whose step is killed', () => {
  async function killed(hub: Hub, inputs: Record<string, string>, run: ActionRun) {
    const runner = workspace();
    const lima = standInLima(runner);
    let checkout = '';
    const result = await hub.dispatch('prove', inputs, {
      ...run,
      earlier: (folder) => {
        checkout = folder;
      },
      env: { PATH: runner.env.PATH, CADASTRE_HOME: runner.home, CADASTRE_VM_MEMORY: '1TiB' },
      async during(pid) {
        await vi.waitUntil(() => hub.note('waiting'), { timeout: 200_000 });
        expect(lima.vms('prod-bench')).toEqual(['cp1']);
        // As a checkout of other code would.
        rmSync(join(checkout, ACTION_COPY, 'dist'), { recursive: true, force: true });
        process.kill(pid, 'SIGSTOP');
        await stopTree(pid, 0, false);
      },
    });
    expect([result.exitCode, result.post.exitCode], result.post.log).toEqual([undefined, 0]);
    expect(lima.vms('prod-bench')).toEqual([]);
    return result;
  }

  it('is ended by the post step, which waits for no playbook, with the permissions of 0.1.0', async () => {
    const hub = new Hub(await fakeGitHub(), {
      'playbooks/bootstrap.yaml': ENDLESS,
      'playbooks/undo.yaml': ENDLESS,
      'cadastre.yaml': CONFIG.replace('bootstrap.yaml', '$&, destroy: playbooks/undo.yaml'),
    });
    const permissions = { checks: 'write', contents: 'write', pull_requests: 'read' };
    const token = hub.repository.github.token({ permissions });
    const { log, post } = await killed(hub, {}, { token });
    expect(log).not.toContain('::warning');
    expect(post.log).toContain('no time to undo bootstrap');
    expect(hub.repository.automation.checks).toMatchObject([{ conclusion: 'cancelled' }]);
    expect(hub.records).toMatchObject([{ command: 'prove', status: 'interrupted' }]);
  });

  it("runs the workflow's copy of the Action to the end, whatever the commit has in its place", async () => {
    const broken = [
      'action/launch.js',
      'action/post.js',
      'dist/action.js',
      'ansible/playbooks/survey.yaml',
    ];
    const { hub, commit, pull } = await withPull(
      { ...(await writtenByInit()), 'playbooks/bootstrap.yaml': ENDLESS },
      Object.fromEntries(broken.map((path) => [`${ACTION_COPY}/${path}`, '('])),
    );
    const token = hub.repository.github.token({
      permissions: { contents: 'write', pull_requests: 'read', statuses: 'write' },
    });
    await killed(hub, { pull }, { token, launcher: `${ACTION_COPY}/action/launch.js` });
    const shown = { sha: commit, target_url: expect.stringMatching(/actions\/runs\/7$/) };
    expect(hub.repository.automation.statuses).toMatchObject([
      { ...shown, state: 'pending' },
      { ...shown, state: 'error' },
    ]);
    const bound = await hub.binding();
    expect(hub.records).toMatchObject([{ commit, dirty: false, status: 'interrupted', ...bound }]);
  });
});

describeWith(['ansible-playbook'], 'a branch named "cadastre"', () => {
  it('is named as the reason why a record cannot be pushed', async () => {
    const hub = new Hub(await fakeGitHub(), { 'playbooks/bootstrap.yaml': FAILING });
    hub.repository.commit('cadastre', { 'README.md': 'Trying Cadastre.\n' });
    const runner = workspace();
    standInLima(runner);
    const env = { PATH: runner.env.PATH, CADASTRE_VM_MEMORY: '1TiB' };
    const { exitCode, log } = await hub.dispatch('prove', {}, { env });
    expect(log).toContain('cadastre/runs cannot be made while a branch is named cadastre');
    expect(exitCode).toBe(2);
  });
});

describe('the review', () => {
  const REQUIRED = { 'cadastre.yaml': `${CONFIG}proof: true\n` };
  const steps = [{ name: 'bootstrap', status: 'passed', seconds: 425 }];

  it('says that a proof is stale, with the time that its steps took, and passes where none is required', async () => {
    const { hub, event, request } = await withPull();
    hub.record(proof({ ...(await hub.binding('change')), started: daysAgo(31.5), steps }));
    expect((await runAction(hub.repository, { event })).exitCode).toBe(0);
    expect(request.comments[0].body).toMatch(
      /stale: proven 31 days ago, and the limit is 30 days.*`bootstrap` 7 min 05 s/,
    );
    expect(hub.repository.github.requests.length).toBeLessThanOrEqual(3);
  });

  it('takes neither the setting nor a record from the change itself', async () => {
    const { hub } = await withPull(REQUIRED, { [FILE]: GROWN, 'cadastre.yaml': CONFIG });
    hub.repository.commit('change', recordFiles(proof(await hub.binding('change'))));
    const { exitCode, annotations } = await runAction(hub.repository, {
      event: hub.repository.lastEvent('pull_request'),
    });
    expect(exitCode).toBe(1);
    expect(annotations).toMatchObject([
      { severity: 'error', file: FILE, message: expect.stringContaining('never proven') },
    ]);
  });

  it('requires a proof of a change to the playbooks alone', async () => {
    const { hub, event } = await withPull(REQUIRED, { 'playbooks/tasks/more.yaml': RESTLESS });
    hub.record(proof(await hub.binding()));
    const { exitCode, summary } = await runAction(hub.repository, {
      event,
      inputs: { 'dry-run': 'true' },
    });
    expect(summary).toMatch(/Fail: 1 bench proof needed.*with other playbooks/s);
    expect(exitCode).toBe(1);
  });

  it('requires none of a comment', async () => {
    const { hub, event } = await withPull(REQUIRED, {
      [FILE]: `${PROD}# Racked in May.\n`,
      'playbooks/README.md': 'Ours.\n',
    });
    expect(
      (await runAction(hub.repository, { event, inputs: { 'dry-run': 'true' } })).exitCode,
    ).toBe(0);
  });
});

describe('a scenario that the base requires', () => {
  const requiring = (config: string, words = 'chaos') => ({
    'cadastre.yaml': `${config}proof: {required: true, scenarios: [${words}]}\n`,
  });
  const played = (...ids: string[]) =>
    ids.map((id) => ({ id, type: 'chaos', status: 'passed', detail: '', seconds: 1 }));
  const review = (hub: Hub, event) =>
    runAction(hub.repository, { event, inputs: { 'dry-run': 'true' } });

  it.each([
    ['empties the list', requiring(CONFIG, '')],
    ['gives it another type', requiring(CONFIG.replace('chaos', 'gitops'))],
  ])('is planned, and wanted of the proof, where the change %s', async (_how, change) => {
    const { hub, event, pull } = await withPull(requiring(CONFIG), change);
    expect((await hub.dispatch('prove', { pull, 'dry-run': 'true' })).summary).toMatch(
      /`smoke`.*`holds`/,
    );

    const bound = await hub.binding('change');
    hub.record(proof({ ...bound, scenarios: played('pod-kill') }));
    expect(await review(hub, event)).toMatchObject({
      exitCode: 1,
      summary: expect.stringContaining('without playing holds'),
    });
    hub.record(proof({ ...bound, scenarios: played('pod-kill', 'holds') }), proof(bound));
    expect((await review(hub, event)).exitCode).toBe(0);
  });

  it('is planned if it was added after the release, and wanted of a proof only by name', async () => {
    const exitCodeWith = async (words: string) => {
      const { hub, event, pull } = await withPull(requiring(CONFIG, words), requiring(CONFIG, ''));
      const { summary } = await hub.dispatch('prove', { pull, 'dry-run': 'true' });
      expect(summary).toContain('`cpu-saturation`');
      hub.record(
        proof({ ...(await hub.binding('change')), scenarios: played('pod-kill', 'holds') }),
      );
      return (await review(hub, event)).exitCode;
    };
    expect([await exitCodeWith('chaos'), await exitCodeWith('cpu-saturation')]).toEqual([0, 1]);
  });

  it.each([
    ['deletes it', CONFIG.replace(/scenarios:.*/s, '')],
    [
      'gives it needs that are not met',
      CONFIG.replace('type: chaos', 'type: chaos, needs: {nodes: 9}'),
    ],
  ])('cannot be escaped by a change that %s', async (_how, config) => {
    const { hub, event } = await withPull(requiring(CONFIG), requiring(config));
    hub.record(proof({ ...(await hub.binding('change')), scenarios: played('pod-kill') }));
    expect(await review(hub, event)).toMatchObject({
      exitCode: 1,
      summary: expect.stringContaining(
        'The base requires holds, which this change leaves no way to play',
      ),
    });
  });
});
