import { readdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import { outlineOf } from '../ansible/plays.ts';
import { inScratch } from '../files/scratch.ts';
import { listOf, quote } from '../text.ts';
import { UnreadableInventory } from './ask.ts';
import type { Inventory } from './inventory.ts';
import type { Member } from './members.ts';
import type { Difference } from './proof.ts';
import { copyOpenVariables, variableFolders } from './sources.ts';
import type { Unproved } from './unproved.ts';
import { unlike } from './variables.ts';

/** What the plain proof has compared, and the means to compare it again beside other files of variables. */
export interface Comparison {
  readonly root: string;
  readonly sources: readonly string[];
  readonly members: readonly Member[];
  /** The variables that the generated inventory adds. */
  readonly gained: readonly string[];
  /** Those that differ with no such files. */
  readonly differing: readonly string[];
  readonly readBoth: (playbookFolder: string) => Promise<readonly [before: Inventory, after: Inventory]>;
}

interface Outcome {
  readonly differences: readonly Difference[];
  readonly unproved: readonly Unproved[];
}

/**
 * Ansible also reads the group_vars and host_vars beside a playbook. They stay, and rank otherwise against a generated
 * inventory: its groups are not nested, and it writes their variables on each host.
 */
export async function compareBesidePlaybooks(comparison: Comparison): Promise<Outcome> {
  const outcomes: Outcome[] = [];
  for (const folder of playbookFolders(comparison)) outcomes.push(await compareBeside(folder, comparison));
  return {
    differences: outcomes.flatMap(({ differences }) => differences),
    unproved: outcomes.flatMap(({ unproved }) => unproved),
  };
}

/** The root, and each folder in it that holds a playbook, where they have variables that were not carried. */
function playbookFolders({ root, sources }: Comparison): string[] {
  const carried = variableFolders(sources);
  const holdsPlaybook = (folder: string): boolean =>
    readdirSync(folder).some((name) => /\.ya?ml$/.test(name) && outlineOf(join(folder, name), []).plays.length > 0);
  const inner = readdirSync(root, { withFileTypes: true }).filter((entry) => entry.isDirectory());
  return [root, ...inner.map(({ name }) => join(root, name)).sort()]
    .filter((folder) => variableFolders([folder]).some((path) => !carried.includes(path)))
    .filter((folder) => folder === root || holdsPlaybook(folder));
}

function compareBeside(folder: string, comparison: Comparison): Promise<Outcome> {
  const shown = (path: string): string => relative(comparison.root, path);
  const unread = (path: string, why: string): Unproved => ({
    kind: 'file',
    subject: shown(path),
    message: `${shown(path)} ${why}. If it sets a variable that the inventory sets too, keep only one of the two.`,
  });
  return inScratch('adopt', async (copy) => {
    const sealed = copyOpenVariables(folder, copy);
    const unproved = sealed.map((path) => unread(path, 'is encrypted as a whole, and was not opened'));
    try {
      const place = shown(folder) ? `${shown(folder)}/` : 'the root folder';
      return { differences: differencesIn(place, await comparison.readBoth(copy), comparison), unproved };
    } catch (error) {
      if (!(error instanceof UnreadableInventory)) throw error;
      return { differences: [], unproved: variableFolders([folder]).map((path) => unread(path, 'cannot be listed')) };
    }
  });
}

function differencesIn(
  place: string,
  [before, after]: readonly [Inventory, Inventory],
  { members, gained, differing }: Comparison,
): Difference[] {
  const affected = new Map<string, string[]>();
  for (const { host, name } of members) {
    const [old, now] = [before.hosts.get(host) ?? {}, after.hosts.get(name) ?? {}];
    for (const variable of Object.keys({ ...unlike(old, now), ...unlike(now, old) })) {
      if (differing.includes(variable) || (gained.includes(variable) && !Object.hasOwn(old, variable))) continue;
      if (!affected.has(variable)) affected.set(variable, []);
      affected.get(variable)?.push(host);
    }
  }
  return [...affected].map(([subject, hosts]) => ({
    kind: 'variable',
    subject,
    hosts,
    message: `For a playbook in ${place}, ${quote(subject)} has another value on ${listOf(hosts, 'and', 6)}, since the variable files there now rank otherwise. Give it the right value in the topology's group_vars.`,
  }));
}
