import { credentialSpans, MASK, maskSpans, type Span } from '../credentials.ts';
import type { Environment } from '../environment.ts';
import { isSecretName, isSecretPath } from '../secret-names.ts';
import { forEachLeaf, formatPath, isMapping, type Path, Tagged, valueAt } from '../yaml/value.ts';
import { assignedSpans } from './assignments.ts';
import type { Problem } from './finding.ts';
import { foldFinder, SHORTEST_MASKED, spellingFinder } from './spellings.ts';

export { isSecretPath, MASK };

export interface Secret {
  readonly path: Path;
  /** The whole value, or the credential in it, such as a URL's password. */
  readonly text: string;
}

/** Gives a text with its secrets hidden, and with as many lines. */
export type Mask = (text: string) => string;

/** The text round the expressions of a template, and the strings that they give as a value. */
const JINJA_LITERALS =
  /(?:^|[}%]\})((?:(?!\{[{%]).)+)|(?:\{\{-?|\b(?:default|d)\()\s*(["'])(.*?)\2/gs;
const SECRET_FLAG = /^--(?:[\w-]+-)?(?:password|token|api-key|client-secret)$/;
/** Shorter values of the environment are switches. */
const SHORTEST_IN_ENVIRONMENT = 8;

/** What looks like a credential, by its name or its form, in the variables under `path`. */
export function findSecrets(value: unknown, path: Path): Secret[] {
  const secrets: Secret[] = [];
  forEachLeaf(value, [], (leaf, inner) => {
    for (const text of secretsOfLeaf(leaf, isSecretPlace(value, inner))) {
      secrets.push({ path: [...path, ...inner], text });
    }
  });
  return secrets;
}

/**
 * The credentials in settings, by their form alone. A setting's name says nothing: a step may well
 * be called `sealed-secrets`.
 */
export function credentialsIn(settings: unknown): string[] {
  const found = new Set<string>();
  forEachLeaf(settings, [], (leaf) => {
    for (const text of secretsOfLeaf(leaf, false)) found.add(text);
  });
  return [...found];
}

/** The secrets that a program is handed with its environment. */
export function environmentSecrets(env: Environment): string[] {
  return findSecrets({ ...env, PWD: undefined }, [])
    .map(({ text }) => text)
    .filter(({ length }) => length >= SHORTEST_IN_ENVIRONMENT);
}

export function secretProblem({ path }: Secret): Problem {
  const name = formatPath(path.slice(path.lastIndexOf('vars') + 1));
  const isEnvironment = path[0] === 'steps' && path[2] === 'env';
  const remedy = isEnvironment
    ? 'Export it where Cadastre runs, then change the secret.'
    : 'Encrypt it with "ansible-vault encrypt_string" and keep its !vault tag, then change the secret.';
  return {
    rule: 'plain-secret',
    path,
    message: `${name} looks like a secret in plain text. ${remedy}`,
  };
}

/** For sentences: hides the given secrets in any spelling, and what has a credential's form. */
export function exactMask(secrets: Iterable<string>): Mask {
  return masking([spellingFinder(secrets), credentialSpans]);
}

/** For files, diffs and programs' output: also hides whatever is assigned to a secret's name. */
export function secretMask(secrets: Iterable<string>): Mask {
  const known = [...secrets];
  return masking([spellingFinder(known), foldFinder(known), credentialSpans, assignedSpans]);
}

/** A copy of some data with its secrets hidden. */
export function maskSecrets(value: unknown): unknown {
  const secrets = findSecrets(value, []);
  if (secrets.length === 0) return value;
  const places = new Set(secrets.map(({ path }) => JSON.stringify(path)));
  const mask = exactMask(secrets.map(({ text }) => text));
  function masked(item: unknown, path: Path): unknown {
    if (Array.isArray(item)) return item.map((entry, index) => masked(entry, [...path, index]));
    if (isMapping(item)) {
      return Object.fromEntries(
        Object.entries(item).map(([name, entry]) => [name, masked(entry, [...path, name])]),
      );
    }
    const isWhole = !(item instanceof Tagged) && places.has(JSON.stringify(path));
    return isWhole ? MASK : maskedLeaf(item, mask);
  }
  return masked(value, []);
}

function maskedLeaf(leaf: unknown, mask: Mask): unknown {
  if (leaf instanceof Tagged && leaf.tag === '!jinja') return new Tagged(leaf.tag, mask(leaf.text));
  if (typeof leaf === 'string') return mask(leaf);
  return typeof leaf === 'number' && mask(String(leaf)) === MASK ? MASK : leaf;
}

function masking(finders: readonly ((text: string) => Span[])[]): Mask {
  return (text) =>
    maskSpans(
      text,
      finders.flatMap((find) => find(text)),
    );
}

function secretsOfLeaf(leaf: unknown, isNamed: boolean): string[] {
  if (leaf instanceof Tagged) {
    // An expression is code that a reviewer must be able to read, so only its literals are hidden.
    if (leaf.tag !== '!jinja') return [];
    return [...partsOf(leaf.text), ...(isNamed ? literalsOf(leaf.text) : [])];
  }
  if ((typeof leaf !== 'string' && typeof leaf !== 'number') || leaf === '') return [];
  return [...new Set([...(isNamed ? [String(leaf)] : []), ...partsOf(String(leaf))])];
}

/** A value of several lines may be a whole file, with settings of its own. */
function partsOf(text: string): string[] {
  const spans = [...credentialSpans(text), ...(text.includes('\n') ? assignedSpans(text) : [])];
  return [...new Set(spans.map((span) => text.slice(...span).replace(/^(["'])(.*)\1$/, '$2')))];
}

function literalsOf(template: string): string[] {
  return [...template.matchAll(JINJA_LITERALS)]
    .map(([, around, , quoted]) => (around ?? quoted ?? '').trim())
    .filter(({ length }) => length >= SHORTEST_MASKED);
}

function isSecretPlace(root: unknown, path: Path): boolean {
  if (isSecretPath(path)) return true;
  if (path.at(-2) === 'data' || path.at(-2) === 'stringData') {
    return valueAt(root, [...path.slice(0, -2), 'kind']) === 'Secret';
  }
  // As a container's arguments are written: `[--password, x]`.
  const index = path.at(-1);
  if (typeof index === 'number') {
    const flag = valueAt(root, [...path.slice(0, -1), index - 1]);
    return (
      typeof flag === 'string' &&
      SECRET_FLAG.test(flag) &&
      !String(valueAt(root, path)).startsWith('-')
    );
  }
  // As a container's environment is written: `{name: DB_PASSWORD, value: x}`.
  const name = path.at(-1) === 'value' ? valueAt(root, [...path.slice(0, -1), 'name']) : undefined;
  return typeof name === 'string' && isSecretName(name);
}
