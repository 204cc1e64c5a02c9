import { distance } from 'fastest-levenshtein';
import { nearName } from '../../../base/text.ts';
import { hardeningParts } from '../../topology/hardening.ts';
import type { Topology } from '../../topology/topology.ts';
import { containerdConfig } from './containerd.ts';
import { CLUSTER_CONFIGURATION, INIT_CONFIGURATION, JOIN_CONFIGURATION } from './kubeadm.ts';
import {
  FLAG,
  IPV4,
  MAPPING,
  mappingOf,
  matching,
  oneOf,
  orEmpty,
  SECONDS,
  type Shape,
  sequenceOf,
  TEXT,
  VERSION,
  wholeNumber,
} from './shapes.ts';

/** A variable that Cadastre's own playbooks or layers read. */
export interface OwnVariable {
  readonly shape: Shape;
  /**
   * The built-in steps that read it: `bootstrap`; `policies`, which is bootstrap and hardening; or
   * `layers`, which is every step that installs with Helm. Default `bootstrap`.
   */
  readonly readBy?: 'bootstrap' | 'policies' | 'layers';
  /** Whether `up` is sure to fail on a wrong value, on a running cluster too. */
  readonly isFatal?: (topology: Topology) => boolean;
  /** Whether it gathers separate settings, which are lost when another value replaces it. */
  readonly gathers?: boolean;
}

const always = (): boolean => true;

export const OWN_VARIABLES: ReadonlyMap<string, OwnVariable> = new Map(
  Object.entries<OwnVariable>({
    apiserver_exempt_namespaces: {
      shape: sequenceOf(TEXT, '[kube-system]'),
      readBy: 'policies',
      gathers: true,
    },
    apiserver_pod_security: {
      shape: oneOf(['privileged', 'baseline', 'restricted']),
      readBy: 'policies',
      isFatal: (topology) =>
        topology.kubernetes.installer === 'kubeadm' &&
        hardeningParts(topology).includes('pod-security'),
    },
    apiserver_restart_timeout: { shape: SECONDS, readBy: 'policies' },
    balancer_kube_vip_image: { shape: TEXT },
    balancer_kubeconfig: { shape: TEXT },
    balancer_router_id: { shape: wholeNumber(1, 255, 'a number from 1 to 255') },
    cilium_values: { shape: MAPPING, gathers: true },
    cilium_version: { shape: orEmpty(VERSION) },
    etcd_snapshot_folder: { shape: matching(/^\//, 'must be an absolute path.') },
    etcd_snapshot_schedule: { shape: TEXT },
    etcd_snapshots_kept: { shape: wholeNumber(1, Infinity, 'a whole number, at least 1') },
    kubeadm_cluster_configuration: { shape: CLUSTER_CONFIGURATION, gathers: true },
    kubeadm_drain_timeout: { shape: SECONDS },
    kubeadm_init_configuration: { shape: INIT_CONFIGURATION, gathers: true },
    kubeadm_join_configuration: { shape: JOIN_CONFIGURATION, gathers: true },
    kubeadm_kubelet_configuration: { shape: MAPPING, gathers: true },
    kubeadm_proxy_configuration: { shape: MAPPING, gathers: true },
    kubeconfig_address: { shape: orEmpty(TEXT) },
    layer_take_over: { shape: sequenceOf(TEXT, '[argocd]'), readBy: 'layers', gathers: true },
    layer_values: { shape: mappingOf(MAPPING), readBy: 'layers', gathers: true },
    layer_versions: { shape: mappingOf(VERSION), readBy: 'layers', gathers: true, isFatal: always },
    node_containerd_config: { shape: orEmpty(containerdConfig), isFatal: always },
    node_containerd_repository: { shape: orEmpty(TEXT) },
    node_endpoint_address: { shape: TEXT },
    node_ip: { shape: orEmpty(IPV4), isFatal: ({ catalog }) => catalog.terrain !== 'local' },
    node_keeps_apparmor_stacking: { shape: FLAG },
    node_package_key: { shape: orEmpty(TEXT) },
    node_package_repository: { shape: TEXT },
    node_ready_timeout: { shape: SECONDS },
    pod_network_timeout: { shape: SECONDS },
    reboot_ceph_timeout: { shape: SECONDS },
    reboot_timeout: { shape: SECONDS },
    reset_keeps_etcd: { shape: FLAG },
    retire_ceph_timeout: { shape: SECONDS },
    retire_drain_timeout: { shape: SECONDS },
    retire_silence_timeout: { shape: SECONDS },
  }),
);

/**
 * The variable that an unknown name was meant to be. A site has variables of its own, so this is
 * stricter than for keys: `node_id` is not `node_ip`, and `pod_ready_timeout` is not ours.
 */
export function intendedVariable(name: string): string | undefined {
  const otherForm = name.endsWith('_config')
    ? `${name}uration`
    : name.replace(/_configuration$/, '_config');
  if (OWN_VARIABLES.has(otherForm)) return otherForm;
  const near = nearName(name, OWN_VARIABLES.keys());
  if (near === undefined) return undefined;
  if (near === 'node_ip') return lettersOf(name) === lettersOf(near) ? near : undefined;
  // The first word says whose variable it is, so it must be ours or a slip of ours.
  const [typed = '', known = ''] = [name, near].map((text) => text.toLowerCase().split(/[-_]/)[0]);
  const isOurs = name.toLowerCase().startsWith(known) || isSlipOf(typed, known);
  return isOurs ? near : undefined;
}

function lettersOf(name: string): string {
  return [...name.toLowerCase().replace(/[-_]/g, '')].sort().join('');
}

/** Typing errors seldom hit a word's first letter: `player` is another word than `layer`. */
function isSlipOf(typed: string, known: string): boolean {
  return (
    lettersOf(typed) === lettersOf(known) || (typed[0] === known[0] && distance(typed, known) <= 2)
  );
}
