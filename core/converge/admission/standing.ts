// Whether a topology awaits an install, and whether `installs.NAME.on_merge` starts one.
import type { Git } from '../../base/git/git.ts';
import type { Repository } from '../../model/repository/repository.ts';
import type { TopologyFile } from '../../model/repository/topology-file.ts';
import type { Topology } from '../../model/topology/topology.ts';
import { type Convergence, convergenceAt } from '../../runs/convergence.ts';
import type { RunRecord } from '../../runs/record.ts';
import { ranExactly, revisionOf, validTopology } from '../../runs/revision.ts';
import { type Precedence, precedencesOf } from './order.ts';
import type { InstallHistory } from './predecessors.ts';

/** The head of the default branch. */
export interface MergedHead {
  readonly git: Git;
  readonly commit: string;
  readonly repository: Repository;
}

export interface Standing {
  readonly name: string;
  /** Undefined where it has errors. */
  readonly topology?: Topology;
  /** Undefined where no run has converged it. */
  readonly convergence?: Convergence;
  readonly precedences: readonly Precedence[];
  /** Whether its install starts without a person, once no other topology holds it up. */
  readonly startsItself: boolean;
  /** Whether it should start now. */
  readonly isDue: boolean;
}

/** For each topology that a workflow installs. A person's own VMs are left out. */
export async function standingsAt(head: MergedHead, history: InstallHistory): Promise<Standing[]> {
  const { topologies, config } = head.repository;
  const standings: Standing[] = [];
  for (const entry of topologies.values()) {
    if (entry.example) continue;
    const runs = await history.runsOf(entry.name);
    const isLocal = entry.draft?.target_kind === 'lima';
    if (isLocal && !config.installs.has(entry.name) && !runs.some(({ url }) => url)) continue;
    standings.push(await standingOf(head, entry, runs, history));
  }
  return standings;
}

async function standingOf(
  head: MergedHead,
  entry: TopologyFile,
  runs: readonly RunRecord[],
  history: InstallHistory,
): Promise<Standing> {
  const { git, repository } = head;
  const { name } = entry;
  const topology = validTopology(repository, name);
  const convergence = await convergenceAt(git, head, { runs, unread: history.unread }, name);
  const basics = { name, topology, convergence };
  if (!topology || convergence?.state === 'converged') {
    return { ...basics, precedences: [], startsItself: false, isDue: false };
  }
  const candidate = { ...head, entry: { ...entry, topology }, rendering: {} };
  const precedences = await precedencesOf(candidate, history);
  const onMerge = repository.config.installs.get(name)?.onMerge ?? false;
  const startsItself =
    onMerge && !isSetAside(convergence) && !(await wasTried(repository, name, runs));
  const isDue = startsItself && !precedences.some(({ hold }) => hold);
  return { ...basics, precedences, startsItself, isDue };
}

/** A person took the cluster down or back in time, or may have, and a merge must not reverse that. */
function isSetAside(convergence: Convergence | undefined): boolean {
  return convergence?.state === 'undone' || Boolean(convergence?.restored ?? convergence?.unread);
}

/** An install that failed is not repeated by every merge that changes nothing for it. */
async function wasTried(
  repository: Repository,
  name: string,
  runs: readonly RunRecord[],
): Promise<boolean> {
  const last = runs.findLast(({ command, asked }) => command === 'up' && !asked.check);
  if (!last || last.status === 'passed') return false;
  const revision = await revisionOf(repository, name);
  return revision !== undefined && ranExactly(last, revision);
}
