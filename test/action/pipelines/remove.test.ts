import { expect, it } from 'vitest';
import { AFTER, config, Fleet, SHARED, shared } from '../../core/converge/admission/fleet.ts';
import { fakeGitHub } from '../../support/github/index.ts';
import { describeWith } from '../../support/requirements.ts';
import { permissionsOf } from './hub.ts';
import { NOTE } from './site.ts';

const ASKED = { topology: 'staging', step: 'db', confirm: 'staging' };
const DB = '  db: {playbook: playbooks/note.yaml, destroy: playbooks/undo.yaml}\n';

/** Both had the layer db, which is gone with its playbook. Staging has been installed since. */
async function afterDrop(): Promise<Fleet> {
  const fleet = new Fleet(await fakeGitHub(), {
    'cadastre.yaml': config(AFTER, DB),
    'playbooks/undo.yaml': NOTE.replace('{{ stack_id }}', 'undone'),
    [SHARED]: shared().replace('[note]', '[note, db]'),
  });
  await fleet.converge();
  fleet.merge({ 'cadastre.yaml': config(), 'playbooks/undo.yaml': null, [SHARED]: shared() });
  fleet.merge({ 'README.md': 'Later.\n' });
  return fleet;
}

it('a removal is refused for a layer that is not dropped, and on prod before staging', async () => {
  const fleet = await afterDrop();
  fleet.record(...fleet.runs);
  for (const [inputs, message] of [
    [{ step: '' }, 'The input step is empty'],
    [{ step: 'note' }, 'is not a layer that staging has dropped'],
    [{ topology: 'prod', confirm: 'prod' }, 'is installed after staging'],
  ] as const) {
    const { exitCode, summary } = await fleet.dispatch('remove', { ...ASKED, ...inputs });
    expect([exitCode, summary]).toEqual([2, expect.stringContaining(message)]);
  }
  expect(fleet.note('undone')).toBeUndefined();
});

it('a removal from VMs too needs the name and the default branch', async () => {
  const fleet = new Fleet(await fakeGitHub(), { [SHARED]: shared('catalog: {terrain: local}\n') });
  fleet.repository.commit('side', { 'README.md': 'Unmerged.\n' });
  const unnamed = await fleet.dispatch('remove', { ...ASKED, confirm: '' });
  expect(unnamed.summary).toContain('deletes its data. Type staging again');
  const unmerged = await fleet.dispatch('remove', ASKED, { branch: 'side' });
  expect(unmerged.summary).toContain('only from the head of main');
});

describeWith(['ansible-playbook'], 'a removal', () => {
  it('runs the playbook that only Git still has, and leaves the topology converged', async () => {
    const fleet = await afterDrop();
    await fleet.ran('staging');
    fleet.record(...fleet.runs);
    const token = fleet.repository.github.token({ permissions: permissionsOf('remove') });
    const dry = await fleet.dispatch('remove', { ...ASKED, 'dry-run': 'true' }, { token });
    expect(dry.summary).toContain('Dry run of the removal of db from staging passed');
    expect([fleet.note('undone'), fleet.records.length]).toEqual([undefined, 3]);

    const { exitCode, log, summary } = await fleet.dispatch('remove', ASKED, { token });
    expect(exitCode, log).toBe(0);
    expect(summary).toMatch(/staging has dropped db.*Removal of db from staging passed/s);
    expect(fleet.note('undone')).toBe('token=');
    const record = fleet.records.at(-1);
    expect(record).toMatchObject({ command: 'down', asked: { from: 'db' } });
    fleet.runs.push(record);
    expect(await fleet.hold()).toBeUndefined();
  });
});
