import { readdirSync } from 'node:fs';
import { basename, extname, join, parse } from 'node:path';
import type { Inventory } from './inventory.ts';

/** An entry of group_vars or host_vars that Ansible does not read with the inventory alone. */
export interface Unclaimed {
  readonly path: string;
  /** The group or the host that it is for. */
  readonly owner: string;
}

/** Kubespray makes this group of the others as it runs, and its sample keeps most variables under that name. */
const KUBESPRAY_CLUSTER = 'k8s_cluster';
const KUBESPRAY_PARTS = ['kube_control_plane', 'kube_node', 'calico_rr', 'kube-master', 'kube-node', 'calico-rr'];

export function isVariableFile(path: string): boolean {
  return ['', '.yml', '.yaml', '.json'].includes(extname(path)) && !/^\.|~$/.test(basename(path));
}

/** A playbook can still bring these into play, with `group_by`, `add_host` or the implicit localhost. */
export function unclaimedVariables(folders: readonly string[], { groups, hosts }: Inventory): Unclaimed[] {
  return folders.flatMap((folder) => {
    const known = new Set(basename(folder) === 'host_vars' ? hosts.keys() : ['all', 'ungrouped', ...groups.keys()]);
    return readdirSync(folder)
      .sort()
      .filter((entry) => isVariableFile(entry) && !known.has(entry) && !known.has(parse(entry).name))
      .map((entry) => ({ path: join(folder, entry), owner: parse(entry).name }));
  });
}

/** The groups with variables that well-known playbooks make as they run, and the hosts of each. */
export function runtimeGroups({ groups, hosts }: Inventory, unclaimed: readonly Unclaimed[]): Map<string, string[]> {
  const members = new Set(KUBESPRAY_PARTS.flatMap((name) => groups.get(name)?.hosts ?? []));
  const isWanted = members.size > 0 && unclaimed.some(({ owner }) => owner === KUBESPRAY_CLUSTER);
  return new Map(isWanted ? [[KUBESPRAY_CLUSTER, [...hosts.keys()].filter((host) => members.has(host))]] : []);
}
