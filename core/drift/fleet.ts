// Many clusters at a glance. Each is read on its own, so that one that fails holds up no other.
import pLimit, { type LimitFunction } from 'p-limit';
import { CadastreError } from '../base/errors.ts';
import type { Repository } from '../model/repository/repository.ts';
import { requireValid, type ValidTopologyFile } from '../model/repository/select.ts';
import type { TopologyFile } from '../model/repository/topology-file.ts';
import type { Topology } from '../model/topology/topology.ts';
import { standingRun } from '../runs/convergence.ts';
import type { RunRecord } from '../runs/record.ts';
import type { Cluster } from '../systems/kubernetes/cluster.ts';
import { guardRead } from '../systems/kubernetes/identity.ts';
import { valueIn } from '../systems/kubernetes/observation.ts';
import { type Drift, type DriftVerdict, verdictOf } from './compare.ts';
import type { SiteReading } from './comparison.ts';
import { findDrift } from './find.ts';
import type { FileHistory } from './history.ts';
import { readCluster } from './reading.ts';

/** Where the clusters and their past come from. The command line and the bot each have their own. */
export interface FleetSources {
  /** Whether it is the topology's own cluster is checked afterwards. */
  readonly connect: (topology: Topology) => Promise<Cluster>;
  readonly history: FileHistory;
  /** Read before the clusters. Otherwise what a run installs in between would look removed. */
  readonly runs: readonly RunRecord[];
  readonly timeouts?: FleetTimeouts;
}

export interface FleetTimeouts {
  /** For each request that tells whose cluster it is. */
  readonly contactMs: number;
  /** For reading the whole of one cluster. */
  readonly readMs: number;
}

interface Basics {
  readonly name: string;
  readonly file: string;
  readonly verdict: DriftVerdict;
}

export interface ReadStatus extends Basics, Drift {
  readonly server: string;
  /** Of Kubernetes, as it runs. */
  readonly version?: string;
}

export interface UnreadStatus extends Basics {
  readonly verdict: 'unknown';
  /** Not for publishing: it can quote a path of this machine, or a credential plugin. */
  readonly problem: string;
}

export type ClusterStatus = ReadStatus | UnreadStatus;

const TIMEOUTS: FleetTimeouts = { contactMs: 5_000, readMs: 60_000 };
/** Reading takes memory and git processes. A cluster that does not answer takes no turn. */
const MOST_AT_ONCE = 8;

/** The status of each topology's cluster, in the order given. */
export function readFleet(
  repository: Repository,
  entries: readonly TopologyFile[],
  sources: FleetSources,
): Promise<ClusterStatus[]> {
  const inTurn = pLimit(MOST_AT_ONCE);
  return Promise.all(
    entries.map(async (entry): Promise<ClusterStatus> => {
      try {
        return await statusOf(repository, requireValid(repository, entry), sources, inTurn);
      } catch (error) {
        if (!(error instanceof CadastreError)) throw error;
        return { name: entry.name, file: entry.file, verdict: 'unknown', problem: error.message };
      }
    }),
  );
}

async function statusOf(
  repository: Repository,
  entry: ValidTopologyFile,
  { connect, history, runs, timeouts = TIMEOUTS }: FleetSources,
  inTurn: LimitFunction,
): Promise<ReadStatus> {
  const { name, file, topology } = entry;
  const cluster = await connect(topology);
  await guardRead(cluster.with({ timeoutMs: timeouts.contactMs, retries: 1 }), topology);
  return inTurn(async () => {
    const reading = await readWithin(timeouts.readMs, cluster, repository, topology);
    const drift = await findDrift(repository, entry, reading, history, standingRun(runs, name));
    const version = valueIn(reading.version);
    return { name, file, verdict: verdictOf(drift), server: cluster.server, version, ...drift };
  });
}

async function readWithin(
  milliseconds: number,
  cluster: Cluster,
  { config }: Repository,
  topology: Topology,
): Promise<SiteReading> {
  const signal = AbortSignal.timeout(milliseconds);
  try {
    return await readCluster(cluster.with({ signal }), topology, config.catalog);
  } catch (cause) {
    if (!signal.aborted) throw cause;
    throw new CadastreError(
      `${cluster.server} could not be read in ${milliseconds / 1000} s.`,
      `Run "cadastre status ${topology.name}", which waits longer.`,
      { cause },
    );
  }
}
