import { readFileSync, writeFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { runAction } from '../../support/action.ts';
import { fakeGitHub } from '../../support/github/index.ts';
import { describeWith } from '../../support/requirements.ts';
import { Hub, template } from './hub.ts';
import { EXTERNAL, FAILING, FILE, NOTE, PROD, run, worker } from './site.ts';

const ASKED = { topology: 'prod', confirm: 'prod' };
/** What the workflow of the first release has. */
const RELEASED = { contents: 'write', deployments: 'write', pull_requests: 'write' } as const;
const WITH_W1 = EXTERNAL + worker('w1');

async function site(files = {}) {
  return new Hub(await fakeGitHub(), { [FILE]: WITH_W1, ...files });
}

async function convergedSite(files = {}) {
  const hub = await site(files);
  hub.record(run({ commit: hub.head }));
  return hub;
}

function expectRefusal(hub: Hub, { exitCode, summary, outputs }, message: string) {
  expect(summary).toContain(message);
  expect([exitCode, outputs.verdict]).toEqual([2, 'fail']);
  expect(hub.note('prod')).toBeUndefined();
  expect(hub.repository.github.writes).toEqual([]);
}

it('sends only the default branch to a prod runner', () => {
  const [, label] = parse(readFileSync(template('install'), 'utf8')).jobs.install['runs-on'];
  expect(label).toMatch(
    /github\.ref == .*default_branch\) && \(.*'cadastre-prod'\) \|\| \(.*'cadastre-bench'\) }}$/,
  );
});

describe('an install is refused', () => {
  it('on any event but a dispatch', async () => {
    const hub = await site();
    const result = await runAction(hub.repository, {
      inputs: { command: 'install', ...ASKED },
      env: hub.env,
    });
    expectRefusal(hub, result, 'never starts on push');
  });

  it.each([
    ['with no topology', {}, { topology: '' }, 'The input topology is empty'],
    ['without the name typed again', {}, { confirm: '' }, 'Type prod again'],
    ['with another name', {}, { confirm: 'prdo' }, '"prdo" is not prod'],
    [
      "by a path, which would dodge the name's environment",
      {},
      { topology: FILE },
      'Give its name, prod',
    ],
    [
      'by a path after a space, which the input loses',
      {},
      { topology: ` ${FILE}` },
      'Give its name, prod',
    ],
    [
      "by its name and a space, which would dodge the name's group",
      {},
      { topology: 'prod ' },
      'Give its name, prod',
    ],
    ['for a step that it lacks', {}, { step: 'ntoe' }, 'Did you mean "note"?'],
    ['for an invalid topology', { [FILE]: `${EXTERNAL}storgae: {}\n` }, {}, 'prod has 1 error'],
    [
      'for an example',
      { [FILE]: null, 'topologies/prod.example.yaml': EXTERNAL },
      {},
      'is an example',
    ],
    [
      'with other bytes',
      { 'generated/prod/inventory.yaml': 'all: {}\n' },
      {},
      'not byte-identical',
    ],
  ])('%s', async (_name, files, inputs, message) => {
    const hub = await site(files);
    expectRefusal(hub, await hub.dispatch('install', { ...ASKED, ...inputs }), message);
  });

  it.each([
    ['converged', convergedSite],
    ['never recorded', site],
  ])('from another branch, even one that calls a %s target a bench', async (_name, open) => {
    const hub = await open();
    hub.repository.commit('side', { [FILE]: `catalog: {terrain: local}\n${WITH_W1}` });
    expectRefusal(
      hub,
      await hub.dispatch('install', ASKED, { branch: 'side' }),
      '"side" is not the default branch',
    );
  });

  it('where an earlier step supplied a shared file', async () => {
    const hub = await site({ [FILE]: `extends: ../site.yaml\n${WITH_W1}` });
    const earlier = (workspace: string) => writeFileSync(`${workspace}/site.yaml`, '');
    const result = await hub.dispatch('install', ASKED, { earlier });
    expectRefusal(hub, result, `differs from its commit in ${FILE} and site.yaml`);
  });

  it('where the default branch has moved since the job was queued', async () => {
    const hub = await site();
    const ref = hub.head;
    hub.repository.commit('main', { 'README.md': 'Later.\n' });
    expectRefusal(hub, await hub.dispatch('install', ASKED, { ref }), 'is not the head of main');
  });

  it('for a commit older than the last converged one', async () => {
    const hub = await site();
    const old = hub.head;
    hub.repository.commit('main', { 'README.md': 'Between.\n' });
    hub.record(run({ commit: hub.repository.commit('main', { 'README.md': 'Later.\n' }) }));
    hub.repository.setRef('refs/heads/main', old);
    expectRefusal(
      hub,
      await hub.dispatch('install', { ...ASKED, 'allow-destructive': 'true' }),
      'is older than',
    );
  });

  it('where the last converged commit is gone', async () => {
    const hub = await site();
    hub.record(run({ commit: 'a'.repeat(40) }));
    expectRefusal(hub, await hub.dispatch('install', ASKED), 'is gone from the repository');
  });

  it('for a destructive change that is not in the last commit, and that only a bench has run', async () => {
    const hub = await convergedSite();
    hub.merge({ [FILE]: WITH_W1.replace('10.244', '10.200') });
    hub.record(
      run({ commit: hub.head, topology: 'prod-bench', bench_of: 'prod' }),
      run({ commit: hub.head, whole: false }),
    );
    hub.merge({ 'README.md': 'Later.\n' });
    const result = await hub.dispatch('install', ASKED);
    expectRefusal(hub, result, 'start the workflow again with allow-destructive');
    expect(result.outputs.risk).toBe('destructive');
  });

  it('for a destructive change to a cluster that only a failed run has made', async () => {
    const hub = await site();
    const steps = [{ name: 'bootstrap', status: 'passed' }];
    hub.record(run({ commit: hub.head, status: 'failed', whole: false, steps }));
    hub.merge({ [FILE]: WITH_W1.replace('10.244', '10.200') });
    const result = await hub.dispatch('install', ASKED);
    expectRefusal(hub, result, 'start the workflow again with allow-destructive');
    expect(result.summary).toContain('was partly installed at');
  });

  it.each([
    ['only its copy is left', {}, 'start the workflow again with allow-destructive'],
    [
      'its commit is no commit',
      { commit: '+main:refs/heads/@team' },
      'is not a run record: see its commit',
    ],
    ['a later release wrote it', { format: 2 }, 'Upgrade Cadastre'],
  ])('for a destructive change since a converged run where %s', async (_name, fields, message) => {
    const hub = await site();
    hub.repository.commit('cadastre/runs', {
      'converged/prod.json': JSON.stringify(run({ commit: hub.head, ...fields })),
    });
    hub.merge({ [FILE]: WITH_W1.replace('10.244', '10.200') });
    expectRefusal(hub, await hub.dispatch('install', ASKED), message);
  });

  it('for a revert of what a failed install had already made', async () => {
    const hub = await convergedSite();
    hub.merge({ [FILE]: WITH_W1 + worker('w2') });
    const steps = [{ name: 'bootstrap', status: 'passed' }];
    hub.record(run({ commit: hub.head, status: 'failed', whole: false, steps }));
    hub.merge({ [FILE]: WITH_W1 });
    expectRefusal(hub, await hub.dispatch('install', ASKED), 'w2');
  });

  it('after a run from edits that no commit has, and judged from their commit once one has', async () => {
    const hub = await site();
    const commit = hub.head;
    const edit = { [FILE]: WITH_W1 + worker('w2') };
    hub.repository.commit('side', edit);
    const { fingerprint } = await hub.binding('side');
    hub.record(run({ commit, fingerprint, dirty: true }));
    expectRefusal(hub, await hub.dispatch('install', ASKED), 'that no commit has');
    hub.merge(edit);
    hub.merge({ [FILE]: WITH_W1 });
    expectRefusal(hub, await hub.dispatch('install', ASKED), 'w2');
  });

  it('where a retirement never ran, even with allow-destructive', async () => {
    const hub = await convergedSite();
    hub.merge({ [FILE]: EXTERNAL + worker('w1', ', retire: true') });
    hub.merge({ [FILE]: EXTERNAL });
    const result = await hub.dispatch('install', { ...ASKED, 'allow-destructive': 'true' });
    expectRefusal(hub, result, 'The retirement of w1 never ran');
  });
});

describeWith(['ansible-playbook'], 'an install', () => {
  const states = (hub: Hub) =>
    hub.repository.automation.deployments.flatMap(({ statuses }) =>
      statuses.map(({ state }) => state),
    );

  it('makes an allowed destructive change, tells the pull request behind it, and hides its token', async () => {
    const hub = await convergedSite();
    const request = hub.merge({ [FILE]: WITH_W1.replace('10.244', '10.200') });
    const unrelated = hub.merge({ 'README.md': 'Later.\n' });
    const { exitCode, log, summary } = await hub.dispatch(
      'install',
      { ...ASKED, 'allow-destructive': 'true' },
      { token: hub.repository.github.token({ permissions: RELEASED }) },
    );
    expect(exitCode, log).toBe(0);
    expect(log).not.toContain('::warning');
    expect(hub.note('prod')).toBe('token=');
    expect(summary).toMatch(
      /\*\*destructive:\*\* .*10\.200\.0\.0.*Install of prod passed.*xychart-beta/s,
    );
    expect(states(hub)).toEqual(['in_progress', 'success']);
    expect([request.comments.length, unrelated.comments.length]).toEqual([1, 0]);
    expect(hub.records.at(-1)).toMatchObject({
      commit: hub.head,
      whole: true,
      url: `${hub.repository.url}/actions/runs/7`,
    });
    expect(JSON.parse(hub.repository.read('converged/prod.json', 'cadastre/runs'))).toEqual(
      hub.records.at(-1),
    );
  });

  it('rehearses, once a run of some steps has retired the node, and writes nothing', async () => {
    const hub = await convergedSite();
    hub.merge({ [FILE]: EXTERNAL + worker('w1', ', retire: true') });
    hub.record(
      run({ whole: false, retiring: ['w1'], steps: [{ name: 'bootstrap', status: 'passed' }] }),
    );
    hub.merge({ [FILE]: EXTERNAL });
    const { exitCode, log, summary, outputs } = await hub.dispatch('install', {
      ...ASKED,
      'dry-run': 'true',
      step: 'note',
    });
    expect(exitCode, log).toBe(0);
    expect(summary).toContain('Dry run of prod up to note passed');
    expect([outputs.risk, hub.note('prod'), hub.records.length]).toEqual(['safe', undefined, 2]);
    expect(hub.repository.github.writes).toEqual([]);
  });

  it("reports a failure, and keeps Ansible's words out of the comment and of the runner's commands", async () => {
    const hub = await convergedSite();
    const request = hub.merge({ 'playbooks/note.yaml': FAILING });
    const token = hub.repository.github.token({ permissions: RELEASED });
    const { exitCode, log, summary } = await hub.dispatch('install', ASKED, { token });
    expect(exitCode, log).toBe(1);
    expect(log).toMatch(/::warning::No issue tracks this failure.*"issues: write"/);
    expect(summary).toContain('the disk is on fire');
    expect(log).toContain('on fire ## [add-mask]');
    expect(states(hub)).toEqual(['in_progress', 'failure']);
    expect(request.comments[0].body).toMatch(/failed at note.*merged but not converged/s);
    expect(request.comments[0].body).not.toContain('on fire');
    expect(hub.records.at(-1)).toMatchObject({ status: 'failed', whole: false });
  });

  it('keeps a failure on its pull request, and never calls a reverted change converged', async () => {
    const hub = await convergedSite();
    const bystander = hub.merge({ [FILE]: WITH_W1 + worker('w2') });
    const bad = hub.merge({ 'playbooks/note.yaml': FAILING });
    const prose = hub.merge({ 'README.md': 'Later.\n' });
    await hub.dispatch('install', ASKED);
    const revert = hub.merge({ 'playbooks/note.yaml': NOTE });
    const { exitCode, log } = await hub.dispatch('install', ASKED);
    expect(exitCode, log).toBe(0);
    const [kept, reverted, mended] = [bystander, bad, revert].map(({ comments }) =>
      comments.map(({ body }) => body).join(),
    );
    expect(kept).toMatch(/passed.*Earlier: Install of prod failed at note\. \[log.*is converged/s);
    expect(reverted).toMatch(/failed at note.*This change was reverted/s);
    expect(reverted).not.toMatch(/converged|passed/);
    expect(mended).toMatch(/passed.*This change is converged/s);
    expect(prose.comments).toEqual([]);
  });

  it('names another release of Cadastre, though no workflow has changed', async () => {
    const hub = await site({ [FILE]: `layers: [metrics]\n${PROD}` });
    hub.record(run({ commit: hub.head, version: '0.0.1' }));
    const { summary, outputs } = await hub.dispatch('install', { ...ASKED, step: 'none' });
    expect(summary).toMatch(/used release 0\.0\.1 of Cadastre.*may change.*metrics-server/);
    expect(outputs.risk).toBe('disruptive');
  });

  it('fails where its record cannot be pushed, and the next job on that runner pushes it', async () => {
    const hub = await site();
    const token = hub.repository.github.token({
      permissions: { contents: 'read', deployments: 'write', pull_requests: 'write' },
    });
    const { exitCode, summary } = await hub.dispatch('install', ASKED, { token });
    expect([exitCode, hub.records]).toEqual([2, []]);
    expect(summary).toContain('"contents: write"');
    expect(states(hub)).toEqual(['in_progress', 'success']);

    await hub.dispatch('install', { topology: 'prod' });
    expect(hub.records).toMatchObject([{ status: 'passed', commit: hub.head }]);
  });
});
