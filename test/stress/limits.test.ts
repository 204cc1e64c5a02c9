import { mkdirSync, readdirSync } from 'node:fs';
import { expect, it } from 'vitest';
import { CLEAN, edited } from './support/model.ts';
import { describeWith } from './support/requirements.ts';
import { CLI, workspace } from './support/workspace.ts';

const PROD = 'topologies/prod.yaml';
const INVENTORY = 'generated/prod/inventory.yaml';

function withNodes(amount: number) {
  const nodes = Array.from({ length: amount - 1 }, (_, index) => `  - name: n${index}\n    ansible_host: h${index}\n`);
  return `network: {pod_subnet: 100.64.0.0/10}\nnodes:\n  - {name: cp, roles: control}\n${nodes.join('')}`;
}

it.each(
  [
    ['5 MB', `vars: {a: ${'x'.repeat(30_000_000)}}`],
    ['10,000 nodes', withNodes(100_000)],
    ['10,000 nodes', `nodes: [${'n,'.repeat(2_000_000)}]`],
    ['64 levels', `vars: ${'{a: '.repeat(1_000_000)}`],
    ['64 levels', '- '.repeat(1_000_000)],
    ['a million', `vars: {a: [${'1,'.repeat(2_400_000)}]}`],
    [
      'a million',
      `x-0: &a0 [x]\n${Array.from({ length: 30 }, (_, n) => `x-${n + 1}: &a${n + 1} [*a${n}, *a${n}]\n`).join('')}`,
    ],
  ].map(([limit, text]) => ({ limit, text })),
)('names the limit of $limit within 512 MB (%#)', async ({ limit, text }) => {
  const { exitCode, stdout } = await workspace({ [PROD]: text }).run(process.execPath, [
    '--max-old-space-size=512',
    CLI,
    'validate',
  ]);
  expect([exitCode, stdout]).toEqual([1, expect.stringMatching(new RegExp(`limit of ${limit}.*\\[limit\\]`))]);
});

it('generates for as many nodes as the limit allows', async () => {
  const repo = workspace({ [PROD]: withNodes(10_000) });
  expect((await repo.run(process.execPath, ['--max-old-space-size=256', CLI, 'generate'])).exitCode).toBe(0);
  expect(repo.read(INVENTORY)).toContain('ansible_host: h9998\n');
});

it('says nothing when its reader leaves early', async () => {
  const repo = workspace({ [PROD]: withNodes(3000) });
  const pipeline = ['-o', 'pipefail', '-c', '"$@" | head -n 1', 'bash', process.execPath, CLI, 'show'];
  expect(await repo.run('bash', pipeline)).toMatchObject({ exitCode: 0, stdout: `# ${PROD}`, stderr: '' });
});

it('leaves whole files when it is killed between two writes, and then cleans up', async () => {
  const repo = workspace({ [PROD]: CLEAN });
  await repo.cadastre('generate');
  const before = repo.read(INVENTORY);
  repo.write({
    [PROD]: `${edited(CLEAN, 'w2', 'w3')}vars: {a: 1}`,
    '../kill.cjs': "require('node:fs').renameSync = () => process.kill(process.pid, 'SIGKILL');",
  });
  expect((await repo.run(process.execPath, ['--require', '../kill.cjs', CLI, 'generate'])).signal).toBe('SIGKILL');
  expect(repo.read(INVENTORY)).toBe(before);
  await repo.cadastre('generate');
  expect(readdirSync(repo.path('generated/prod'), { recursive: true }).sort()).toEqual([
    'group_vars',
    'group_vars/all.yaml',
    'inventory.yaml',
  ]);
});

describeWith(['root', 'unshare'], 'a full disk', () => {
  it('changes no file, and gets a plain error', async () => {
    const repo = workspace({ [PROD]: CLEAN, 'large.yaml': withNodes(3000) });
    mkdirSync(repo.path('generated'));
    const script = `mount -t tmpfs -o size=32k none generated && "$@" && cp -r generated before && cp large.yaml ${PROD}
      "$@"; echo "exit $?"; diff -r before generated && echo same`;
    const { stdout, stderr } = await repo.run('unshare', [
      '--mount',
      'sh',
      '-c',
      script,
      'sh',
      process.execPath,
      CLI,
      'generate',
    ]);
    expect(stdout).toMatch(/exit 2\nsame$/);
    expect(stderr).toMatch(
      /^error: generated\/prod\/inventory.yaml cannot be written \(ENOSPC.*Check the free space.*$/,
    );
  });
});
