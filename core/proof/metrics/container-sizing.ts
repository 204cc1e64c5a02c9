// What a container should be given, going by what it used.
import { count } from '../../base/text.ts';
import type { Component } from '../../model/steps/layers/component.ts';
import type { Allowance, ContainerUsage } from '../../systems/kubernetes/container-usage.ts';
import { FEWEST_RUNS } from './sizing.ts';

/** A container over several runs. Each figure is the highest among them. */
export interface ContainerEvidence extends Omit<ContainerUsage, 'samples' | 'cpu_mean_m'> {
  /** Undefined where too few runs lasted long enough. */
  readonly cpu_mean_m?: number;
  readonly runs: readonly string[];
}

export type Setting = 'requests.cpu' | 'requests.memory' | 'limits.memory' | 'replicas';

/** In millicores, MiB and pods. Undefined for a setting that is not set, or is not to be. */
export type Settings = Readonly<Partial<Record<Setting, number>>>;

export type Measurement = ContainerUsage & { readonly run: string };

/** If use is outside `low` to `high` of an amount, the amount is changed to bring it to `aim`. */
interface Band {
  readonly low: number;
  readonly aim: number;
  readonly high: number;
  readonly grain: number;
}

const MOST_RUNS = 10;
/** A minute. A mean over less says little of a load. */
const FEWEST_CPU_SAMPLES = 6;
const CPU_REQUEST: Band = { low: 0.2, aim: 0.7, high: 1, grain: 10 };
const MEMORY_REQUEST: Band = { low: 0.5, aim: 0.8, high: 1, grain: 16 };
/** It is never lowered: runs miss the busiest hour, and a limit that is too low kills. */
const MEMORY_LIMIT: Band = { low: 0, aim: 0.4, high: 0.85, grain: 64 };
/** Ceph aims an OSD's caches at 80% of its limit, so only use well above that is a shortage. */
const CACHE: Band = { low: 0.4, aim: 0.7, high: 0.95, grain: 512 };
/** Of a replica's CPU limit, or else of one core. */
const REPLICAS: Band = { low: 0.1, aim: 0.5, high: 0.75, grain: 1 };
/** One must be left while a node is drained. */
const FEWEST_REPLICAS = 2;

/**
 * Undefined where there is too little to go on. Only the runs count in which the container had its
 * latest limits and replicas, since those shape what it uses.
 */
export function evidenceFrom(measurements: readonly Measurement[]): ContainerEvidence | undefined {
  const latest = measurements.at(-1);
  if (!latest) return undefined;
  const { run: _run, samples: _samples, ...given } = latest;
  const alike = measurements
    .filter(({ ram_limit_mib }) => ram_limit_mib === given.ram_limit_mib)
    .filter(({ cpu_limit_m }) => cpu_limit_m === given.cpu_limit_m)
    .filter(({ replicas }) => replicas === given.replicas)
    .slice(-MOST_RUNS);
  const wasKilled = isShortOfMemory(measurements);
  if (alike.length < FEWEST_RUNS && !wasKilled) return undefined;
  const peak = Math.max(...alike.map((each) => each.ram_peak_mib));
  // It was killed before any sample, and nothing says how much it had by then.
  if (peak === 0 && allowedMemory(given) === undefined) return undefined;
  const loads = alike.filter(({ samples }) => samples >= FEWEST_CPU_SAMPLES);
  return {
    ...given,
    oom_killed: wasKilled || undefined,
    cpu_mean_m:
      loads.length < FEWEST_RUNS ? undefined : Math.max(...loads.map((each) => each.cpu_mean_m)),
    ram_peak_mib: peak,
    runs: alike.map(({ run }) => run),
  };
}

/** Whether one of the last runs found it killed at its latest memory limit. */
export function isShortOfMemory(measurements: readonly Measurement[]): boolean {
  return measurements
    .filter(({ ram_limit_mib }) => ram_limit_mib === measurements.at(-1)?.ram_limit_mib)
    .slice(-MOST_RUNS)
    .some(({ oom_killed }) => oom_killed);
}

export function settingsOf(evidence: ContainerEvidence): Settings {
  return {
    'requests.cpu': evidence.cpu_request_m,
    'requests.memory': evidence.ram_request_mib,
    'limits.memory': evidence.ram_limit_mib,
    replicas: evidence.replicas,
  };
}

export function wantedSettings(evidence: ContainerEvidence, component?: Component): Settings {
  const replicas = component?.replicas ? replicaCount(evidence) : evidence.replicas;
  return {
    'requests.cpu': cpuRequest(evidence, replicas),
    ...memorySettings(evidence, component?.leastCache),
    replicas,
  };
}

/** Such as `shop/web (app) peaked at 90 MiB and averaged up to 20m of CPU, over 3 runs`. */
export function describeEvidence(evidence: ContainerEvidence): string {
  const { cpu_mean_m, ram_peak_mib, oom_killed, replicas, runs } = evidence;
  const memory = oom_killed ? 'was killed for want of memory' : `peaked at ${ram_peak_mib} MiB`;
  const cpu =
    cpu_mean_m === undefined
      ? '; too few runs lasted a minute to judge its CPU'
      : `, and averaged up to ${cpu_mean_m}m of CPU`;
  const over = `over ${count(runs.length, 'run')} with ${count(replicas, 'replica')}`;
  return `${containerName(evidence)} ${memory} ${over}${cpu}`;
}

export function containerName({ namespace, workload, container }: Allowance): string {
  return `${namespace}/${workload} (${container})`;
}

/** For one of that many replicas. Kubernetes refuses a request above its limit. */
function cpuRequest(evidence: ContainerEvidence, replicas: number): number | undefined {
  const { cpu_mean_m, cpu_request_m, cpu_limit_m } = evidence;
  if (cpu_mean_m === undefined) return cpu_request_m;
  const share = (cpu_mean_m * evidence.replicas) / replicas;
  return Math.min(fitted(cpu_request_m, share, CPU_REQUEST), cpu_limit_m ?? Infinity);
}

function memorySettings(evidence: ContainerEvidence, leastCache: number | undefined): Settings {
  const { ram_request_mib, ram_limit_mib, ram_peak_mib, oom_killed } = evidence;
  const has = allowedMemory(evidence);
  // Samples miss the moment of a kill, at which it held all that it was allowed.
  const used = Math.max(ram_peak_mib, (oom_killed && has) || 0);
  if (leastCache !== undefined) {
    const size = Math.max(Math.min(leastCache, has ?? leastCache), fitted(has, used, CACHE));
    return size === has
      ? { 'requests.memory': ram_request_mib, 'limits.memory': ram_limit_mib }
      : { 'requests.memory': size, 'limits.memory': size };
  }
  const request = fitted(ram_request_mib, used, MEMORY_REQUEST);
  const limit = fitted(ram_limit_mib, used, MEMORY_LIMIT);
  return { 'requests.memory': request, 'limits.memory': Math.max(request, limit) };
}

function allowedMemory({ ram_limit_mib, ram_request_mib }: Allowance): number | undefined {
  return ram_limit_mib ?? ram_request_mib;
}

function replicaCount({ replicas, cpu_mean_m, cpu_limit_m = 1000 }: ContainerEvidence): number {
  if (cpu_mean_m === undefined) return replicas;
  const busy = (replicas * cpu_mean_m) / cpu_limit_m;
  return Math.max(fitted(replicas, busy, REPLICAS), Math.min(replicas, FEWEST_REPLICAS));
}

/** Runs are short, so nothing is cut by more than half at once. */
function fitted(has: number | undefined, used: number, { low, aim, high, grain }: Band): number {
  const fitting = Math.max(1, Math.ceil(Math.max(used / aim, (has ?? 0) / 2) / grain)) * grain;
  if (has === undefined || used > has * high) return fitting;
  return used < has * low ? Math.min(has, fitting) : has;
}
