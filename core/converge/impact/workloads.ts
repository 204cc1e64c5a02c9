import type { NodeChanges } from './changes.ts';
import type { Impact, PartialReport, UnknownImpact } from './report.ts';
import type { PodProblem } from './simulation/problem.ts';
import { simulate } from './simulation/simulate.ts';
import { LARGEST_FIRST, randomStrategy, SMALLEST_FIRST } from './simulation/strategy.ts';
import type { Snapshot } from './snapshot/snapshot.ts';
import { describeProblems, idOf } from './wording.ts';

const MOST_SIMULATIONS = 300;
/** Checks of a pod against a node, over all the random simulations. */
const MOST_WORK = 500_000;

/**
 * What the changes do to the pods. Whatever goes wrong even in a favourable order is an impact.
 * What goes wrong only in another order, or with other choices of nodes, is unknown.
 */
export function workloadImpacts(snapshot: Snapshot, changes: NodeChanges): PartialReport {
  const first = simulate(snapshot, changes, LARGEST_FIRST);
  const rounds = Math.min(MOST_SIMULATIONS, Math.ceil(MOST_WORK / first.work));
  const random = Array.from({ length: rounds }, (_, seed) => randomStrategy(seed));

  const seen = new Set(first.problems.map(idOf));
  const possible: PodProblem[] = [];
  for (const strategy of [SMALLEST_FIRST, ...random]) {
    // Random choices would put every workload's replicas together, which the scheduler avoids.
    const found = simulate(snapshot, changes, strategy).problems.filter(
      (problem) => problem.type !== 'outage' && !seen.has(idOf(problem)),
    );
    for (const problem of found) {
      seen.add(idOf(problem));
      possible.push(problem);
    }
  }
  const certain = describeProblems(first.problems);
  const uncertain = describeProblems(possible);
  return {
    impacts: certain.impacts,
    unknown: [...certain.unknown, ...uncertain.unknown, ...uncertain.impacts.map(asUnknown)],
  };
}

function asUnknown({ subject, message, remedy }: Impact): UnknownImpact {
  const preface = 'This depends on where the scheduler puts the pods. At worst:';
  return { subject, message: `${preface} ${message}`, remedy };
}
