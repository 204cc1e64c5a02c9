import { isError } from '../base/findings/finding.ts';
import { SpliceError, spliceYaml } from '../base/yaml/splice/splice.ts';
import type { Config } from '../model/config/config.ts';
import type { Repository } from '../model/repository/repository.ts';
import type { ValidTopologyFile } from '../model/repository/select.ts';
import { readTopologyFile } from '../model/repository/topology-file.ts';
import type { RunRecord } from '../runs/record.ts';
import { compareWithCluster, type Drift } from './compare.ts';
import type { SiteReading } from './comparison.ts';
import { baselineOf, markAwaited } from './converged.ts';
import { refreshEdits } from './edits.ts';
import type { FileHistory } from './history.ts';
import type { DriftItem } from './item.ts';
import { markPending } from './pending.ts';
import { openRegistry } from './registry/read.ts';

/**
 * How a cluster differs from its topology. A difference that the file's history explains is marked
 * pending. The last converged run tells apart what is not installed yet and what has gone.
 */
export async function findDrift(
  repository: Repository,
  entry: ValidTopologyFile,
  observation: SiteReading,
  history: FileHistory,
  converged?: RunRecord,
): Promise<Drift> {
  const { config } = repository;
  const drift = compareWithCluster(entry.topology, config.catalog, observation);
  if (drift.items.length === 0) return drift;
  const { entries } = await openRegistry(repository);
  const refreshes = entries.filter(
    ({ kind, topology }) => kind === 'evolution' && topology === entry.name,
  );
  const baseline = converged && (await baselineOf(entry, config, history, converged));
  const writable = drift.items.map((item) => unlessInvalid(item, entry, config));
  const items = await markPending(entry, writable, {
    history,
    config,
    refreshes,
    open: baseline?.versions,
  });
  return { ...drift, items: markAwaited(items, baseline, refreshes) };
}

/** A setting that cannot be filled in must not block every refresh, so it is only reported. */
function unlessInvalid(item: DriftItem, entry: ValidTopologyFile, config: Config): DriftItem {
  const problem = item.kind === 'unknown-setting' && problemWith(item, entry, config);
  return problem ? { ...item, action: 'report', message: `${item.message} ${problem}` } : item;
}

function problemWith(
  item: DriftItem,
  entry: ValidTopologyFile,
  config: Config,
): string | undefined {
  try {
    const bytes = spliceYaml(entry.file, entry.bytes, refreshEdits(entry, config.catalog, [item]));
    return readTopologyFile(entry.file, bytes, config, { shared: entry.shared }).findings.find(
      isError,
    )?.message;
  } catch (error) {
    if (error instanceof SpliceError) return error.message;
    throw error;
  }
}
