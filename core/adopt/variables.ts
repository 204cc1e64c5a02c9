import { isDeepStrictEqual } from 'node:util';
import { inheritanceFrom, variableGroupsOf } from '../resolve/groups.ts';
import { readSchema } from '../schema/read.ts';
import { host as hostField } from '../topology/fields.ts';
import type { DeclaredNode } from '../topology/schema.ts';
import type { Node } from '../topology/topology.ts';
import type { Variables } from '../yaml/value.ts';
import type { RoleGroups } from './groups.ts';
import type { Inventory } from './inventory.ts';
import type { Member } from './members.ts';

/** A member with the roles and the listed groups that it has as a node. */
export interface Placed extends Pick<Node, 'roles' | 'groups'> {
  readonly member: Member;
}

export interface Layout {
  readonly vars: Variables;
  readonly group_vars: Readonly<Record<string, Variables>>;
  /** In the order of the members. */
  readonly nodes: readonly Pick<DeclaredNode, 'ansible_host' | 'vars'>[];
}

/** They say which cluster this is, and so come from the topology's own keys. */
export const RESERVED = ['stack_id', 'target_kind', 'storage_backend', 'cadastre'];

/** Keeps each variable as high as the inventory had it. A node gets whatever that would leave different. */
export function layOutVariables(inventory: Inventory, nodes: readonly Placed[], groups: RoleGroups): Layout {
  const futureGroups = new Map(nodes.map((node) => [node.member, variableGroupsOf(node, { groups })]));
  // A host that is left out comes back with a second -i, and would get whatever moves to `all`.
  const isWhole = inventory.hosts.size === nodes.length;
  let vars = inventory.vars;
  const group_vars: Record<string, Variables> = {};
  for (const [name, group] of inventory.groups) {
    const own = without(group.vars, RESERVED);
    const receivers = [...futureGroups].filter(([, future]) => future.has(name)).map(([member]) => member);
    const roles = Object.hasOwn(groups, name) ? groups[name] : undefined;
    const isEveryRole = name === 'cloud' || (roles?.includes('control') && roles.includes('worker'));
    if (isWhole && isEveryRole && nodes.every(({ member }) => member.groups.has(name))) {
      vars = { ...vars, ...own };
    } else if (Object.keys(own).length > 0 && (receivers.length > 0 || roles)) {
      if (receivers.every((member) => member.groups.has(name))) group_vars[name] = own;
    }
  }

  const addressOf = addresser();
  const inheritedBy = inheritanceFrom(group_vars, { groups });
  return {
    vars: without(vars, RESERVED),
    group_vars,
    nodes: nodes.map((node) => {
      const inherited = { ...vars, ...inheritedBy(node) };
      const ansible_host = addressOf(node.member);
      const own = without(unlike(node.member.vars, inherited), [
        ...RESERVED,
        ...(ansible_host ? ['ansible_host'] : []),
      ]);
      return { ansible_host, vars: Object.keys(own).length > 0 ? own : undefined };
    }),
  };
}

/** The variables that `others` lacks, or has with another value. */
export function unlike(vars: Variables, others: Variables): Variables {
  return Object.fromEntries(Object.entries(vars).filter(([name, value]) => !isDeepStrictEqual(value, others[name])));
}

function without(vars: Variables, names: readonly string[]): Variables {
  return Object.fromEntries(Object.entries(vars).filter(([name]) => !names.includes(name)));
}

/** Gives a node its `ansible_host` key, where the key can hold the value. Any other stays a variable. */
function addresser(): (member: Member) => string | undefined {
  const taken = new Set<string>();
  return ({ host, name, vars }) => {
    const address = vars.ansible_host ?? vars.ansible_ssh_host ?? (name === host ? undefined : host);
    if (typeof address !== 'string' || readSchema(hostField(), address).value !== address) return undefined;
    // Hosts behind different jump hosts may share an address, which two nodes may not.
    const endpoint = `${address.toLowerCase()} ${vars.ansible_port ?? 22}`;
    if (taken.has(endpoint)) return undefined;
    taken.add(endpoint);
    return address;
  };
}
