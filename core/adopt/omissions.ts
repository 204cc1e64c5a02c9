import { listOf, quote } from '../text.ts';
import { forEachLeaf, Tagged } from '../yaml/value.ts';
import type { Inventory } from './inventory.ts';
import type { Member } from './members.ts';
import type { InventoryReading } from './reader.ts';

/** Something in the inventory that a topology has no place for. */
export interface Omission {
  readonly kind: 'host' | 'file';
  readonly subject: string;
  readonly message: string;
}

export function omissionsOf({ inventory, sealed }: InventoryReading, members: readonly Member[]): Omission[] {
  const nodes = new Set(members.map(({ host }) => host));
  const others = [...inventory.hosts.keys()].filter((host) => !nodes.has(host));
  return [
    ...others.flatMap((host) => hostOmission(inventory, host)),
    ...sealed.map((file): Omission => {
      const remedy =
        'Keep it under the same folder names beside your playbooks, where Ansible reads it with any inventory.';
      return { kind: 'file', subject: file, message: `${file} is encrypted as a whole, and was not opened. ${remedy}` };
    }),
  ];
}

/** What the proof cannot see, or what may behave differently although every value is the same. */
export function caveatsOf(members: readonly Member[], reordered: readonly string[]): string[] {
  const [moved, numbered] = [new Set<string>(), new Set<string>()];
  for (const { vars } of members) {
    forEachLeaf(vars, [], (leaf, [name, ...keys]) => {
      if (leaf instanceof Tagged && /\binventory_(?:dir|file)\b/.test(leaf.text)) moved.add(String(name));
      if (keys.some((key) => typeof key === 'string' && /^-?\d+$/.test(key))) numbered.add(String(name));
    });
  }
  const caveats: [Iterable<string>, (names: string) => string][] = [
    [moved, (names) => `inventory_dir is now the generated folder. Write out the old path in ${names}.`],
    [numbered, (names) => `The keys of a mapping are carried as text, even if they were numbers. Check ${names}.`],
    [reordered, (names) => `A topology has one order for all its nodes, which changes the order within ${names}.`],
  ];
  return caveats.flatMap(([names, say]) => ([...names].length > 0 ? [say(listOf([...names]))] : []));
}

/** Ansible goes on reading variable files that lie beside a playbook, and ranks them above the generated ones. */
export function copyNotes({ copied }: InventoryReading): string[] {
  const danger =
    'Old files that lie beside your playbooks outrank the topology: delete what was carried once you switch.';
  return copied.length > 0 ? [`Variables were copied from ${listOf(copied)}. ${danger}`] : [];
}

function hostOmission({ groups }: Inventory, host: string): Omission[] {
  const own = [...groups].filter(([, { hosts }]) => hosts.includes(host)).map(([name]) => name);
  if (host === 'localhost' && own.join() === 'control_host') return [];
  const place = own.length > 0 ? `in ${listOf(own)}` : 'in no group';
  return [
    { kind: 'host', subject: host, message: `${quote(host)}, ${place}, is neither a control node nor a worker.` },
  ];
}
