import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { parseDocument } from 'yaml';
import { statIfAny } from '../files/disk.ts';
import { isMapping } from '../yaml/value.ts';

/** Each group with its nodes in order. `all` is among them. */
export type Groups = ReadonlyMap<string, readonly string[]>;

export interface Reach {
  /** The nodes that a playbook's plays may run on. */
  readonly hosts: readonly string[];
  /** Those among them that it may connect to. */
  readonly remote: readonly string[];
  /** The `remote_user` of the first play that connects. */
  readonly user?: string;
}

interface Play {
  readonly pattern: string;
  readonly local: boolean;
  /** Whether it stands for a `delegate_to`, which takes one host's name and no pattern. */
  readonly delegated?: boolean;
  readonly user?: string;
}

const ANYWHERE: Play = { pattern: 'all', local: false };
const TEMPLATE = /\{[{%]/;

/**
 * The nodes that a playbook may touch, from its text: asking Ansible would cost a start, and fails on a pattern that
 * needs an earlier step's output. Whatever cannot be worked out counts as every node.
 */
export function reachOf(playbook: string, groups: Groups): Reach {
  const plays = playsIn(playbook, new Set()).map((play) => ({ ...play, hosts: hostsOfPlay(play, groups) }));
  const remote = plays.filter(({ local, hosts }) => !local && hosts.length > 0);
  const hostsOf = (some: typeof plays): string[] => [...new Set(some.flatMap(({ hosts }) => hosts))];
  return { hosts: hostsOf(plays), remote: hostsOf(remote), user: remote[0]?.user };
}

function hostsOfPlay({ pattern, delegated }: Play, groups: Groups): string[] {
  if (!delegated || TEMPLATE.test(pattern)) return matchHosts(pattern, groups);
  return groups.get('all')?.includes(pattern) ? [pattern] : [];
}

/** The nodes that an Ansible host pattern may stand for. */
export function matchHosts(pattern: string, groups: Groups): string[] {
  const all = groups.get('all') ?? [];
  if (TEMPLATE.test(pattern) || pattern.includes('~')) return [...all];
  const terms = pattern.match(/(?:[^\s:,[\]]|\[[^\]]*\])+/g) ?? [];
  const named = terms.filter((term) => !/^[!&]/.test(term));
  const chosen = named.length > 0 ? named.flatMap((term) => matchTerm(term, groups) ?? all) : all;
  const filters = terms.flatMap((term) => {
    const hosts = /^[!&]/.test(term) && matchTerm(term.slice(1), groups);
    return hosts ? [{ hosts: new Set(hosts), keep: term.startsWith('&') }] : [];
  });
  return [...new Set(chosen)].filter((host) => filters.every(({ hosts, keep }) => hosts.has(host) === keep));
}

/** Undefined where only the run can tell: a wildcard, or a group that a task makes. */
function matchTerm(term: string, groups: Groups): readonly string[] | undefined {
  if (['localhost', '127.0.0.1', 'control_host'].includes(term)) return [];
  const [, name = term, first, range, last] = /^(.+)\[(\d+)(:(\d*))?\]$/.exec(term) ?? [];
  const hosts = groups.get(name) ?? (groups.get('all')?.includes(name) ? [name] : undefined);
  if (first === undefined) return hosts;
  // `all` also holds localhost, which shifts its numbering.
  if (name === 'all') return undefined;
  return hosts?.slice(Number(first), range && !last ? undefined : Number(last ?? first) + 1);
}

function playsIn(file: string, seen: Set<string>): Play[] {
  if (seen.has(file)) return [];
  seen.add(file);
  const text = statIfAny(file)?.isFile() ? readFileSync(file, 'utf8') : undefined;
  if (text === undefined || text.startsWith('$ANSIBLE_VAULT')) return [ANYWHERE];
  const entries = entriesIn(text);
  const plays = entries.filter(isMapping).flatMap((entry): Play[] => {
    const imported = entry.import_playbook ?? entry['ansible.builtin.import_playbook'];
    if (typeof imported === 'string') return playsIn(resolve(dirname(file), imported), seen);
    if (entry.hosts === undefined) return [];
    const user = typeof entry.remote_user === 'string' && !entry.remote_user.includes('{{');
    const pattern = [entry.hosts].flat().join(',');
    return [{ pattern, local: entry.connection === 'local', user: user ? String(entry.remote_user) : undefined }];
  });
  const delegations = [...JSON.stringify(entries).matchAll(/"delegate_to":"([^"]*)"/g)];
  return [...plays, ...delegations.map(([, pattern = '']) => ({ pattern, local: false, delegated: true }))];
}

/** As much as can be read. What is wrong with a playbook is for Ansible to say. */
function entriesIn(text: string): unknown[] {
  try {
    const value: unknown = parseDocument(text, { merge: true, uniqueKeys: false, logLevel: 'silent' }).toJS({
      maxAliasCount: -1,
    });
    return Array.isArray(value) ? JSON.parse(JSON.stringify(value)) : [];
  } catch {
    return [];
  }
}
