import { describe, expect, it } from 'vitest';
import { encrypterFor, generateKey, identitiesIn } from '../../../../core/converge/backup/age.ts';
import { openArchive, sealArchive } from '../../../../core/converge/backup/archive.ts';
import { SNAPSHOT } from '../../../../core/converge/backup/contents.ts';
import { snapshotsIn } from '../../../../core/converge/backup/snapshots.ts';
import { revisionBump } from '../../../../core/converge/restore/revision.ts';
import { snapshotLines } from '../../../../core/drift/snapshots.ts';
import { archive, MANIFEST } from './archives.ts';

const ours = await generateKey();
const theirs = await generateKey();

const seal = async (contents = archive(), recipients = [ours.recipient]) =>
  Buffer.from(await sealArchive(contents, encrypterFor(recipients)));
const open = (sealed: Uint8Array, { identity } = ours) =>
  openArchive(Buffer.from(sealed), [identity], 'a.age');

describe('an archive', () => {
  it('gives each recipient what was put in, and says that it has no volume data', async () => {
    const sealed = await seal(archive(), [ours.recipient, theirs.recipient]);
    for (const key of [ours, theirs]) {
      const { manifest, files } = await open(sealed, key);
      expect(manifest).toEqual(MANIFEST);
      expect(Object.fromEntries(files)).toMatchObject(Object.fromEntries(archive().files));
      expect(String(files.get('README.txt'))).toContain('holds no volume data');
    }
  });

  it('is refused to another identity', async () => {
    await expect(open(await seal(), theirs)).rejects.toThrow('not encrypted to that identity');
  });

  it('is refused wherever it is cut or altered', async () => {
    const sealed = await seal();
    for (let at = 0; at < sealed.length; at += 37) {
      const altered = sealed.map((byte, index) => (index === at ? byte ^ 1 : byte));
      for (const bad of [altered, sealed.subarray(0, at)]) {
        await expect(open(bad)).rejects.toMatchObject({ name: 'CadastreError' });
      }
    }
  });

  it('is refused with a snapshot that was damaged before it was encrypted', async () => {
    const contents = archive();
    contents.files.get(SNAPSHOT)?.write('x');
    await expect(open(await seal(contents))).rejects.toThrow('does not match its checksum');
  });

  it("is refused without the Secrets' key", async () => {
    const contents = archive();
    contents.files.delete('kubernetes/cadastre/encryption.json');
    await expect(open(await seal(contents))).rejects.toThrow(/lacks .*encryption\.json/);
  });

  it.each([
    [{ format: 2 }, 'a newer Cadastre wrote'],
    [{ cluster: { ...MANIFEST.cluster, version: '{{ 1 }}' } }, 'missing or unreadable'],
  ])('is refused with the manifest %j', async (manifest, message) => {
    await expect(open(await seal(archive(manifest)))).rejects.toThrow(message);
  });

  it('is refused if it is some other file that age wrote', async () => {
    const sealed = await encrypterFor([ours.recipient]).encrypt('hello');
    await expect(open(sealed)).rejects.toThrow('not a whole .tar.gz');
  });
});

describe('keys', () => {
  it.each(['', 'age1mistyped', 'ssh-ed25519 AAAA'])('refuses the recipient %j', (recipient) => {
    expect(() => encrypterFor([ours.recipient, recipient])).toThrow('is not an age public key');
  });

  it('never repeats a private key', () => {
    expect(() => encrypterFor([ours.identity])).toThrow(/^A recipient is a private key\. /);
    expect(() => identitiesIn(ours.identity.slice(0, -1), 'k')).toThrow(/^k is not a file of age/);
  });

  it('reads several identities among comments', () => {
    const text = `# one\r\n${ours.identity}\r\n\r\n${theirs.identity}`;
    expect(identitiesIn(text, 'k')).toEqual([ours.identity, theirs.identity]);
  });
});

it('restores to a later revision each time, whichever archive is the older', () => {
  const restored = (revision: number, time: string) =>
    revision + revisionBump(revision, new Date(time));
  const busyHour = 3600 * 10_000;
  const first = restored(900, '2026-01-01T00:00Z');
  const second = restored(first + busyHour, '2026-01-01T02:00Z');
  expect(second).toBeGreaterThan(first + 2 * busyHour);
  expect(restored(900, '2026-01-01T03:00Z')).toBeGreaterThan(second + busyHour);
  expect(restored(second, '2001-01-01T00:00Z')).toBeGreaterThan(second);
});

describe('the last snapshot', () => {
  const now = Date.parse('2026-01-02T09:30:00Z') / 1000;
  const marker = 'cadastre-marker: {"name": "prod", "target_kind": "prod"}\r\n';
  const files = `etcd-20260102T060000Z.db\r\netcd-20251230T060000Z.db\r\nnotes\r\n${marker}`;
  it.each([
    [`${files}cadastre-snapshots: ${now} success\r\n`, /: 3 hours ago\.$/],
    [`${files}cadastre-snapshots: ${now} exit-code`, /: 3 hours ago\. The last attempt failed/],
    [`${marker}cadastre-snapshots: ${now} success`, /: none\.$/],
    [`${files.replace('prod', 'lab')}cadastre-snapshots: ${now} success`, /: unknown\. Its host/],
    [files, /: unknown\. No route$/],
  ])('is read from %j', (output, line) => {
    const listing = { host: 'cp1', output, error: 'No route' };
    const snapshots = snapshotsIn(listing, { name: 'prod', target_kind: 'prod' });
    expect(snapshotLines([snapshots])[0]).toMatch(line);
  });
});
