// `installs.NAME.after`.
import { CadastreError } from '../../base/errors.ts';
import { markdownCode, markdownText } from '../../base/markdown/escape.ts';
import { listOf, quote } from '../../base/text.ts';
import { type Convergence, convergenceAt, lastConverged } from '../../runs/convergence.ts';
import type { RunRecord } from '../../runs/record.ts';
import { repositoryAt } from '../../runs/revision.ts';
import { describeUnread } from '../../runs/wording.ts';
import type { Candidate } from './candidate.ts';
import { attemptsSince, baselinesOf } from './install-changes.ts';
import { type InstallHistory, type Predecessor, predecessorsOf } from './predecessors.ts';
import {
  differing,
  type Inputs,
  inputsOf,
  inputsOfRun,
  isShared,
  NO_INPUTS,
} from './shared-inputs.ts';

/** How an install stands toward one topology that must go before it. */
export interface Precedence extends Predecessor {
  /** The changes of the install that the other topology has too. */
  readonly shared: readonly string[];
  /** Why the install must wait, if it must. */
  readonly hold?: Hold;
}

interface Hold {
  readonly problem: string;
  readonly remedy: string;
}

const MOST_NAMED = 5;

export async function precedencesOf(
  candidate: Candidate,
  history: InstallHistory,
): Promise<Precedence[]> {
  const { name } = candidate.entry;
  const { converged, begun } = baselinesOf(await history.runsOf(name), name);
  const precedences: Precedence[] = [];
  for (const other of await predecessorsOf(candidate, (converged ?? begun)?.commit, history)) {
    precedences.push({ ...other, ...(await judge(candidate, converged, other.name, history)) });
  }
  return precedences;
}

/** No input lifts this, `allow-destructive` included. */
export function admitInOrder(name: string, precedences: readonly Precedence[]): void {
  const held = precedences.find(({ hold }) => hold);
  if (!held?.hold) return;
  const { problem, remedy } = held.hold;
  const dropped = held.droppedAt
    ? ` ${held.droppedAt.slice(0, 7)} took it out of "after" together with a change, so it counts until ${name} has converged.`
    : '';
  throw new CadastreError(`${name} is installed after ${held.name}.${dropped} ${problem}`, remedy);
}

/** For an install that was admitted. It claims nothing for the changes that are not shared. */
export function precedencesMarkdown(precedences: readonly Precedence[]): string {
  const lines = precedences.map(({ name, shared }) =>
    shared.length > 0
      ? `${markdownCode(name)} has converged on ${markdownText(named(shared))}. It has tried no other change of this install.`
      : `${markdownCode(name)} shares no change of this install, so it has tried none.`,
  );
  return lines.map((line) => `${line}\n\n`).join('');
}

async function judge(
  candidate: Candidate,
  converged: RunRecord | undefined,
  other: string,
  history: InstallHistory,
): Promise<Pick<Precedence, 'shared' | 'hold'>> {
  const { repository, entry } = candidate;
  if (repository.topologies.get(other)?.example !== false) {
    const problem = `There is no topology ${quote(other)}.`;
    return { shared: [], hold: { problem, remedy: `Correct installs.${entry.name}.after.` } };
  }
  const shared = await sharedChanges(candidate, converged, other);
  if (!shared) {
    const problem = `${other} has errors, so the changes that they share are unknown.`;
    return { shared: [], hold: { problem, remedy: `Fix ${other} first.` } };
  }
  if (shared.length === 0) return { shared };
  const problem = await shortfallOf(candidate, other, history, shared);
  const remedy = `Install all of ${other}, then start this install again.`;
  return { shared, hold: problem ? { problem, remedy } : undefined };
}

/** Counted from the last converged run, so that going back to it after a failure is never held. */
async function sharedChanges(
  candidate: Candidate,
  converged: RunRecord | undefined,
  other: string,
): Promise<string[] | undefined> {
  const { git, repository, entry } = candidate;
  const base = await repositoryAt(git, converged?.commit, repository);
  const inputsBefore = async (name: string): Promise<Inputs> =>
    (base && (await inputsOf(base, name))) ?? NO_INPUTS;
  const own = (await inputsOf(repository, entry.name)) ?? NO_INPUTS;
  const before = { own: await inputsBefore(entry.name), other: await inputsBefore(other) };
  const applied = converged && (await inputsOfRun(candidate, converged));
  const changed = differing([...new Set([...own.keys(), ...before.own.keys()])], applied, own);
  if (changed.length === 0) return [];
  const theirs = await inputsOf(repository, other);
  return (
    theirs && changed.filter((name) => isShared(name, entry.file, { own, other: theirs }, before))
  );
}

/** Why a topology's runs do not vouch for some changes, if they do not. */
async function shortfallOf(
  candidate: Candidate,
  name: string,
  { runsOf, unread }: InstallHistory,
  changes: readonly string[],
): Promise<string | undefined> {
  const { git, commit, repository } = candidate;
  const runs = await runsOf(name);
  const whole = lastConverged(runs, name);
  const convergence = await convergenceAt(git, { commit, repository }, { runs, unread }, name);
  const shared = `They share ${named(changes)}.`;
  if (!whole || !convergence) return `No run has converged ${name}. ${shared}`;
  const setback = setbackOf(convergence);
  if (setback) return `${setback} ${shared}`;

  const wanted = (await inputsOf(repository, name)) ?? NO_INPUTS;
  for (const run of [whole, ...attemptsSince(runs, whole)]) {
    const applied = await inputsOfRun(candidate, run);
    const untried = differing(changes, applied, wanted);
    if (untried.length === 0) continue;
    if (!applied) return `What run ${run.id} applied to ${name} is unknown. ${shared}`;
    return run === whole
      ? `${name} has not converged on ${named(untried)}.`
      : `Run ${run.id} has since given ${name} another version of ${named(untried)}.`;
  }
  return undefined;
}

function setbackOf({
  topology,
  run,
  state,
  restored,
  unread,
  failed,
}: Convergence): string | undefined {
  if (state === 'undone') return `${topology} was taken down since it last converged.`;
  if (restored) return `Run ${restored.run} restored ${topology} from a backup.`;
  if (unread) return `${topology} was last converged by run ${run}. ${describeUnread(unread)}`;
  return failed && `Run ${failed.run} of ${topology} did not pass, and no whole run has since.`;
}

function named(changes: readonly string[]): string {
  return listOf(changes, 'and', MOST_NAMED);
}
