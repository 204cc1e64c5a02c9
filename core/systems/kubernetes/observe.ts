import type { Socket } from 'node:net';
import * as z from 'zod/mini';
import { valueAt } from '../../base/yaml/value.ts';
import type { InstallerTable } from '../../model/installers/table.ts';
import type { Signal, Step } from '../../model/steps/step.ts';
import type { Backend } from '../../model/topology/topology.ts';
import { certificatesOf } from './certificates.ts';
import type { Cluster } from './cluster.ts';
import { orUnknown } from './cluster-error.ts';
import { describeRef, type KubeObject } from './kinds.ts';
import { readNetwork } from './network.ts';
import { observeNodes, parseRelease } from './nodes.ts';
import {
  known,
  type Observation,
  type ObservedExposition,
  type ObservedSignal,
  type ObservedStep,
  type Reading,
  unknown,
  valueIn,
} from './observation.ts';
import { assessSignal, type Expectations } from './readiness/signals.ts';

type Signalled = Pick<Step, 'name' | 'signals'>;

const SUMMARY_CONDITIONS: readonly unknown[] = ['Ready', 'Available'];
const Version = z.object({ gitVersion: z.string() });

/**
 * Reads a cluster and changes nothing. A probe that fails makes its own part unknown, and no other.
 */
export async function observe(
  cluster: Cluster,
  steps: readonly Signalled[],
  expected: Expectations = {},
  installers?: InstallerTable,
): Promise<Observation> {
  const [server, nodes, observedSteps, backend, exposition, network] = await Promise.all([
    observeServer(cluster),
    observeNodes(cluster, installers),
    observeSteps(cluster, steps, expected),
    orUnknown(readBackend(cluster)),
    orUnknown(readExposition(cluster)),
    orUnknown(readNetwork(cluster)),
  ]);
  return { ...server, nodes, steps: observedSteps, backend, exposition, network };
}

/** One for each step that has a signal, in the order given. */
export function observeSteps(
  cluster: Cluster,
  steps: readonly Signalled[],
  expected: Expectations = {},
): Promise<ObservedStep[]> {
  const observeSignal = async (signal: Signal): Promise<ObservedSignal> => {
    const assessment = await assessSignal(cluster, signal, expected);
    if (assessment.state === 'ready') return { signal, state: 'ready' };
    const { state, reason } = assessment;
    if (state === 'absent' || state === 'unknown') return { signal, state, reason };
    const since = valueIn(await orUnknown(readFailingSince(cluster, signal)));
    return { signal, state: 'present', reason, since };
  };
  return Promise.all(
    steps
      .filter(({ signals }) => signals.length > 0)
      .map(async ({ name, signals }) => sumUp(name, await Promise.all(signals.map(observeSignal)))),
  );
}

async function readFailingSince(
  cluster: Cluster,
  signal: Signal,
): Promise<Reading<string | undefined>> {
  const conditions = [valueAt(await cluster.get(signal), ['status', 'conditions'])].flat();
  const failing = conditions.find(
    (condition) =>
      SUMMARY_CONDITIONS.includes(valueAt(condition, ['type'])) &&
      valueAt(condition, ['status']) !== 'True',
  );
  const time = valueAt(failing, ['lastTransitionTime']);
  return known(typeof time === 'string' ? time : undefined);
}

function sumUp(name: string, signals: readonly ObservedSignal[]): ObservedStep {
  const [cause] = ['unknown', 'absent', 'present'].flatMap((state) =>
    signals.filter((each) => each.state === state),
  );
  if (!cause) return { name, state: 'ready', signals };
  const partial = cause.state === 'absent' && signals.some(({ state }) => state !== 'absent');
  const reason = `${describeRef(cause.signal)}: ${cause.reason}`;
  return { name, state: partial ? 'partial' : cause.state, reason, signals };
}

/** One request gives both: the answer has the version, and its connection the certificates. */
export async function observeServer(
  cluster: Cluster,
): Promise<Pick<Observation, 'version' | 'certificates'>> {
  let certificates: Observation['certificates'] = unknown('The API server did not answer.');
  const version = await orUnknown(
    readVersion(cluster, (socket) => {
      certificates = certificatesOf(socket);
    }),
  );
  return { version, certificates };
}

async function readVersion(
  cluster: Cluster,
  onConnection: (socket: Socket) => void,
): Promise<Reading<string>> {
  const { gitVersion } = await cluster.json({ path: '/version', onConnection }, Version);
  const version = parseRelease(gitVersion);
  return version ? known(version) : unknown('The API server states no release.');
}

async function readBackend(cluster: Cluster): Promise<Reading<Backend>> {
  const backends = await cluster.listAs({ kind: 'StorageClass' }, ({ provisioner }) =>
    backendOf(provisioner),
  );
  if (backends.includes('ceph')) return known('ceph');
  if (backends.includes('local-path')) return known('local-path');
  return { ...unknown('No StorageClass belongs to Ceph or local-path.'), answered: true };
}

export function backendOf(provisioner: string): Backend | undefined {
  if (/rook-ceph|ceph\.com/.test(provisioner)) return 'ceph';
  return provisioner.includes('local-path') ? 'local-path' : undefined;
}

async function readExposition(cluster: Cluster): Promise<Reading<ObservedExposition>> {
  const [pool] = await cluster.list({ kind: 'CiliumLoadBalancerIPPool' });
  if (pool) return known({ mode: 'lb-ipam', range: firstBlock(pool) });
  const types = await cluster.listAs({ kind: 'Service' }, ({ spec }) => spec?.type);
  if (types.includes('LoadBalancer')) return known({ mode: 'lb-ipam' });
  if (types.includes('NodePort')) return known({ mode: 'nodeport' });
  return { ...unknown('The cluster has no address pool, and exposes no Service.'), answered: true };
}

function firstBlock(pool: KubeObject): string | undefined {
  const [cidr, start, stop] = ['cidr', 'start', 'stop'].map((key) =>
    valueAt(pool, ['spec', 'blocks', 0, key]),
  );
  if (typeof cidr === 'string') return cidr;
  return typeof start === 'string'
    ? `${start}-${typeof stop === 'string' ? stop : start}`
    : undefined;
}
