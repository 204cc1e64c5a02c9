import { setTimeout as sleep } from 'node:timers/promises';
import type { Signal } from '../../../model/steps/step.ts';
import { activeNodes } from '../../../model/topology/nodes.ts';
import type { Topology } from '../../../model/topology/topology.ts';
import type { Cluster } from '../cluster.ts';
import type { ObjectRef } from '../kinds.ts';
import { describeNode } from '../nodes.ts';
import { pairedNodeFinder } from '../pairing.ts';
import { type Assessment, gravest, type NotReady, READY } from './assessment.ts';
import { type Diagnosis, describeAssessment, diagnose } from './diagnosis.ts';
import { type Expectations, inspectSignal, unreadable } from './signals.ts';

export interface GateOptions {
  readonly timeoutMs: number;
  /** Aborting it makes the gate reject with the signal's reason. */
  readonly signal?: AbortSignal;
  /** Called whenever what the gate waits for changes. */
  readonly onProgress?: (state: NotReady['state'], message: string) => void;
}

/**
 * `failed` means that the cluster reported a failure. A cluster that cannot be read reports
 * nothing, so the gate times out.
 */
export type GateResult =
  | { readonly outcome: 'passed' }
  | {
      readonly outcome: 'failed' | 'timed-out';
      readonly message: string;
      readonly diagnosis: Diagnosis;
    };

const POLL_MS = 500;
const REQUEST_TIMEOUT_MS = 10_000;

/** Waits until all the signals are ready. `expected` is the topology's `storage`. */
export function waitForSignals(
  cluster: Cluster,
  signals: readonly Signal[],
  expected: Expectations,
  options: GateOptions,
): Promise<GateResult> {
  return gate(cluster, options, async (api) =>
    gravest(await Promise.all(signals.map((signal) => inspectSignal(api, signal, expected)))),
  );
}

/** How far a node must have come. It is Ready only once it has a pod network. */
export type NodeGoal = 'joined' | 'ready';

/** Waits until each node of the topology that is not retiring has reached the goal. */
export function waitForNodes(
  cluster: Cluster,
  topology: Topology,
  options: GateOptions,
  goal: NodeGoal = 'ready',
): Promise<GateResult> {
  return gate(cluster, options, async (api) => {
    const find = pairedNodeFinder(topology, await api.listAs({ kind: 'Node' }, describeNode));
    const declared = activeNodes(topology);
    const late = declared.filter(
      ({ name }) => !(goal === 'ready' ? find(name)?.ready : find(name)),
    );
    if (!late[0]) return READY;
    const node = find(late[0].name);
    const tally = `${declared.length - late.length} of ${declared.length} nodes ${goal === 'ready' ? 'are Ready' : 'have joined'}`;
    return {
      state: node ? 'progressing' : 'absent',
      subject: { kind: 'Node', name: node?.name ?? late[0].name },
      reason: `it ${node ? 'is not Ready' : 'has not joined'}; ${tally}`,
    };
  });
}

/** Waits until the cluster says of each object that it does not exist. */
export function waitForRemoval(
  cluster: Cluster,
  refs: readonly ObjectRef[],
  options: GateOptions,
): Promise<GateResult> {
  return gate(cluster, options, async (api) =>
    gravest(await Promise.all(refs.map((ref) => assessRemoval(api, ref)))),
  );
}

export async function assessRemoval(cluster: Cluster, subject: ObjectRef): Promise<Assessment> {
  const metadata = (await cluster.get(subject))?.metadata;
  if (!metadata) return READY;
  if (!metadata.deletionTimestamp) {
    return { state: 'recoverable', subject, reason: 'it is still there' };
  }
  const held = metadata.finalizers?.length
    ? `, and waits for ${metadata.finalizers.join(', ')}`
    : '';
  return { state: 'progressing', subject, reason: `it is being deleted${held}` };
}

/** Asks `probe` until it says ready or terminal, or the time is up. It always asks once. */
export async function gate(
  cluster: Cluster,
  { timeoutMs, signal, onProgress }: GateOptions,
  probe: (cluster: Cluster) => Promise<Assessment>,
): Promise<GateResult> {
  const api = cluster.with({ signal, retries: 0, timeoutMs: REQUEST_TIMEOUT_MS });
  const deadline = performance.now() + timeoutMs;
  let current = { key: '', since: 0 };
  for (;;) {
    const assessment = await probe(api).catch(unreadable);
    if (assessment.state === 'ready') return { outcome: 'passed' };
    const now = performance.now();
    const message = describeAssessment(assessment);
    const { state, finalAfterMs = Number.POSITIVE_INFINITY } = assessment;
    const key = `${state} ${finalAfterMs} ${message}`;
    if (key !== current.key) {
      current = { key, since: now };
      onProgress?.(state, message);
    }
    const failed = state === 'terminal' || now - current.since >= finalAfterMs;
    if (failed || now >= deadline) {
      return {
        outcome: failed ? 'failed' : 'timed-out',
        message,
        diagnosis: await diagnose(api, assessment),
      };
    }
    await sleep(Math.min(POLL_MS, deadline - now), undefined, { signal }).catch(() =>
      signal?.throwIfAborted(),
    );
  }
}
