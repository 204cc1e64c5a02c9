import { Tagged, type Variables } from '../../base/yaml/value.ts';
import { activeNodes, nodesWithRole } from '../topology/nodes.ts';
import type { Topology } from '../topology/topology.ts';
import { pinsOf } from '../versions/pins.ts';
import { combine, isVariables } from './combine.ts';
import { endpointName } from './installer.ts';
import type { PublishedChart, Release } from './layers/release.ts';
import type { Step } from './step.ts';
import { usesBuiltInPlaybooks } from './work.ts';

export interface CiliumRelease extends Release {
  readonly chart: Required<PublishedChart>;
  /** The `cilium_*` variables that are left out of it, because only Ansible can evaluate them. */
  readonly unevaluated: readonly string[];
}

const CHART = { name: 'cilium', repo: 'https://helm.cilium.io' };

/**
 * The release that a step installs on a new cluster, with `cilium_version` and `cilium_values`
 * applied. A running Cilium keeps its version unless `cilium_version` is set. Undefined unless the
 * step is the built-in bootstrap of a topology that uses Cilium.
 */
export function ciliumReleaseOf(topology: Topology, step: Step): CiliumRelease | undefined {
  const isBuiltInBootstrap = step.kind === 'bootstrap' && usesBuiltInPlaybooks(step);
  if (!isBuiltInBootstrap || topology.network.cni !== 'cilium') return undefined;
  const vars = ciliumVariables(topology, step);
  const { cilium_version: version, cilium_values: values } = vars;
  const release = defaultCiliumRelease(topology);
  const isPinned = version && typeof version !== 'object';
  return {
    ...release,
    chart: isPinned ? { ...release.chart, version: String(version) } : release.chart,
    values: isVariables(values) ? combine(release.values, values) : release.values,
    unevaluated: ['cilium_version', 'cilium_values'].filter((name) => vars[name] instanceof Tagged),
  };
}

/** The role runs on the first control node, so that node's variables count. */
export function ciliumVariables(topology: Topology, step: Step): Variables {
  const [first] = nodesWithRole(topology, 'control');
  return { ...topology.vars, ...first?.vars, ...step.vars };
}

/** The release before any variable. The cilium role gets this one, and applies the variables. */
export function defaultCiliumRelease(topology: Topology): CiliumRelease {
  const { network, exposition, kubernetes } = topology;
  const assignsAddresses = exposition.mode === 'lb-ipam';
  // An imported archive is found by its tag; it seldom keeps the registry's digest.
  const image = { useDigest: kubernetes.air_gap?.images === undefined };
  const values = {
    cluster: { name: network.cluster.name ?? 'default', id: network.cluster.id ?? 0 },
    ipam: { mode: 'kubernetes' },
    kubeProxyReplacement: 'true',
    k8sServiceHost: endpointName(network),
    k8sServicePort: network.control_plane_port,
    enableLBIPAM: assignsAddresses,
    defaultLBServiceIPAM: assignsAddresses ? 'lbipam' : 'none',
    l2announcements: { enabled: assignsAddresses },
    // Each announced Service renews a lease of its own.
    k8sClientRateLimit: { qps: 50, burst: 100 },
    rollOutCiliumPods: true,
    image,
    envoy: { image, rollOutPods: true },
    operator: { image, rollOutPods: true, replicas: Math.min(activeNodes(topology).length, 2) },
  };
  const chart = { ...CHART, version: pinsOf(topology).cilium };
  return { name: 'cilium', namespace: 'kube-system', chart, values, unevaluated: [] };
}
