import { count, listOf } from '../base/text.ts';
import type { ProofPolicy } from '../model/config/config.ts';
import type { Repository } from '../model/repository/repository.ts';
import { type Checkout, findTopologies, requireValid } from '../model/repository/select.ts';
import type { TopologyFile } from '../model/repository/topology-file.ts';
import { fingerprint } from '../model/topology/fingerprint.ts';
import type { Topology } from '../model/topology/topology.ts';
import type { RunRecord } from '../runs/record.ts';
import { type RevisionChange, ranExactly, revisionChanges } from '../runs/revision.ts';
import { describeChanges } from '../runs/wording.ts';
import { benchInputs, playbooksDigest } from './playbooks.ts';

/** Whether a bench has proven a topology exactly as it is. */
export interface Freshness {
  readonly topology: string;
  readonly fingerprint: string;
  readonly state: 'proven' | 'stale' | 'never';
  /** Why it is stale. */
  readonly reason?: 'age' | 'playbooks' | 'scenarios';
  /** For the reason `playbooks`: the inputs that have changed, if the proof recorded its own. */
  readonly changes?: readonly RevisionChange[];
  /** For the reason `scenarios`: those that the proof had to play, and did not. */
  readonly unplayed?: readonly string[];
  /** The id of the proof, and its age in whole days. */
  readonly run?: string;
  readonly age_days?: number;
  readonly max_age_days: number;
  /** Whether a stale or missing proof fails a check. */
  readonly blocking: boolean;
  /** The latest attempt at this fingerprint, if it failed. */
  readonly failed?: { readonly run: string; readonly step?: string };
  /**
   * If nothing proves this fingerprint: the topology's last bench run that passed, including those
   * in a legacy history.
   */
  readonly earlier?: { readonly run: string; readonly age_days: number };
}

/** What proofs are judged by. */
export interface ProofEvidence {
  /** Oldest first. */
  readonly runs: readonly RunRecord[];
  readonly policy: ProofPolicy;
  readonly now: Date;
  /**
   * The ids of scenarios that a proof must have played, besides those that the repository itself
   * requires.
   */
  readonly scenarios?: readonly string[];
  /** Leaves out older proofs, which recorded only the digest of their playbooks. */
  readonly requireInputs?: boolean;
}

export const DAY_MS = 86_400_000;

export async function freshnessOf(
  repository: Repository,
  topology: Topology,
  evidence: ProofEvidence,
): Promise<Freshness> {
  const { runs, policy, now, scenarios = [] } = evidence;
  const { max_age_days = policy.maxAgeDays, blocking = true } =
    policy.limits.get(topology.name) ?? {};
  const wanted = fingerprint(topology);
  const attempts = runs.filter((run) => run.command === 'prove' && run.fingerprint === wanted);
  const last = attempts.findLast(({ status }) => status !== 'interrupted');
  const failed = last?.status === 'failed' ? { run: last.id, step: last.failure?.step } : undefined;
  const basics = { topology: topology.name, fingerprint: wanted, max_age_days, blocking, failed };
  const ageOf = ({ started, finished = started }: RunRecord): number =>
    Math.max(0, Math.floor((now.getTime() - Date.parse(finished)) / DAY_MS));

  const proofs = attempts.filter(({ status }) => status === 'passed');
  const latest = proofs.at(-1);
  if (!latest) {
    const earlier = runs.findLast((run) => isBenchRunOf(run, topology.name));
    return {
      ...basics,
      state: 'never',
      earlier: earlier && { run: earlier.id, age_days: ageOf(earlier) },
    };
  }
  const playbooks = await playbooksDigest(repository, topology);
  const revision = { fingerprint: wanted, inputs: await benchInputs(repository, topology) };
  const alike = proofs.filter(
    (run) =>
      run.playbooks === playbooks &&
      (run.inputs ? ranExactly(run, revision) : !evidence.requireInputs),
  );
  const unplayedIn = (run: RunRecord): string[] =>
    scenarios.filter((id) => !run.scenarios?.some((each) => each.id === id));
  const proof = alike.findLast((run) => unplayedIn(run).length === 0);
  const nearest = proof ?? alike.at(-1) ?? latest;
  const found = { ...basics, run: nearest.id, age_days: ageOf(nearest) };
  if (alike.length === 0) {
    const changes = revisionChanges(latest, revision);
    const named = changes.length > 0 ? changes : undefined;
    return { ...found, state: 'stale', reason: 'playbooks', changes: named };
  }
  if (!proof) {
    return { ...found, state: 'stale', reason: 'scenarios', unplayed: unplayedIn(nearest) };
  }
  return found.age_days > max_age_days
    ? { ...found, state: 'stale', reason: 'age' }
    : { ...found, state: 'proven' };
}

/**
 * The topologies whose proofs a repository keeps fresh: its real ones, or its examples where it has
 * no other.
 */
export function watchedTopologies({ topologies }: Repository): TopologyFile[] {
  const real = [...topologies.values()].filter(({ example }) => !example);
  return real.length > 0 ? real : [...topologies.values()];
}

/**
 * Skipping a broken topology, or having none to check, would wrongly report that everything is
 * proven.
 */
export function checkedTopologies(checkout: Checkout, name: string | undefined): Topology[] {
  const entries = name === undefined ? watchedTopologies(checkout) : [];
  const chosen =
    entries.length > 0 ? entries : findTopologies(checkout, name === undefined ? [] : [name]);
  return chosen.map((entry) => requireValid(checkout, entry).topology);
}

export function failsCheck({ state, blocking }: Freshness): boolean {
  return blocking && state !== 'proven';
}

/** Such as `stale: proven 31 days ago, and the limit is 30 days`. */
export function describeFreshness(freshness: Freshness): string {
  const { failed } = freshness;
  const attempt = failed
    ? `; the last attempt failed${failed.step ? ` at ${failed.step}` : ''}`
    : '';
  return describeState(freshness) + attempt;
}

function describeState({
  state,
  reason,
  changes,
  unplayed = [],
  age_days = 0,
  max_age_days,
  earlier,
}: Freshness): string {
  if (state === 'proven') return `proven ${daysAgo(age_days)}`;
  if (reason === 'age') {
    return `stale: proven ${daysAgo(age_days)}, and the limit is ${count(max_age_days, 'day')}`;
  }
  if (reason === 'playbooks') {
    const detail = changes ? ` (changed: ${describeChanges(changes)})` : '';
    return `stale: proven ${daysAgo(age_days)}, with other playbooks${detail}`;
  }
  if (reason === 'scenarios') {
    return `stale: proven ${daysAgo(age_days)}, without playing ${listOf(unplayed)}`;
  }
  return `never proven${earlier ? ` at this fingerprint; a bench last passed ${daysAgo(earlier.age_days)}` : ''}`;
}

function daysAgo(days: number): string {
  return days === 0 ? 'today' : `${count(days, 'day')} ago`;
}

function isBenchRunOf(
  { command, status, asked, target_kind, topology, bench_of, legacy }: RunRecord,
  name: string,
): boolean {
  const installs = command === 'up' || command === 'prove';
  const ran = installs && status === 'passed' && !asked.check && target_kind === 'lima';
  return ran && [bench_of ?? topology, legacy?.target].includes(name);
}
