import type { Config } from '../model/config/config.ts';
import type { ValidTopologyFile } from '../model/repository/select.ts';
import { fingerprint } from '../model/topology/fingerprint.ts';
import type { Topology } from '../model/topology/topology.ts';
import type { RunRecord } from '../runs/record.ts';
import type { FileHistory } from './history.ts';
import type { DriftItem } from './item.ts';
import { RULES_BY_KIND, rulesOf } from './kinds/table.ts';
import type { RegistryEntry } from './registry/entry.ts';
import { draftOf, topologyVersions } from './topology-history.ts';

/** The last run that converged a topology, and what the file said then. */
export interface Baseline {
  readonly run: RunRecord;
  /** Undefined where the history does not hold it. */
  readonly topology?: Topology;
  /** How many versions, from the newest down to the converged one, the cluster may still be at. */
  readonly versions?: number;
}

const UNPROVEN = 'No recorded run shows it installed, so it may only await "up".';

/** The version is found by the run's commit, else by its fingerprint. */
export async function baselineOf(
  entry: ValidTopologyFile,
  config: Config,
  history: FileHistory,
  run: RunRecord,
): Promise<Baseline> {
  if (fingerprint(entry.topology) === run.fingerprint) {
    return { run, topology: entry.topology, versions: 0 };
  }
  const last =
    run.commit && !run.dirty
      ? await firstOf(topologyVersions(entry, config, history, run.commit))
      : undefined;
  let versions = 0;
  for await (const version of topologyVersions(entry, config, history)) {
    versions++;
    const topology = draftOf(version, entry, config);
    const isConverged =
      topology && (version.commit === last?.commit || fingerprint(topology) === run.fingerprint);
    if (isConverged) return { run, topology, versions };
  }
  return { run };
}

/**
 * Marks as pending what was declared after the last converged run: no run has created it yet, so it
 * must not be pruned. One exception: what a refresh added since was in the cluster then, so it has
 * really gone.
 */
export function markAwaited(
  items: readonly DriftItem[],
  baseline: Baseline | undefined,
  refreshes: readonly RegistryEntry[],
): DriftItem[] {
  const { run, topology } = baseline ?? {};
  const since = refreshes.filter(
    ({ time = '' }) => !run || Date.parse(time) >= Date.parse(run.started),
  );
  const broughtIn = new Set(since.flatMap((entry) => entry.items ?? []));
  const installedByKind = new Map<string, ReadonlySet<string>>();
  for (const [kind, { pending }] of RULES_BY_KIND) {
    const subjects = run && pending.by === 'run' && pending.installedBy(run, topology);
    if (subjects) installedByKind.set(kind, new Set(subjects));
  }
  return items.map((item) => {
    const { pending } = rulesOf(item);
    if (pending.by !== 'run' || broughtIn.has(`${pending.addedAs}:${item.subject}`)) return item;
    const installed = installedByKind.get(item.kind);
    if (!installed) {
      return item.action === 'prune' ? { ...item, message: `${item.message} ${UNPROVEN}` } : item;
    }
    if (installed.has(item.subject)) return item;
    const message = `The ${pending.noun} ${item.subject} was declared after the last converged run, and awaits the next.`;
    return { ...item, action: 'pending', message };
  });
}

async function firstOf<T>(items: AsyncIterable<T>): Promise<T | undefined> {
  for await (const item of items) return item;
  return undefined;
}
