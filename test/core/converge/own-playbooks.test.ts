import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { outsideTags } from '../../../core/converge/outside-tags.ts';
import { describeWith } from '../../support/requirements.ts';
import { CLI } from '../../support/workspace.ts';
import { ANSIBLE, fail, play, publish, site, statuses, trace, traced } from './site.ts';

const DOWN = ['down', '--yes', '--confirm', 'site'];
const HOST = '{{ inventory_hostname }}';
const tagged = (text: string, tags: string) => ({ ...trace(text), tags });

describeWith(ANSIBLE, "a step's own playbooks", () => {
  it('run in order, with the tags, limit and env, and stop at the first that fails', async () => {
    const repo = site({
      tune: {
        playbook: ['one.yaml', 'two.yaml'],
        tags: ['sysctl', 'ntp'],
        limit: 'workers',
        env: { STRICT: 1 },
        outputs: ['first'],
        destroy: play([trace(`undo-${HOST}-$STRICT`)], 'all'),
      },
    });
    const first = { ...publish({ first: 1 }), tags: 'always' };
    repo.write({
      'one.yaml':
        play([tagged(`one-${HOST}-$STRICT`, 'sysctl'), trace('untagged'), first], 'all') +
        play([tagged('outside', 'sysctl')], 'control') +
        play([tagged('outside', 'sysctl')], 'localhost'),
      'two.yaml': play([tagged(`two-${HOST}`, 'ntp')], 'cloud'),
    });
    expect(await repo.json('up', '--yes')).toMatchObject({ whole: true, steps: [{ changed: 2 }] });
    expect(await repo.json('up', '--yes', '--limit', 'cp1')).toMatchObject({ whole: false });
    expect(await repo.json(...DOWN)).toMatchObject({ status: 'passed' });
    repo.write({ 'one.yaml': play([{ ...fail('No.'), tags: 'sysctl' }], 'all') });
    expect((await repo.json('up', '--yes')).failure).toMatchObject({ message: 'No.' });
    expect(traced(repo)).toEqual(['one-node1-1', 'two-node1', 'undo-node1-1']);
  });

  it('fail where a tag or the limit selects nothing', async () => {
    const always = tagged('always', 'always');
    const repo = site({
      misspelt: { playbook: play([always, tagged('a', 'a')]), tags: 'a, b' },
      included: { playbook: play([{ include_tasks: 'inner.yaml', tags: 'a' }]), tags: 'a' },
      elsewhere: {
        playbook: play([tagged('a', 'a')], 'control') + play([always], 'workers'),
        tags: 'a',
        limit: 'workers',
      },
      nowhere: { playbook: play([trace('a')], 'control'), limit: 'workers' },
      done: {
        playbook: play([always, { meta: 'end_play', tags: 'always' }, tagged('a', 'a')]),
        tags: 'a',
      },
    });
    repo.write({ 'plays/inner.yaml': '- debug:\n' });
    const { stderr, stdout } = await repo.cadastre('up', '--yes', '--json');
    const record = JSON.parse(String(stdout));
    expect([record.whole, statuses(record)]).toEqual([
      false,
      {
        misspelt: 'failed',
        included: 'failed',
        elsewhere: 'failed',
        nowhere: 'failed',
        done: 'passed',
      },
    ]);
    expect(stderr).toMatch(/\[misspelt] +No task has the tag "b"\./);
    expect(stderr).toMatch(/\[included] +No task has the tag "a"\./);
    expect(stderr).toMatch(/\[elsewhere] +No task has the tag "a" on the hosts of the limit/);
    expect(stderr).toMatch(/\[nowhere] +No play ran on a host of the limit "workers"/);
  });

  it('excuse a tag whose nodes are in maintenance, but not a misspelt one', async () => {
    const playbook = play([tagged('a', 'a')], 'workers');
    const nodes = [
      { name: 'cp1', roles: ['control'] },
      { name: 'node1', roles: ['worker'], maintenance: true },
    ];
    const repo = site(
      {
        right: { playbook, tags: 'a' },
        wrong: { playbook, tags: 'b' },
        idle: { playbook, limit: 'node1' },
      },
      { nodes },
    );
    expect(statuses(await repo.json('up', '--yes'))).toEqual({
      right: 'passed',
      wrong: 'failed',
      idle: 'passed',
    });
    expect(traced(repo)).toEqual([]);
  });

  it.each([
    ['retiring', 'matches no host'],
    ['workers:!nod1', 'Did you mean "node1"?'],
  ])('are refused with the limit %s', async (limit, words) => {
    const playbook = play([trace('x')], 'all');
    const repo = site({ tune: { playbook, read: playbook, limit } });
    expect(await repo.cadastre('up', '--yes')).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining(words),
    });
    expect((await repo.cadastre('validate')).stdout).toContain('[empty-limit]');
    expect((await repo.json('preview')).steps).toMatchObject([
      { action: 'stop', runs: { source: 'site', paths: ['plays/tune-playbook.yaml'] } },
    ]);
    expect(traced(repo)).toEqual([]);
  });

  it('are not promised by preview where up would refuse a missing one', async () => {
    const repo = site({ tune: { playbook: ['one.yaml', 'nope.yaml'] } });
    repo.write({ 'one.yaml': play([trace('x')]) });
    expect((await repo.json('preview')).steps).toMatchObject([
      { action: 'stop', reason: expect.stringContaining('"nope.yaml", which does not exist') },
    ]);
  });

  it.each([
    ['ANSIBLE_RUN_TAGS', 'other', {}, false],
    ['ANSIBLE_RUN_TAGS', '', {}, false],
    ['ANSIBLE_SKIP_TAGS', 'ntp', {}, false],
    ['ANSIBLE_SKIP_TAGS', 'ntp', { ANSIBLE_SKIP_TAGS: 'other' }, true],
  ])('with %s=%s exported and the env %j, make a whole run: %s', async (name, tags, env, whole) => {
    const repo = site({ tune: { playbook: play([tagged('x', 'ntp')]), env } });
    const up = [CLI, 'up', '--yes', '--json'];
    const { stdout, stderr } = await repo.run(process.execPath, up, { env: { [name]: tags } });
    expect(traced(repo)).toEqual(whole ? ['x'] : []);
    expect(JSON.parse(String(stdout))).toMatchObject({ status: 'passed', whole });
    expect(String(stderr).includes(`${name} chooses tags`)).toBe(!whole);
  });

  it("make no whole run with tags in the operator's ansible.cfg, and down warns too", async () => {
    const playbook = play([tagged('x', 'ntp')]);
    const repo = site({ tune: { playbook, destroy: play([tagged('y', 'ntp')]) } });
    writeFileSync(join(repo.env.HOME, '.ansible.cfg'), '[tags]\nskip = ntp\n');
    const { id, whole } = await repo.json('up', '--yes');
    expect(whole).toBe(false);
    expect((await repo.cadastre('runs', '--id', id)).stdout).toContain('~/.ansible.cfg chose tags');
    expect((await repo.cadastre(...DOWN)).stderr).toContain('.ansible.cfg chooses tags');
    expect(traced(repo)).toEqual([]);
  });

  it.each([
    ['[defaults]\nforks = 5\n[tags]\r\nrun: a, b\r\n', {}, {}, true],
    ['[tags]\nskip =\n  a\n', {}, {}, true],
    ['[tags]\nrun =\n', {}, {}, true],
    ['[DEFAULT]\nskip = a\n[tags]\n', {}, {}, true],
    ['[tags]\n# skip = a\n;run=\n', {}, {}, false],
    ['[tags]\nskip = a\n', {}, { ANSIBLE_SKIP_TAGS: '' }, false],
    ['[tags]\nskip = a\n', { 'ansible.cfg': '[tags]\nskip = b\n' }, {}, false],
  ])('see outside tags in %j, beside %j and %j: %s', (text, files, env, isSeen) => {
    const repo = site({});
    repo.write(files);
    const config = join(repo.env.HOME, '.ansible.cfg');
    writeFileSync(config, text);
    const seen = outsideTags(repo.root, [{ playbook: 'a.yaml' }], { ...repo.env, ...env });
    expect(seen).toEqual(isSeen ? ['~/.ansible.cfg'] : []);
  });

  it('change nothing as a read, and fail as a destroy, if they ignore cadastre.action', async () => {
    const playbook = play([trace('{{ cadastre.action }}'), publish({ present: true })]);
    const repo = site({ tune: { playbook, read: true, destroy: true } });
    expect((await repo.json('preview')).steps).toMatchObject([{ state: 'ready' }]);
    expect((await repo.json(...DOWN)).failure.message).toContain('It is still there');
    expect(traced(repo)).toEqual(['destroy']);
  });

  it('undo a dropped step in reverse, from files that only Git has', async () => {
    const present = publish({ present: "{{ (cadastre.root ~ '/../trace') is not exists }}" });
    const repo = site({ tune: { playbook: ['a.yaml', 'b.yaml'], read: true, destroy: true } });
    repo.commit({ 'a.yaml': play([trace('a')]), 'b.yaml': play([trace('b'), present]) });
    const topology = repo.read('topologies/site.yaml').replace('\n  - tune', ' []');
    repo.commit({
      'a.yaml': null,
      'b.yaml': null,
      'cadastre.yaml': null,
      'topologies/site.yaml': topology,
    });
    expect(await repo.json(...DOWN, '--from', 'tune')).toMatchObject({ status: 'passed' });
    expect(traced(repo)).toEqual(['b', 'a']);
  });
});
