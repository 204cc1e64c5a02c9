import { describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { openRepository } from '../../../../core/model/repository/repository.ts';
import { CLEAN, memoryTree } from '../../../support/model.ts';
import { describeWith } from '../../../support/requirements.ts';
import { ANSIBLE, play, site, trace, traced } from '../../converge/site.ts';

const RULE = 'overridden-variable';

describeWith(ANSIBLE, 'overridden-variable', () => {
  it('names the values that the real Ansible replaces, and no other', async () => {
    const shared = [
      'by_all',
      'by_group',
      'by_host',
      'by_play',
      'by_root',
      'by_second',
      'restored',
      'same',
      'of_step',
      'imported',
      'far',
    ];
    const own = ['node_over_group', 'host_over_node'];
    const all = (names: string[], value: string) =>
      Object.fromEntries(names.map((name) => [name, value]));
    const print = trace(
      [...shared, ...own]
        .map((name) => `{{ '${name}' if ${name} != 'declared' else '' }}`)
        .join(' '),
    );
    const vars_files = ['more.yaml', '{{ cadastre.root }}/top.yaml', ['no.yaml', 'second.yaml']];
    const repo = site(
      {
        tune: {
          playbook: `${play([print], 'workers', { vars_files })}- import_playbook: ../lib/inner.yaml\n`,
          vars: { of_step: 'declared' },
        },
      },
      {
        nodes: [
          { name: 'cp1', roles: ['control'] },
          { name: 'node1', roles: ['worker'], vars: all(own, 'declared') },
        ],
        vars: { ansible_connection: 'local', ...all(shared, 'declared') },
      },
    );
    repo.write({
      'plays/group_vars/all.yaml': stringify({
        ...all(['by_all', 'of_step'], 'file'),
        same: 'declared',
      }),
      'plays/group_vars/cloud/main.yaml': stringify(
        all(['by_group', 'restored', 'node_over_group'], 'file'),
      ),
      'plays/group_vars/workers.yml': 'restored: declared',
      'plays/group_vars/control.yml': 'restored: declared',
      'plays/host_vars/node1': stringify(all(['by_host', 'host_over_node'], 'file')),
      'plays/more.yaml': 'by_play: file',
      'top.yaml': 'by_root: file',
      'plays/second.yaml': 'by_second: file',
      'lib/inner.yaml': play([print], 'workers'),
      'lib/group_vars/workers.yaml': 'imported: file',
      'other/group_vars/all.yaml': 'far: file',
    });
    expect(await repo.json('up', '--yes')).toMatchObject({ status: 'passed' });
    const replaced = [...new Set(traced(repo).join(' ').split(' '))].sort();
    const { stdout } = await repo.cadastre('validate');
    const warned = [...String(stdout).matchAll(/gives (\w+) another value/g)].map(
      ([, name]) => name,
    );
    expect(warned.sort()).toEqual(replaced);
    expect(replaced).toEqual([
      'by_all',
      'by_group',
      'by_host',
      'by_play',
      'by_root',
      'by_second',
      'host_over_node',
      'imported',
    ]);
  });

  it('takes 127.0.0.1 for the control machine, as Ansible does', async () => {
    const playbook = play([trace('{{ colour }}')], '127.0.0.1', { vars: { colour: 'red' } });
    const repo = site({ tune: { playbook } }, { vars: { colour: 'blue' } });
    await repo.cadastre('up', '--yes');
    expect(traced(repo)).toEqual(['red']);
    expect((await repo.cadastre('validate')).stdout).toContain('colour another value on localhost');
  });

  it("lets a site's group_vars/control_host choose the control machine's Python", async () => {
    const playbook = play([trace('{{ ansible_python_interpreter | basename }}')]);
    const vars = { ansible_connection: 'local', ansible_python_interpreter: '/for/nodes' };
    const repo = site(
      { plain: { playbook }, own: { playbook: 'own/a.yaml', needs: ['plain'] } },
      { vars },
    );
    repo.write({
      'plays/group_vars/all.yaml': 'ansible_python_interpreter: /for/nodes',
      'own/a.yaml': playbook,
      'own/group_vars/control_host.yaml': 'ansible_python_interpreter: /venv/ours',
    });
    await repo.cadastre('up', '--yes');
    expect(traced(repo)).toEqual([expect.stringMatching(/^python/), 'ours']);
  });
});

describe('overridden-variable', () => {
  const files = (topology: string, groupVars: string) =>
    memoryTree({
      'cadastre.yaml': 'steps: {tune: {playbook: a.yaml}}',
      'topologies/prod.yaml': `${CLEAN}layers: [tune]\n${topology}`,
      'a.yaml': '- hosts: cloud',
      'group_vars/all.yaml': groupVars,
    });
  const warnings = ({ topologies }: Awaited<ReturnType<typeof openRepository>>) =>
    topologies.get('prod').findings.filter(({ rule }) => rule === RULE);

  it.each([
    ['network: {control_plane_port: 8443}', 'control_plane_port: 6443', 1],
    ['network: {control_plane_port: 8443}', 'control_plane_port: "8443"', 0],
    ['', 'control_plane_port: 8443', 0],
    ['', 'stack_id: other', 1],
    [`vars: {a: 1}\nwaive: [${RULE}]`, 'a: 2', 0],
  ])('with %j and %j is reported %i times', async (topology, groupVars, times) => {
    expect(warnings(await openRepository(files(topology, groupVars)))).toHaveLength(times);
  });

  it('points at the declared value, quotes no value, and goes when only the file changes', async () => {
    const base = await openRepository(files('vars: {a: one}', 'a: two'));
    expect(warnings(base)).toMatchObject([
      { line: CLEAN.split('\n').length + 1, message: expect.not.stringMatching(/one|two/) },
    ]);
    expect(warnings(await openRepository(files('vars: {a: one}', 'a: one'), base))).toEqual([]);
  });
});
