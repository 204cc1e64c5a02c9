import { printable } from '../core/base/text.ts';
import { converge, type RunResult } from '../core/converge/converge.ts';
import { type Operation, operate } from '../core/converge/operation.ts';
import { planRun, type RunRequest } from '../core/converge/plan.ts';
import type { Target } from '../core/converge/target.ts';
import type { RunRecord } from '../core/runs/record.ts';
import {
  type ConsentOptions,
  downProposal,
  obtainConsent,
  type Proposal,
  upProposal,
} from './consent.ts';
import { withProgress } from './progress.ts';
import { runLines } from './run-report.ts';
import type { ExitCode, Shell } from './shell.ts';
import type { TargetOptions } from './target.ts';
import { fitted } from './wrap.ts';

export interface PerformOptions extends ConsentOptions, TargetOptions {
  readonly jobs?: number;
}

/** What a command adds to the end of a run's report, or to its JSON. */
export type Epilogue = (
  record: RunRecord,
) => Promise<{ readonly lines?: readonly string[]; readonly json?: object }>;

/** Asks, runs with progress shown, and reports. */
export async function perform(
  shell: Shell,
  target: Target,
  request: RunRequest,
  options: PerformOptions,
  epilogue?: Epilogue,
): Promise<ExitCode> {
  const steps = planRun(target, request);
  const proposal =
    request.command === 'up'
      ? upProposal(shell, target, request, steps, options)
      : downProposal(target, request, steps);
  await obtainConsent(shell, target, proposal, options);
  const { kubeconfig, jobs } = options;
  const result = await withProgress(shell, (run) =>
    converge(target, request, { ...run, env: shell.env, kubeconfig, jobs }),
  );
  return report(shell, result, options, epilogue);
}

/** As `perform`, for work that does not converge the cluster. */
export async function performOperation(
  shell: Shell,
  target: Target,
  operation: Operation,
  proposal: Proposal,
  options: PerformOptions,
  epilogue?: Epilogue,
): Promise<ExitCode> {
  await obtainConsent(shell, target, proposal, options);
  const result = await withProgress(shell, (run) =>
    operate(target, operation, { ...run, env: shell.env, kubeconfig: options.kubeconfig }),
  );
  return report(shell, result, options, epilogue);
}

/** Prints the end of a run, and gives its exit code. */
export async function report(
  shell: Shell,
  { record, log }: RunResult,
  options: PerformOptions,
  epilogue?: Epilogue,
): Promise<ExitCode> {
  const { lines = [], json } = (await epilogue?.(record)) ?? {};
  if (options.json) shell.printJson({ ...record, log, ...json });
  else {
    shell.print(
      fitted(printable([...runLines(record), `Log: ${log}`, ...lines].join('\n')), shell.columns),
    );
  }
  if (record.status === 'passed') return 0;
  return record.failure?.refused && !record.steps.some(({ changed }) => changed) ? 2 : 1;
}
