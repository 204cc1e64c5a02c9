import { generateKeyPairSync, verify } from 'node:crypto';
import { nextId, type Permissions, Refusal } from './model.ts';

export interface Installation {
  id: number;
  /** Full names. */
  repositories: string[];
  permissions: Permissions;
}

let keys: { publicKey: string; privateKey: string } | undefined;

function keyPair(): { publicKey: string; privateKey: string } {
  keys ??= generateKeyPairSync('rsa', {
    modulusLength: 2048,
    publicKeyEncoding: { type: 'spki', format: 'pem' },
    privateKeyEncoding: { type: 'pkcs1', format: 'pem' },
  });
  return keys;
}

/** The one GitHub App that the fake knows. */
export class FakeApp {
  readonly id = 4242;
  readonly slug = 'cadastre';
  readonly login = `${this.slug}[bot]`;
  readonly installations: Installation[] = [];
  /** The present names of renamed repositories, by their former ones. */
  readonly renamed = new Map<string, string>();

  get privateKey(): string {
    return keyPair().privateKey;
  }

  /** Its tokens can do only what `permissions` grants, so pass those of the App's manifest. */
  install(repositories: string[], permissions: Permissions): Installation {
    const installation = { id: nextId(), repositories, permissions };
    this.installations.push(installation);
    return installation;
  }

  installationFor(fullName: string): Installation | undefined {
    const present = this.renamed.get(fullName) ?? fullName;
    return this.installations.find(({ repositories }) => repositories.includes(present));
  }

  /** Refuses all but a current JSON Web Token signed with the App's key. */
  authenticate(token: string): void {
    const [header, claims = '', signature = ''] = token.split('.');
    if (
      !verify(
        'sha256',
        Buffer.from(`${header}.${claims}`),
        keyPair().publicKey,
        Buffer.from(signature, 'base64url'),
      )
    ) {
      throw new Refusal(401, 'A JSON web token could not be decoded');
    }
    const { iss, exp } = JSON.parse(Buffer.from(claims, 'base64url').toString());
    const secondsLeft = exp - Date.now() / 1000;
    if (String(iss) !== String(this.id)) throw new Refusal(401, 'Integration not found');
    if (!(secondsLeft > 0 && secondsLeft <= 600)) {
      throw new Refusal(401, "'Expiration time' claim ('exp') is invalid");
    }
  }
}
