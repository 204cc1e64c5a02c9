import { forEachLeaf, formatPath, type Path } from '../yaml/value.ts';
import type { Problem } from './finding.ts';

export const MASK = '********';

export interface Secret {
  readonly path: Path;
  readonly text: string;
}

const SECRET_WORD =
  /(?:^|_)(?:pass|pwd|psk|credentials?|(?:api|access|private|secret|encryption|certificate|auth)_?keys?)(?:_|$)|(?:password|passwd|passphrase|secret|token)s?(?:_|$)/;
// `token_ttl` and `secret_name` are about a secret, and hold none.
const ABOUT_A_SECRET =
  /_(?:names?|namespace|file|path|dir|url|ref|id|ttl|length|enabled?|type|policy|authentication|user(?:name)?)$/;
const SECRET_VALUE =
  /-----BEGIN [A-Z ]*PRIVATE KEY-----|:\/\/[^/\s:@]*:[^/\s@]+@|^(?:gh[pousr]_|github_pat_|glpat-)\w{16}/;
const ASSIGNMENT = /([\w.-]{1,100})(["']?(?::[ \t]+|[ \t]*=[ \t]*))(?=\S)/g;
const SHORTEST_MASKED = 4;

/** The values under `path` that look like credentials and are not encrypted. */
export function findSecrets(value: unknown, path: Path): Secret[] {
  const secrets: Secret[] = [];
  forEachLeaf(value, [], (leaf, inner) => {
    if ((typeof leaf !== 'string' && typeof leaf !== 'number') || leaf === '') return;
    if (isSecretPath(inner) || SECRET_VALUE.test(String(leaf)))
      secrets.push({ path: [...path, ...inner], text: String(leaf) });
  });
  return secrets;
}

export function secretProblem({ path }: Secret): Problem {
  const name = formatPath(path.slice(path.lastIndexOf('vars') + 1));
  const remedy = 'Encrypt it with "ansible-vault encrypt_string" and keep its !vault tag, then change the secret.';
  return { rule: 'plain-secret', path, message: `${name} looks like a secret in plain text. ${remedy}` };
}

/** Hides the given secrets in the spellings that generated files use, and whatever is assigned to a secret's name. */
export function secretMask(secrets: Iterable<string>): (text: string) => string {
  const spellings = [...new Set([...secrets].flatMap(spellingsOf))]
    .filter((spelling) => spelling.length >= SHORTEST_MASKED)
    .sort((left, right) => right.length - left.length);
  return (text) => {
    const masked = spellings.reduce((rest, spelling) => rest.replaceAll(spelling, MASK), text);
    return /pass|pwd|psk|cred|key|secret|token/i.test(masked)
      ? masked.split('\n').map(maskAssignment).join('\n')
      : masked;
  };
}

/** A copy of some data with its secrets hidden. */
export function maskSecrets(value: unknown): unknown {
  const secrets = new Set(findSecrets(value, []).map(({ text }) => text));
  if (secrets.size === 0) return value;
  return JSON.parse(JSON.stringify(value), (key, leaf: unknown) => {
    const text = typeof leaf === 'object' ? '' : String(leaf);
    return secrets.has(text) && (text.length >= SHORTEST_MASKED || isSecretName(key)) ? MASK : leaf;
  });
}

export function isSecretPath(path: Path): boolean {
  const keys = path.filter((key) => typeof key === 'string');
  const [last = '', parent = ''] = keys.reverse();
  return isSecretName(last) || (/(?:password|secret|token)s$/i.test(parent) && isSecretName(`${parent}_${last}`));
}

function isSecretName(key: string): boolean {
  const name = key.replace(/(?<=[a-z])(?=[A-Z])|[-.]/g, '_').toLowerCase();
  return SECRET_WORD.test(name) && !ABOUT_A_SECRET.test(name);
}

function spellingsOf(secret: string): string[] {
  const lines = secret.split('\n').map((line) => line.trim());
  const encoded = secret.length >= SHORTEST_MASKED ? [Buffer.from(secret).toString('base64')] : [];
  return [JSON.stringify(secret).slice(1, -1), secret.replaceAll("'", "''"), ...lines, ...encoded];
}

function maskAssignment(line: string): string {
  for (const { 0: whole, 1: name = '', index } of line.matchAll(ASSIGNMENT)) {
    const start = index + whole.length;
    const harmless = /^(?:!vault|["']?\{\{|(?:true|false|null|\{\}|\[\])$)/.test(line.slice(start));
    if (isSecretName(name) && !harmless) return line.slice(0, start) + MASK;
  }
  return line;
}
