import { symlinkSync } from 'node:fs';
import { expect, it } from 'vitest';
import { workspace } from '../support/workspace.ts';

const FILES = { source: '# Mine.\n', 'cadastre.yaml': 'format: 1\n', 'shared.yaml': '{}\n' };

it.each([[['adopt', 'source']], [['discover', '--kubeconfig', 'source']]])(
  '%j never replaces what it reads',
  async (command) => {
    const repo = workspace({ ...FILES, 'topologies/prod.yaml': 'extends: ../shared.yaml\n' });
    symlinkSync('source', repo.path('link'));
    for (const output of ['source', 'link', 'cadastre.yaml', 'shared.yaml']) {
      expect(await repo.cadastre(...command, '-o', output, '--yes')).toMatchObject({
        exitCode: 2,
        stderr: expect.stringContaining(`${output} is read by this command`),
      });
    }
    expect(Object.keys(FILES).map((file) => repo.read(file))).toEqual(Object.values(FILES));
  },
);

it.each([
  [['init'], '.github/actions/cadastre/.gitattributes cannot be written'],
  [['-C', '.github/site', 'validate'], 'There is no folder'],
])('%j names the place where a file is in the way of a folder', async (args, words) => {
  const repo = workspace({ '.github': '' });
  expect(await repo.cadastre(...args)).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining(words),
  });
  expect(repo.has('cadastre.yaml')).toBe(false);
});

it.each([
  ['inv/hosts', 'inv/group_vars/all.yml'],
  ['inv/hosts', 'inv/host_vars/new.yml'],
  ['inv/hosts', 'link/all.yml'],
  ['inv', 'inv/hosts'],
])('adopt %s does not write %s, which is a part of the inventory', async (source, output) => {
  const repo = workspace({ 'inv/hosts': '[masters]\ncp1\n', 'inv/group_vars/all.yml': 'a: 1\n' });
  symlinkSync('inv/group_vars', repo.path('link'));
  expect(await repo.cadastre('adopt', source, '-o', output, '--yes')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining(`${output} is read by this command`),
  });
});
