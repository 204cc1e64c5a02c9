import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { ansiblePython } from '../ansible/survey.ts';

type Files = Record<string, string>;

/** The same files, with certificates that end in so many days. An authority holds its key too. */
export async function aged(files: Files, days: number, authorities: string[]): Promise<Files> {
  const script = join(import.meta.dirname, 'age-certificates.py');
  const input = JSON.stringify({ files, days, authorities });
  return JSON.parse((await execa(ansiblePython(), ['-B', script], { input })).stdout);
}

/** Makes an authority in a folder. It can also serve on loopback. `pem` holds both its parts. */
export async function newAuthority(folder: string) {
  const inFolder = execa({ cwd: folder });
  await inFolder`openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=ca
    -addext subjectAltName=IP:127.0.0.1 -keyout ca.key -out ca.crt`;
  const certificate = readFileSync(join(folder, 'ca.crt'), 'utf8');
  const key = readFileSync(join(folder, 'ca.key'), 'utf8');
  return { certificate, key, pem: certificate + key };
}
