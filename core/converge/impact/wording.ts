// Turns what went wrong for single pods into one sentence for each owner or budget.

import { type Group, groupBy } from '../../base/lists.ts';
import { count, listOf } from '../../base/text.ts';
import type { Impact, ImpactKind, PartialReport } from './report.ts';
import type { Cause, PodProblem, Wait } from './simulation/problem.ts';
import type { Refusals } from './simulation/scheduler.ts';

type Wording = Pick<Impact, 'message' | 'remedy'>;
type Of<Type extends PodProblem['type']> = Extract<PodProblem, { type: Type }>;
type KnownProblem = Exclude<PodProblem, Of<'unknown'>>;

const MOST_NAMED = 4;
/** The longest first. */
const WAITS: readonly Wait[] = ['for-good', 'meanwhile', 'on-restart'];

export function describeProblems(problems: readonly PodProblem[]): Required<PartialReport> {
  const unknowns = problems.filter((problem) => problem.type === 'unknown');
  const others = problems.filter((problem) => problem.type !== 'unknown');
  const groups = groupBy(others, (problem) => [`${kindOf(problem)} ${subjectOf(problem)}`]);
  const reasons = groupBy(unknowns, ({ subject, reason }) => [`${subject} ${reason}`]);
  return {
    impacts: [...groups.values()].map(impactOf),
    unknown: [...reasons.values()].map(([{ subject, reason }]) => ({
      subject,
      message: `${reason}.`,
      remedy: 'Check this one by hand.',
    })),
  };
}

/** Two problems with one id say the same of the same object, though for other pods or nodes. */
export function idOf(problem: PodProblem): string {
  if (problem.type === 'unknown') return `unknown ${problem.subject}`;
  return `${kindOf(problem)} ${subjectOf(problem)} ${problem.type}`;
}

/** The first node, and all of them if there are several. */
export function causedBy(names: readonly string[]): Pick<Impact, 'node' | 'nodes'> {
  const nodes = [...new Set(names)];
  return { node: nodes[0] ?? null, ...(nodes.length > 1 ? { nodes } : {}) };
}

export function someOf(names: readonly string[]): string {
  return listOf([...new Set(names)], 'and', MOST_NAMED);
}

/** A pod that only waits for its own node to come back is no sign of a cluster that is too small. */
function kindOf(problem: KnownProblem): ImpactKind {
  switch (problem.type) {
    case 'budget':
    case 'overlap':
      return 'drain-blocked';
    case 'unreplaced':
      return 'unmanaged-pod';
    case 'unplaced':
      return problem.wait === 'meanwhile' && !problem.refusals.isShortage ? 'downtime' : 'no-room';
    default:
      return 'downtime';
  }
}

function subjectOf(problem: PodProblem): string {
  if ('budget' in problem) return problem.budget.subject;
  return problem.type === 'unreplaced' ? problem.pod.subject : problem.pod.owner;
}

/** It has a sentence for each type of problem, in the order in which they would arise. */
function impactOf(group: Group<KnownProblem>): Impact {
  const wordings = [...groupBy(group, ({ type }) => [type]).values()].map((alike) => {
    const longest = alike.reduce((best, next) => (rankOf(next) < rankOf(best) ? next : best));
    const counted = alike.filter((problem) => rankOf(problem) === rankOf(longest));
    const pods = count(new Set(counted.map(({ pod }) => pod)).size, 'pod');
    return wordingOf(longest, someOf(counted.map(({ node }) => node)), pods);
  });
  return {
    kind: kindOf(group[0]),
    ...causedBy(group.map(({ node }) => node)),
    subject: subjectOf(group[0]),
    message: wordings.map(({ message }) => message).join(' '),
    remedy: wordings.map(({ remedy }) => remedy).join(' '),
  };
}

function rankOf(problem: PodProblem): number {
  return problem.type === 'unplaced' ? WAITS.indexOf(problem.wait) : 0;
}

function wordingOf(problem: KnownProblem, nodes: string, pods: string): Wording {
  switch (problem.type) {
    case 'budget':
      return ofBudget(problem, nodes);
    case 'overlap':
      return {
        message: `The drain of ${nodes} would fail, because ${someOf(problem.others.map(({ subject }) => subject))} selects the same pods.`,
        remedy: 'Narrow the selectors, so that each pod has one budget.',
      };
    case 'unreplaced':
      return ofUnreplaced(problem);
    case 'unplaced':
      return ofUnplaced(problem, nodes, pods);
    case 'outage':
      return {
        message: `All its Ready replicas (${pods}) would stop at once, on ${nodes}.`,
        remedy: 'Run more replicas on other nodes under a disruption budget, or accept the outage.',
      };
    case 'held':
      return {
        message: `${pods} on ${nodes} would not be replaced until the Node is deleted.`,
        remedy: 'If that machine fails for good, retire it.',
      };
  }
}

function ofBudget({ budget, healthy, pod }: Of<'budget'>, nodes: string): Wording {
  const hang = `The drain of ${nodes} would hang on it`;
  if (budget.isFrozen) {
    return {
      message: `${hang}: it cannot tell how many pods ${pod.owner} should have.`,
      remedy: 'Give the budget a whole number as minAvailable.',
    };
  }
  const needed = count(budget.desiredHealthy, 'healthy pod');
  return {
    message: `${hang}: it needs ${needed} of ${pod.owner}, and would have ${healthy} with none to spare.`,
    remedy: 'Relax the budget, or give the workload another healthy replica and room to move.',
  };
}

function ofUnreplaced({ pod, node, cause }: Of<'unreplaced'>): Wording {
  if (pod.fate === 'fails-its-job') {
    return {
      message: `It would be stopped on ${node}, and ${pod.owner} has no retry left.`,
      remedy: "Let it finish first, or raise the Job's backoffLimit.",
    };
  }
  const ends: Record<Cause, string> = {
    drain: `the drain of ${node} would refuse to start`,
    'forced-drain': `the drain of ${node} would delete it for good`,
    relabel: `the new taint of ${node} would delete it for good`,
    loss: `it would be lost with ${node}`,
  };
  return {
    message: `It has no controller, so ${ends[cause]}.`,
    remedy: 'Run it from a Deployment or a Job, or delete it first.',
  };
}

function ofUnplaced({ wait, refusals }: Of<'unplaced'>, nodes: string, pods: string): Wording {
  const problems: Record<Wait, string> = {
    'for-good': `${pods} from ${nodes} would fit nowhere`,
    meanwhile: `${pods} from ${nodes} would fit nowhere until the node is back`,
    'on-restart': `${pods} would run on at ${nodes}, but fit nowhere after a restart`,
  };
  const preemption = refusals.mayPreempt ? ' It may evict pods of a lower priority instead.' : '';
  return {
    message: `${problems[wait]}. ${describeRefusals(refusals)}${preemption}`,
    remedy: refusals.isShortage
      ? 'Add a node first, or lower the requests.'
      : 'Add a node that meets its constraints, or loosen them.',
  };
}

function describeRefusals({ reasons }: Refusals): string {
  const parts = [...reasons].map(([reason, nodes]) => `${count(nodes, 'node')} by ${reason}`);
  return parts.length > 0 ? `Ruled out: ${listOf(parts)}.` : 'No node is left.';
}
