import { describe, expect, it } from 'vitest';
import { awaitingMarkdown } from '../../../../core/converge/admission/awaiting.ts';
import { fakeGitHub } from '../../../support/github/index.ts';
import { config, Fleet, SHARED, shared } from './fleet.ts';

const NTP = { [SHARED]: shared('vars: {ntp: b}\n') };

async function commentOn(fleet: Fleet, name: string, hasRunSince = true): Promise<string> {
  const standings = (await fleet.standings()).filter((each) => each.name === name);
  const reached = standings.map((each) => ({ ...each, hasRunSince, isStarted: false }));
  return awaitingMarkdown(reached, fleet.head);
}

describe('the comment on a merged pull request', () => {
  it('awaits no install of a topology that is only behind later changes', async () => {
    const fleet = await new Fleet(await fakeGitHub()).converge();
    fleet.push(NTP);
    expect(await commentOn(fleet, 'staging')).toContain('No install is awaited');
  });

  it('takes no later run for an install of the merge, if it applied something else', async () => {
    const fleet = new Fleet(await fakeGitHub(), { [SHARED]: shared().replace('note', 'metrics') });
    const older = structuredClone((await fleet.ran('staging')).inputs ?? {});
    for (const digests of Object.values(older)) digests.cadastre = 'an earlier release';
    for (const run of [
      { dirty: true, fingerprint: 'v1:edited' },
      { edited: ['metrics'] },
      { inputs: older },
    ]) {
      await fleet.ran('staging', run);
      expect.soft(await commentOn(fleet, 'staging')).toContain('Merged, and not yet installed');
    }
  });

  it('names the nodes that a converged run left out', async () => {
    const fleet = new Fleet(await fakeGitHub());
    await fleet.ran('staging', { left_out: [{ node: 's2', reason: 'maintenance' }] });
    expect(await commentOn(fleet, 'staging')).toMatch(/is converged.*left out s2/);
  });

  it('promises no install that a merge will not start', async () => {
    const installs = config('  prod: {on_merge: true, after: [staging]}\n');
    const fleet = await new Fleet(await fakeGitHub(), { 'cadastre.yaml': installs }).converge();
    fleet.push(NTP);
    expect(await commentOn(fleet, 'prod', false)).toContain('starts by itself');
    await fleet.ran('prod', { command: 'restore', whole: false });
    expect(await commentOn(fleet, 'prod', false)).toContain('After that, comment');
  });
});
