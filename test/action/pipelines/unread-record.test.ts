// The record that cannot be read may be that of the run that failed, or took the cluster down.
import { rmSync } from 'node:fs';
import { expect, it } from 'vitest';
import { Git } from '../../../core/base/git/git.ts';
import { openCheckout } from '../../../core/model/repository/select.ts';
import { knownHistory, RUNS_BRANCH } from '../../../core/runs/branch.ts';
import { convergenceOf } from '../../../core/runs/convergence.ts';
import { revisionOf } from '../../../core/runs/revision.ts';
import { AFTER, config, Fleet, SHARED, shared } from '../../core/converge/admission/fleet.ts';
import { runAction } from '../../support/action.ts';
import { fakeGitHub } from '../../support/github/index.ts';
import { describeWith } from '../../support/requirements.ts';
import { KEYS, onTerminal } from '../../support/terminal.ts';
import { CLI, workspace } from '../../support/workspace.ts';
import { permissionsOf } from './hub.ts';
import { FILE, PROD, run } from './site.ts';

const CUT = '{"format": 1, "id';
const LOST = `${'1'.repeat(40)}\n`;
const LATER = '20260611T090000Z-prod-up-0a1b';

async function convergedBeside(id: string) {
  const repo = workspace();
  const commit = repo.commit({ [FILE]: `kubernetes: {installer: external}\n${PROD}` });
  const revision = await revisionOf(await openCheckout(repo.root), 'prod');
  const record = run({ ...revision, commit, started: '2026-06-10T09:00:00.900Z' });
  repo.write({ 'runs/whole.json': JSON.stringify(record), [`runs/${id}.json`]: CUT });
  return repo;
}

it.each([
  [LATER, 'unknown'],
  ['20260610T090000Z-prod-down-0a1b', 'unknown'],
  ['operations/20260611T090000Z-prod-restore-0a1b', 'unknown'],
  ['20260611T090000Z-prod-rollback-0a1b', 'unknown'],
  [`${LATER} (1)`, 'unknown'],
  [`${LATER}.sync-conflict-20260612`, 'unknown'],
  ['20260611T090000Z-prod-eu-up-0a1b', 'converged'],
  ['20260609T090000Z-prod-up-0a1b', 'converged'],
  ['20260611T090000Z-pre-prod-up-0a1b', 'converged'],
  ['operations/20260611T090000Z-prod-backup-0a1b', 'converged'],
])('with the record %s cut short, prod is %s', async (id, state) => {
  const repo = await convergedBeside(id);
  const git = new Git(repo.root, repo.env);
  const checkout = await openCheckout(repo.root);
  const history = await knownHistory(checkout, git);
  expect(await convergenceOf(checkout, git, history, ['prod'])).toMatchObject([{ state }]);
});

it('ignores a damaged copy of a record that finished', async () => {
  const repo = await convergedBeside(LATER);
  const whole = JSON.parse(repo.read('runs/whole.json'));
  repo.write({ 'runs/whole.json': JSON.stringify({ ...whole, id: LATER }) });
  expect(await repo.json('runs')).toMatchObject({ convergence: [{ state: 'converged' }] });
});

it.each([
  ['is not installed', { PATH: '' }, {}, 'git is not on PATH'],
  ["distrusts the folder's owner", { GIT_TEST_ASSUME_DIFFERENT_OWNER: '1' }, {}, 'ownership'],
  ['has a damaged ref', {}, { [`.git/refs/remotes/origin/${RUNS_BRANCH}`]: '' }, 'broken ref'],
  ['has lost HEAD', {}, { '.git/HEAD': '' }, 'not a git repository'],
  ['has lost the data branch', {}, { [`.git/refs/heads/${RUNS_BRANCH}`]: LOST }, RUNS_BRANCH],
  ['has a damaged default branch', {}, { '.git/refs/remotes/origin/main': '' }, 'broken ref'],
])('is not converged where git %s', async (_, env, files, warning) => {
  const repo = await convergedBeside('20260609T090000Z-prod-up-0a1b');
  repo.write(files);
  const { stdout, stderr } = await repo.run(process.execPath, [CLI, 'runs'], { env });
  expect(stdout).toMatch(/prod: not known to be converged.*Git cannot read the branches/s);
  expect(stderr).toContain(warning);
});

it('is not converged where the default branch is a commit that the clone has lost', async () => {
  const repo = await convergedBeside('20260609T090000Z-prod-up-0a1b');
  repo.write({ '.git/refs/remotes/origin/main': LOST });
  expect(await repo.json('runs')).toMatchObject({
    convergence: [{ state: 'unknown', git_failure: expect.stringContaining('failed') }],
  });
});

it('does not say that no run is recorded where the only record is damaged', async () => {
  const repo = await convergedBeside(LATER);
  repo.write({ 'runs/whole.json': CUT });
  expect((await repo.cadastre('runs')).stdout).toContain('among the records that can be read');
});

it('shows the unfinished copy of a run whose other copy is damaged', async () => {
  const repo = await convergedBeside(LATER);
  const begun = run({ id: LATER, finished: undefined, status: 'interrupted' });
  repo.write({ 'runs/begun.json': JSON.stringify(begun) });
  const { exitCode, stdout, stderr } = await repo.cadastre('runs', '--id', LATER);
  expect([exitCode, stdout]).toEqual([0, expect.stringContaining(LATER)]);
  expect(stderr).toContain('Restore it from Git');
});

it.each([{}, { PATH: '' }])('is converged in a folder that is no clone, with %j', async (env) => {
  const repo = await convergedBeside('20260609T090000Z-prod-up-0a1b');
  rmSync(repo.path('.git'), { recursive: true });
  const { stdout } = await repo.run(process.execPath, [CLI, 'runs'], { env });
  expect(stdout).toContain('prod: converged');
});

it('is named by runs and by status --all', async () => {
  const repo = await convergedBeside(LATER);
  const reason = `Since then, ${LATER} ran, and left no record that can be read.`;
  const listed = await repo.cadastre('runs');
  expect(listed.stdout).toContain('prod: not known to be converged.');
  expect(listed.stdout).toContain(reason);
  expect(listed.stderr).toContain('Restore it from Git');
  expect((await repo.cadastre('runs', '--id', LATER)).stderr).toContain(`record of ${LATER}`);
  const { stdout } = await repo.cadastre('status', '--all');
  expect(stdout).toMatch(/^prod +unknown +unknown /m);
  expect(stdout).toContain(reason);
});

it('holds up prod, and keeps a merge from installing staging', async () => {
  const files = { 'cadastre.yaml': config(`${AFTER}  staging: {on_merge: true}\n`) };
  const fleet = await new Fleet(await fakeGitHub(), files).converge();
  const { repository, env } = fleet;
  fleet.merge({ [SHARED]: shared('vars: {ntp: b}\n') });
  const event = repository.lastEvent('push');
  await fleet.ran('staging');
  fleet.record(...fleet.runs);
  repository.commit(RUNS_BRANCH, { 'runs/29990101T000000Z-staging-down-0a1b.json': CUT });

  const refused = await fleet.dispatch('install', { topology: 'prod', confirm: 'prod' });
  expect(refused.exitCode).toBe(2);
  expect(refused.log).toMatch(/prod is installed after staging.*no record that can be read/);

  const { summary } = await fleet.dispatch('freshness', {});
  expect(summary).toContain('staging: not known to be converged');

  const token = repository.github.token({ permissions: permissionsOf('promote') });
  const promoted = await runAction(repository, {
    event,
    token,
    env,
    inputs: { command: 'promote' },
  });
  expect(promoted.exitCode, promoted.log).toBe(0);
  expect(repository.github.writes.filter(({ path }) => path.endsWith('/dispatches'))).toEqual([]);
});

describeWith(['python3'], 'the assistant', () => {
  it('names the record', async () => {
    const terminal = onTerminal(await convergedBeside(LATER), ['assist'], { NO_COLOR: '1' });
    await terminal.waitFor('prod: not known to be converged.');
    await terminal.waitFor(LATER);
    await terminal.answer('Look again', KEYS.interrupt);
    expect((await terminal.finished()).exitCode).toBe(0);
  });
});
