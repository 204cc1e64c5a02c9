import { posix } from 'node:path';
import { CadastreError } from '../../base/errors.ts';
import { quote, suggest } from '../../base/text.ts';
import type { Repository } from '../../model/repository/repository.ts';
import { requireValid, type ValidTopologyFile } from '../../model/repository/select.ts';
import type { TopologyFile } from '../../model/repository/topology-file.ts';
import type { Topology } from '../../model/topology/topology.ts';
import { convergedCopy, RUNS_BRANCH } from '../../runs/branch.ts';
import type { RunRecord } from '../../runs/record.ts';
import { readRecord } from '../../runs/store.ts';
import { fileOn } from '../../systems/github/objects.ts';
import { connect } from '../../systems/kubernetes/cluster.ts';
import { ClusterError } from '../../systems/kubernetes/cluster-error.ts';
import { guardRead } from '../../systems/kubernetes/identity.ts';
import type { Drift } from '../compare.ts';
import type { HostReading, SiteReading } from '../comparison.ts';
import { findDrift } from '../find.ts';
import { probeFailed } from '../kinds/table.ts';
import { readCluster } from '../reading.ts';
import { remoteHistory } from './file-history.ts';
import type { Base, Site } from './state.ts';

/** A topology of the default branch, and the kubeconfig that the operator gave for it. */
export interface Watched {
  readonly topology: string;
  readonly kubeconfig: string;
  /** Makes the pass deep. The hosted bot gives none, since it never runs a playbook. */
  readonly readHosts?: HostReader;
}

/** Undefined where it did not look. */
export type HostReader = (topology: Topology) => Promise<HostReading | undefined>;

export type ClusterSurvey = SeenCluster | UnreadCluster;

export interface SeenCluster extends Drift {
  readonly state: 'seen';
  readonly entry: ValidTopologyFile;
  readonly observation: SiteReading;
}

export interface UnreadCluster {
  readonly state: 'unread';
  readonly cause: 'kubeconfig' | 'unreachable' | 'refused' | 'identity';
  /** For the log alone: it can quote a path of this machine, or a credential plugin. */
  readonly problem: string;
}

/**
 * Reads a topology's cluster and compares the two. The topology's own `kubeconfig` key is never
 * used.
 */
export async function survey(
  site: Site,
  { repository, commit }: Base,
  { topology: name, kubeconfig, readHosts }: Watched,
  signal?: AbortSignal,
): Promise<ClusterSurvey> {
  const entry = requireValid(repository, requireWatched(repository, name));
  const cluster = await connect(kubeconfig, { env: site.env, signal }).catch((error) =>
    unread(error, 'kubeconfig'),
  );
  if ('cause' in cluster) return cluster;
  const identity = await guardRead(cluster, entry.topology).catch((error) =>
    unread(error, 'identity'),
  );
  if (identity.state === 'unread') return identity;
  // Read the last run before the cluster. Otherwise, what an install does in between would look
  // like drift.
  const converged = await lastConverged(site, name);
  const observation = {
    ...(await readCluster(cluster, entry.topology, repository.config.catalog)),
    deep: await readHosts?.(entry.topology),
  };
  const drift = await findDrift(
    repository,
    entry,
    observation,
    remoteHistory(site, commit, site.folder),
    converged,
  );
  return { state: 'seen', entry, observation, ...drift };
}

/** Whether the probe that would find an item failed, so that its absence says nothing. */
export function isUnknown({ observation, items }: SeenCluster, key: string): boolean {
  return probeFailed(key, observation) && !items.some((item) => item.key === key);
}

async function lastConverged(site: Site, topology: string): Promise<RunRecord | undefined> {
  const path = posix.join(site.folder, convergedCopy(topology));
  const bytes = await fileOn(site, RUNS_BRANCH, path);
  try {
    return bytes && readRecord(path, bytes).runs[0];
  } catch {
    // Without a record, any version in the history can explain a difference. That is safe, because
    // less is proposed.
    return undefined;
  }
}

/** The default branch's file for a topology whose cluster is watched. It may have errors. */
export function requireWatched(repository: Repository, name: string): TopologyFile {
  const entry = repository.topologies.get(name);
  if (!entry) {
    const names = [...repository.topologies.keys()];
    const remedy =
      names.length > 0 ? suggest(name, names) : 'Commit it there, or check the folder.';
    throw new CadastreError(`The default branch has no topology ${quote(name)}.`, remedy);
  }
  if (entry.example) {
    throw new CadastreError(
      `${entry.file} is an example.`,
      'Commit the real topology, under a name without .example.',
    );
  }
  return entry;
}

function unread(error: unknown, otherwise: UnreadCluster['cause']): UnreadCluster {
  if (!(error instanceof CadastreError)) throw error;
  if (!(error instanceof ClusterError)) {
    return { state: 'unread', cause: otherwise, problem: error.message };
  }
  const refused = error.failure.status === 401 || error.failure.status === 403;
  return { state: 'unread', cause: refused ? 'refused' : 'unreachable', problem: error.message };
}
