import * as z from 'zod/mini';
import {
  choice,
  flag,
  integer,
  matching,
  Refusal,
  refuse,
  text,
} from '../../base/fields/fields.ts';
import { list, named, optional, section, sparseList } from '../../base/fields/structures.ts';
import { variables } from '../../base/fields/variables.ts';
import { refusedByBuiltInInstaller } from './external.ts';
import {
  address,
  checked,
  checkVariableGroup,
  cniName,
  device,
  groupName,
  host,
  type KeyFault,
  name,
  networkInterface,
  range,
  size,
  subnetOrUnknown,
  version,
} from './fields.ts';
import { labels, taints } from './scheduling.ts';
import { proxy, registries } from './site-access.ts';
import {
  BACKENDS,
  BALANCER_MODES,
  EXPOSITION_MODES,
  PROFILES,
  ROLES,
  TERRAINS,
} from './topology.ts';
import { UNKNOWN } from './unknown.ts';

const ARCH_SPELLINGS = {
  x86_64: 'x86',
  'x86-64': 'x86',
  amd64: 'x86',
  x64: 'x86',
  aarch64: 'arm64',
  arm: 'arm64',
} as const;

const resources = section(() => ({
  cpus: optional(integer(1, 512), 'Virtual CPUs. Default 4.'),
  memory: optional(size('512MiB', '16TiB'), 'Memory. Default 12GiB.'),
  disk: optional(size('1GiB', '1024TiB'), 'The system disk. Default 40GiB.'),
}));

const disk = section(
  () => ({
    name: device(),
    size: optional(size('1MiB', '1024TiB'), 'The size that Lima gives the disk. Default 10GiB.'),
    role: optional(choice(['data', 'metadata']), 'What Ceph keeps on it. Default data.'),
  }),
  'name',
);

const node = section(
  () => ({
    name: name(),
    roles: optional(
      list(choice(ROLES)),
      'Default worker. Where no node has storage, the workers have it.',
    ),
    ansible_host: optional(host(), 'Where Ansible reaches the node. Default its name.'),
    disks: optional(list(disk), 'Raw disks for Ceph.'),
    resources: optional(resources, "What differs from the topology's resources, on Lima."),
    vars: optional(variables(), 'Ansible variables for this node.'),
    groups: optional(list(groupName()), 'More inventory groups that the node is in.'),
    retire: optional(
      flag(),
      'The next "up" drains and removes the node. Delete the entry afterwards.',
    ),
    labels: optional(labels, "Labels for the node's Node."),
    taints: optional(taints, 'Taints for its Node, each as key=value:Effect or key:Effect.'),
    maintenance: optional(flag(), 'The node is drained, left alone, and holds up no run.'),
  }),
  'name',
);

const catalog = section(() => ({
  terrain: optional(choice(TERRAINS), 'Where the nodes are; local is Lima. Default baremetal.'),
  profile: optional(
    choice(PROFILES),
    'A set of layers. Each includes those before it. Default base.',
  ),
  topology: optional(
    text(),
    'Free text. With no nodes, it picks multi-node-3, multi-node-4 or ha-3cp.',
  ),
  arch: optional(choice(['x86', 'arm64'], ARCH_SPELLINGS), "The nodes' architecture."),
  status: optional(text(), 'Free text. It changes nothing.'),
}));

const balancer = section(
  () => ({
    mode: choice(BALANCER_MODES),
    ip: optional(address(), 'The virtual address of the API server.'),
    interface: optional(networkInterface(), 'The interface that holds it.'),
  }),
  'mode',
);

const network = section(() => ({
  control_plane_endpoint: optional(host(), 'The name by which nodes reach the API server.'),
  control_plane_port: optional(integer(1, 65535), 'Default 6443.'),
  control_plane_ip: optional(address(), 'The address that the endpoint resolves to.'),
  control_plane_lb: optional(
    balancer,
    'The built-in installer needs it with several control nodes.',
  ),
  pod_subnet: optional(subnetOrUnknown(), 'Default 10.244.0.0/16. Each node takes a /24.'),
  service_subnet: optional(subnetOrUnknown(), 'Default 10.96.0.0/12.'),
  cluster: optional(
    section(
      () => ({
        name: optional(matching(/^\w[\w.-]*$/, 'Use letters, digits and hyphens.'), 'Its name.'),
        id: optional(integer(0, 511), 'Its number.'),
      }),
      'name',
    ),
    "The cluster's identity in a Cilium mesh.",
  ),
  cni: optional(
    cniName(),
    'cilium or bridge; with an external installer, any CNI or unknown. Default cilium.',
  ),
  proxy: optional(proxy, 'The HTTP proxy for apt, containerd and Helm.'),
}));

const exposition = section(
  () => ({
    mode: optional(
      choice([...EXPOSITION_MODES, UNKNOWN, 'gateway', 'hostport']),
      'Default lb-ipam.',
    ),
    range: optional(range(), 'The addresses that Services get: a CIDR, or FIRST-LAST.'),
    plage: optional(range(), 'Another name for range.'),
    interface: optional(networkInterface(), 'The interface on which they are announced.'),
  }),
  'mode',
);

const storage = section(
  () => ({
    backend: optional(choice([...BACKENDS, UNKNOWN]), 'Default ceph.'),
    osd_expected: optional(
      integer(0, 1_000_000),
      'How many OSDs Ceph must have. Default the count of data disks.',
    ),
    disks_per_node: optional(
      integer(0, 256),
      'Data disks on each storage node, where none is listed.',
    ),
    metadata_device: optional(device(), 'Default the first metadata disk.'),
  }),
  'backend',
);

const hardening = section(
  () => ({
    enabled: optional(flag(), 'Default false.'),
    tags: optional(
      list(matching(/^\w[\w.-]*$/, 'Give each tag as one word.')),
      'The parts to apply. Default all but fail2ban.',
    ),
  }),
  'enabled',
);

const vmImage = section(
  () => ({
    location: text(),
    digest: optional(
      matching(
        /^sha256:[\da-f]{64}$|^sha512:[\da-f]{128}$/,
        'Use sha256: or sha512: and the lower-case digits.',
      ),
      "The image's checksum.",
    ),
    kernel: optional(text(), 'A kernel to boot directly, for an image with no boot loader.'),
    initrd: optional(text(), "That kernel's initial RAM disk."),
    cmdline: optional(text(), "That kernel's command line."),
  }),
  'location',
);

const airGap = section(() => ({
  binaries: optional(text(), 'A folder that holds kubeadm, kubelet and kubectl.'),
  images: optional(text(), 'A folder of image archives to import on every node.'),
  image_repository: optional(
    matching(/^\w[\w.:/-]*$/, 'Use HOST/PATH.'),
    "A mirror of Kubernetes' images.",
  ),
  charts: optional(text(), "A mirror's URL or a folder, in place of each chart's own repository."),
  vm_image: optional(
    vmImage,
    "A path or URL of the disk image that Lima boots, in place of Debian's.",
  ),
}));

const kubernetes = section(
  () => ({
    version: optional(version(), 'Quote it. Left out, it never causes an upgrade.'),
    installer: optional(
      choice(['kubeadm', 'external']),
      'With external, someone else bootstraps. Default kubeadm.',
    ),
    air_gap: optional(airGap, 'What an install with no internet needs.'),
    registries: optional(registries, "Each image registry's mirror, CA and credentials."),
  }),
  'version',
);

function checkKubernetes(declared: z.output<typeof kubernetes>): KeyFault | undefined {
  if (declared.installer !== 'external' || declared.registries === undefined) return undefined;
  const problem = 'cannot be applied where the installer is external.';
  return { key: 'registries', refusal: new Refusal(`${problem} Give them to your own installer.`) };
}

const sections = {
  name: optional(name(), "Default the file's name."),
  catalog: optional(catalog, 'What kind of cluster this is.'),
  layers: optional(list(text()), 'Layers and aliases. They replace the profile.'),
  nodes: optional(sparseList(node), 'In order: the first control node is special.'),
  network: optional(network, 'The control plane and the subnets.'),
  exposition: optional(exposition, 'How Services are reached from outside.'),
  storage: optional(storage, 'Where volumes live.'),
  hardening: optional(hardening, 'sshd, unattended upgrades, audit and Pod Security.'),
  resources: optional(resources, 'The size of each Lima VM.'),
  kubernetes: optional(checked(kubernetes, checkKubernetes), 'The version, and who installs it.'),
  target_kind: optional(
    choice(['prod', 'lima'], { bench: 'lima' }),
    'Default lima on terrain local, else prod.',
  ),
  kubeconfig: optional(text(), "The path of the cluster's kubeconfig."),
  vars: optional(variables(), 'Ansible variables for all hosts.'),
  group_vars: optional(
    named(checkVariableGroup, variables(), {}),
    'Ansible variables for the nodes of each group.',
  ),
  waive: optional(list(text()), 'Rule ids of warnings to silence.'),
};

export const TOPOLOGY_KEYS: readonly string[] = Object.keys(sections);

/** It is followed before the sections are read, and unlike them it may be listed in `extra_keys`. */
export const EXTENDS = 'extends';

const inheritance = {
  [EXTENDS]: optional(list(text()), 'Shared files, relative to this one. The later one wins.'),
};

export const extendsSchema: z.ZodMiniType<{ extends?: string[] }> = section(() => inheritance);

/** All that a file may hold, for editors. */
export const topologyFileSchema: z.ZodMiniType = section(() => ({ ...inheritance, ...sections }));

/** What a topology file says, before any default. */
export type Declaration = z.output<z.ZodMiniObject<typeof sections>>;
export type DeclaredNode = z.output<typeof node>;

export const topologySchema: z.ZodMiniType<Declaration> = z.pipe(
  section(() => sections),
  z.transform((declared: Declaration, payload): Declaration => {
    for (const [path, refusal] of refusedByBuiltInInstaller(declared)) {
      refuse(payload, refusal, path);
    }
    return declared;
  }),
);
