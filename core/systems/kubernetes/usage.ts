import type { ContainerUsage } from './container-usage.ts';

export interface UsageFigures {
  /** Processor time spent, over all cores. */
  readonly cpu_core_s: number;
  /** Of the working set: what the kubelet counts when it evicts. */
  readonly ram_peak_mib: number;
  readonly ram_mean_mib: number;
}

/**
 * What the nodes used while they were sampled. The overall peak is the highest total at one moment,
 * not the sum of the nodes' peaks.
 */
export interface Usage extends UsageFigures {
  /** By Kubernetes node name. A node that did not answer twice is left out. */
  readonly nodes: Readonly<Record<string, UsageFigures>>;
  /** Those in the namespaces of the layers. */
  readonly containers?: ContainerUsage[];
}

export interface NodeSample {
  readonly node: string;
  /** A counter, which starts again when the machine does. */
  readonly cpuSeconds: number;
  readonly ramBytes: number;
}

/** `rounds` holds, for each moment, the nodes that answered. Undefined where none did twice. */
export function summariseUsage(rounds: readonly (readonly NodeSample[])[]): Usage | undefined {
  const series = new Map<string, NodeSample[]>();
  for (const sample of rounds.flat()) {
    const earlier = series.get(sample.node);
    if (earlier) earlier.push(sample);
    else series.set(sample.node, [sample]);
  }
  // With only one reading of its counter, a node would seem to have done no work.
  for (const [node, samples] of series) if (samples.length < 2) series.delete(node);
  if (series.size === 0) return undefined;
  const answered = rounds
    .map((round) => round.filter(({ node }) => series.has(node)))
    .filter(({ length }) => length > 0);
  const nodes = [...series].map(
    ([node, samples]) => [node, figures(cpuSpent(samples), samples.map(ramOf))] as const,
  );
  const inAll = answered.map((round) => sum(round.map(ramOf)));
  return {
    ...figures(sum([...series.values()].map(cpuSpent)), inAll),
    nodes: Object.fromEntries(nodes),
  };
}

function figures(cpuSeconds: number, ramBytes: readonly number[]): UsageFigures {
  const mib = (bytes: number): number => Math.round(bytes / 2 ** 20);
  return {
    cpu_core_s: Math.round(cpuSeconds * 10) / 10,
    ram_peak_mib: mib(ramBytes.reduce((peak, bytes) => Math.max(peak, bytes))),
    ram_mean_mib: mib(sum(ramBytes) / ramBytes.length),
  };
}

function cpuSpent(samples: readonly NodeSample[]): number {
  const steps = samples.map(({ cpuSeconds }, index) => {
    const before = samples[index - 1]?.cpuSeconds ?? cpuSeconds;
    return cpuSeconds >= before ? cpuSeconds - before : cpuSeconds;
  });
  return sum(steps);
}

function ramOf({ ramBytes }: NodeSample): number {
  return ramBytes;
}

function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}
