import { Git } from '../core/base/git/git.ts';
import { cadastreHome } from '../core/base/home.ts';
import { printable } from '../core/base/text.ts';
import { isLocked } from '../core/converge/lock.ts';
import { asCommitted } from '../core/model/inputs/digests.ts';
import type { Repository } from '../core/model/repository/repository.ts';
import { type Checkout, findTopology } from '../core/model/repository/select.ts';
import type { Topology } from '../core/model/topology/topology.ts';
import { type Freshness, freshnessOf } from '../core/proof/freshness.ts';
import { proofLock } from '../core/proof/lock.ts';
import { knownHistory } from '../core/runs/branch.ts';
import { type Convergence, convergenceOf, type ListedRun } from '../core/runs/convergence.ts';
import type { History, RunRecord } from '../core/runs/record.ts';
import { type Revision, revisionIn } from '../core/runs/revision.ts';
import type { Shell } from './shell.ts';

/** A cache, because proofs and convergence each ask, and each answer lists the whole work tree. */
const committedCheckouts = new WeakMap<Checkout, Promise<Checkout>>();

/** Every run that this clone knows of, oldest first. A record that cannot be read is a warning. */
export async function readRecords(shell: Shell, repository: Repository): Promise<History> {
  const history = await knownHistory(repository, new Git(shell.cwd, shell.env));
  for (const problem of history.problems) shell.note(printable(`warning: ${problem}`));
  return history;
}

export async function readRuns(
  shell: Shell,
  repository: Repository,
): Promise<readonly RunRecord[]> {
  return (await readRecords(shell, repository)).runs;
}

/** The runs of a deleted topology are kept, so any name in the history is accepted. */
export function runsOfTopology(
  checkout: Checkout,
  all: readonly RunRecord[],
  asked: string | undefined,
): readonly RunRecord[] {
  if (asked === undefined) return all;
  const named = (name: string): RunRecord[] =>
    all.filter(({ topology, bench_of, legacy }) =>
      [topology, bench_of, legacy?.target].includes(name),
    );
  return named(asked).length > 0 ? named(asked) : named(findTopology(checkout, asked).name);
}

export async function readFreshness(
  shell: Shell,
  checkout: Checkout,
  topologies: readonly Topology[],
  runs: readonly RunRecord[],
): Promise<Freshness[]> {
  const committed = await committedOf(shell, checkout);
  const evidence = { runs, policy: checkout.config.proof, now: new Date() };
  return Promise.all(topologies.map((topology) => freshnessOf(committed, topology, evidence)));
}

export async function readConvergence(
  shell: Shell,
  checkout: Checkout,
  names: readonly string[],
  history: History,
): Promise<Convergence[]> {
  if (history.runs.length === 0) return [];
  const known = { ...history, runs: markRunning(shell, history.runs) };
  const committed = await committedOf(shell, checkout);
  return convergenceOf(committed, new Git(shell.cwd, shell.env), known, names);
}

export async function readRevision(
  shell: Shell,
  checkout: Checkout,
  topology: Topology,
): Promise<Revision> {
  return revisionIn(await committedOf(shell, checkout), topology);
}

function committedOf({ cwd, env }: Shell, checkout: Checkout): Promise<Checkout> {
  const committed = committedCheckouts.get(checkout) ?? asCommitted(checkout, new Git(cwd, env));
  committedCheckouts.set(checkout, committed);
  return committed;
}

/** A record looks the same while its run lasts and after it was killed. The lock tells which. */
export function markRunning(shell: Shell, all: readonly RunRecord[]): ListedRun[] {
  const latest = new Map(all.map((run) => [run.topology, run]));
  const lockOf = ({ command, topology }: RunRecord): string =>
    command === 'prove' ? proofLock(topology) : topology;
  const isRunning = (run: RunRecord): boolean =>
    !run.finished &&
    latest.get(run.topology) === run &&
    isLocked(cadastreHome(shell.env), lockOf(run));
  return all.map((run) => (isRunning(run) ? { ...run, running: true } : run));
}
