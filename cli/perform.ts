import { converge, type RunResult } from '../core/converge/converge.ts';
import { planRun, type RunRequest } from '../core/converge/plan.ts';
import type { Target } from '../core/converge/target.ts';
import { printable } from '../core/text.ts';
import { type ConsentOptions, obtainConsent } from './consent.ts';
import { interruptible } from './interrupt.ts';
import { showProgress } from './progress.ts';
import { runLines } from './run-report.ts';
import type { ExitCode, Shell } from './shell.ts';
import type { TargetOptions } from './target.ts';

export interface PerformOptions extends ConsentOptions, TargetOptions {
  readonly jobs?: number;
}

/** Asks, runs with progress shown, and reports. */
export async function perform(
  shell: Shell,
  target: Target,
  request: RunRequest,
  options: PerformOptions,
): Promise<ExitCode> {
  await obtainConsent(shell, target, request, planRun(target, request), options);
  const { record, log } = await runShown(shell, target, request, options);
  if (options.json) shell.printJson({ ...record, log });
  else shell.print(printable([...runLines(record), `Log: ${log}`].join('\n')));
  if (record.status === 'passed') return 0;
  return record.failure?.refused && !record.steps.some(({ changed }) => changed) ? 2 : 1;
}

function runShown(shell: Shell, target: Target, request: RunRequest, options: PerformOptions): Promise<RunResult> {
  const { onEvent, close } = showProgress(shell);
  const { kubeconfig, jobs } = options;
  return interruptible(shell, (signal) =>
    converge(target, request, { env: shell.env, kubeconfig, jobs, signal, onEvent }),
  ).finally(close);
}
