import { count, listOf } from '../../base/text.ts';
import { firstMissing, type Preview } from '../../converge/preview.ts';
import type { HealthProblem } from '../../drift/health.ts';
import { type DriftItem, proposedItems } from '../../drift/item.ts';
import { isFoundation } from '../../model/steps/catalog.ts';
import { namesOf } from '../../model/topology/nodes.ts';
import type { Convergence } from '../../runs/convergence.ts';

/** What is known of a valid topology and its cluster. */
export interface TopologyStatus {
  /** How many committed generated files are not what they should be. */
  readonly staleFiles: number;
  readonly plan: Preview;
  /** `none` where no cluster could be read. */
  readonly cluster: 'own' | 'unmarked' | 'none';
  /** Whether no kubeconfig is named, and no step would fetch one. */
  readonly needsKubeconfig?: boolean;
  readonly drift: readonly DriftItem[];
  readonly health?: readonly HealthProblem[];
  /** Undefined where no recorded run has converged it. */
  readonly convergence?: Convergence;
  /** The ids of the scenarios that apply. */
  readonly scenarios: readonly string[];
  /** Whether Cadastre's own bootstrap installs it, which a backup needs. */
  readonly isBuiltIn?: boolean;
}

export type Move =
  | {
      readonly command: 'up';
      readonly to?: string;
      readonly missing?: boolean;
      readonly claim?: boolean;
    }
  | { readonly command: 'generate' | 'refresh' | 'doctor' | 'smoke' | 'scenarios' }
  | { readonly command: 'impact' | 'access' | 'backup' | 'reboot' };

export interface Suggestion {
  readonly label: string;
  readonly reason: string;
  /** Left out where the person has to make the change. */
  readonly move?: Move;
}

const EXAMINE = 'Check the tools, the nodes and the cluster';
const NAME_KUBECONFIG: Suggestion = {
  label: 'Set "kubeconfig" in the topology, then look again',
  reason: 'No cluster could be read: someone else bootstraps it, so no step fetches a kubeconfig.',
};

/**
 * What is worth doing now, best first: describe, then converge, then verify. `failed` is the move
 * that has just failed.
 */
export function suggestionsFor(situation: TopologyStatus, failed?: Move): Suggestion[] {
  const all = [
    ...describing(situation),
    ...converging(situation),
    ...(awaitsRun(situation)
      ? [...replaying(situation), ...predicting(situation), ...verifying(situation)]
      : [...verifying(situation), ...replaying(situation), ...predicting(situation)]),
    ...operating(situation),
    ...examining(situation),
  ];
  if (failed?.command !== 'up') return all;
  const reason = 'The last run failed, and would again until its cause is mended.';
  return [
    { label: EXAMINE, reason, move: { command: 'doctor' } },
    ...all.filter(({ move }) => move?.command !== 'doctor'),
  ];
}

/** Whether all that can be seen is as the topology says, and healthy. */
export function isConverged(situation: TopologyStatus): boolean {
  const { staleFiles, plan, drift, health = [], cluster } = situation;
  const wasSeen = cluster !== 'none' || plan.steps.some(({ observable }) => observable);
  return (
    wasSeen &&
    staleFiles === 0 &&
    drift.length === 0 &&
    health.length === 0 &&
    !firstMissing(plan) &&
    !awaitsRun(situation)
  );
}

/** Whether the records show that the checkout is not what was last applied. */
function awaitsRun({ convergence }: TopologyStatus): boolean {
  if (!convergence || convergence.checkout_applied) return false;
  return convergence.state !== 'converged' || convergence.unmerged !== undefined;
}

function* describing({ staleFiles, drift }: TopologyStatus): Iterable<Suggestion> {
  if (staleFiles > 0) {
    const reason = `${count(staleFiles, 'generated file')} no longer ${staleFiles > 1 ? 'match' : 'matches'} the topology.`;
    yield { label: 'Generate the files again', reason, move: { command: 'generate' } };
  }
  const additions = [...new Set(proposedItems(drift).map(({ subject }) => subject))];
  if (additions.length > 0) {
    const reason = `The cluster has more than the topology says, for ${listOf(additions, 'and', 4)}.`;
    yield { label: 'Bring the additions into the topology', reason, move: { command: 'refresh' } };
  }
}

function* converging({ plan, cluster }: TopologyStatus): Iterable<Suggestion> {
  const step = firstMissing(plan);
  if (!step || step.action === 'stop') return;
  const claim = cluster === 'unmarked' || undefined;
  const verb = claim ? 'Claim the cluster, and run' : 'Run';
  const reasons = {
    absent: 'is the first step that is not there',
    partial: 'is only partly there',
    present: 'is there but not ready',
    unknown:
      'is unknown, since no cluster answers. The run looks at the hosts, and makes one if there is none',
    ready: 'is ready',
  };
  const reason = `${step.name} ${reasons[step.state]}.`;
  yield {
    label: `${verb} ${step.name}`,
    reason,
    move: { command: 'up', to: step.name, missing: true, claim },
  };
  const left = namesOf(plan.steps.filter(({ state }) => state !== 'ready'));
  if (left.length > 1) {
    const move = { command: 'up', missing: true, claim } as const;
    yield {
      label: `${verb} all ${left.length} steps that are left`,
      reason: `They are ${listOf(left)}.`,
      move,
    };
  }
}

function* verifying({ plan, cluster, scenarios }: TopologyStatus): Iterable<Suggestion> {
  if (!firstMissing(plan) && cluster === 'own') {
    const reason =
      'Every step that can be seen is ready. This creates a namespace and a claim, and removes them.';
    yield { label: 'Run the smoke test', reason, move: { command: 'smoke' } };
    if (scenarios.length > 0) {
      const move = { command: 'scenarios' } as const;
      yield { label: 'Play a scenario', reason: `Choose ${listOf(scenarios, 'or', 4)}.`, move };
    }
  }
}

function* replaying(situation: TopologyStatus): Iterable<Suggestion> {
  const { plan, cluster } = situation;
  if (firstMissing(plan) || plan.steps.length === 0) return;
  const unseen = namesOf(plan.steps.filter(({ observable }) => !observable));
  const routine =
    unseen.length > 0
      ? `Nothing shows whether ${listOf(unseen)} ran.`
      : 'It applies changed settings.';
  const claim = cluster === 'unmarked' || undefined;
  yield {
    label: `${claim ? 'Claim the cluster, and run' : 'Run'} every step`,
    reason: awaitsRun(situation) ? 'Every step is there, but it is not converged.' : routine,
    move: { command: 'up', claim },
  };
}

function* predicting(situation: TopologyStatus): Iterable<Suggestion> {
  const { cluster, plan, drift } = situation;
  const isRunDue = awaitsRun(situation) || firstMissing(plan)?.action === 'run' || drift.length > 0;
  if (cluster === 'none' || !isRunDue) return;
  const label = 'See what a run would do to the workloads';
  yield { label, reason: 'It changes nothing.', move: { command: 'impact' } };
}

function* operating({ cluster, plan, isBuiltIn }: TopologyStatus): Iterable<Suggestion> {
  if (cluster !== 'own' || firstMissing(plan)) return;
  if (plan.steps.some(({ name }) => !isFoundation(name))) {
    const label = "List the layers' addresses";
    yield { label, reason: 'It says how to log in too.', move: { command: 'access' } };
  }
  if (!isBuiltIn) return;
  yield {
    label: 'Back up the cluster',
    reason: 'It saves etcd and the keys, and no volume data.',
    move: { command: 'backup' },
  };
  yield {
    label: 'Reboot the nodes that ask for it',
    reason: 'It drains one at a time.',
    move: { command: 'reboot' },
  };
}

function* examining({ plan, cluster, needsKubeconfig }: TopologyStatus): Iterable<Suggestion> {
  if (needsKubeconfig) yield NAME_KUBECONFIG;
  const step = firstMissing(plan);
  if (step?.action === 'stop') {
    const unread = `Whether ${step.name} is there cannot be read, and unknown is not absent.`;
    const reason = (step.state !== 'unknown' && step.reason) || unread;
    yield { label: 'Find out what is in the way', reason, move: { command: 'doctor' } };
  } else {
    const reason =
      cluster === 'none' ? 'No cluster could be read.' : 'It checks SSH and the tools too.';
    yield { label: EXAMINE, reason, move: { command: 'doctor' } };
  }
}
