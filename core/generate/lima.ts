import { posix } from 'node:path';
import { resourcesOf } from '../topology/nodes.ts';
import type { Disk, Node, Topology } from '../topology/topology.ts';
import type { Variables } from '../yaml/value.ts';

const LIMA_ARCH = { x86: 'x86_64', arm64: 'aarch64' } as const;
const DEBIAN = 'https://cloud.debian.org/images/cloud/trixie/latest/debian-13-genericcloud';

/** A node's VM. Plain mode turns off Lima's mounts, its guest agent and its own containerd. */
export function limaConfig(topology: Topology, node: Node): Variables {
  const { arch } = topology.catalog;
  return {
    minimumLimaVersion: '2.0.0',
    ...(arch && { arch: LIMA_ARCH[arch] }),
    ...resourcesOf(topology, node),
    plain: true,
    images: [
      { location: `${DEBIAN}-amd64.qcow2`, arch: LIMA_ARCH.x86 },
      { location: `${DEBIAN}-arm64.qcow2`, arch: LIMA_ARCH.arm64 },
    ],
    mounts: [],
    containerd: { system: false, user: false },
    ssh: { loadDotSSHPubKeys: false },
    networks: [{ lima: 'user-v2' }],
    additionalDisks: node.disks.map((disk) => ({ name: limaDiskName(node, disk), format: false })),
  };
}

export function limaDiskName(node: Node, disk: Disk): string {
  return `${node.name}-${posix.basename(disk.name)}`.replace(/[^A-Za-z0-9]+/g, '-').replace(/-$/, '');
}

/** One line a node, for shell scripts. */
export function nodeTable(topology: Topology): string {
  const rows = topology.nodes.map((node) => {
    const { cpus, memory, disk } = resourcesOf(topology, node);
    const disks = node.disks.map(({ name, size, role }) => `${name}=${size}=${role}`).join(',');
    return [node.name, node.retire ? 'retiring' : node.roles.join(','), cpus, memory, disk, disks || '-'];
  });
  return [['name', 'roles', 'cpus', 'memory', 'disk', 'disks'], ...rows].map((row) => `${row.join('\t')}\n`).join('');
}
