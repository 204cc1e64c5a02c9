import { CadastreError } from '../../base/errors.ts';
import { listOf } from '../../base/text.ts';
import { converge } from '../../converge/converge.ts';
import { planRun, type RunRequest } from '../../converge/plan.ts';
import type { Target } from '../../converge/target.ts';
import type { Step } from '../../model/steps/step.ts';
import { namesOf } from '../../model/topology/nodes.ts';
import type { RunRecord } from '../../runs/record.ts';
import { assessSignal } from '../../systems/kubernetes/readiness/signals.ts';
import { fail } from './outcome.ts';
import type { Scenario } from './scenario.ts';
import type { Stage } from './stage.ts';

/**
 * Takes a layer down, with those that need it, and brings them up again. It refuses whatever the
 * repository alone shows could not be done.
 */
export function layerRoundTrip(target: Target, layer: string): Scenario {
  const { name, target_kind } = target.topology;
  if (target_kind === 'prod') {
    throw new CadastreError(
      `${name} is a prod target, where smoke takes no layer down.`,
      'Try it on its bench, with --bench.',
    );
  }
  const steps = planRun(target, { command: 'down', from: layer });
  const foundations = namesOf(steps.filter(({ kind }) => kind !== 'layer'));
  if (foundations.length > 0) {
    throw new CadastreError(
      `Taking ${layer} down would undo ${listOf(foundations)}, and smoke undoes only layers.`,
      `Name a layer, or rebuild everything with "cadastre prove".`,
    );
  }
  for (const step of steps) planRun(target, { command: 'up', only: step.name });
  return {
    id: 'layer-round-trip',
    type: 'chaos',
    description: `${layer} goes down, and comes up again`,
    async play(stage) {
      for (const step of steps) await requirePresence(stage, step);
      return roundTrip(stage, target, layer);
    },
  };
}

/** `down` also passes for a chart that was never installed, which would show nothing. */
async function requirePresence(
  { cluster, topology }: Stage,
  { name, signals }: Step,
): Promise<void> {
  for (const signal of signals) {
    const { state } = await assessSignal(cluster, signal, topology.storage);
    if (state === 'absent') fail(`${name} is not there to begin with: run "cadastre up" first`);
  }
}

async function roundTrip(stage: Stage, target: Target, layer: string): Promise<string> {
  const down = await run(stage, target, { command: 'down', from: layer });
  const undone = namesOf(down.steps.filter(({ status }) => status === 'passed')).toReversed();
  for (const only of undone) await run(stage, target, { command: 'up', only });
  // `down` ends with the layer that was asked for.
  const asked = down.steps.at(-1);
  if (asked?.status !== 'passed') fail(`${asked?.name} was not taken down. ${asked?.reason}`);
  return `${listOf(undone)} went down, and came up again`;
}

async function run(
  { cluster, venue: { env, signal } }: Stage,
  target: Target,
  request: RunRequest,
): Promise<RunRecord> {
  const options = { env, signal, kubeconfig: cluster.kubeconfig };
  const { record, log } = await converge(target, request, options);
  if (record.status === 'passed') return record;
  const { step = 'a step', message = 'It was interrupted.', diagnosis = [] } = record.failure ?? {};
  return fail(`${step} did not go ${request.command}: ${message}`, [
    ...diagnosis,
    `See ${log}. "cadastre up" brings back what is missing.`,
  ]);
}
