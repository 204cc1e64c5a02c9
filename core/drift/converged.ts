import type { Config } from '../config/config.ts';
import type { RunRecord } from '../history/record.ts';
import type { ValidTopologyFile } from '../repository/select.ts';
import { readTopologyFile } from '../repository/topology-file.ts';
import { fingerprint } from '../topology/fingerprint.ts';
import { activeNodes } from '../topology/nodes.ts';
import type { Topology } from '../topology/topology.ts';
import type { FileHistory, FileVersion } from './history.ts';
import { type DriftItem, driftItem } from './item.ts';

/** What the last run that converged a topology ran, and the part of the file's history that it leaves open. */
export interface Baseline {
  readonly topology: Topology;
  /** It ends with the version that was converged: the cluster has followed all before it. */
  readonly history: FileHistory;
}

/** Found by the run's commit, else by its fingerprint. Undefined where the history holds neither. */
export async function baselineOf(
  entry: ValidTopologyFile,
  config: Config,
  history: FileHistory,
  run: RunRecord,
): Promise<Baseline | undefined> {
  const versions: FileVersion[] = [];
  async function* since(): AsyncIterable<FileVersion> {
    yield* versions;
  }
  if (fingerprint(entry.topology) === run.fingerprint) return { topology: entry.topology, history: since };
  const last = run.commit && !run.dirty ? await firstOf(history(entry.file, run.commit)) : undefined;
  for await (const version of history(entry.file)) {
    versions.push(version);
    const topology = readTopologyFile(entry.file, version.bytes, config).draft;
    const isConverged = topology && (version.commit === last?.commit || fingerprint(topology) === run.fingerprint);
    if (isConverged) return { topology, history: since };
  }
  return undefined;
}

/** What was declared after the baseline is missing only because no run has made it yet, so it is never pruned. */
export function markAwaited(items: readonly DriftItem[], { topology }: Baseline): DriftItem[] {
  const nodes = new Set(activeNodes(topology).map(({ name }) => name));
  return items.map((item) => {
    const isNewNode = item.kind === 'missing-node' && !nodes.has(item.subject);
    const isNewLayer = item.kind === 'missing-layer' && !topology.layers.includes(item.subject);
    if (!isNewNode && !isNewLayer) return item;
    const { key: _key, action: _action, message: _message, ...difference } = item;
    const subject = `${isNewNode ? 'Node' : 'Layer'} ${item.subject}`;
    return driftItem(
      difference,
      'pending',
      `${subject} was declared after the last converged run, and awaits the next.`,
    );
  });
}

async function firstOf<T>(items: AsyncIterable<T>): Promise<T | undefined> {
  for await (const item of items) return item;
  return undefined;
}
