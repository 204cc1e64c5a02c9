// A .tar.gz in memory. Its files are secret, so they never touch the disk.
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { constants, createGunzip, createGzip } from 'node:zlib';
import { extract, pack } from 'tar-stream';

/** Each file's content, by its path. */
export type Files = ReadonlyMap<string, Buffer>;

export function packFiles(files: Files): Promise<Buffer> {
  const tar = pack();
  for (const [name, content] of files) tar.entry({ name, mode: 0o600 }, content);
  tar.finalize();
  return pipeline(Readable.from(tar), createGzip({ level: constants.Z_BEST_SPEED }), buffer);
}

/** Rejects on anything that is not a whole .tar.gz. */
export async function unpackFiles(tarball: Uint8Array): Promise<Files> {
  const files = new Map<string, Buffer>();
  const tar = extract();
  tar.on('entry', ({ name }, entry, next) => {
    buffer(entry).then((content) => {
      files.set(name, content);
      next();
    }, next);
  });
  await pipeline([tarball], createGunzip(), tar);
  return files;
}
