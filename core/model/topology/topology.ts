import type { Tagged, Variables } from '../../base/yaml/value.ts';
import type { Unknown } from './unknown.ts';

export const ROLES = ['control', 'worker', 'storage'] as const;
export const TERRAINS = ['local', 'cloud', 'baremetal'] as const;
export const PROFILES = ['base', 'metrics', 'store', 'obs', 'dataops'] as const;
export const BACKENDS = ['ceph', 'local-path'] as const;
export const EXPOSITION_MODES = ['lb-ipam', 'nodeport', 'none'] as const;
export const BALANCER_MODES = ['kube-vip-arp', 'kube-vip-lb', 'keepalived', 'external'] as const;
export const DEFAULT_HARDENING_TAGS = ['sshd', 'upgrades', 'audit', 'pod-security'] as const;
export const HARDENING_TAGS: readonly string[] = [...DEFAULT_HARDENING_TAGS, 'fail2ban'];

export const MOST_NODES = 10_000;

export type Role = (typeof ROLES)[number];
export type Terrain = (typeof TERRAINS)[number];
export type Profile = (typeof PROFILES)[number];
export type Backend = (typeof BACKENDS)[number];
export type ExpositionMode = (typeof EXPOSITION_MODES)[number];
export type BalancerMode = (typeof BALANCER_MODES)[number];
export type TargetKind = 'prod' | 'lima';

/**
 * A topology with every default filled in and every spelling normalised. It keeps the file's key
 * names, so that the file, templates, JSON output and playbooks share one vocabulary.
 */
export interface Topology {
  readonly name: string;
  readonly target_kind: TargetKind;
  readonly catalog: Catalog;
  /** The declared layers (or the profile's) and all that they need, in the order of install. */
  readonly layers: readonly string[];
  /** In declared order, retiring nodes included. */
  readonly nodes: readonly Node[];
  readonly network: Network;
  readonly exposition: Exposition;
  readonly storage: Storage;
  readonly hardening: Hardening;
  readonly resources: Resources;
  readonly kubernetes: Kubernetes;
  readonly kubeconfig?: string;
  /**
   * The matching `vars` of cadastre.yaml, then the `extra_keys` sections, then the file's own
   * `vars`.
   */
  readonly vars: Variables;
  readonly waive: readonly string[];
}

export interface Catalog {
  readonly terrain: Terrain;
  readonly topology: string;
  readonly arch?: 'x86' | 'arm64';
  readonly status?: string;
}

export interface Node {
  readonly name: string;
  readonly roles: readonly Role[];
  readonly ansible_host?: string;
  readonly disks: readonly Disk[];
  /** Only what differs from the topology's `resources`. */
  readonly resources: Partial<Resources>;
  readonly vars: Variables;
  readonly groups: readonly string[];
  readonly retire: boolean;
  readonly labels?: Readonly<Record<string, string>>;
  /** Each is `key=value:Effect` or `key:Effect`. Sorted. */
  readonly taints?: readonly string[];
  /** The node is drained and left alone. A node that retires is never in maintenance. */
  readonly maintenance?: true;
}

export interface Disk {
  readonly name: string;
  readonly size: string;
  readonly role: 'data' | 'metadata';
}

export interface Network {
  readonly control_plane_endpoint?: string;
  readonly control_plane_port: number;
  readonly control_plane_ip?: string;
  readonly control_plane_lb?: {
    readonly mode: BalancerMode;
    readonly ip?: string;
    readonly interface?: string;
  };
  /** A CIDR, or `unknown`. */
  readonly pod_subnet: string;
  /** A CIDR, or `unknown`. */
  readonly service_subnet: string;
  readonly cluster: { readonly name?: string; readonly id?: number };
  /** A built-in CNI. With an external installer, also any other's name, or `unknown`. */
  readonly cni: string;
  readonly proxy?: HttpProxy;
}

export interface HttpProxy {
  readonly http?: string | Tagged;
  readonly https?: string | Tagged;
  /** The site's own exemptions. The cluster's are added when it is installed. */
  readonly no_proxy?: readonly string[];
}

export interface Exposition {
  readonly mode: ExpositionMode | Unknown;
  /** A CIDR, or `FIRST-LAST`. */
  readonly range?: string;
  readonly interface?: string;
}

export interface Storage {
  readonly backend: Backend | Unknown;
  /** Declared, else derived from the disks. */
  readonly osd_expected?: number;
  readonly disks_per_node?: number;
  /** Declared, else the first metadata disk. */
  readonly metadata_device?: string;
}

export interface Hardening {
  readonly enabled: boolean;
  /** The parts to apply; none means the default ones. */
  readonly tags: readonly string[];
}

/** Sizes are whole `GiB` or `MiB`, which Lima reads as they are. */
export interface Resources {
  readonly cpus: number;
  readonly memory: string;
  readonly disk: string;
}

export interface Kubernetes {
  /** `1.34` or `1.34.3`, with no `v`. */
  readonly version?: string;
  readonly installer: 'kubeadm' | 'external';
  readonly air_gap?: AirGap;
  /** By the name that its images have. */
  readonly registries?: Readonly<Record<string, ImageRegistry>>;
}

/** With a mirror, the CA and the credentials are the mirror's. */
export interface ImageRegistry {
  readonly mirror?: string;
  /** A file on the control machine, absolute or relative to the repository. */
  readonly ca?: string;
  readonly username?: string | Tagged;
  readonly password?: Tagged;
}

/** Folders are on the control machine, absolute or relative to the repository. */
export interface AirGap {
  /** A folder holding kubeadm, kubelet and kubectl. */
  readonly binaries?: string;
  /** A folder of image archives to import on every node. */
  readonly images?: string;
  readonly image_repository?: string;
  /** A mirror's URL or a folder, in place of each chart's own repository. */
  readonly charts?: string;
  readonly vm_image?: VmImage;
}

/** What Lima boots in place of Debian's cloud image. Each file is a path or a URL. */
export interface VmImage {
  readonly location: string;
  readonly digest?: string;
  /** With a kernel, the disk needs no boot loader. */
  readonly kernel?: string;
  readonly initrd?: string;
  readonly cmdline?: string;
}
