import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { requireOpen } from '../../core/adopt/sources.ts';
import { adopt } from '../commands/adopt.ts';
import { discover } from '../commands/discover.ts';
import { generate } from '../commands/generate.ts';
import { init } from '../commands/init.ts';
import { askChoice, askText, confirmChange } from '../prompt.ts';
import type { Shell } from '../shell.ts';

/** What the assistant is about. With no `name`, the repository's own choice of topology counts. */
export interface Subject {
  readonly name?: string;
  readonly kubeconfig?: string;
}

const STARTS = [
  { value: 'adopt', label: 'From my Ansible inventory' },
  { value: 'discover', label: 'From a running cluster' },
  { value: 'init', label: 'From nothing: a new cluster' },
] as const;

/** Asks how to come by a first topology, and writes it. */
export async function firstTopology(shell: Shell, kubeconfig?: string): Promise<Subject> {
  const start = await askChoice(shell, 'There is no topology here. Where do we start?', 'a command', STARTS);
  if (start === 'init') {
    await init(shell, undefined, {});
    return { kubeconfig };
  }
  const source =
    start === 'adopt'
      ? await askPath(shell, 'Where is the inventory?')
      : await askPath(shell, "Where is the cluster's kubeconfig?", kubeconfig);
  if (start === 'adopt') requireOpen(resolve(shell.cwd, source));
  const output = await askPath(shell, 'Which file to write?', 'topologies/prod.yaml');
  await (start === 'adopt' ? adopt(shell, [source], { output }) : discover(shell, { output, kubeconfig: source }));
  if (start === 'adopt') await finishAdoption(shell, output);
  return { name: output, kubeconfig: start === 'adopt' ? kubeconfig : source };
}

/** The two commands that `adopt` names as the next. */
async function finishAdoption(shell: Shell, file: string): Promise<void> {
  if (!(await confirmChange(shell, 'Generate its inventory, and set up the workflows?', false))) return;
  await generate(shell, [file], {});
  await init(shell, undefined, {});
}

async function askPath(shell: Shell, question: string, fallback?: string): Promise<string> {
  const check = (answer: string): string | undefined => (/^\s*-?\s*$/.test(answer) ? 'Give a path.' : undefined);
  const answer = await askText(shell, question, 'a path', { check, fallback });
  // No shell has read this answer.
  return answer.trim().replace(/^~(?=\/)/, () => shell.env.HOME ?? homedir());
}
