import * as z from 'zod/mini';
import { checkGroupName } from '../topology/fields.ts';
import { isMapping, Tagged, type Value, type Variables } from '../yaml/value.ts';
import { holdsJinja } from '../yaml/write.ts';

/** An inventory as Ansible understands it. */
export interface Inventory {
  /** Each host with every variable that it ends up with. */
  readonly hosts: ReadonlyMap<string, Variables>;
  /** In Ansible's order of precedence, weakest first. `all` and `ungrouped` are not among them. */
  readonly groups: ReadonlyMap<string, Group>;
  /** The variables of `all`. */
  readonly vars: Variables;
}

export interface Group {
  /** Its own hosts, then those of the groups under it. */
  readonly hosts: readonly string[];
  /** The groups under it, however deep. */
  readonly descendants: readonly string[];
  readonly vars: Variables;
}

const listedGroup = z.object({
  hosts: z.optional(z.array(z.string())),
  children: z.optional(z.array(z.string())),
  vars: z.optional(z.unknown()),
  hostvars: z.optional(z.unknown()),
});
type Listing = ReadonlyMap<string, z.output<typeof listedGroup>>;

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|NaN|-?Infinity|-?\d[\d.eE+-]*/g;

/**
 * Reads what `ansible-inventory --list` prints, which has each host's values. The same with `--export` tells which
 * group each came from. `order` is that of the group `all`, which neither shows.
 */
export function parseInventory(listed: string, exported?: string, order: readonly string[] = []): Inventory {
  const listing = parseListing(listed);
  const origins = exported === undefined ? listing : parseListing(exported);
  const hostVars = listing.get('_meta')?.hostvars;
  const varsOf = (host: string): Variables => toVariables(isMapping(hostVars) && hostVars[host]);
  const { hosts, descendants } = contentsOf('all', listing);

  const depths = depthsIn(listing);
  const groups = descendants
    .filter((name) => name !== 'ungrouped')
    .map((name) => {
      const { ansible_group_priority: priority = 1, ...vars } = toVariables(origins.get(name)?.vars);
      return { name, depth: depths.get(name) ?? 0, priority: Number(priority), vars };
    })
    .sort((a, b) => a.depth - b.depth || a.priority - b.priority || (a.name < b.name ? -1 : 1));
  return {
    hosts: new Map([...order, ...hosts].map((host) => [host, varsOf(host)])),
    groups: new Map(groups.map(({ name, vars }) => [name, { ...contentsOf(name, listing), vars }])),
    vars: toVariables(origins.get('all')?.vars),
  };
}

/** The site's groups that a topology can hold under their own names. */
export function siteGroups({ groups }: Inventory): [string, Group][] {
  return [...groups].filter(([name]) => checkGroupName(name) === undefined);
}

function parseListing(json: string): Listing {
  const data: unknown = JSON.parse(json.replace(STRING_OR_NUMBER, keepingExact));
  return new Map(Object.entries(z.record(z.string(), listedGroup).parse(data)));
}

/** JavaScript would turn `2.0` into `2`, and round a long integer. As an expression, each stays what it is. */
function keepingExact(token: string): string {
  if (token.startsWith('"')) return token;
  const number = Number(token);
  if (!Number.isFinite(number)) return `"{{ '${token}' | float }}"`;
  const exact = /[.e]/i.test(token) ? !Number.isInteger(number) : Number.isSafeInteger(number);
  return exact ? token : `"{{ ${token} }}"`;
}

/** Breadth first, as Ansible lists a group's hosts. */
function contentsOf(name: string, listing: Listing): Pick<Group, 'hosts' | 'descendants'> {
  const family = new Set([name]);
  for (const member of family) {
    for (const child of listing.get(member)?.children ?? []) family.add(child);
  }
  const hosts = new Set([...family].flatMap((member) => listing.get(member)?.hosts ?? []));
  return { hosts: [...hosts], descendants: [...family].slice(1) };
}

/** The length of the longest way from `all` to each group. */
function depthsIn(listing: Listing): Map<string, number> {
  const depths = new Map<string, number>();
  for (let depth = 0, level = ['all']; level.length > 0; depth++) {
    for (const name of level) depths.set(name, depth);
    level = [...new Set(level.flatMap((name) => listing.get(name)?.children ?? []))];
  }
  return depths;
}

function toVariables(data: unknown): Variables {
  return Object.fromEntries(Object.entries(isMapping(data) ? data : {}).map(([name, item]) => [name, toValue(item)]));
}

function toValue(data: unknown): Value {
  if (typeof data === 'string') return holdsJinja(data) ? new Tagged('!jinja', data) : data;
  if (Array.isArray(data)) return data.map(toValue);
  if (!isMapping(data)) return typeof data === 'number' || typeof data === 'boolean' ? data : null;
  if (typeof data.__ansible_vault === 'string') return new Tagged('!vault', data.__ansible_vault);
  return typeof data.__ansible_unsafe === 'string' ? data.__ansible_unsafe : toVariables(data);
}
