import type { Problem } from '../../base/findings/finding.ts';
import { count, listOf, quote } from '../../base/text.ts';
import { usesBuiltInPlaybooks } from '../steps/work.ts';
import { namesOf, nodesWithRole } from '../topology/nodes.ts';
import { devicePath } from '../topology/quantities.ts';
import type { Rule, RuleContext } from './rule.ts';

const CEPH_REPLICAS = 3;
/**
 * The names that the kernel gives out in the order in which disks answer. A cloud fixes the order of
 * its virtio and Xen disks.
 */
const KERNEL_NAMES = {
  baremetal: /^\/dev\/(?:(?:sd|hd|vd|xvd)[a-z]+|nvme\d+n\d+p?)\d*$/,
  cloud: /^\/dev\/(?:sd[a-z]+|nvme\d+n\d+p?)\d*$/,
} as const;

function* disks({ topology, declared, pathOf }: RuleContext): Iterable<Problem> {
  const metadataDevice =
    declared.storage?.metadata_device && devicePath(declared.storage.metadata_device);
  for (const node of topology.nodes.filter((each) => each.disks.length > 0)) {
    const seen = new Set<string>();
    for (const [index, { name, role }] of node.disks.entries()) {
      if (seen.has(devicePath(name))) {
        const message = `The disk ${name} is listed twice for one node. Remove or correct one.`;
        yield { rule: 'duplicate-disk', path: pathOf(node, 'disks', index, 'name'), message };
      } else if (role === 'data' && devicePath(name) === metadataDevice) {
        const message = `${name} is storage.metadata_device, so it cannot hold data. Give it the role metadata, or name another device.`;
        yield { rule: 'metadata-is-data', path: pathOf(node, 'disks', index, 'role'), message };
      }
      seen.add(devicePath(name));
    }
  }
}

function* ceph({ topology, declared, config, pathOf, intact }: RuleContext): Iterable<Problem> {
  if (
    topology.storage.backend !== 'ceph' ||
    !intact('storage', 'nodes.roles', 'nodes.name', 'nodes.disks')
  ) {
    return;
  }
  const installed = topology.layers.includes('ceph');
  const nodes = nodesWithRole(topology, 'storage');
  const isExternal = topology.kubernetes.installer === 'external';
  // Someone else's Ceph may run outside the cluster.
  const isPlanned = declared.storage?.backend && !isExternal;
  if (nodes.length < CEPH_REPLICAS && (installed || isPlanned)) {
    const problem = `Ceph keeps three copies on three storage nodes, and the topology has ${count(nodes.length, 'storage node')}.`;
    const message = `${problem} Add storage nodes, or set storage.backend to local-path.`;
    yield {
      rule: 'ceph-few-nodes',
      path: declared.storage?.backend ? ['storage', 'backend'] : ['nodes'],
      message,
    };
  }
  const bare = nodes.filter((node) => !node.disks.some(({ role }) => role === 'data'));
  // A site's own playbook finds its disks in its own way.
  const isOurs = usesBuiltInPlaybooks(config.catalog.steps.get('ceph') ?? {});
  if (installed && bare[0] && !isExternal && isOurs) {
    const named = listOf(namesOf(bare).map(quote), 'and', 4);
    const message = `Ceph has no data disk on ${named}, and takes no disk that is not declared. List each node's disks.`;
    yield { rule: 'no-disks', path: pathOf(bare[0], 'name'), message };
  }
}

function* unstableDisks({ topology, declared, pathOf }: RuleContext): Iterable<Problem> {
  const { terrain } = topology.catalog;
  if (terrain === 'local' || !topology.layers.includes('ceph')) return;
  const isUnstable = (disk: string): boolean => KERNEL_NAMES[terrain].test(devicePath(disk));
  const remedy =
    'Name each disk by its link in /dev/disk/by-id, or waive this if Ceph already runs on these names.';
  const nodes = nodesWithRole(topology, 'storage').filter((node) =>
    node.disks.some(({ name }) => isUnstable(name)),
  );
  const [first] = nodes;
  const shared = declared.storage?.metadata_device;
  if (first) {
    const index = first.disks.findIndex(({ name }) => isUnstable(name));
    const others =
      nodes.length > 1 ? `, as can disks of ${count(nodes.length - 1, 'more node')}` : '';
    const message = `${first.disks[index]?.name} of ${quote(first.name)} can be another disk after a reboot${others}. ${remedy}`;
    yield { rule: 'unstable-disk', path: pathOf(first, 'disks', index, 'name'), message };
  } else if (shared && isUnstable(shared)) {
    const message = `${shared} can be another disk after a reboot. ${remedy}`;
    yield { rule: 'unstable-disk', path: ['storage', 'metadata_device'], message };
  }
}

export const STORAGE_RULES: readonly Rule[] = [disks, ceph, unstableDisks];
