// What each container of a workload used, beside what it had been given.
import type { V1Pod } from '@kubernetes/client-node';
import { type Group, groupBy } from '../../base/lists.ts';
import { quantityOf } from '../../model/topology/quantities.ts';
import type { Wire } from './kinds.ts';

/** A container as its pod declares it. A request or limit that is not set is left out. */
export interface Allowance {
  readonly namespace: string;
  /** The Deployment, StatefulSet, DaemonSet or operator's resource that makes the pod. */
  readonly workload: string;
  readonly container: string;
  readonly cpu_request_m?: number;
  readonly cpu_limit_m?: number;
  readonly ram_request_mib?: number;
  readonly ram_limit_mib?: number;
  /** Whether the kernel has killed it for want of memory. */
  readonly oom_killed?: boolean;
}

/** One container of one pod, at one moment. */
export interface ContainerSample {
  readonly allowance: Allowance;
  /** Undefined where its kubelet has no figures for it, as between two crashes. */
  readonly use?: { readonly millicores: number; readonly ramBytes: number };
}

/** The figures are those of one replica. */
export interface ContainerUsage extends Allowance {
  readonly replicas: number;
  /** How many rounds of sampling measured it. */
  readonly samples: number;
  readonly cpu_mean_m: number;
  readonly ram_peak_mib: number;
}

const MEBIBYTE = 2 ** 20;
/** Their pods are meant to end, or belong to the kubelet. */
const NOT_WORKLOADS = ['Job', 'Workflow', 'Node'];

/** Nothing for a pod that is not running, or that no lasting workload owns. */
export function allowancesOf({ metadata, spec, status }: Wire<V1Pod>): Allowance[] {
  const { namespace = '', ownerReferences = [], labels = {}, deletionTimestamp } = metadata ?? {};
  const owner = ownerReferences.find(({ controller }) => controller);
  if (!owner || NOT_WORKLOADS.includes(owner.kind)) return [];
  if (deletionTimestamp || status?.phase !== 'Running') return [];
  const workload = owner.name.replace(`-${labels['pod-template-hash']}`, '');
  return (spec?.containers ?? []).map(({ name, resources: { requests, limits } = {} }) => {
    const { state, lastState } = status.containerStatuses?.find((each) => each.name === name) ?? {};
    const endings = [state?.terminated?.reason, lastState?.terminated?.reason];
    return {
      namespace,
      workload,
      container: name,
      cpu_request_m: millicoresIn(requests?.cpu),
      cpu_limit_m: millicoresIn(limits?.cpu),
      ram_request_mib: mebibytesIn(requests?.memory),
      ram_limit_mib: mebibytesIn(limits?.memory),
      oom_killed: endings.includes('OOMKilled') || undefined,
    };
  });
}

/** Undefined for anything but a Kubernetes quantity. */
export function millicoresIn(quantity: unknown): number | undefined {
  return Math.round(quantityOf(quantity) * 1000) || undefined;
}

export function mebibytesIn(quantity: unknown): number | undefined {
  return Math.round(quantityOf(quantity) / MEBIBYTE) || undefined;
}

/** The items of each container, in their order. */
export function byContainer<T>(items: readonly T[], of: (item: T) => Allowance): Group<T>[] {
  const groups = groupBy(items, (item) => {
    const { namespace, workload, container } = of(item);
    return [`${namespace}/${workload}/${container}`];
  });
  return [...groups.values()];
}

/** `rounds` holds, for each moment, the containers that ran. */
export function summariseContainers(
  rounds: readonly (readonly ContainerSample[])[],
): ContainerUsage[] {
  const replicas = rounds.flatMap((round) => byContainer(round, ({ allowance }) => allowance));
  return byContainer(replicas, ([{ allowance }]) => allowance)
    .map(summarise)
    .filter(({ samples, oom_killed }) => samples > 0 || oom_killed);
}

/** The run may have changed what the container is given, so that is taken from the last round. */
function summarise(rounds: Group<Group<ContainerSample>>): ContainerUsage {
  const last = rounds.at(-1) ?? rounds[0];
  const { allowance } = last[0];
  const uses = rounds.flat().flatMap(({ use }) => use ?? []);
  const millicores = uses.reduce((sum, use) => sum + use.millicores, 0);
  const wasKilled = (sample: ContainerSample): boolean =>
    sample.allowance.oom_killed === true &&
    sample.allowance.ram_limit_mib === allowance.ram_limit_mib;
  return {
    ...allowance,
    oom_killed: rounds.flat().some(wasKilled) || undefined,
    replicas: last.length,
    samples: rounds.filter((round) => round.some(({ use }) => use)).length,
    cpu_mean_m: Math.round(millicores / Math.max(1, uses.length)),
    ram_peak_mib: Math.ceil(uses.reduce((peak, use) => Math.max(peak, use.ramBytes), 0) / MEBIBYTE),
  };
}
