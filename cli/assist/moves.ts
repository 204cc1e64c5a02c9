import type { Move } from '../../core/assist/suggestions.ts';
import { printable } from '../../core/text.ts';
import { adopt } from '../commands/adopt.ts';
import { discover } from '../commands/discover.ts';
import { doctor } from '../commands/doctor.ts';
import { generate } from '../commands/generate.ts';
import { init } from '../commands/init.ts';
import { refresh } from '../commands/refresh.ts';
import { scenarios, smoke } from '../commands/scenarios.ts';
import { up } from '../commands/up.ts';
import { askChoice, askText } from '../prompt.ts';
import type { ExitCode, Shell } from '../shell.ts';
import type { View } from './look.ts';

const STARTS = [
  { value: 'adopt', label: 'From my Ansible inventory' },
  { value: 'discover', label: 'From a running cluster' },
  { value: 'init', label: 'From nothing: a new cluster' },
] as const;

/** Runs the command that a move stands for, which asks for its own consent, and shows how to type it. */
export async function makeMove(shell: Shell, move: Move, view: View, kubeconfig?: string): Promise<ExitCode> {
  const { name, file } = view.entry;
  const cluster = kubeconfig && move.command !== 'generate' && `--kubeconfig ${printable(kubeconfig)}`;
  const announce = (...flags: (string | false | undefined)[]): void =>
    shell.note(['$ cadastre', move.command, name, ...flags, cluster].filter(Boolean).join(' '));
  if (move.command === 'up') {
    announce(move.to && `--to ${move.to}`, move.missing && '--missing', move.claim && '--claim');
    return up(shell, file, { ...move, kubeconfig });
  }
  if (move.command === 'scenarios') {
    const choices = view.scenarios.map((value) => ({ value }));
    const id = await askChoice(shell, 'Which scenario?', '--play', choices);
    announce(`--play ${id}`);
    return scenarios(shell, file, { play: [id], kubeconfig });
  }
  announce();
  if (move.command === 'generate') return generate(shell, [file], {});
  return { refresh, doctor, smoke }[move.command](shell, file, { kubeconfig });
}

/** Asks how to come by a first topology, and writes it. */
export async function firstTopology(shell: Shell, kubeconfig?: string): Promise<ExitCode> {
  const start = await askChoice(shell, 'There is no topology here. Where do we start?', 'a command', STARTS);
  if (start === 'init') return init(shell, undefined, {});
  const check = (answer: string): string | undefined => (answer.trim() === '' ? 'Give a path.' : undefined);
  const question = start === 'adopt' ? 'Where is the inventory?' : "Where is the cluster's kubeconfig?";
  const source = await askText(shell, question, 'a path', {
    check,
    fallback: start === 'adopt' ? undefined : kubeconfig,
  });
  const output = await askText(shell, 'Which file to write?', '-o', { check, fallback: 'topologies/prod.yaml' });
  return start === 'adopt' ? adopt(shell, [source], { output }) : discover(shell, { output, kubeconfig: source });
}
