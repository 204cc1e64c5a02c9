import type {
  V1PodAffinityTerm,
  V1PodSpec,
  V1PodStatus,
  V1TopologySpreadConstraint,
} from '@kubernetes/client-node';
import type { Wire } from '../../../systems/kubernetes/kinds.ts';
import { type Resources, requestsOf } from './resources.ts';
import type { Labels, NodeTerms, Selector, Toleration } from './selectors.ts';

export type PodSpec = Wire<V1PodSpec>;
export type PodTerm = Wire<V1PodAffinityTerm>;
export type Spread = Wire<V1TopologySpreadConstraint>;

export interface HostPort {
  /** Such as `8080/TCP`. */
  readonly port: string;
  /** Undefined for every address of the node. */
  readonly address?: string;
}

/** What a pod requires of a node. Preferences keep no pod from running, and are left out. */
export interface Requirements {
  readonly requests: Resources;
  readonly nodeSelector: Labels;
  readonly nodeAffinity?: NodeTerms;
  readonly tolerations: readonly Toleration[];
  readonly hostPorts: readonly HostPort[];
  readonly affinity: readonly PodTerm[];
  readonly antiAffinity: readonly PodTerm[];
  readonly spread: readonly Spread[];
}

export function requirementsOf(
  spec: PodSpec,
  labels: Labels,
  status?: Wire<V1PodStatus>,
): Requirements {
  const { nodeAffinity, podAffinity, podAntiAffinity } = spec.affinity ?? {};
  return {
    requests: requestsOf(spec, status),
    nodeSelector: spec.nodeSelector ?? {},
    nodeAffinity: nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms,
    tolerations: spec.tolerations ?? [],
    hostPorts: hostPortsOf(spec),
    affinity: podAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [],
    antiAffinity: podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [],
    spread: (spec.topologySpreadConstraints ?? [])
      .filter(({ whenUnsatisfiable }) => whenUnsatisfiable === 'DoNotSchedule')
      .map((spread) => ({ ...spread, labelSelector: spreadSelector(spread, labels) })),
  };
}

function hostPortsOf({ containers, initContainers = [], hostNetwork }: PodSpec): HostPort[] {
  const sidecars = initContainers.filter(({ restartPolicy }) => restartPolicy === 'Always');
  return [...containers, ...sidecars]
    .flatMap(({ ports = [] }) => ports)
    .flatMap(({ hostPort, containerPort, protocol = 'TCP', hostIP }) => {
      const number = hostNetwork ? containerPort : hostPort;
      const address = hostIP === '0.0.0.0' ? undefined : hostIP;
      return number ? [{ port: `${number}/${protocol}`, address }] : [];
    });
}

/** Before Kubernetes 1.34, the API server does not write `matchLabelKeys` into the selector. */
function spreadSelector(
  { labelSelector, matchLabelKeys = [] }: Spread,
  labels: Labels,
): Selector | undefined {
  const own = Object.entries(labels).filter(([key]) => matchLabelKeys.includes(key));
  const matchLabels = { ...labelSelector?.matchLabels, ...Object.fromEntries(own) };
  return labelSelector && { ...labelSelector, matchLabels };
}
