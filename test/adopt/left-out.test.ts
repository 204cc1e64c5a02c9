import { symlinkSync } from 'node:fs';
import { expect, it } from 'vitest';
import { describeWith } from '../support/requirements.ts';
import { workspace } from '../support/workspace.ts';

const FILE = 'topologies/prod.yaml';
const SMALL = '[masters]\ncp1\n[nodes]\nw1\n';

describeWith(['git', 'ansible', 'ansible-inventory'], 'what adopt leaves out', () => {
  it('moves what git ignores only to a file that it ignores too', async () => {
    const repo = workspace();
    repo.commit({
      '.gitignore': 'local.yml\n/private\n/topologies/mine.yaml\n',
      'inv/hosts': SMALL,
      'inv/group_vars/all/main.yml': 'tier: shared\n',
      'inv/group_vars/all/local.yml': 'token: unshared\n',
      'private/rack.yml': 'rack: unshared\n',
    });
    symlinkSync('../../private', repo.path('inv/group_vars/nodes'));
    const { omitted, text } = await repo.json('adopt', 'inv/hosts', '-o', FILE);
    expect(omitted).toMatchObject([
      { subject: 'inv/group_vars/all/local.yml', message: expect.stringContaining('ignored by git') },
      { subject: 'inv/group_vars/nodes/rack.yml' },
    ]);
    expect(text).toContain('tier: shared');
    expect(text).not.toContain('unshared');
    expect(await repo.json('adopt', 'inv/hosts', '-o', 'topologies/mine.yaml')).toMatchObject({
      omitted: [],
      text: expect.stringContaining('token: unshared'),
    });
  });
});
