import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import * as z from 'zod/mini';
import { ifAny } from '../../base/lists.ts';
import type { Cluster } from './cluster.ts';
import { allowancesOf, type ContainerSample, summariseContainers } from './container-usage.ts';
import { describeNode } from './nodes.ts';
import { type NodeSample, summariseUsage, type Usage } from './usage.ts';

export interface Sampler {
  /** Takes a last sample, briefly. Undefined where no kubelet answered twice. Never rejects. */
  stop(): Promise<Usage | undefined>;
}

export interface SamplerOptions {
  /** Where the containers are measured too. */
  readonly namespaces?: readonly string[];
  readonly intervalMs?: number;
}

interface Round {
  readonly nodes: readonly NodeSample[];
  readonly containers: readonly ContainerSample[];
}

/** A kubelet renews its figures every 10 to 15 s. */
const INTERVAL_MS = 10_000;
const LAST_SAMPLE_MS = 2000;
const KUBELETS_AT_ONCE = 8;
const NOTHING: Round = { nodes: [], containers: [] };

/** A container that has just started has no figures yet. */
const ContainerStats = z.object({
  name: z.string(),
  cpu: z.optional(z.object({ usageNanoCores: z.optional(z.number()) })),
  memory: z.optional(z.object({ workingSetBytes: z.optional(z.number()) })),
});

const Summary = z.object({
  node: z.object({
    cpu: z.object({ usageCoreNanoSeconds: z.number() }),
    memory: z.object({ workingSetBytes: z.number() }),
  }),
  pods: z.nullish(
    z.array(
      z.object({
        podRef: z.object({ name: z.string(), namespace: z.string() }),
        containers: z.nullish(z.array(ContainerStats)),
      }),
    ),
  ),
});

type NodeSummary = z.infer<typeof Summary> & { readonly name: string };

/**
 * Samples the kubelets through the API server until stopped. `reach` is asked each time, since a
 * run may begin before its cluster exists. Measuring never fails a run: whatever does not answer is
 * left out.
 */
export function startSampler(
  reach: () => Cluster | undefined | Promise<Cluster | undefined>,
  { namespaces = [], intervalMs = INTERVAL_MS }: SamplerOptions = {},
): Sampler {
  const rounds: Round[] = [];
  const stopping = new AbortController();
  const sample = async (signal: AbortSignal): Promise<Round> => {
    const cluster = (await reach())?.with({ signal, retries: 0, timeoutMs: 5000 });
    if (!cluster) return NOTHING;
    const summaries = await readSummaries(cluster);
    return {
      nodes: summaries.map(nodeSample),
      containers: await sampleContainers(cluster, namespaces, summaries).catch(() => []),
    };
  };
  const keepSampling = async ({ signal }: AbortController): Promise<void> => {
    while (!signal.aborted) {
      const round = await sample(signal).catch(() => NOTHING);
      // A round that was cut short would count as a dip in memory.
      if (!signal.aborted) rounds.push(round);
      await sleep(intervalMs, undefined, { signal, ref: false }).catch(() => undefined);
    }
  };
  const sampling = keepSampling(stopping);
  return {
    async stop(): Promise<Usage | undefined> {
      stopping.abort();
      await sampling;
      rounds.push(await sample(AbortSignal.timeout(LAST_SAMPLE_MS)).catch(() => NOTHING));
      const usage = summariseUsage(rounds.map(({ nodes }) => nodes));
      const containers = summariseContainers(rounds.map((round) => round.containers));
      return usage && { ...usage, containers: ifAny(containers) };
    },
  };
}

async function readSummaries(cluster: Cluster): Promise<NodeSummary[]> {
  const ready = (await cluster.listAs({ kind: 'Node' }, describeNode)).filter((node) => node.ready);
  const limit = pLimit(KUBELETS_AT_ONCE);
  const answers = await Promise.allSettled(
    ready.map(({ name }) => limit(readSummary, cluster, name)),
  );
  return answers.flatMap((answer) => (answer.status === 'fulfilled' ? answer.value : []));
}

async function readSummary(cluster: Cluster, name: string): Promise<NodeSummary> {
  const path = `/api/v1/nodes/${name}/proxy/stats/summary`;
  const query = { only_cpu_and_memory: 'true' };
  return { name, ...(await cluster.json({ path, query }, Summary)) };
}

function nodeSample({ name, node }: NodeSummary): NodeSample {
  return {
    node: name,
    cpuSeconds: node.cpu.usageCoreNanoSeconds / 1e9,
    ramBytes: node.memory.workingSetBytes,
  };
}

async function sampleContainers(
  cluster: Cluster,
  namespaces: readonly string[],
  summaries: readonly NodeSummary[],
): Promise<ContainerSample[]> {
  const stats = new Map(
    summaries
      .flatMap(({ pods }) => pods ?? [])
      .map(({ podRef, containers }) => [`${podRef.namespace}/${podRef.name}`, containers]),
  );
  const lists = namespaces.map((namespace) =>
    cluster.listAs({ kind: 'Pod', namespace }, (pod) =>
      allowancesOf(pod).map((allowance) => {
        const containers = stats.get(`${namespace}/${pod.metadata.name}`);
        return {
          allowance,
          use: useIn(containers?.find(({ name }) => name === allowance.container)),
        };
      }),
    ),
  );
  return (await Promise.all(lists)).flat(2);
}

function useIn(stats: z.infer<typeof ContainerStats> | undefined): ContainerSample['use'] {
  const ramBytes = stats?.memory?.workingSetBytes;
  const nanocores = stats?.cpu?.usageNanoCores;
  return ramBytes && nanocores !== undefined
    ? { ramBytes, millicores: nanocores / 1e6 }
    : undefined;
}
