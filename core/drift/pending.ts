import { decodeText } from '../base/yaml/encoding.ts';
import type { Config } from '../model/config/config.ts';
import type { ValidTopologyFile } from '../model/repository/select.ts';
import {
  parsedFiles,
  sameSources,
  type TopologySources,
} from '../model/repository/shared-files.ts';
import { fingerprint } from '../model/topology/fingerprint.ts';
import type { Topology } from '../model/topology/topology.ts';
import type { FileHistory } from './history.ts';
import type { DriftItem } from './item.ts';
import type { HistoryRule } from './kinds/kind.ts';
import { rulesOf } from './kinds/table.ts';
import type { RegistryEntry } from './registry/entry.ts';
import { draftOf, topologyVersions } from './topology-history.ts';

/** What a file's past is read from. */
export interface Past {
  readonly history: FileHistory;
  readonly config: Config;
  /** The registry's evolutions of this topology. */
  readonly refreshes: readonly RegistryEntry[];
  /**
   * How many of the newest versions the cluster may still be at, because no run has converged it
   * past them. By default all.
   */
  readonly open?: number;
}

/** A version of the topology. The work tree's has no commit. */
type TopologyVersion = TopologySources & { readonly commit?: string };

/** An item that an earlier version of the file may explain, with the rule of its kind. */
interface Candidate {
  readonly item: DriftItem;
  readonly rule: HistoryRule<DriftItem>;
}

/** Marks an item as pending if the cluster is as an earlier version of the file declared it. */
export async function markPending(
  entry: ValidTopologyFile,
  items: readonly DriftItem[],
  { history, config, refreshes, open = Number.POSITIVE_INFINITY }: Past,
): Promise<readonly DriftItem[]> {
  const unexplained = new Set(items.flatMap(asCandidate));
  if (unexplained.size === 0) return items;
  const pending = new Map<DriftItem, DriftItem>();
  const resolved = (version: TopologyVersion): Topology | undefined =>
    sameSources(version, entry) ? entry.topology : draftOf(version, entry, config);

  function explainWith(version: TopologyVersion, newer: TopologyVersion, hasRun: boolean): void {
    const files = [version, ...parsedFiles(version.shared)];
    const words = new Set(
      files.flatMap(({ bytes }) => decodeText(bytes).text.split(/[^a-z0-9.-]+/)),
    );
    const candidates = [...unexplained].filter(
      ({ item, rule }) => rule.mayBeIn?.(item, words) ?? true,
    );
    const topology = candidates.length > 0 ? resolved(version) : undefined;
    if (!topology) return;
    const earlier = { topology, nodes: new Map(topology.nodes.map((node) => [node.name, node])) };
    const explained = candidates.filter(({ item, rule }) => rule.isDeclaredIn(item, earlier));
    if (explained.length === 0) return;
    const cameFromCluster = broughtInBy(refreshes, resolved(newer));
    for (const candidate of explained) {
      const { item, rule } = candidate;
      unexplained.delete(candidate);
      const wasApplied = hasRun && rule.isAppliedByUp(item, earlier);
      if (!wasApplied && !cameFromCluster.has(item.subject)) {
        pending.set(item, asPending(candidate, newer));
      }
    }
  }

  let newer: TopologyVersion = entry;
  let age = 0;
  for await (const version of topologyVersions(entry, config, history)) {
    age++;
    explainWith(version, newer, age > open);
    if (unexplained.size === 0) break;
    newer = version;
  }
  return items.map((item) => pending.get(item) ?? item);
}

function asCandidate(item: DriftItem): Candidate[] {
  const { pending: rule } = rulesOf(item);
  return rule.by === 'history' ? [{ item, rule }] : [];
}

/**
 * If a refresh wrote this version, the subjects that refreshes had changed by then. They were
 * copied from the cluster, so a difference in one is new drift and not a pending change.
 */
function broughtInBy(
  refreshes: readonly RegistryEntry[],
  version: Topology | undefined,
): Set<string | undefined> {
  if (!version) return new Set();
  const written = fingerprint(version);
  const upToIt = refreshes.slice(
    0,
    refreshes.findLastIndex((each) => each.fingerprint === written) + 1,
  );
  return new Set(upToIt.flatMap(({ items = [] }) => items.map((key) => key.split(':')[1])));
}

function asPending({ item, rule }: Candidate, { commit }: TopologyVersion): DriftItem {
  const author = commit ? `Commit ${commit.slice(0, 7)}` : 'An uncommitted edit';
  const message = `${author} ${rule.describeEdit(item)}, and the cluster has not followed yet.`;
  return { ...item, action: 'pending', message };
}
