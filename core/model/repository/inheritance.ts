// Merges a topology's file with the shared files that it extends.
import { readSchema } from '../../base/fields/read.ts';
import {
  type Finding,
  finding,
  findingsIn,
  type Problem,
  place,
} from '../../base/findings/finding.ts';
import { listOf, quote } from '../../base/text.ts';
import { copy, MergedYaml, type MergeSource, type Replacement } from '../../base/yaml/merge.ts';
import { isMapping, type Path, valueAt } from '../../base/yaml/value.ts';
import type { Config } from '../config/config.ts';
import { EXTENDS, topologySchema } from '../topology/schema.ts';
import {
  isParsed,
  MOST_SHARED,
  type ParsedFile,
  parsedFiles,
  readExtends,
  type SharedFiles,
  sharedPath,
} from './shared-files.ts';

/** What tells one cluster from another, and so cannot be shared. */
const OWN_KEYS: readonly string[] = ['name', 'nodes', 'kubeconfig'];

const EMPTY =
  'This shared file is empty, so defaults apply. Restore it, or write {} if it is meant.';

type Obstacle = Pick<Problem, 'rule' | 'message'>;

const TOO_MANY: Obstacle = {
  rule: 'limit',
  message: `A topology may extend ${MOST_SHARED} files in all. Join some of them.`,
};

export interface Inheritance {
  readonly merged: MergedYaml;
  /** With one of these, some settings are missing from the merge. */
  readonly errors: readonly Finding[];
  readonly warnings: readonly Finding[];
}

/** Undefined for a file that has no `extends`. */
export function inherit(
  own: ParsedFile,
  shared: SharedFiles,
  config: Config,
): Inheritance | undefined {
  if (config.extraKeys.includes(EXTENDS) || valueAt(own.document.value, [EXTENDS]) === undefined) {
    return undefined;
  }
  const sources: MergeSource[] = [];
  const errors: Finding[] = [];
  let visits = 0;

  function visit({ file, document }: ParsedFile, chain: readonly string[]): void {
    const { value, problems } = readExtends(document, config);
    errors.push(...problems.map((problem) => place(problem, file, document.locator)));
    for (const [index, written] of (value?.extends ?? []).entries()) {
      const found = ++visits > MOST_SHARED ? TOO_MANY : follow(shared, file, written, chain);
      if ('rule' in found) {
        errors.push(place({ ...found, path: [EXTENDS, index] }, file, document.locator));
        if (found === TOO_MANY) return;
      } else {
        visit(found, [...chain, found.file]);
        errors.push(...findingsIn(found.file, found.document, sharedProblems(found)));
        sources.push(sourceOf(found, OWN_KEYS));
      }
    }
  }

  visit(own, [own.file]);
  const merged = new MergedYaml(sources, sourceOf(own, []));
  const lost = merged.replacements.flatMap(lostSettings);
  const empty = parsedFiles(shared).filter(({ document }) => document.value === null);
  const warnings = [
    ...lost.map((problem) => place(problem, own.file, merged)),
    ...empty.map(({ file }) => finding('empty-shared-file', file, EMPTY)),
  ];
  return { merged, errors, warnings };
}

/** The file that `from` names. `chain` holds the files that lead to it. */
function follow(
  shared: SharedFiles,
  from: string,
  written: string,
  chain: readonly string[],
): ParsedFile | Obstacle {
  const path = sharedPath(from, written);
  if (!shared.has(path) && shared.size >= MOST_SHARED) return TOO_MANY;
  const found = shared.get(path);
  if (!isParsed(found)) {
    const missing = `There is no file ${quote(written)}. Give a path from the folder of ${from}, with forward slashes.`;
    return { rule: 'unreadable-file', message: found?.message ?? missing };
  }
  if (!chain.includes(found.file)) return found;
  const cycle = [...chain.slice(chain.indexOf(found.file)), found.file].join(' -> ');
  const message = `These files extend each other: ${cycle}. Remove one "extends".`;
  return { rule: 'extends-cycle', message };
}

/** The keys of a file that only a topology may have. */
export function ownKeysIn({ document }: ParsedFile): string[] {
  return OWN_KEYS.filter((key) => valueAt(document.value, [key]) !== undefined);
}

function sharedProblems(shared: ParsedFile): Problem[] {
  const { value } = shared.document;
  if (value !== undefined && value !== null && !isMapping(value)) {
    const message = 'The file is not a mapping of sections. Write it like a topology.';
    return [{ rule: 'invalid-value', path: [], message }];
  }
  return ownKeysIn(shared).map((key) => ({
    rule: 'unshareable-key',
    path: [key],
    atKey: true,
    message: `${quote(key)} belongs to one cluster, and another file extends this one. Keep it in the topology, and what is common in a file of its own.`,
  }));
}

function sourceOf({ file, document }: ParsedFile, leftOut: readonly string[]): MergeSource {
  const entries = Object.entries(isMapping(document.value) ? document.value : {});
  const kept = entries.filter(([key]) => key !== EXTENDS && !leftOut.includes(key));
  return { file, value: Object.fromEntries(kept), locator: document.locator };
}

/** `storage: ceph` reads like one key of a section, but it is a scalar and so does not merge. */
function lostSettings({ path, file, earlier, later }: Replacement): Problem[] {
  const kept = keysOfSection(path, later);
  const lost = keysOfSection(path, earlier).filter((key) => !kept.includes(key));
  if (kept.length === 0 || lost.length === 0) return [];
  const problem = `This replaces the whole section of ${file}, so its ${listOf(lost.map(quote))} is lost.`;
  const remedy = 'To merge the two, write both as mappings.';
  return [{ rule: 'replaced-section', path, atKey: true, message: `${problem} ${remedy}` }];
}

/** The keys that a value sets, with a shorthand written out. */
function keysOfSection(path: Path, value: unknown): string[] {
  const data = path.reduceRight((inner, key) => ({ [key]: inner }), copy(value));
  const section = valueAt(readSchema(topologySchema, data).value, path);
  return isMapping(section) ? Object.keys(section).filter((key) => section[key] !== undefined) : [];
}
