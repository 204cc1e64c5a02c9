import type { Observation } from '../cluster/observation.ts';
import type { Repository } from '../repository/repository.ts';
import type { ValidTopologyFile } from '../repository/select.ts';
import { compareWithCluster, type Drift } from './compare.ts';
import type { FileHistory } from './history.ts';
import { markPending } from './pending.ts';
import { openRegistry } from './registry/read.ts';

/** How a cluster differs from its topology, with the differences that the file's history explains marked pending. */
export async function findDrift(
  repository: Repository,
  entry: ValidTopologyFile,
  observation: Observation,
  history: FileHistory,
): Promise<Drift> {
  const { config } = repository;
  const drift = compareWithCluster(entry.topology, config.catalog, observation);
  if (drift.items.length === 0) return drift;
  const { entries: registry } = await openRegistry(repository);
  return { ...drift, items: await markPending(entry, drift.items, { history, config, registry }) };
}
