import * as core from '@actions/core';
import { CadastreError } from '../core/base/errors.ts';
import { quote, suggest } from '../core/base/text.ts';
import { type ActionCommand, openJob, requireWorkingDirectory } from './job.ts';
import { adviceFor, writeFailure } from './report.ts';
import { leftUnfinished, type Unfinished } from './unfinished.ts';

const COMMANDS = new Map<string, () => Promise<ActionCommand>>([
  ['refresh', async () => (await import('./refresh/command.ts')).refresh],
  ['review', async () => (await import('./review/command.ts')).review],
  ['impact', async () => (await import('./impact.ts')).impact],
  ['prove', async () => (await import('./prove/command.ts')).prove],
  ['recheck', async () => (await import('./prove/recheck.ts')).recheck],
  ['install', async () => (await import('./install/command.ts')).install],
  ['remove', async () => (await import('./install/remove.ts')).remove],
  ['promote', async () => (await import('./install/promote.ts')).promote],
  ['comment', async () => (await import('./comment.ts')).comment],
  ['backup', async () => (await import('./backup.ts')).backup],
  ['freshness', async () => (await import('./freshness.ts')).freshness],
]);

async function commandNamed(name: string): Promise<ActionCommand> {
  const load = COMMANDS.get(name.toLowerCase());
  if (!load) {
    throw new CadastreError(
      `There is no command ${quote(name)}.`,
      suggest(name, [...COMMANDS.keys()]),
    );
  }
  const command = await load();
  // A review checks this itself, since it must withdraw its earlier verdict if it cannot start.
  // The impact and a comment need no checkout.
  const isExempt = ['review', 'impact', 'comment'].includes(name.toLowerCase());
  return isExempt ? command : inWorkingDirectory(command);
}

function inWorkingDirectory(command: ActionCommand): ActionCommand {
  return (job) => {
    requireWorkingDirectory(job);
    return command(job);
  };
}

/** The command of a post step. */
function finishing(work: Unfinished): ActionCommand {
  return async (job) => {
    if (work.command === 'prove') await (await import('./prove/command.ts')).finishProof(job, work);
    else await (await import('./install/command.ts')).finishInstall(job, work);
    return 'pass';
  };
}

try {
  const unfinished = leftUnfinished();
  const command = unfinished
    ? inWorkingDirectory(finishing(unfinished))
    : await commandNamed(core.getInput('command') || 'review');
  const verdict = await command(openJob(process.env));
  core.setOutput('verdict', verdict);
  process.exitCode = verdict === 'pass' ? 0 : 1;
} catch (error) {
  if (error instanceof Error) core.debug(String(error.stack));
  core.setOutput('verdict', 'fail');
  await writeFailure(adviceFor(error));
  process.exitCode = 2;
}
