import { connect } from '../../cluster/cluster.ts';
import { ClusterError } from '../../cluster/cluster-error.ts';
import { guardRead } from '../../cluster/identity.ts';
import type { Observation } from '../../cluster/observation.ts';
import { observe } from '../../cluster/observe.ts';
import { type Drift, watchedSteps } from '../../drift/compare.ts';
import { findDrift } from '../../drift/find.ts';
import type { FileHistory } from '../../drift/history.ts';
import { CadastreError } from '../../errors.ts';
import type { Repository } from '../../repository/repository.ts';
import { requireValid, type ValidTopologyFile } from '../../repository/select.ts';
import { quote, suggest } from '../../text.ts';

/** A topology of the default branch, and the kubeconfig that the operator gave for it. */
export interface Watched {
  readonly topology: string;
  readonly kubeconfig: string;
}

export type Survey = SeenCluster | UnreadCluster;

export interface SeenCluster extends Drift {
  readonly state: 'seen';
  readonly entry: ValidTopologyFile;
  readonly observation: Observation;
}

export interface UnreadCluster {
  readonly state: 'unread';
  readonly cause: 'kubeconfig' | 'unreachable' | 'refused' | 'identity';
  /** For the log alone: it can quote a path of this machine, or a credential plugin. */
  readonly problem: string;
}

/** Reads a topology's cluster and compares the two. The topology's own `kubeconfig` key is never used. */
export async function survey(
  repository: Repository,
  { topology: name, kubeconfig }: Watched,
  history: FileHistory,
  signal?: AbortSignal,
): Promise<Survey> {
  const entry = requireWatchable(repository, name);
  const cluster = await connect(kubeconfig, { signal }).catch((error) => unread(error, 'kubeconfig'));
  if ('cause' in cluster) return cluster;
  const identity = await guardRead(cluster, entry.topology).catch((error) => unread(error, 'identity'));
  if (identity.state === 'unread') return identity;
  const observation = await observe(cluster, watchedSteps(repository.config.catalog), entry.topology.storage);
  return { state: 'seen', entry, observation, ...(await findDrift(repository, entry, observation, history)) };
}

/** Whether the probe that would find an item failed, so that its absence says nothing. */
export function isUnknown({ observation: { nodes, steps, backend } }: SeenCluster, key: string): boolean {
  const [kind = '', subject] = key.split(':');
  if (kind === 'backend') return backend.state === 'unknown';
  if (kind.endsWith('layer')) return steps.some(({ name, state }) => name === subject && state === 'unknown');
  return nodes.state === 'unknown';
}

function requireWatchable(repository: Repository, name: string): ValidTopologyFile {
  const entry = repository.topologies.get(name);
  if (!entry) {
    const names = [...repository.topologies.keys()];
    const remedy = names.length > 0 ? suggest(name, names) : 'Commit it there, or check the folder.';
    throw new CadastreError(`The default branch has no topology ${quote(name)}.`, remedy);
  }
  if (entry.example) {
    throw new CadastreError(`${entry.file} is an example.`, 'Commit the real topology, under a name without .example.');
  }
  return requireValid(repository, entry);
}

function unread(error: unknown, otherwise: UnreadCluster['cause']): UnreadCluster {
  if (!(error instanceof CadastreError)) throw error;
  if (!(error instanceof ClusterError)) return { state: 'unread', cause: otherwise, problem: error.message };
  const refused = error.failure.status === 401 || error.failure.status === 403;
  return { state: 'unread', cause: refused ? 'refused' : 'unreachable', problem: error.message };
}
