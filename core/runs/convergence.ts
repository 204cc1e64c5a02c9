import { asFailure, CadastreError } from '../base/errors.ts';
import type { Git } from '../base/git/git.ts';
import { ifAny } from '../base/lists.ts';
import type { Repository } from '../model/repository/repository.ts';
import { releaseMove } from '../review/cadastre-release.ts';
import { type Merged, openMerged } from './default-branch.ts';
import { mayChange, parseRunId } from './id.ts';
import type { LeftOutNode } from './nodes.ts';
import {
  appliedSteps,
  type History,
  hasRestored,
  isConvergence,
  isOperation,
  type RunRecord,
  silentNodes,
} from './record.ts';
import {
  type InputPart,
  type OpenCommit,
  type Revision,
  type RevisionChange,
  ranExactly,
  repositoryAt,
  revisionChanges,
  revisionOf,
  revisionOfRun,
} from './revision.ts';

/**
 * How the default branch stands against what the recorded runs have applied. It says nothing of the
 * cluster.
 */
export interface Convergence {
  readonly topology: string;
  readonly state: 'converged' | 'behind' | 'failed' | 'undone' | 'unknown';
  /** The last whole run. */
  readonly run: string;
  readonly converged_commit?: string;
  readonly merged_commit?: string;
  /** The local branch, or `HEAD`, that was taken for a default branch which the clone lacks. */
  readonly stand_in?: string;
  /** Why the default branch's topology cannot be compared. */
  readonly unreadable?: 'gone' | 'errors';
  /** How the default branch differs from what that run applied. */
  readonly changes?: readonly RevisionChange[];
  /** Where those changes may come from the run itself: what it was made from. */
  readonly ran_from?: 'uncommitted' | 'unmerged';
  /** The steps whose files were edited during that run. */
  readonly edited?: readonly string[];
  /** The nodes in maintenance, which that run left alone. */
  readonly left_out?: readonly LeftOutNode[];
  /** The nodes that the last later run went on without. */
  readonly silent?: { readonly run: string; readonly nodes: readonly string[] };
  /** The later runs that applied something else than the default branch has. */
  readonly diverged?: readonly LaterRun[];
  /** The last later restore. The cluster is as its archive had it, whatever was applied since. */
  readonly restored?: LaterRun;
  /** The last later run that did not pass. */
  readonly failed?: LaterRun;
  /** The later runs whose records cannot be read. They may have applied or removed anything. */
  readonly unread?: readonly string[];
  /** Why Git cannot read the default branch or the data branch. */
  readonly git_failure?: string;
  /** The inputs that an older record cannot vouch for. */
  readonly unverified?: readonly InputPart[];
  /** The inputs that were not compared, because Git ignores them. */
  readonly ignored?: readonly string[];
  /** How the checkout differs from the default branch. */
  readonly unmerged?: readonly RevisionChange[];
  /** True where the checkout differs from the default branch, and is what that run applied. */
  readonly checkout_applied?: boolean;
}

export interface LaterRun {
  readonly run: string;
  readonly status: RunRecord['status'];
  /** The steps that it began. */
  readonly steps: readonly string[];
  readonly failed_step?: string;
}

/** A record looks the same while its run lasts and after it was killed, so the caller tells. */
export type ListedRun = RunRecord & { readonly running?: true };

/** The runs to judge, and what could not be read. */
export interface KnownRuns extends Pick<History, 'unread' | 'gitFailure'> {
  readonly runs: readonly ListedRun[];
}

/** The versions of a repository that runs are judged against, from a clone or from GitHub. */
export interface Sources {
  readonly checkout: Repository;
  readonly merged: Merged;
  readonly open: OpenCommit;
  /** Whether a commit exists, and is no ancestor of another. */
  readonly isOutside: (commit: string, of: string) => Promise<boolean>;
}

export function lastConverged(runs: readonly RunRecord[], topology: string): RunRecord | undefined {
  return runs.findLast((run) => run.topology === topology && isConvergence(run));
}

/** The last whole run, unless a restore has since replaced what it applied. */
export function standingRun(runs: readonly RunRecord[], topology: string): RunRecord | undefined {
  const last = runs.findLast(
    (run) => run.topology === topology && (isConvergence(run) || hasRestored(run)),
  );
  return last && isConvergence(last) ? last : undefined;
}

/** For the named topologies that a recorded run has converged. Give a checkout `asCommitted`. */
export async function convergenceOf(
  checkout: Repository,
  git: Git,
  known: KnownRuns,
  names: readonly string[],
): Promise<Convergence[]> {
  if (!names.some((name) => lastConverged(known.runs, name))) return [];
  const merged = await openMerged(checkout, git).catch(asFailure);
  if (merged instanceof CadastreError) {
    const sources = clonedSources(git, checkout, { repository: checkout });
    return convergenceIn(sources, { ...known, gitFailure: merged.problem }, names);
  }
  return convergenceIn(clonedSources(git, checkout, merged), known, names);
}

/** How one topology stands against a commit of the default branch. Undefined if never converged. */
export async function convergenceAt(
  git: Git,
  merged: Merged,
  known: KnownRuns,
  name: string,
): Promise<Convergence | undefined> {
  const sources = clonedSources(git, merged.repository, merged);
  const [found] = await convergenceIn(sources, known, [name]);
  return found;
}

function clonedSources(git: Git, checkout: Repository, merged: Merged): Sources {
  return {
    checkout,
    merged,
    open: (commit) => repositoryAt(git, commit, checkout),
    isOutside: async (commit, of) =>
      (await git.commitOf(commit)) !== undefined && !(await git.isAncestor(commit, of)),
  };
}

/** `convergenceOf`, for a reader that has no clone. */
export function convergenceIn(
  sources: Sources,
  { runs, unread = [], gitFailure }: KnownRuns,
  names: readonly string[],
): Promise<Convergence[]> {
  const latest = names.flatMap((name) => lastConverged(runs, name) ?? []);
  const states = latest.map(async (whole) => {
    const later = runs.slice(runs.indexOf(whole) + 1);
    const own = later.filter((run) => run.topology === whole.topology && bearsOnConvergence(run));
    const hidden = unread.filter((id) => mayFollow(id, whole));
    return withGaps(await judge(sources, whole, own), {
      unread: ifAny(hidden),
      git_failure: gitFailure,
    });
  });
  return Promise.all(states);
}

/** An id gives its run's start only to the second. */
function mayFollow(id: string, { topology, started }: RunRecord): boolean {
  const name = parseRunId(id);
  if (!name || !mayChange(name, topology)) return false;
  return name.started.getTime() >= new Date(started).setUTCMilliseconds(0);
}

function withGaps(
  convergence: Convergence,
  gaps: Pick<Convergence, 'unread' | 'git_failure'>,
): Convergence {
  if (!gaps.unread && !gaps.git_failure) return convergence;
  const state = convergence.state === 'converged' ? 'unknown' : convergence.state;
  return { ...convergence, ...gaps, state, checkout_applied: undefined };
}

/** A backup or a reboot leaves the cluster as converged as it was. */
function bearsOnConvergence(run: RunRecord): boolean {
  return isOperation(run) ? hasRestored(run) : !run.asked.check;
}

async function judge(
  sources: Sources,
  whole: RunRecord,
  later: readonly ListedRun[],
): Promise<Convergence> {
  const { checkout, merged, open } = sources;
  const { topology } = whole;
  const [wanted, local, applied] = await Promise.all([
    revisionOf(merged.repository, topology),
    revisionOf(checkout, topology),
    revisionOfRun(whole, open),
  ]);
  const undone = later.some((run) => undoes(run, wanted ?? applied));
  const basics = {
    topology,
    run: whole.id,
    converged_commit: whole.commit,
    merged_commit: merged.commit,
    stand_in: merged.standIn,
  };
  if (!wanted) {
    const unreadable = merged.repository.topologies.has(topology) ? 'errors' : 'gone';
    return { ...basics, state: undone ? 'undone' : 'behind', unreadable };
  }

  const changes = revisionChanges(applied, wanted);
  if (changes.length === 0) changes.push(...(await workflowChanges(sources, whole, wanted)));
  const attempts = later.filter((run) => appliedSteps(run).length > 0);
  const diverges = await Promise.all(attempts.map((run) => appliedOther(sources, run, wanted)));
  const diverged = attempts.filter((_, index) => diverges[index]);
  const failed = later.findLast(
    ({ command, status, running }) => command === 'up' && status !== 'passed' && !running,
  );
  const restore = later.findLast(hasRestored);
  const isBehind = [changes[0], diverged[0], whole.edited, restore].some(Boolean);
  const unmerged = ifAny<RevisionChange>(
    local ? revisionChanges(wanted, local) : [{ what: 'topology' }],
  );
  const unconverged = failed ? 'failed' : 'behind';
  return {
    ...basics,
    state: (undone && 'undone') || (isBehind ? unconverged : 'converged'),
    changes: ifAny(changes),
    ran_from: changes.length > 0 ? await originOfRun(sources, whole) : undefined,
    edited: whole.edited,
    left_out: whole.left_out,
    silent: silenceIn(attempts.at(-1)),
    diverged: ifAny(diverged.map(laterRun)),
    restored: restore && laterRun(restore),
    failed: failed && laterRun(failed),
    unverified: ifAny(applied.unverified),
    ignored: whole.ignored,
    unmerged,
    checkout_applied: unmerged && local && later.length === 0 && ranExactly(whole, local),
  };
}

/** Removing a layer that the topology has dropped undoes nothing that is wanted. */
function undoes({ command, asked, steps }: RunRecord, { inputs }: Revision): boolean {
  if (command !== 'down') return false;
  if (asked.from === undefined || !inputs) return true;
  return steps.some(({ name }) => Object.hasOwn(inputs, name));
}

/** A run whose inputs are unknown may have applied anything. */
async function appliedOther({ open }: Sources, run: RunRecord, wanted: Revision): Promise<boolean> {
  const revision = await revisionOfRun(run, open);
  if (run.edited || revision.unverified.includes('files')) return true;
  const steps = appliedSteps(run);
  return revisionChanges(revision, wanted).some(
    ({ step }) => step === undefined || steps.includes(step),
  );
}

/** A workflow's next run uses the release that the workflow names, whichever one is asking now. */
async function workflowChanges(
  { open, merged }: Sources,
  run: RunRecord,
  { inputs }: Required<Revision>,
): Promise<RevisionChange[]> {
  const steps = Object.keys(inputs).filter((step) => inputs[step]?.cadastre);
  if (!run.url || run.commit === merged.commit || steps.length === 0) return [];
  const head = merged.repository;
  const base = await open(run.commit);
  const move = base && (await releaseMove({ base, head }));
  return move ? steps.map((step) => ({ what: 'cadastre', step })) : [];
}

async function originOfRun(
  { isOutside, merged }: Sources,
  { commit, dirty }: RunRecord,
): Promise<Convergence['ran_from']> {
  if (!commit || !merged.commit) return undefined;
  if (dirty) return 'uncommitted';
  return (await isOutside(commit, merged.commit)) ? 'unmerged' : undefined;
}

function silenceIn(run: RunRecord | undefined): Convergence['silent'] {
  const nodes = run && ifAny(silentNodes(run));
  return nodes && { run: run.id, nodes };
}

function laterRun(run: RunRecord): LaterRun {
  return {
    run: run.id,
    status: run.status,
    steps: appliedSteps(run),
    failed_step: run.failure?.step,
  };
}
