import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { stringify } from 'yaml';
import { generateKey } from '../../../core/converge/backup/age.ts';
import { UNREACHABLE } from '../../core/converge/site.ts';
import { fakeGitHub } from '../../support/github/index.ts';
import { describeWith } from '../../support/requirements.ts';
import { Hub } from './hub.ts';
import { EXTERNAL, FILE, PROD } from './site.ts';

const { recipient } = await generateKey();
const ASKED = { recipients: recipient, output: 'backups' };

it.each([
  ['never starts on pull_request', {}, { event: { name: 'pull_request', payload: {} } }],
  ['CADASTRE_BACKUP_RECIPIENTS', { recipients: '' }, {}],
  ['nothing was backed up', {}, {}],
])('a backup is refused: %s', async (message, inputs, run) => {
  const hub = new Hub(await fakeGitHub(), { [FILE]: EXTERNAL });
  const { exitCode, summary } = await hub.dispatch('backup', { ...ASKED, ...inputs }, run);
  expect(summary).toContain(message);
  expect(exitCode).toBe(2);
});

describeWith(['ansible-playbook'], 'a backup of every topology', () => {
  it('fails for one with errors and one that does not answer, and names the one that it skips', async () => {
    const hub = new Hub(await fakeGitHub(), {
      'cadastre.yaml': null,
      [FILE]: PROD + stringify({ vars: UNREACHABLE }),
      'topologies/broken.yaml': 'nodes: 3\n',
      'topologies/hosted.yaml': `kubernetes: {installer: external}\n${PROD}`,
    });
    const { exitCode, summary, workspace } = await hub.dispatch('backup', ASKED);

    expect(summary.match(/^- `\w+` \w+/gm)).toEqual([
      '- `broken` failed',
      '- `hosted` skipped',
      '- `prod` failed',
    ]);
    expect(exitCode).toBe(1);
    expect(readdirSync(join(workspace, 'backups'))).toEqual([]);
  });
});
