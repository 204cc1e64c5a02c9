import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { stringify } from 'yaml';
import { encrypterFor, generateKey } from '../../../../core/converge/backup/age.ts';
import { sealArchive } from '../../../../core/converge/backup/archive.ts';
import { offering, receiving } from '../../../../core/converge/backup/handover.ts';
import { packageFile } from '../../../../core/package-files.ts';
import { describeWith } from '../../../support/requirements.ts';
import { workspace } from '../../../support/workspace.ts';
import { ANSIBLE, play, UNREACHABLE } from '../site.ts';
import { archive } from './archives.ts';

const { identity, recipient } = await generateKey();
const RESTORE = ['restore', 'prod', 'a.age', '--identity=key'];
const CONSENT = ['--confirm=prod', '--yes'];

async function repository(topology: object = {}, manifest: object = {}) {
  return workspace({
    key: identity,
    'a.age': await sealArchive(archive(manifest), encrypterFor([recipient])),
    'topologies/prod.yaml': stringify({
      catalog: { terrain: 'baremetal' },
      nodes: [{ name: 'cp1', roles: ['control', 'worker'] }],
      storage: { backend: 'local-path' },
      vars: UNREACHABLE,
      ...topology,
    }),
  });
}

it.each([
  ['The archive is of "staging"', {}, { topology: 'staging' }, CONSENT],
  ['Set it to 1.34.3', { kubernetes: { version: '1.33' } }, {}, CONSENT],
  ['cannot become 10.8.0.0/16', { network: { pod_subnet: '10.8.0.0/16' } }, {}, CONSENT],
  ['tools of its installer', { kubernetes: { installer: 'external' } }, {}, CONSENT],
  ['Pass --confirm prod --yes', { kubernetes: { version: '1.34' } }, {}, ['--yes']],
])('restore begins no run, and says: %s', async (message, topology, manifest, flags) => {
  const repo = await repository(topology, manifest);
  const { exitCode, stderr } = await repo.cadastre(...RESTORE, ...flags);
  expect(stderr).toContain(message);
  expect(exitCode).toBe(2);
  expect(repo.has('runs')).toBe(false);
});

it.each([
  ['a.age exists, and is left as it is.', ['-o', 'a.age']],
  ['is read by this command', ['-o', 'topologies/prod.yaml', '--yes']],
  ['- is not a file', ['-o', '-']],
])('backup begins no run, and says: %s', async (message, flags) => {
  const repo = await repository();
  const args = ['backup', 'prod', '--recipient', recipient, ...flags];
  const { exitCode, stderr } = await repo.cadastre(...args);
  expect(stderr).toContain(message);
  expect(exitCode).toBe(2);
});

describeWith(ANSIBLE, 'the handover', () => {
  const env = { ANSIBLE_ACTION_PLUGINS: packageFile('ansible/playbooks/action_plugins') };

  it('carries several pieces of any bytes to a host and back', async () => {
    const repo = workspace();
    const path = repo.path("it's/archive");
    const content = createHash('shake128', { outputLength: 5 * 2 ** 20 }).digest();
    const { received } = await receiving((back) =>
      offering(content, (forth) => {
        const tasks = [
          { cadastre_transfer: { direction: 'to-host', path, socket: forth } },
          { cadastre_transfer: { direction: 'from-host', path, socket: back } },
        ];
        repo.write({ 'play.yaml': play(tasks, 'localhost') });
        return repo.run('ansible-playbook', ['play.yaml'], { env, reject: true });
      }),
    );
    expect(readFileSync(path).equals(content)).toBe(true);
    expect(received.equals(content)).toBe(true);
  });

  it('carries nothing while Ansible would log it', async () => {
    const repo = workspace({ secret: 'a key' });
    const { result, received } = await receiving((socket) => {
      const task = { cadastre_transfer: { direction: 'from-host', path: 'secret', socket } };
      repo.write({ 'play.yaml': play([task], 'localhost') });
      return repo.run('ansible-playbook', ['play.yaml'], { env: { ...env, ANSIBLE_DEBUG: '1' } });
    });
    expect(result.stdout).toContain('ANSIBLE_DEBUG would write');
    expect(received).toHaveLength(0);
  });
});
