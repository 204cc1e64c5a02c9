// Keys and encryption, in the formats of the program age.
import { Decrypter, Encrypter, generateIdentity, identityToRecipient } from 'age-encryption';
import { CadastreError } from '../../base/errors.ts';
import { quote } from '../../base/text.ts';

export interface AgeKey {
  /** The private half, `AGE-SECRET-KEY-1...`. */
  readonly identity: string;
  /** The public half, `age1...`. */
  readonly recipient: string;
}

const SECRET_KEY = 'AGE-SECRET-KEY-';
const HEADER = 'age-encryption.org/v1\n';
const USE_PUBLIC_KEY = 'Give the public key that "age-keygen -y FILE" prints, such as age1....';

export async function generateKey(): Promise<AgeKey> {
  const identity = await generateIdentity();
  return { identity, recipient: await identityToRecipient(identity) };
}

/** Refuses a list with a key that cannot be used. Any one recipient can open the result. */
export function encrypterFor(recipients: readonly string[]): Encrypter {
  if (recipients.length === 0) throw new CadastreError('No recipient is given.', USE_PUBLIC_KEY);
  const encrypter = new Encrypter();
  for (const recipient of recipients) {
    try {
      encrypter.addRecipient(recipient.trim());
    } catch (cause) {
      const problem = recipient.toUpperCase().includes(SECRET_KEY)
        ? 'A recipient is a private key.'
        : `The recipient ${quote(recipient)} is not an age public key.`;
      throw new CadastreError(problem, USE_PUBLIC_KEY, { cause });
    }
  }
  return encrypter;
}

/** The private keys in the text of an identity file. No error quotes it. */
export function identitiesIn(text: string, file: string): string[] {
  const lines = text.split('\n').map((line) => line.trim());
  const identities = lines.filter((line) => line !== '' && !line.startsWith('#'));
  if (identities.length > 0 && identities.every(isIdentity)) return identities;
  throw new CadastreError(
    `${file} is not a file of age private keys.`,
    'Give the one that age-keygen wrote, with no passphrase. SSH keys and plugins cannot be used.',
  );
}

/** Nothing is returned unless every byte is authentic. `file` is the name that errors use. */
export async function decrypt(
  sealed: Buffer,
  identities: readonly string[],
  file: string,
): Promise<Uint8Array> {
  if (sealed.toString('latin1', 0, HEADER.length) !== HEADER) {
    throw new CadastreError(
      `${file} is not a binary age file.`,
      'Give a file that "backup" wrote, as it wrote it.',
    );
  }
  const decrypter = new Decrypter();
  for (const identity of identities) decrypter.addIdentity(identity);
  // The library asks the identities in order, so it comes to this one only if no key fits.
  decrypter.addIdentity({
    unwrapFileKey() {
      throw new CadastreError(
        `${file} was not encrypted to that identity, or its header is damaged.`,
        'Give --identity the private key of one of its recipients.',
      );
    },
  });
  return decrypter.decrypt(sealed).catch((cause: unknown) => {
    throw cause instanceof CadastreError
      ? cause
      : damaged(file, 'it was cut short or altered', cause);
  });
}

export function damaged(file: string, reason: string, cause?: unknown): CadastreError {
  return new CadastreError(`${file} is damaged: ${reason}.`, 'Use another backup.', { cause });
}

function isIdentity(line: string): boolean {
  try {
    new Decrypter().addIdentity(line);
    return true;
  } catch {
    return false;
  }
}
