import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import type { Environment } from '../../core/base/environment.ts';
import { CadastreError, codeOf } from '../../core/base/errors.ts';
import { inScratch } from '../../core/base/files/scratch.ts';
import { quote } from '../../core/base/text.ts';
import { toolEnvironment } from '../../core/converge/access/tools.ts';
import { readOnly } from '../interrupt.ts';
import { showNotices } from '../progress.ts';
import type { Shell } from '../shell.ts';
import { openTarget, type TargetOptions } from '../target.ts';

/** A terminal sends these to the tool as well, and the tool decides what they mean. */
const LEFT_TO_THE_TOOL = ['SIGINT', 'SIGQUIT'] as const;
const PASSED_ON = ['SIGTERM', 'SIGHUP'] as const;

/** Exits as the command does. */
export async function exec(
  shell: Shell,
  name: string,
  [program = '', ...args]: readonly string[],
  options: TargetOptions,
): Promise<number> {
  const target = await openTarget(shell, name, options, 'changes');
  const session = { env: shell.env, kubeconfig: options.kubeconfig, onEvent: showNotices(shell) };
  return inScratch('exec', async (folder) => {
    const env = await readOnly(shell, (signal) =>
      toolEnvironment(target, program, folder, { ...session, signal }),
    );
    return runInForeground(program, args, shell.cwd, env);
  });
}

async function runInForeground(
  program: string,
  args: readonly string[],
  cwd: string,
  env: Environment,
): Promise<number> {
  try {
    const child = spawn(program, args, { cwd, env, stdio: 'inherit' });
    for (const signal of LEFT_TO_THE_TOOL) process.on(signal, () => {});
    for (const signal of PASSED_ON) process.on(signal, () => child.kill(signal));
    await once(child, 'exit');
    // As in a shell, a command that a signal ended gives 128 plus the signal's number.
    return child.signalCode ? 128 + constants.signals[child.signalCode] : (child.exitCode ?? 2);
  } catch (error) {
    throw new CadastreError(
      `${quote(program)} cannot be started (${codeOf(error)}).`,
      'Give a program that is on your PATH, after "--". For a pipeline, use sh -c.',
    );
  }
}
