// Ansible's host patterns, worked out on the generated inventory without starting Ansible.
import { quote, suggest } from '../../base/text.ts';

/** Each group with its nodes in order. `all` is among them. */
export type Groups = ReadonlyMap<string, readonly string[]>;

export interface LimitFault {
  /** The end of a sentence whose subject is the limit. */
  readonly problem: string;
  readonly remedy: string;
}

/** The control machine's name in the inventory. */
export const LOCALHOST = 'localhost';

const TEMPLATE = /\{[{%]/;
const CONTROL_MACHINE = [LOCALHOST, '127.0.0.1', 'control_host'];
const SUBSCRIPTED = /^(.+)\[(\d+)(:(\d*))?\]$/;

/** The nodes that an Ansible host pattern may stand for. */
export function matchHosts(pattern: string, groups: Groups): string[] {
  const all = groups.get('all') ?? [];
  if (TEMPLATE.test(pattern) || pattern.includes('~')) return [...all];
  return matchTerms(termsOf(pattern), all, (term) =>
    CONTROL_MACHINE.includes(term) ? [] : matchTerm(term, groups),
  );
}

/** Whether a pattern may stand for the control machine. */
export function matchesControlMachine(pattern: string): boolean {
  return termsOf(pattern).some((term) => [...CONTROL_MACHINE, 'all'].includes(term));
}

/** The hosts that a step's `limit` keeps. As for Ansible, the control machine is one of `all`. */
export function limitedHosts(limit: readonly string[], groups: Groups): string[] {
  const inventory = withControlMachine(groups);
  return matchTerms(limit, inventory.get('all') ?? [], (term) => matchTerm(term, inventory) ?? []);
}

/** Why a step's `limit` cannot be used, if it cannot. */
export function limitFault(limit: readonly string[], groups: Groups): LimitFault | undefined {
  const inventory = withControlMachine(groups);
  const unknown = limit
    .map((term) => term.replace(/^[!&]/, ''))
    .find((term) => !matchTerm(term, inventory));
  if (unknown !== undefined) {
    const names = [...inventory.keys(), ...(groups.get('all') ?? [])];
    const problem = `names ${quote(unknown)}, which is no group and no node.`;
    return { problem, remedy: suggest(unknown, names) };
  }
  return limitedHosts(limit, groups).length === 0
    ? { problem: 'matches no host.', remedy: 'Correct it, or take the step out of "layers".' }
    : undefined;
}

function withControlMachine(groups: Groups): Groups {
  const all = [...(groups.get('all') ?? []), LOCALHOST];
  return new Map([...groups, ['all', all], ['control_host', [LOCALHOST]]]);
}

function termsOf(pattern: string): string[] {
  return pattern.match(/(?:[^\s:,[\]]|\[[^\]]*\])+/g) ?? [];
}

/** A term that `match` cannot work out takes every host, and filters none out. */
function matchTerms(
  terms: readonly string[],
  all: readonly string[],
  match: (term: string) => readonly string[] | undefined,
): string[] {
  const named = terms.filter((term) => !/^[!&]/.test(term));
  const chosen = named.length > 0 ? named.flatMap((term) => match(term) ?? all) : all;
  const filters = terms.flatMap((term) => {
    const hosts = /^[!&]/.test(term) && match(term.slice(1));
    return hosts ? [{ hosts: new Set(hosts), keep: term.startsWith('&') }] : [];
  });
  return [...new Set(chosen)].filter((host) =>
    filters.every(({ hosts, keep }) => hosts.has(host) === keep),
  );
}

/** Undefined where only the run can tell: a wildcard, or a group that a task makes. */
function matchTerm(term: string, groups: Groups): readonly string[] | undefined {
  const [, name = term, first, range, last] = SUBSCRIPTED.exec(term) ?? [];
  const hosts = groups.get(name) ?? (groups.get('all')?.includes(name) ? [name] : undefined);
  if (first === undefined) return hosts;
  // `all` also holds localhost, which shifts its numbering.
  if (name === 'all') return undefined;
  return hosts?.slice(Number(first), range && !last ? undefined : Number(last ?? first) + 1);
}
