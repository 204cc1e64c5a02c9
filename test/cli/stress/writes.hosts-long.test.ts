import { mkdirSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { isStagedFile } from '../../../core/base/files/write.ts';
import { ANSIBLE, play, site, trace } from '../../core/converge/site.ts';
import { KUBERNETES, useCluster } from '../../support/kubernetes/index.ts';
import { CLEAN } from '../../support/model.ts';
import { describeWith } from '../../support/requirements.ts';
import { CLI, type Workspace, workspace } from '../../support/workspace.ts';

const PROD = 'topologies/prod.yaml';
type Fault = 'kill' | 'full';

/**
 * Runs a command with a fault at its first write, then at its second, and so on until it gets
 * through. With a `growth`, it skips ever more writes.
 */
async function* faulted(
  repo: Workspace,
  fault: Fault,
  args: string[],
  { under = repo.root, growth = 1 } = {},
) {
  for (let at = 0; ; at = at * growth + 1) {
    const env = { FAULT: fault, FAULT_AT: String(at), FAULT_UNDER: under };
    const preload = join(import.meta.dirname, 'fault.cjs');
    const result = await repo.run(process.execPath, ['--require', preload, CLI, ...args], { env });
    if (result.signal !== 'SIGKILL' && !`${result.stdout}${result.stderr}`.includes('ENOSPC')) {
      expect([at > 0, result.exitCode], String(result.stderr)).toEqual([true, 0]);
      return;
    }
    // The lock of a killed command would lapse by itself in a few seconds.
    rmSync(repo.path('.cadastre-lock'), { recursive: true, force: true });
    yield result;
  }
}

function contentsOf(repo: Workspace): Record<string, string> {
  const paths = readdirSync(repo.root, { recursive: true, encoding: 'utf8' });
  const files = paths.filter((path) => statSync(repo.path(path)).isFile());
  return Object.fromEntries(
    files.map((path) => [path, repo.read(path).replace(/\d{4}-\d\d-\d\d[\dT:.Z]*/g, 'DATE')]),
  );
}

async function expectWholeWrites(files: Record<string, string>, args: string[], growth = 1) {
  const repo = workspace(files);
  const before = contentsOf(repo);
  for await (const { exitCode, stderr } of faulted(repo, 'full', args, { growth })) {
    expect([exitCode, stderr]).toEqual([
      2,
      expect.stringMatching(/^error: .* cannot be \w+ \(ENOSPC.*\)\. Check/m),
    ]);
    expect(contentsOf(repo)).toEqual(before);
  }
  const after = contentsOf(repo);
  expect(after).not.toEqual(before);

  const killed = workspace(files);
  for await (const _ of faulted(killed, 'kill', args, { growth })) {
    const now = contentsOf(killed);
    const paths = Object.keys({ ...before, ...now }).filter((path) => !isStagedFile(path));
    expect(paths.filter((path) => now[path] !== before[path] && now[path] !== after[path])).toEqual(
      [],
    );
  }
  expect(Object.keys(contentsOf(killed)).sort()).toEqual(Object.keys(after).sort());
  expect(contentsOf(killed)).toEqual(after);
}

const REGISTRY =
  'format: 1\ndrifts:\n  - {id: D1, status: open, issue: 1, symptom: The clock is late.}\n';

it.each([
  [
    'generate',
    {
      [PROD]: CLEAN,
      'generated/prod/inventory.yaml': 'old',
      'cadastre.yaml': 'artifacts: {topology: prod, template: t.j2, output: out}',
      't.j2': '{{ stack_id }}',
    },
  ],
  ['init prod --yes --workflows review --action example/cadastre@v1', { '.gitignore': 'mine\n' }],
  ['use prod', { [PROD]: CLEAN }],
  ['drifts add Late --issue 2', { [PROD]: CLEAN, 'drifts.yaml': REGISTRY }],
  ['drifts close D1 --fix Set', { [PROD]: CLEAN, 'drifts.yaml': REGISTRY }],
])('%s leaves whole files after a full disk or a kill at each write', (command, files) =>
  expectWholeWrites(files, command.split(' ')),
);

it('init leaves whole files after a fault among the hundreds of writes of its copy of the Action', () =>
  expectWholeWrites({}, ['init', 'prod', '--yes', '--workflows', 'review'], 3));

describeWith(KUBERNETES, 'a full disk or a kill at each write from a cluster', () => {
  const k8s = useCluster();

  it.each([`discover -o ${PROD}`, 'refresh'])('leaves whole files of %s', async (command) => {
    await k8s.mark('prod');
    await k8s.addNode('cp1', { roles: ['control'], address: '192.0.2.10' });
    for (const id of [1, 2, 3]) await k8s.addNode(`w${id}`, { address: `192.0.2.1${id}` });
    await expectWholeWrites({ [PROD]: CLEAN }, [
      ...command.split(' '),
      '--yes',
      '--kubeconfig',
      k8s.kubeconfig,
    ]);
  });
});

describeWith(
  [...ANSIBLE, 'ansible-inventory'],
  'a full disk or a kill at each write around Ansible',
  () => {
    it('leaves whole files of adopt', () =>
      expectWholeWrites({ 'hosts.ini': '[masters]\ncp1\n[nodes]\nw1\n' }, [
        'adopt',
        'hosts.ini',
        '-o',
        PROD,
        '--yes',
      ]));

    it.each(['full', 'kill'] as const)(
      'leaves the records of up readable, and its lock free (%s)',
      async (fault) => {
        const repo = site({ one: { playbook: play([trace('one')]) } });
        for await (const { exitCode, stderr } of faulted(repo, fault, ['up', '--yes'], {
          under: repo.scratch,
        })) {
          if (fault === 'full') {
            expect(stderr, `exit ${exitCode}`).toMatch(
              /ENOSPC.*(?:Check the free space|Set CADASTRE_HOME)/,
            );
          }
          expect(await repo.cadastre('runs')).toMatchObject({ exitCode: 0, stderr: '' });
        }
        expect((await repo.json('runs')).runs.at(-1)).toMatchObject({ status: 'passed' });
      },
    );
  },
);

describeWith(['root', 'unshare'], 'a disk that is really full', () => {
  it('changes no file, and gets a plain error', async () => {
    const repo = workspace({
      [PROD]: CLEAN,
      'large.yaml': `${CLEAN}vars: {a: ${'x'.repeat(100_000)}}`,
    });
    mkdirSync(repo.path('generated'));
    const script = `mount -t tmpfs -o size=32k none generated && "$@" && cp -r generated before && cp large.yaml ${PROD}
      "$@"; echo "exit $?"; diff -r before generated && echo same`;
    const generate = [process.execPath, CLI, 'generate'];
    const { stdout, stderr } = await repo.run('unshare', [
      '--mount',
      'sh',
      '-c',
      script,
      'sh',
      ...generate,
    ]);
    expect(stdout).toMatch(/exit 2\nsame$/);
    expect(stderr).toMatch(
      /^error: generated\/prod\/\S+ cannot be written \(ENOSPC.*Check the free space.*$/,
    );
  });
});
