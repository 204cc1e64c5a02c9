import { expect, it } from 'vitest';
import { matchHosts } from '../../../../core/model/generate/host-pattern.ts';
import { reachOf } from '../../../../core/systems/ansible/reach.ts';
import { describeWith } from '../../../support/requirements.ts';
import { workspace } from '../../../support/workspace.ts';

const GROUPS = new Map([
  ['all', ['z', 'a', 'w1', 'w2']],
  ['control', ['z', 'a']],
  ['workers', ['w1', 'w2']],
  ['storage', ['a', 'w2']],
]);

describeWith(['ansible-playbook'], 'host patterns', () => {
  it('match what Ansible matches', async () => {
    const patterns = [
      'all',
      'w1',
      'localhost',
      '!all',
      'control[0]',
      'control[1:]',
      'workers[0:1]',
      'control:workers',
    ];
    patterns.push(
      'control, w2',
      'all:!control',
      'workers:&storage',
      '!storage',
      'storage:!control[1]',
    );
    const groups = [...GROUPS].map(([name, hosts]) => `[${name}]\n${hosts.join('\n')}\n`);
    const repo = workspace({
      hosts: groups.join(''),
      'play.json': JSON.stringify(patterns.map((hosts) => ({ hosts }))),
    });
    const { stdout } = await repo.run(
      'ansible-playbook',
      ['-i', 'hosts', '--list-hosts', 'play.json'],
      {
        stdin: 'ignore',
      },
    );
    const listed = String(stdout)
      .split(/play #\d+/)
      .slice(1)
      .map((play) => play.match(/(?<=^ {6})(?!localhost)\w+$/gm) ?? []);
    expect(patterns.map((pattern) => matchHosts(pattern, GROUPS).sort())).toEqual(
      listed.map((hosts) => hosts.sort()),
    );
  });

  it.each(['{{ chosen }}', 'w*', '~w\\d', 'made_by_a_task', 'all:!w*'])(
    'take %s for every node',
    (pattern) => {
      expect(matchHosts(pattern, GROUPS)).toEqual(GROUPS.get('all'));
    },
  );
});

it('follows imports and delegation, and tells local plays from those that connect', () => {
  const repo = workspace({
    'main.yaml': `
- import_playbook: sub/more.yaml
- {hosts: [w1], connection: local, vars: {x: !unsafe "{{"}}
- {hosts: localhost, tasks: [{ping: , delegate_to: w2}, {ping: , delegate_to: localhost}, {ping: , delegate_to: pxe}]}
`,
    'sub/more.yaml':
      '- {hosts: "control[0]", remote_user: root}\n- ansible.builtin.import_playbook: ../main.yaml\n',
  });
  expect(reachOf(repo.path('main.yaml'), GROUPS, [])).toEqual({
    hosts: ['z', 'w1', 'w2'],
    remote: ['z', 'w2'],
    indirect: [],
    user: 'root',
  });
});

const DELEGATION = '[{block: [{ping: , delegate_to: w1}]}]';

it.each<[string, Record<string, string>]>([
  ['roles: [a]', { 'roles/a/tasks/main.yml': DELEGATION }],
  ['roles: [{role: a}]', { 'roles/a/handlers/main.yaml': DELEGATION }],
  [
    'roles: [a]',
    { 'roles/a/meta/main.yml': 'dependencies: [a, b]', 'shared/b/tasks/deep/er.yml': DELEGATION },
  ],
  ['tasks: [{ansible.builtin.include_role: {name: a}}]', { 'roles/a/tasks/main.yml': DELEGATION }],
  [
    'tasks: [{import_tasks: in/a.yml}]',
    { 'in/a.yml': '[{include_tasks: {file: b.yml}}]', 'in/b.yml': DELEGATION },
  ],
])('finds the delegation behind %s', (play, files) => {
  const repo = workspace({ ...files, 'main.yaml': `- {hosts: localhost, ${play}}` });
  const reach = reachOf(repo.path('main.yaml'), GROUPS, [repo.path('shared')]);
  expect(reach).toEqual({ hosts: ['w1'], remote: [], indirect: ['w1'] });
});
