import { listOf } from '../base/text.ts';
import type { Convergence, LaterRun } from './convergence.ts';
import type { LeftOutNode } from './nodes.ts';
import type { InputPart, RevisionChange } from './revision.ts';

const CHANGES: Readonly<Record<RevisionChange['what'], (steps: string) => string>> = {
  topology: () => 'the topology',
  added: (steps) => `${steps} (added)`,
  dropped: (steps) => `${steps} (dropped)`,
  definition: (steps) => `the definition of ${steps}`,
  files: (steps) => `the files of ${steps}`,
  cadastre: (steps) => `Cadastre's release, for ${steps}`,
};

const INPUTS: Readonly<Record<InputPart, string>> = {
  definition: "the steps' definitions",
  files: 'the files that they read',
  cadastre: "Cadastre's own playbooks",
};

const ORIGINS = {
  uncommitted: 'That run was made with uncommitted edits.',
  unmerged: 'That run was made from a commit that is not on the default branch.',
};

const ABSENCES: Readonly<Record<LeftOutNode['reason'], string>> = {
  silent: 'silent',
  maintenance: 'in maintenance',
  limit: 'outside --limit',
};

/** Such as `node1 and node2 (silent); node3 (in maintenance)`. */
export function describeLeftOut(leftOut: readonly LeftOutNode[]): string {
  const phrases = Object.entries(ABSENCES).flatMap(([why, phrase]) => {
    const nodes = leftOut.filter(({ reason }) => reason === why).map(({ node }) => node);
    return nodes.length > 0 ? [`${listOf(nodes)} (${phrase})`] : [];
  });
  return phrases.join('; ');
}

/** The verdict on a line of its own, then one indented line for each reason or reservation. */
export function describeConvergence(convergence: Convergence): string {
  return `${convergence.topology}: ${describeStanding(convergence)}`;
}

/** `describeConvergence`, without the topology's name. */
export function describeStanding(convergence: Convergence): string {
  const details = convergence.state === 'undone' ? [] : [...detailsOf(convergence)];
  return [verdictOf(convergence), ...details].join('\n  ');
}

/** What the one word "converged" or "unknown" would leave out. */
export function reservationsOf(convergence: Convergence): string[] {
  return ['converged', 'unknown'].includes(convergence.state) ? [...detailsOf(convergence)] : [];
}

export function describeUnread(ids: readonly string[]): string {
  return `Since then, ${listOf(ids, 'and', 3)} ran, and left no record that can be read.`;
}

/** Such as `the topology; the files of db and web`. */
export function describeChanges(changes: readonly RevisionChange[]): string {
  const phrases = Object.entries(CHANGES).flatMap(([kind, phrase]) => {
    const alike = changes.filter(({ what }) => what === kind);
    return alike.length > 0 ? [phrase(listOf(alike.flatMap(({ step }) => step ?? [])))] : [];
  });
  return phrases.join('; ');
}

function verdictOf(convergence: Convergence): string {
  const { state, run, converged_commit, merged_commit, unreadable, failed } = convergence;
  const last = `${atCommit(converged_commit)} (run ${run})`;
  const where = atCommit(merged_commit);
  if (state === 'converged') {
    return `converged${last}${convergence.unverified ? ', as far as its record tells' : ''}.`;
  }
  if (state === 'unknown') return `not known to be converged. The last whole run was${last}.`;
  if (state === 'undone') return `not converged. "down" has run since it was${last}.`;
  if (unreadable) {
    const problem = unreadable === 'gone' ? 'There is no such topology' : 'It has errors';
    return `not converged. ${problem}${where && ` on the default branch,${where}`}.`;
  }
  const merged = merged_commit && convergence.changes && !convergence.ran_from;
  const verdict = merged ? 'merged but not converged.' : 'not converged.';
  if (state === 'failed' && failed) {
    return `${verdict} Run ${failed.run} ${endingOf(failed)}. The last whole run was${last}.`;
  }
  return convergence.changes
    ? `${verdict} It differs${where} from what was last converged${last}.`
    : `${verdict} The last whole run was${last}.`;
}

function atCommit(commit: string | undefined): string {
  return commit ? ` at ${commit.slice(0, 7)}` : '';
}

function* detailsOf(convergence: Convergence): Iterable<string> {
  const { changes, ran_from, edited, left_out, unverified, unmerged } = convergence;
  if (changes) yield `Changed: ${describeChanges(changes)}.`;
  if (ran_from) yield ORIGINS[ran_from];
  if (edited) yield `The files of ${listOf(edited)} were edited during that run.`;
  if (left_out) yield `That run left out ${describeLeftOut(left_out)}.`;
  yield* laterRunsOf(convergence);
  yield* doubtsOfClone(convergence);
  if (unverified) {
    const inputs = listOf(
      unverified.map((part) => INPUTS[part]),
      'or',
    );
    yield `The record is from an older release, and cannot vouch for ${inputs}.`;
  }
  if (convergence.ignored) {
    yield `Not compared, because Git ignores it: ${listOf(convergence.ignored, 'and', 4)}.`;
  }
  if (unmerged)
    yield `This checkout differs from the default branch in ${describeChanges(unmerged)}.`;
  if (convergence.checkout_applied) yield 'That run applied what this checkout has.';
}

function* doubtsOfClone({ git_failure, stand_in }: Convergence): Iterable<string> {
  if (git_failure) {
    const [cause] = git_failure.split('\n');
    yield `Git cannot read the branches, so later runs and merges may be missing: ${cause}`;
  }
  if (stand_in) {
    yield `This clone does not know the default branch, so ${stand_in} stands in for it. In a clone of all branches, run "git remote set-head REMOTE --auto".`;
  }
}

function* laterRunsOf(convergence: Convergence): Iterable<string> {
  const { state, silent, diverged, restored, unread, failed } = convergence;
  if (silent) yield `A later run, ${silent.run}, went on without ${listOf(silent.nodes)}.`;
  if (diverged) {
    const steps = listOf([...new Set(diverged.flatMap((run) => run.steps))]);
    const runs = listOf(diverged.map(({ run }) => run).reverse(), 'and', 3);
    yield `Since then, ${runs} ran ${steps} from another version. Only a whole "up" replaces that.`;
  }
  if (restored) {
    const { run, status } = restored;
    const deed = status === 'passed' ? 'restored' : 'began to restore';
    yield `Since then, ${run} ${deed} the cluster from a backup. A whole "up" converges it again.`;
  }
  if (unread) yield describeUnread(unread);
  if (failed && (state === 'converged' || state === 'unknown')) {
    yield `A later run, ${failed.run}, applied nothing else and ${endingOf(failed)}.`;
  }
}

function endingOf({ status, failed_step }: LaterRun): string {
  if (status === 'interrupted') return 'was interrupted';
  return failed_step ? `failed at ${failed_step}` : 'failed';
}
