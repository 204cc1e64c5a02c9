import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { FILE, NOTE } from '../../../action/pipelines/site.ts';
import { FakeGitHub } from '../../../support/github/index.ts';
import type { Files } from '../../../support/github/repository.ts';
import { AFTER, config, Fleet, SHARED, STAGING, shared, topology } from './fleet.ts';

const NTP = { [SHARED]: shared('vars: {ntp: b}\n') };
const EDITED = `${NOTE}# Edited.\n`;
const FAILED = { status: 'failed', whole: false } as const;

const github = new FakeGitHub();
let reused: Fleet;

beforeAll(async () => {
  reused = new Fleet(await github.start());
});
afterAll(() => github.stop());

function converged(files: Files = {}): Promise<Fleet> {
  return reused.reset(files).converge();
}

/** Each case starts from a fleet that is converged on `before`. */
type Case = [name: string, before: Files, change: Files, held?: string];

describe('prod, with "after: [staging]"', () => {
  it.each<Case>([
    ['a shared value', {}, NTP, 'the setting vars.ntp'],
    ['a value that the shared file loses', {}, { [SHARED]: shared('') }, 'the setting vars.ntp'],
    [
      'shared variables of their different nodes',
      {},
      { [SHARED]: shared('vars: {ntp: a}\ngroup_vars: {control: {swap: 0}}\n') },
      "the nodes' vars.swap",
    ],
    [
      'one value that both files write',
      {},
      { [FILE]: topology('p1', 'vars: {x: 1}\n'), [STAGING]: topology('s1', 'vars: {x: 1}\n') },
      'the setting vars.x',
    ],
    [
      'a variable of cadastre.yaml',
      {},
      { 'cadastre.yaml': `${config()}vars: [{set: {x: 1}}]\n` },
      'the setting vars.x',
    ],
    [
      "a shared step's definition",
      {},
      { 'cadastre.yaml': config().replace('note.yaml', 'note.yaml, vars: {x: 1}') },
      'the step note',
    ],
    [
      'a file that two different steps read',
      {
        'cadastre.yaml': config(AFTER, '  twin: {playbook: playbooks/note.yaml}\n'),
        [STAGING]: topology('s1', 'layers: [twin]\n'),
      },
      { 'playbooks/note.yaml': EDITED },
      'the file playbooks/note.yaml',
    ],
  ])('waits for %s', async (_name, before, change, held) => {
    const fleet = await converged(before);
    fleet.push(change);
    expect(await fleet.hold()).toBe(`staging has not converged on ${held}.`);
    await fleet.ran('staging');
    expect(await fleet.precedences()).toEqual([{ name: 'staging', shared: [held] }]);
  });

  it.each<Case>([
    ['a node of its own', {}, { [FILE]: topology('p1', '  - {name: p2}\n') }],
    ['its override of a shared value', {}, { [FILE]: topology('p1', 'vars: {ntp: p}\n') }],
    [
      'a shared value that staging overrides',
      { [STAGING]: topology('s1', 'vars: {ntp: s}\n') },
      NTP,
    ],
    [
      'a step that staging lacks',
      { [FILE]: topology('p1', 'layers: [note, extra]\n') },
      { 'playbooks/extra.yaml': EDITED },
    ],
    [
      'dropping a layer that staging keeps',
      { [SHARED]: shared().replace('[note]', '[note, extra]') },
      { [FILE]: topology('p1', 'layers: [note]\n') },
    ],
  ])('does not wait for %s, even while staging fails', async (_name, before, change) => {
    const fleet = await converged(before);
    fleet.push(change);
    await fleet.ran('staging', FAILED);
    expect(await fleet.precedences()).toEqual([{ name: 'staging', shared: [] }]);
  });

  it('does not wait for a failure that is past, or for what only staging lacks', async () => {
    const fleet = await converged();
    fleet.push(NTP);
    await fleet.ran('staging', FAILED);
    await fleet.ran('staging');
    fleet.push({ [STAGING]: topology('s1', 'vars: {own: 1}\n') });
    expect(await fleet.hold()).toBeUndefined();
  });

  it("waits for Cadastre's own pins, although no file has changed", async () => {
    const fleet = await converged({ [SHARED]: shared().replace('[note]', '[metrics]') });
    for (const { inputs = {} } of fleet.runs) {
      for (const digests of Object.values(inputs)) digests.cadastre = 'an earlier release';
    }
    expect(await fleet.hold()).toContain("not converged on Cadastre's own playbooks and pins");
    await fleet.ran('staging');
    expect(await fleet.hold()).toBeUndefined();
  });

  it('waits in its first install for a staging that no run has converged', async () => {
    const fleet = reused.reset();
    await fleet.ran('staging', { whole: false });
    expect(await fleet.hold()).toContain('No run has converged staging');
  });

  it.each([
    ['failed', FAILED, 'did not pass'],
    ['was taken down', { command: 'down' }, 'was taken down'],
    ['was restored', { command: 'restore', whole: false }, 'from a backup'],
    ['ran from edits that no commit has', { fingerprint: 'v1:edited' }, 'is unknown'],
    ['had its files edited in a run', { edited: ['note'] }, 'is unknown'],
  ] as const)('waits for a staging that had the change, and then %s', async (_name, run, why) => {
    const fleet = await converged();
    fleet.push(NTP);
    await fleet.ran('staging');
    await fleet.ran('staging', run);
    expect(await fleet.hold()).toContain(why);
  });

  it('counts no run of some steps, no dry run and no bench', async () => {
    const fleet = await converged();
    fleet.push(NTP);
    await fleet.ran('staging', { whole: false, asked: { to: 'note' } });
    await fleet.ran('staging', { whole: false, asked: { check: true } });
    await fleet.ran('staging', { bench_of: 'staging' });
    expect(await fleet.hold()).toContain('has not converged on the setting vars.ntp');
  });

  it('waits for the present value, which a later run of some steps must not have replaced', async () => {
    const fleet = await converged();
    fleet.push(NTP);
    await fleet.ran('staging');
    fleet.push({ [SHARED]: shared('vars: {ntp: c}\n') });
    expect(await fleet.hold()).toContain('has not converged on the setting vars.ntp');
    await fleet.ran('staging', { whole: false });
    fleet.push(NTP);
    expect(await fleet.hold()).toContain('another version of the setting vars.ntp');
  });

  it('goes back to its last converged state at once, and waits for any other revert', async () => {
    const fleet = await converged();
    fleet.push(NTP);
    await fleet.ran('staging');
    await fleet.ran('prod', FAILED);
    fleet.push({ [SHARED]: shared() });
    expect(await fleet.hold()).toBeUndefined();

    fleet.push(NTP);
    await fleet.ran('prod');
    fleet.push({ [SHARED]: shared() });
    expect(await fleet.hold()).toContain('has not converged on the setting vars.ntp');
  });

  it.each([
    ['no topology "stagin"', { 'cadastre.yaml': config('  prod: {after: [stagin]}\n') }],
    ['staging has errors', { ...NTP, [STAGING]: topology('s1', 'storgae: {}\n') }],
  ])('is refused where staging cannot be read: %s', async (why, change) => {
    const fleet = await converged();
    fleet.push(change);
    expect(await fleet.hold()).toContain(why);
  });
});

describe('taking staging out of "after"', () => {
  const DROP = { 'cadastre.yaml': config('') };

  it('does not free the change that comes with it, until prod has converged', async () => {
    const fleet = await converged();
    fleet.push({ ...DROP, ...NTP });
    expect(await fleet.precedences()).toMatchObject([{ droppedAt: fleet.head, hold: {} }]);
    await fleet.converge();
    fleet.push({ [SHARED]: shared() });
    expect(await fleet.precedences()).toEqual([]);
  });

  it.each([
    [DROP, NTP],
    [NTP, DROP],
  ])('does not either as a commit of its own in that pull request', async (...commits) => {
    const fleet = await converged();
    const { repository } = fleet;
    const branch = `change-${repository.events.length}`;
    for (const files of commits) repository.commit(branch, files);
    repository.pulls.merge(repository.pulls.open(branch), undefined, 'rebase');
    expect(await fleet.hold()).toContain('has not converged');
  });

  it('frees prod where a pull request does only that', async () => {
    const fleet = await converged();
    fleet.merge(NTP);
    fleet.merge(DROP);
    expect(await fleet.precedences()).toEqual([]);
  });
});

describe('on_merge', () => {
  const BOTH = {
    'cadastre.yaml': config(
      '  staging: {on_merge: true}\n  prod: {on_merge: true, after: staging}\n',
    ),
  };

  it('starts staging, then prod, then nothing', async () => {
    const fleet = await converged(BOTH);
    fleet.push(NTP);
    for (const name of ['staging', 'prod']) {
      expect(await fleet.due()).toEqual([name]);
      await fleet.ran(name);
    }
    expect(await fleet.due()).toEqual([]);
  });

  it('repeats no failed install until its inputs change', async () => {
    const fleet = await converged(BOTH);
    fleet.push(NTP);
    await fleet.ran('staging', FAILED);
    fleet.push({ 'README.md': 'Later.\n' });
    expect(await fleet.due()).toEqual([]);
    fleet.push({ [SHARED]: shared() });
    expect(await fleet.due()).toEqual(['staging']);
  });

  it.each(['down', 'restore'] as const)('does not reverse a %s', async (command) => {
    const fleet = await converged(BOTH);
    await fleet.ran('staging', { command, whole: false });
    fleet.push(NTP);
    expect(await fleet.due()).toEqual([]);
  });
});
