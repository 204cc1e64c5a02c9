// Work on a cluster that does not converge it, behind the same guards and locks as `up`.

import { CadastreError } from '../base/errors.ts';
import { distinct, ifAny } from '../base/lists.ts';
import { requireProgram } from '../base/process/run.ts';
import { listOf } from '../base/text.ts';
import type { Step } from '../model/steps/step.ts';
import { ANSIBLE, builtInPlaybook } from '../systems/ansible/playbook.ts';
import type { BuiltInBody } from './body.ts';
import type { NodeOutcome } from './nodes/outcome.ts';
import type { OperationRequest } from './plan.ts';
import type { PlayResult } from './playbook-report.ts';
import { isReadable } from './probe.ts';
import { type Procedure, type RunOptions, type RunResult, runProcedure } from './procedure.ts';
import { enterCluster, type OperationRun, type StepTaker } from './run.ts';
import type { PlayOptions, Session } from './session.ts';
import { playbookError } from './step-error.ts';
import { surveyMachines } from './survey.ts';
import type { Target } from './target.ts';

export interface Operation extends OperationRequest {
  /** The names of its steps. They are taken in order, and the first that fails ends the run. */
  readonly steps: readonly string[];
  /** Whether it is refused where no API server answers. Another topology's cluster always is. */
  readonly needsCluster: boolean;
  /** Comes after the guards and under the locks. What it throws refuses the run, with no record. */
  prepare(run: OperationRun): Promise<StepTaker>;
}

/** Runs an operation. It refuses and ends as `runProcedure` does. */
export function operate(
  target: Target,
  operation: Operation,
  options: RunOptions,
): Promise<RunResult> {
  const procedure: Procedure<OperationRequest> = {
    request: operation,
    jobs: operation.steps.map((name, index) => ({
      step: operationStep(target, name),
      name,
      after: operation.steps.slice(0, index),
      hosts: [],
    })),
    concurrency: 1,
    async prepare(run) {
      await guard(run, operation);
      return operation.prepare(run);
    },
    outcome: outcomeOf,
  };
  return runProcedure(target, procedure, options);
}

/** A step that reaches the hosts as `bootstrap` does, with its variables and what it needs. */
export function operationStep({ steps }: Target, name: string): Step {
  const { needs = [], vars = {}, env } = steps.find(({ kind }) => kind === 'bootstrap') ?? {};
  return {
    name,
    kind: 'bootstrap',
    builtIn: true,
    needs,
    vars,
    env,
    signals: [],
    outputs: [],
    idempotent: false,
    bench: false,
  };
}

/** Runs one of Cadastre's playbooks for a step, and throws its failure. */
export async function playBuiltIn(
  { session, reports }: OperationRun,
  step: Step,
  name: string,
  options: PlayOptions = {},
): Promise<PlayResult> {
  const body = builtInBody(name);
  const result = await session.play(step, body.playbook, options);
  reports.set(step.name, result.report);
  if (result.failure) throw playbookError(step, body, result.failure);
  return result;
}

async function guard(run: OperationRun, { command, needsCluster }: Operation): Promise<void> {
  const { session, cluster, hosts } = run;
  const step = operationStep(session.target, command);
  requireProgram(ANSIBLE, session.options.env);
  await requireMachines(session);
  if (!needsCluster) await cluster.ignoreForeignKubeconfig();
  await (needsCluster ? cluster.require() : cluster.look());
  await hosts.screen([{ step, body: builtInBody('survey') }]);
  await enterCluster(run);
}

/** Until a node's machine is made, its name may resolve to someone else's host. */
export async function requireMachines(session: Session): Promise<void> {
  const { steps, topology } = session.target;
  const foundations = steps.filter(({ kind }) => kind !== 'layer');
  const unmade = [...(await surveyMachines(session, foundations))]
    .filter(([step, { state }]) => state !== 'ready' && isReadable(step))
    .map(([{ name }]) => name);
  if (unmade.length === 0) return;
  throw new CadastreError(
    `The machines of ${topology.name} are not all there: see ${listOf(unmade)}.`,
    `Run "up --to ${unmade.at(-1)}" first.`,
  );
}

function outcomeOf({ reports, session }: OperationRun): NodeOutcome {
  const actions = distinct([...reports.values()].flatMap((report) => report.actions ?? []));
  return { actions: ifAny(actions), left_out: ifAny(session.nodes.leftOut) };
}

function builtInBody(name: string): BuiltInBody {
  return { kind: 'built-in', playbook: builtInPlaybook(name) };
}
