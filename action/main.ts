import * as core from '@actions/core';
import { CadastreError, messageOf } from '../core/errors.ts';
import { statusOf } from '../core/github/api.ts';
import { quote, suggest } from '../core/text.ts';
import { type Command, openJob } from './job.ts';
import { adviceFor, writeFailure } from './report.ts';

const COMMANDS = new Map<string, () => Promise<Command>>([
  ['refresh', async () => (await import('./refresh/command.ts')).refresh],
  ['review', async () => (await import('./review/command.ts')).review],
]);

async function commandNamed(name: string): Promise<Command> {
  const load = COMMANDS.get(name.toLowerCase());
  if (!load) throw new CadastreError(`There is no command ${quote(name)}.`, suggest(name, [...COMMANDS.keys()]));
  return load();
}

try {
  const command = await commandNamed(core.getInput('command') || 'review');
  const verdict = await command(openJob(process.env));
  core.setOutput('verdict', verdict);
  process.exitCode = verdict === 'pass' ? 0 : 1;
} catch (error) {
  if (error instanceof Error) core.debug(String(error.stack));
  core.setOutput('verdict', 'fail');
  await writeFailure(statusOf(error) ? adviceFor(error) : messageOf(error));
  process.exitCode = 2;
}
