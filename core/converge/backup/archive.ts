// An archive is a .tar.gz, encrypted with age.
import type { Encrypter } from 'age-encryption';
import * as z from 'zod/mini';
import { CadastreError } from '../../base/errors.ts';
import { parseJson } from '../../base/json.ts';
import { damaged, decrypt } from './age.ts';
import { ARCHIVE_FORMAT, defectOf, MANIFEST, Manifest, readmeOf } from './contents.ts';
import { type Files, packFiles, unpackFiles } from './tarball.ts';

/** An archive in the clear. It exists only in memory. */
export interface Archive {
  readonly manifest: Manifest;
  readonly files: Files;
}

const AnyFormat = z.object({ format: z.number() });

export async function sealArchive(
  { manifest, files }: Archive,
  encrypter: Encrypter,
): Promise<Uint8Array> {
  const described = new Map([
    ['README.txt', Buffer.from(readmeOf(manifest))],
    [MANIFEST, Buffer.from(`${JSON.stringify(manifest, null, 2)}\n`)],
    ...files,
  ]);
  return encrypter.encrypt(await packFiles(described));
}

/** Decrypts and checks the whole of an archive. `file` is the name that errors use. */
export async function openArchive(
  sealed: Buffer,
  identities: readonly string[],
  file: string,
): Promise<Archive> {
  const tarball = await decrypt(sealed, identities, file);
  const files = await unpackFiles(tarball).catch((cause: unknown) => {
    throw damaged(file, 'what it holds is not a whole .tar.gz', cause);
  });
  const manifest = readManifest(files, file);
  const defect = defectOf(files);
  if (defect) throw damaged(file, defect);
  return { manifest, files };
}

function readManifest(files: Files, file: string): Manifest {
  const data = parseJson(files.get(MANIFEST)?.toString() ?? '');
  const { format = ARCHIVE_FORMAT } = AnyFormat.safeParse(data).data ?? {};
  if (format > ARCHIVE_FORMAT) {
    throw new CadastreError(
      `${file} is in format ${format}, which a newer Cadastre wrote.`,
      'Restore it with that release, or a later one.',
    );
  }
  const manifest = Manifest.safeParse(data).data;
  if (!manifest) throw damaged(file, `its ${MANIFEST} is missing or unreadable`);
  return manifest;
}
