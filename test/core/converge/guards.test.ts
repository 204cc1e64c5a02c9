import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { isAlive } from '../../../core/base/pids.ts';
import { describeWith } from '../../support/requirements.ts';
import { KEYS, onTerminal } from '../../support/terminal.ts';
import type { Workspace } from '../../support/workspace.ts';
import { ANSIBLE, PATIENTLY, play, script, site, start, statuses, trace, traced } from './site.ts';

const reversible = () =>
  site({ a: { playbook: play([trace('made')]), destroy: play([trace('undone')]) } });

describeWith([...ANSIBLE, 'python3'], 'consent', () => {
  it.each([
    [['up'], '--yes'],
    [['next', '--yes', '--to', 'nothing'], 'no step'],
    [['down', '--yes'], '--confirm site'],
    [['down', '--confirm', 'site'], '--yes'],
    [['down', '--yes', '--confirm', 'other'], '"other" is not site'],
  ])('refuses %j off a terminal', async (args, remedy) => {
    const repo = reversible();
    expect(await repo.cadastre(...args)).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining(remedy),
    });
    expect([traced(repo), repo.has('runs')]).toEqual([[], false]);
  });

  it('shows a prod target, takes only its name, and draws the progress', async () => {
    const repo = reversible();
    const wrong = onTerminal(repo, ['down', '--yes']);
    await wrong.answer('Type site to take it down', `y${KEYS.enter}`);
    expect(await wrong.finished()).toMatchObject({ exitCode: 2 });

    const right = onTerminal(repo, ['up']);
    await right.waitFor('site (prod, terrain baremetal)');
    await right.answer('Type site to bring it up', `site${KEYS.enter}`);
    expect(await right.finished()).toMatchObject({
      exitCode: 0,
      screen: expect.stringContaining('✓ [a] passed'),
    });
    expect(traced(repo)).toEqual(['made']);
  });
});

describeWith(ANSIBLE, 'the host guard', () => {
  const steps = {
    first: { playbook: play([trace('first')]) },
    second: {
      needs: ['first'],
      playbook: play([trace('second')], 'cloud'),
      destroy: play([trace('x')], 'workers'),
    },
  };

  /** Reaches node1 through a stand-in for ssh. */
  function connectThrough(repo: Workspace, body: string) {
    const vars = `vars: {ansible_connection: ssh, ansible_ssh_executable: ${script(repo, 'ssh', body)}}`;
    const topology = repo.read('topologies/site.yaml').replace('- name: node1', `$&\n    ${vars}`);
    repo.write({ 'topologies/site.yaml': topology });
  }

  /** The stand-in runs its command here, with a folder of the test's in place of /etc/cadastre. */
  function mark(repo: Workspace, marker: string) {
    const folder = join(repo.scratch, 'etc');
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, 'marker.json'), marker);
    return `echo "$@" > ${folder}/arguments; for last; do :; done; sh -c "$(echo "$last" | sed 's#/etc/cadastre#${folder}#g')"`;
  }

  it("refuses another topology's host before any step runs, and looks only at the hosts in play", async () => {
    const repo = site(steps);
    connectThrough(repo, mark(repo, '{"name": "site", "target_kind": "lima"}'));
    for (const command of [['up'], ['down', '--confirm', 'site']]) {
      const { exitCode, stderr } = await repo.cadastre(...command, '--yes');
      expect({ exitCode, stderr }).toEqual({
        exitCode: 2,
        stderr: expect.stringMatching(/node1 is not site's.*"lima"/),
      });
    }
    expect(traced(repo)).toEqual([]);
    expect(await repo.cadastre('up', '--yes', '--to', 'first')).toMatchObject({ exitCode: 0 });

    mark(repo, '{"name": "site", "target_kind": "prod"}');
    repo.write({ 'ansible.cfg': '[defaults]\nhost_key_checking = false\n' });
    expect(await repo.cadastre('up', '--yes')).toMatchObject({ exitCode: 0 });
    expect(traced(repo)).toEqual(['first', 'first', 'second', 'second']);
    expect(repo.read('../etc/arguments')).not.toContain('StrictHostKeyChecking=no');
  });

  it.each([
    ['a later playbook of a list', { playbook: ['local.yaml', 'all.yaml'] }, 2],
    ['a script', { run: 'any.sh' }, 2],
    ['a script that skips tasks', { run: 'any.sh', env: { ANSIBLE_SKIP_TAGS: 'untagged' } }, 2],
    ['a limit that has it', { playbook: 'all.yaml', limit: 'workers' }, 2],
    ['a limit that lacks it', { playbook: 'all.yaml', limit: 'control' }, 0],
  ])("treats another topology's host behind %s", async (_case, step, exitCode) => {
    const repo = site({ a: step });
    repo.write({
      'local.yaml': play([trace('a')]),
      'all.yaml': play([trace('a')], 'cloud'),
      'any.sh': 'echo a >> ../trace',
    });
    connectThrough(repo, mark(repo, '{"name": "other", "target_kind": "prod"}'));
    expect(await repo.cadastre('up', '--yes')).toMatchObject({ exitCode });
    expect(traced(repo)).toEqual(exitCode === 0 ? ['a'] : []);
  });

  it("reads a marker again by the way that a step's env gives", async () => {
    const playbook = play([trace('a')], 'workers');
    const repo = site({ a: { playbook }, b: { playbook, env: { ROUTE: 'other' } } });
    const foreign = mark(repo, '{"name": "other", "target_kind": "prod"}');
    connectThrough(repo, `[ -n "$ROUTE" ] || exit 0; ${foreign}`);
    expect((await repo.cadastre('up', '--yes')).stderr).toMatch(/node1 is not site's.*"other"/);
    expect(traced(repo)).toEqual([]);
  });

  it('does not change a host whose marker it cannot read', async () => {
    const repo = site({ second: { playbook: steps.second.playbook } });
    connectThrough(repo, 'echo "No route to host" >&2; exit 255');
    expect((await repo.json('up', '--yes')).failure).toMatchObject({
      step: 'second',
      host: 'node1',
      message: expect.stringMatching(/cannot be read.*No route to host/s),
    });
  });

  it("refuses another topology's host behind a role's delegation, and lets a silent one by", async () => {
    const repo = site({
      a: { playbook: play([trace('a')], 'control_host', { roles: ['visit'] }) },
    });
    repo.write({
      'ansible.cfg': '[defaults]\nroles_path = vendor\n',
      'vendor/visit/tasks/main.yaml': '- {raw: "true", delegate_to: node1, when: false}',
    });
    connectThrough(repo, mark(repo, '{"name": "other", "target_kind": "prod"}'));
    expect((await repo.cadastre('up', '--yes')).stderr).toMatch(/node1 is not site's.*"other"/);
    expect(traced(repo)).toEqual([]);

    repo.write({ 'ansible.cfg': null });
    repo.env.ANSIBLE_ROLES_PATH = 'vendor';
    expect((await repo.cadastre('up', '--yes')).stderr).toMatch(/node1 is not site's.*"other"/);

    script(repo, 'ssh', 'exit 255');
    expect(await repo.json('up', '--yes')).toMatchObject({ status: 'passed' });
  });

  it('lets a dead host retire although a templated pattern might name it', async () => {
    const repo = site({
      a: { playbook: play([trace('a')], "{{ groups.control | default('!all', true) }}") },
    });
    connectThrough(repo, 'exit 255');
    repo.write({
      'topologies/site.yaml': repo
        .read('topologies/site.yaml')
        .replace('- name: node1', '$&\n    retire: true'),
    });
    expect(await repo.json('up', '--yes')).toMatchObject({ status: 'passed' });
  });
});

describeWith(ANSIBLE, 'a run that is stopped', () => {
  /** Starts a run whose first step hangs until `go` exists, and returns once it does. */
  async function hanging() {
    const hang = 'echo $$ > pid; until [ -e go ]; do sleep 0.1; done';
    const repo = site({
      a: { playbook: play([{ raw: `cd {{ cadastre.root }}; ${hang}` }]) },
      b: { needs: ['a'], playbook: play([trace('b')]) },
    });
    const { child } = start(repo, 'up', '--yes');
    await vi.waitFor(() => expect(repo.read('pid')).toMatch(/\d\n/), PATIENTLY);
    const pid = Number(readFileSync(repo.path('pid'), 'utf8'));
    onTestFinished(() => void (isAlive(pid) && process.kill(pid, 'SIGKILL')));
    return { repo, child, pid };
  }

  it.each(['SIGINT', 'SIGTERM'] as const)('stops the whole process tree on %s', async (signal) => {
    const { repo, child, pid } = await hanging();
    process.kill(child.pid ?? Number.NaN, signal);
    expect(await child).toMatchObject({ exitCode: 1 });
    expect(isAlive(pid)).toBe(false);
    const [record] = (await repo.json('runs')).runs;
    expect(record).toMatchObject({
      status: 'interrupted',
      whole: false,
      finished: expect.any(String),
    });
    expect(statuses(record)).toEqual({ a: 'interrupted', b: 'not-run' });
  });

  it('holds a lock while it lasts, and when killed leaves a record, no lock and no Ansible', async () => {
    const { repo, child, pid } = await hanging();
    const second = await repo.cadastre('up', '--yes');
    expect(second).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining(`lock of site (process ${child.pid})`),
    });
    expect((await repo.json('runs')).runs).toMatchObject([{ running: true }]);

    child.kill('SIGKILL');
    await child;
    await vi.waitFor(() => expect(isAlive(pid)).toBe(false), PATIENTLY);
    repo.write({ go: '' });
    expect(await repo.cadastre('up', '--yes', '--to', 'a')).toMatchObject({ exitCode: 0 });
    expect(readdirSync(join(repo.home, 'work'))).toEqual([]);
    const [killed, next] = (await repo.json('runs')).runs;
    expect([killed.status, killed.finished, killed.running, next.status]).toEqual([
      'interrupted',
      undefined,
      undefined,
      'passed',
    ]);
  });
});
