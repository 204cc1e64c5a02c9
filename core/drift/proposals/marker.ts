import { createHash } from 'node:crypto';
import * as z from 'zod/mini';
import { CadastreError } from '../../base/errors.ts';

const FORMAT = 1;
const MARKER = /^<!-- cadastre:drift\/(\d+) (.*?) -->[ \t]*\r?\n?/m;
/** A body holds 65,536 characters, and most of them are for people. */
const MOST_KEY_CHARACTERS = 20_000;

/** Pull requests: additions, removals, an accident's registry entry, and an entry set right. */
export const PULL_KINDS = ['refresh', 'prune', 'record', 'correction'] as const;
/**
 * Issues: what can only be reported, what a person refused, what was merged although it was
 * unticked, what only a deep pass finds, ill health, what could not be read, and the dashboard.
 */
export const ISSUE_KINDS = [
  'report',
  'accident',
  'unticked',
  'deep',
  'health',
  'unreadable',
  'dashboard',
] as const;

const Fields = z.object({
  kind: z.enum([...PULL_KINDS, ...ISSUE_KINDS]),
  /** Empty for the dashboard, which is of them all. */
  topology: z.string(),
  /** The folder that holds cadastre.yaml. Empty at the root. */
  folder: z.string(),
  /** The proposal that it follows from, which a person refused or merged. */
  source: z.optional(z.number()),
  branch: z.optional(z.string()),
  /** The keys of the drift items that it covers. */
  items: z.readonly(z.array(z.string())),
  /** For a proposal: the keys of the items that a person has unticked. */
  unticked: z.optional(z.readonly(z.array(z.string()))),
  /**
   * A digest of the title and text that Cadastre wrote, so that edits by a person or by GitHub do
   * not count as a change.
   */
  digest: z.string(),
  /**
   * `withdrawn`: Cadastre closed it, so it is not a refusal. `yielded`: a person has taken over its
   * branch.
   */
  state: z.optional(z.enum(['withdrawn', 'yielded'])),
});

/**
 * All that Cadastre remembers, as a hidden line in each of its pull requests and issues. A stored
 * format.
 */
export type ThreadMarker = Readonly<z.infer<typeof Fields>>;

/** Undefined where a body has no marker, or a damaged one. */
export function readMarker(body: string): ThreadMarker | undefined {
  const [, format, json = ''] = MARKER.exec(body) ?? [];
  if (Number(format) > FORMAT) {
    throw new CadastreError(
      `A later release has left markers of format ${format} here.`,
      'Upgrade Cadastre.',
    );
  }
  try {
    return Fields.parse(JSON.parse(json));
  } catch {
    return undefined;
  }
}

/** A body with this marker, in place of any that it had. */
export function withMarker(body: string, marker: ThreadMarker): string {
  return `<!-- cadastre:drift/${FORMAT} ${commentSafeJson(marker)} -->\n${body.replace(MARKER, '')}`;
}

/** The leading items whose keys fit in one marker. */
export function fitting<T extends { readonly key: string }>(items: readonly T[]): T[] {
  let room = MOST_KEY_CHARACTERS;
  return items.filter(({ key }) => {
    room -= commentSafeJson(key).length + 1;
    return room >= 0;
  });
}

export function digestOf(parts: readonly (string | Uint8Array | undefined)[]): string {
  const hash = createHash('sha256');
  for (const part of parts) hash.update(`${part?.length}:`).update(part ?? '');
  return hash.digest('hex').slice(0, 20);
}

function commentSafeJson(value: unknown): string {
  return JSON.stringify(value).replace(
    /[<>\u2028\u2029]|(?<=-)-/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
