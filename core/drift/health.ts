import type { Topology } from '../model/topology/topology.ts';
import { compareVersions, minorsBetween } from '../model/versions/compare.ts';
import { describeValidity, endsSoon, RENEWAL_REMEDY } from '../systems/kubernetes/certificates.ts';
import {
  type Observation,
  type ObservedCertificate,
  type ObservedStep,
  valueIn,
} from '../systems/kubernetes/observation.ts';
import type { NodePair } from '../systems/kubernetes/pairing.ts';
import type { Comparison } from './comparison.ts';
import type { UnknownPart } from './kinds/kind.ts';

/** Something that is wrong with a cluster, and that no edit of its topology would settle. */
export interface HealthProblem {
  readonly kind:
    | 'node-not-ready'
    | 'node-cordoned'
    | 'layer-not-ready'
    | 'version-skew'
    | 'certificate';
  /** A node's name as the topology writes it, a layer's name, or `server` or `client`. */
  readonly subject: string;
  /** It holds the cluster's own text. It does not change with the clock alone. */
  readonly message: string;
  /** When it began, where the cluster says. */
  readonly since?: string;
}

/** Kubernetes supports a kubelet this many minors behind its API server, and none ahead. */
const MOST_MINORS_BEHIND = 3;

/** What is wrong with a cluster. What could not be read gives no problem: see `uncheckedHealth`. */
export function healthOf(comparison: Comparison, now: Date): HealthProblem[] {
  const { topology, observation } = comparison;
  const { steps, version, certificates } = observation;
  const pairs = comparison.pairs.filter(({ declared }) => !declared?.retire);
  const server = valueIn(version);
  return [
    ...pairs.flatMap(nodeProblems),
    ...steps.filter(({ name }) => topology.layers.includes(name)).flatMap(layerProblems),
    ...(server ? pairs.flatMap((pair) => skewProblems(pair, server, topology)) : []),
    ...(valueIn(certificates) ?? []).flatMap((each) => certificateProblems(each, now)),
  ];
}

/** The checks that could not be made. Unreadable nodes, layers and versions have their probes. */
export function uncheckedHealth({ certificates }: Observation): UnknownPart[] {
  if (certificates.state === 'known') return [];
  return [{ subject: 'certificates', reason: certificates.reason }];
}

function nodeProblems({ name: subject, declared, observed }: NodePair): HealthProblem[] {
  // A node in maintenance is expected to be cordoned, and may be switched off.
  if (!observed || declared?.maintenance) return [];
  const problems: HealthProblem[] = [];
  if (!observed.ready) {
    const message = `Node ${subject} is NotReady.`;
    problems.push({ kind: 'node-not-ready', subject, message, since: observed.readyChanged });
  }
  if (observed.cordon) {
    const message = `Node ${subject} is cordoned, and is not declared to be in maintenance.`;
    problems.push({ kind: 'node-cordoned', subject, message, since: observed.cordon.since });
  }
  return problems;
}

function layerProblems({ name: subject, state, reason, signals }: ObservedStep): HealthProblem[] {
  if (state !== 'present') return [];
  const message = `Layer ${subject} is not ready (${reason}).`;
  const [since] = signals.flatMap((signal) => signal.since ?? []).sort();
  return [{ kind: 'layer-not-ready', subject, message, since }];
}

function skewProblems(
  { name: subject, observed }: NodePair,
  server: string,
  { kubernetes }: Topology,
): HealthProblem[] {
  const kubelet = observed?.version;
  if (!kubelet || compareVersions(kubelet, server) === 0) return [];
  const behind = minorsBetween(kubelet, server);
  // Patches may differ freely, unless the topology names one.
  const namesPatch = kubernetes.version?.split('.').length === 3;
  if (behind === 0 && !namesPatch) return [];
  const found = `Node ${subject} runs kubelet ${kubelet}, and the API server is ${server}.`;
  const isSupported = behind >= 0 && behind <= MOST_MINORS_BEHIND;
  const message = isSupported ? found : `${found} Kubernetes does not support that.`;
  return [{ kind: 'version-skew', subject, message }];
}

function certificateProblems(certificate: ObservedCertificate, now: Date): HealthProblem[] {
  if (!endsSoon(certificate, now)) return [];
  const message = `${describeValidity(certificate)} ${RENEWAL_REMEDY}`;
  return [{ kind: 'certificate', subject: certificate.holder, message }];
}
