import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { cadastreHome } from '../base/home.ts';
import { count, listOf } from '../base/text.ts';
import { converge } from '../converge/converge.ts';
import { presentable } from '../converge/journal.ts';
import type { RunRequest } from '../converge/plan.ts';
import type { SessionOptions } from '../converge/session.ts';
import { failureFrom } from '../converge/step-error.ts';
import type { Target } from '../converge/target.ts';
import { withNeeds } from '../model/steps/graph.ts';
import { namesOf } from '../model/topology/nodes.ts';
import { type RunRecord, silentNodes } from '../runs/record.ts';
import { connect } from '../systems/kubernetes/cluster.ts';
import { requireKubeconfig } from '../systems/kubernetes/kubeconfig.ts';
import type { PhaseResult } from './record.ts';
import { allPassed, playScenarios, type ScenarioResult } from './scenarios/play.ts';
import type { Scenario } from './scenarios/scenario.ts';

/** A bench takes no kubeconfig from anyone: it uses the one that its own `up` fetches. */
export interface BenchOptions extends Omit<SessionOptions, 'kubeconfig'> {
  /** A BusyBox image for the pods that scenarios run. */
  readonly image?: string;
}

export async function bringUp(bench: Target, options: BenchOptions): Promise<PhaseResult> {
  const record = await run(bench, { command: 'up' }, options);
  const { steps, usage, edited, exported_tags = [] } = record;
  const omissions = [
    ...bench.omissions,
    ...exported_tags.map((name) => `${name} chose tags, so some tasks may not have run.`),
  ];
  return { ...resultOf(record), learnt: { steps, usage, edited, omissions } };
}

/** A second `up` must change nothing, except in the steps that are marked `idempotent: false`. */
export async function replay(bench: Target, options: BenchOptions): Promise<PhaseResult> {
  const record = await run(bench, { command: 'up' }, options);
  const mayChange = new Set(
    bench.steps.filter(({ idempotent }) => !idempotent).map(({ name }) => name),
  );
  const changedAgain = record.steps.filter(({ name, changed }) => changed && !mayChange.has(name));
  if (record.status !== 'passed' || changedAgain.length === 0) {
    return { ...resultOf(record), learnt: { edited: record.edited } };
  }
  const changes = listOf(
    changedAgain.map(({ name, changed = 0 }) => `${count(changed, 'change')} in ${name}`),
  );
  const message = `A second "up" made ${changes}. Make its tasks idempotent, or mark the step "idempotent: false".`;
  return { ...resultOf(record), status: 'failed', failure: { step: 'replay', message } };
}

/** A failure is attributed to `phase` if no scenario failed or passed. */
export async function play(
  bench: Target,
  phase: string,
  scenarios: readonly Scenario[],
  options: BenchOptions,
): Promise<PhaseResult & { readonly results: NonNullable<RunRecord['scenarios']> }> {
  const { topology, root } = bench;
  const { env, image, signal, onEvent } = options;
  const cluster = await connect(requireKubeconfig(topology, { cwd: root, env }), { env });
  const say = (step: string, message: string): void =>
    onEvent?.({ type: 'progress', step, message });
  const clean = ({ id, detail, evidence }: ScenarioResult) =>
    presentable({ step: id, message: detail, diagnosis: [...evidence] }, [
      topology.vars,
      topology.nodes,
    ]);
  const played = await playScenarios(
    scenarios,
    { cluster, topology, root, env, image, signal, proof: { target: bench, options } },
    { onResult: (result) => say(phase, `${result.id} ${result.status}: ${clean(result).message}`) },
  );
  const results = played.map((each) => ({
    id: each.id,
    type: each.type,
    status: each.status,
    detail: clean(each).message,
    seconds: each.seconds,
  }));
  if (signal?.aborted) return { status: 'interrupted', results };
  if (allPassed(played)) return { status: 'passed', results };
  const failed = played.find(({ status }) => status === 'failed');
  const unproven = {
    step: phase,
    message: 'Every chosen scenario skipped, and a skip is never a pass.',
  };
  return { status: 'failed', failure: failed ? clean(failed) : unproven, results };
}

/** It ignores the signal, and removes the VMs even where a step before them cannot be undone. */
export async function takeDown(bench: Target, options: BenchOptions): Promise<PhaseResult> {
  const result = await run(bench, { command: 'down' }, { ...options, signal: undefined }).then(
    resultOf,
    (error: unknown): PhaseResult => ({ status: 'failed', failure: failureFrom('down', error) }),
  );
  if (result.status !== 'passed') await removeMachines(bench, options);
  return result;
}

/**
 * Removes a bench where there is no time to undo each step. Most of what they made goes with the
 * VMs, and `reason` names the steps that may have made more.
 */
export async function abandon(bench: Target, options: BenchOptions): Promise<PhaseResult> {
  if (!bench.steps.some(({ kind }) => kind === 'vms')) return takeDown(bench, options);
  const undone = withNeeds(bench.steps, ['vms']);
  const left = bench.steps.filter((step) => (step.destroy || step.tofu) && !undone.includes(step));
  const reason = `There was no time to undo ${listOf(namesOf(left))}. What was made outside the VMs is still there.`;
  return { ...(await removeMachines(bench, options)), ...(left.length > 0 && { reason }) };
}

export async function removeMachines(bench: Target, options: BenchOptions): Promise<PhaseResult> {
  const machines = { ...bench, steps: withNeeds(bench.steps, ['vms']) };
  return resultOf(await run(machines, { command: 'down' }, { ...options, signal: undefined }));
}

/** A proof has one record, so those of its parts are not kept. */
async function run(bench: Target, request: RunRequest, options: BenchOptions): Promise<RunRecord> {
  const work = join(cadastreHome(options.env), 'work');
  mkdirSync(work, { recursive: true, mode: 0o700 });
  const records = mkdtempSync(join(work, 'proof-'));
  try {
    return (await converge(bench, request, { ...options, records })).record;
  } finally {
    rmSync(records, { recursive: true, force: true });
  }
}

function resultOf(record: RunRecord): PhaseResult {
  const { command, status, failure, steps } = record;
  const changed = steps.reduce((total, step) => total + (step.changed ?? 0), 0);
  const silent = command === 'up' && status === 'passed' ? silentNodes(record) : [];
  if (silent.length === 0) return { status, failure, changed };
  const message = `The run went on without ${listOf(silent)}, so it proves nothing.`;
  return { status: 'failed', failure: { step: 'up', message }, changed };
}
