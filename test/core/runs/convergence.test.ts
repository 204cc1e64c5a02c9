import { describe, expect, it } from 'vitest';
import { Git } from '../../../core/base/git/git.ts';
import { asCommitted } from '../../../core/model/inputs/digests.ts';
import { openCheckout } from '../../../core/model/repository/select.ts';
import { convergenceOf } from '../../../core/runs/convergence.ts';
import type { RunRecord } from '../../../core/runs/record.ts';
import { revisionOf } from '../../../core/runs/revision.ts';
import { describeConvergence } from '../../../core/runs/wording.ts';
import { FILE, PROD, run } from '../../action/pipelines/site.ts';
import { describeWith } from '../../support/requirements.ts';
import { workspace } from '../../support/workspace.ts';
import { ANSIBLE, fail, play, site, trace } from '../converge/site.ts';

const CONFIG = `steps:
  tune: {playbook: playbooks/tune.yaml, reads: [data/**]}
  web: {chart: {path: charts/web, namespace: shop, values: {replicas: 1}}}
`;
const WORKFLOW =
  'jobs: {install: {steps: [{uses: example/cadastre@v1, with: {command: install}}]}}\n';
const FILES = {
  [FILE]: `kubernetes: {installer: external}\nlayers: [tune, web]\n${PROD}`,
  'cadastre.yaml': CONFIG,
  'playbooks/tune.yaml': '- {hosts: cloud, roles: [kernel]}\n',
  'roles/kernel/tasks/main.yaml': '- debug: {msg: one}\n',
  'ansible.cfg': '[defaults]\nroles_path = roles\n',
  'data/limits.conf': '1\n',
  'charts/web/Chart.yaml': 'name: web\n',
  '.github/workflows/install.yaml': WORKFLOW,
};
const ROLE = { 'roles/kernel/tasks/main.yaml': '- debug: {msg: two}\n' };
const FAILED = {
  status: 'failed',
  whole: false,
  steps: [{ name: 'tune', status: 'failed' }],
  failure: { step: 'tune', message: 'No.' },
} satisfies Partial<RunRecord>;

function repository() {
  const repo = workspace();
  repo.commit(FILES);
  const git = new Git(repo.root, repo.env);
  const runs: RunRecord[] = [];
  return {
    repo,
    /** Records a run of the checkout as it is. */
    async ran(fields: Partial<RunRecord> = {}) {
      const revision = await revisionOf(
        await asCommitted(await openCheckout(repo.root), git),
        'prod',
      );
      const dirty = repo.git('status', '--porcelain') !== '';
      runs.push(run({ ...revision, commit: repo.git('rev-parse', 'HEAD'), dirty, ...fields }));
    },
    async standing() {
      const checkout = await asCommitted(await openCheckout(repo.root), git);
      const [found] = await convergenceOf(checkout, git, { runs }, ['prod']);
      return { ...found, text: describeConvergence(found) };
    },
  };
}

describe('after a whole run', () => {
  it.each([
    ['a role', ROLE, 'the files of tune'],
    ['a file in reads', { 'data/limits.conf': '2\n' }, 'the files of tune'],
    ['a template', { 'charts/web/templates/new.yaml': '{}\n' }, 'the files of web'],
    ['a value', { 'cadastre.yaml': CONFIG.replace('1', '2') }, 'the definition of web'],
    ['the layers', { [FILE]: FILES[FILE].replace(', web', '') }, 'the topology; web (dropped)'],
  ])('a change to %s is said while unmerged, and is behind once merged', async (_, edit, text) => {
    const { repo, ran, standing } = repository();
    await ran();
    repo.write(edit);
    expect(await standing()).toMatchObject({
      state: 'converged',
      text: expect.stringContaining(`This checkout differs from the default branch in ${text}.`),
    });
    repo.commit();
    expect(await standing()).toMatchObject({
      state: 'behind',
      text: expect.stringContaining(`Changed: ${text}.`),
    });
  });

  it('a backup or a reboot changes nothing, even one that failed', async () => {
    const { ran, standing } = repository();
    await ran();
    await ran({ ...FAILED, command: 'reboot' });
    await ran({ command: 'backup', whole: false });
    expect((await standing()).text).toMatch(/^prod: converged at \w+ \(run [\w-]+\)\.$/);
  });

  it('a restore ends it until the next whole run, unless it was refused', async () => {
    const { ran, standing } = repository();
    await ran();
    await ran({ ...FAILED, command: 'restore', failure: { ...FAILED.failure, refused: true } });
    expect(await standing()).toMatchObject({ state: 'converged' });
    await ran({ ...FAILED, command: 'restore' });
    expect(await standing()).toMatchObject({
      state: 'behind',
      text: expect.stringContaining('began to restore the cluster from a backup'),
    });
    await ran();
    expect(await standing()).toMatchObject({ state: 'converged' });
  });

  it('prose changes nothing', async () => {
    const { repo, ran, standing } = repository();
    await ran();
    repo.commit({ 'README.md': 'Hello.\n', 'roles/kernel/README.md': 'Hello.\n' });
    expect((await standing()).text).toMatch(/^prod: converged at \w+ \(run [\w-]+\)\.$/);
  });

  it("a workflow's run is behind once the workflow names another release", async () => {
    const { repo, ran, standing } = repository();
    await ran({ url: 'http://127.0.0.1/runs/1' });
    repo.commit({ '.github/workflows/install.yaml': WORKFLOW.replace('v1', 'v2') });
    expect((await standing()).changes).toEqual([{ what: 'cadastre', step: 'web' }]);
  });

  it.each([
    ['errors', { [FILE]: `${FILES[FILE]}storgae: {}\n` }],
    ['errors', { 'cadastre.yaml': `${CONFIG}stpes: {}\n` }],
    ['gone', { [FILE]: null }],
  ])('a merged topology that cannot be read (%s) is behind', async (unreadable, edit) => {
    const { repo, ran, standing } = repository();
    await ran();
    repo.commit(edit);
    expect(await standing()).toMatchObject({ state: 'behind', unreadable });
  });

  it.each<[string, string, Partial<RunRecord>]>([
    ['failed', 'failed', FAILED],
    ['was interrupted', 'failed', { ...FAILED, status: 'interrupted' }],
    ['ran one step', 'behind', { whole: false, steps: [{ name: 'tune', status: 'passed' }] }],
    ['ran another step', 'converged', { whole: false, steps: [{ name: 'web', status: 'passed' }] }],
    ['was a check', 'converged', { ...FAILED, asked: { check: true } }],
  ])('a change is reverted after a run that %s: %s', async (_, state, fields) => {
    const { repo, ran, standing } = repository();
    await ran();
    repo.commit(ROLE);
    await ran(fields);
    repo.git('revert', '--no-edit', 'HEAD');
    expect((await standing()).state).toBe(state);
    await ran();
    expect((await standing()).state).toBe('converged');
  });

  it('a failed run of the same inputs is mentioned', async () => {
    const { ran, standing } = repository();
    await ran();
    await ran(FAILED);
    expect((await standing()).text).toMatch(
      /: converged.*applied nothing else and failed at tune/s,
    );
  });

  it('only the removal of a declared layer undoes it', async () => {
    const { ran, standing } = repository();
    const removed = (name: string) =>
      ran({ command: 'down', asked: { from: name }, steps: [{ name, status: 'passed' }] });
    await ran();
    await removed('dropped');
    expect((await standing()).state).toBe('converged');
    await removed('web');
    expect((await standing()).state).toBe('undone');
  });
});

it('a run from an edit or from a branch vouches only for what it ran', async () => {
  const { repo, ran, standing } = repository();
  repo.git('switch', '--quiet', '--create', 'side');
  repo.write(ROLE);
  await ran();
  expect(await standing()).toMatchObject({ state: 'behind', ran_from: 'uncommitted' });
  repo.commit();
  await ran();
  expect(await standing()).toMatchObject({ ran_from: 'unmerged', checkout_applied: true });
  repo.git('branch', '--force', 'main');
  expect((await standing()).state).toBe('converged');
});

describe('an older record', () => {
  it('is judged by its commit', async () => {
    const { repo, ran, standing } = repository();
    await ran({ inputs: undefined });
    expect(await standing()).toMatchObject({ state: 'converged', unverified: ['cadastre'] });
    repo.commit(ROLE);
    expect((await standing()).changes).toEqual([{ what: 'files', step: 'tune' }]);
  });

  it('is behind if another release made it', async () => {
    const { ran, standing } = repository();
    await ran({ inputs: undefined, version: '0.1.0' });
    expect((await standing()).changes).toEqual([{ what: 'cadastre', step: 'web' }]);
  });

  it.each([{ dirty: true }, { commit: 'a'.repeat(40) }])(
    'says what it lacks: %j',
    async (fields) => {
      const { ran, standing } = repository();
      await ran({ inputs: undefined, ...fields });
      expect((await standing()).text).toMatch(
        /as far as its record tells.*cannot vouch for.*files/s,
      );
    },
  );
});

describeWith(ANSIBLE, 'real runs', () => {
  const stateOf = async (repo: ReturnType<typeof site>) => (await repo.json('runs')).convergence[0];

  it('are behind, then failed, and stay so after a revert until a whole run passes', async () => {
    const repo = site({ tune: { playbook: play([trace('tune')]) } });
    repo.commit({ '.gitignore': 'runs/\n' });
    await repo.cadastre('up', '--yes');
    expect((await stateOf(repo)).state).toBe('converged');
    repo.commit({ 'plays/tune-playbook.yaml': play([fail('no')]) });
    expect((await stateOf(repo)).state).toBe('behind');
    await repo.cadastre('up', '--yes');
    expect((await repo.cadastre('runs')).stdout).toMatch(/not converged. Run .* failed at tune/);
    repo.git('revert', '--no-edit', 'HEAD');
    expect((await stateOf(repo)).state).toBe('failed');
    await repo.cadastre('up', '--yes');
    expect((await stateOf(repo)).state).toBe('converged');
  });

  it('do not converge a file that was edited meanwhile, even if it is put back', async () => {
    const edit = { raw: 'cd {{ cadastre.root }} && echo 2 > data && git checkout data' };
    const repo = site({ tune: { playbook: play([edit]), reads: ['data'] } });
    repo.commit({ data: '1\n' });
    expect((await repo.cadastre('up', '--yes')).stderr).toContain('data changed during the run');
    expect(await stateOf(repo)).toMatchObject({ state: 'behind', edited: ['tune'] });
  });
});

describeWith(ANSIBLE, 'an input that Git ignores', () => {
  it('is named as not compared', async () => {
    const repo = site({ tune: { playbook: play([{ include_vars: 'local.yaml' }]) } });
    repo.commit({
      '.gitignore': 'local.yaml\nnotes.txt\n',
      'plays/local.yaml': 'a: 1',
      'plays/notes.txt': '',
    });
    expect((await repo.cadastre('up', '--yes')).exitCode).toBe(0);
    expect((await repo.cadastre('runs')).stdout).toContain(
      'Not compared, because Git ignores it: plays/local.yaml.',
    );
    const { convergence } = await repo.json('runs');
    expect(convergence).toMatchObject([{ state: 'converged' }]);
    expect(convergence[0]).not.toHaveProperty('unmerged');
  });
});
