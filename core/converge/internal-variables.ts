import type { Variables } from '../base/yaml/value.ts';
import { defaultCiliumRelease } from '../model/steps/cilium.ts';
import {
  endpointName,
  MARKER_PATH,
  OLDEST_ANSIBLE,
  OLDEST_HELM,
  ROUTE_PROTOCOL,
} from '../model/steps/installer.ts';
import { ROOK_NAMESPACE } from '../model/steps/layers/rook.ts';
import type { Step } from '../model/steps/step.ts';
import { type BalancerTraits, balancerOf } from '../model/topology/balancer.ts';
import { CNIS, type CniTraits, cniTraits } from '../model/topology/cni.ts';
import { hardeningParts } from '../model/topology/hardening.ts';
import {
  CONTROL_KEY,
  NO_BALANCERS,
  OWN_ANNOTATIONS,
  OWN_PREFIX,
  ROLE_LABELS,
} from '../model/topology/marks.ts';
import type { Topology } from '../model/topology/topology.ts';
import { pinsOf } from '../model/versions/pins.ts';
import { DEFAULT_KUBERNETES } from '../model/versions/support.ts';
import { VERSIONS, type VersionTable } from '../model/versions/table.ts';
import { argumentsForAnyVersion } from '../systems/helm/sources.ts';
import { RENEWAL_DAYS } from '../systems/kubernetes/certificates.ts';
import { type PreflightVariables, preflightVariables } from './preflight-variables.ts';
import { type SiteVariables, siteVariables } from './site-variables.ts';

const MARKS = {
  control: CONTROL_KEY,
  no_balancers: NO_BALANCERS,
  roles: ROLE_LABELS,
  own_prefix: OWN_PREFIX,
  annotations: OWN_ANNOTATIONS,
} as const;

/**
 * What the built-in playbooks get as `cadastre.internal`, so that they repeat no fact that the
 * model holds. It may change in any release: a repository's playbooks must not read it.
 */
export interface InternalVariables {
  readonly oldest_ansible: string;
  readonly oldest_helm: string;
  /** `MAJOR.MINOR`. */
  readonly default_kubernetes: string;
  readonly versions: VersionTable;
  readonly endpoint_name: string;
  readonly marker_path: string;
  /** The keys of labels, taints and annotations. */
  readonly marks: typeof MARKS;
  readonly rook_namespace: string;
  readonly site: SiteVariables;
  readonly route_protocol: number;
  /** The parts of the hardening to apply. */
  readonly hardening: readonly string[];
  /** How many days before its end a certificate is renewed. */
  readonly renewal_days: number;
  readonly balancer: BalancerTraits;
  /** The topology's CNI. */
  readonly cni: CniTraits;
  /** Every CNI, to recognise the one that a running cluster has. */
  readonly cnis: typeof CNIS;
  readonly preflight: PreflightVariables;
  readonly cilium: Variables;
  /** The tag of kube-vip's image. */
  readonly kube_vip: string;
}

export function internalVariables(
  topology: Topology,
  root: string,
  steps: readonly Step[] = [],
): InternalVariables {
  const { network, kubernetes } = topology;
  const { name, namespace, chart, values } = defaultCiliumRelease(topology);
  return {
    oldest_ansible: OLDEST_ANSIBLE,
    oldest_helm: OLDEST_HELM,
    default_kubernetes: DEFAULT_KUBERNETES,
    versions: VERSIONS,
    endpoint_name: endpointName(network),
    marker_path: MARKER_PATH,
    marks: MARKS,
    rook_namespace: ROOK_NAMESPACE,
    site: siteVariables(topology),
    route_protocol: ROUTE_PROTOCOL,
    hardening: hardeningParts(topology),
    renewal_days: RENEWAL_DAYS,
    balancer: balancerOf(network),
    cni: cniTraits(network.cni),
    cnis: CNIS,
    kube_vip: pinsOf(topology).kube_vip,
    preflight: preflightVariables(topology, steps),
    cilium: {
      name,
      namespace,
      version: chart.version,
      arguments: argumentsForAnyVersion(chart, root, kubernetes.air_gap?.charts),
      chart_values: values,
    },
  };
}
