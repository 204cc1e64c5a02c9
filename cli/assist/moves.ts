import { printable } from '../../core/base/text.ts';
import type { Move } from '../../core/setup/assist/suggestions.ts';
import { access } from '../commands/access.ts';
import { backup } from '../commands/backup.ts';
import { doctor } from '../commands/doctor.ts';
import { generate } from '../commands/generate.ts';
import { impact } from '../commands/impact.ts';
import { reboot } from '../commands/reboot.ts';
import { refresh } from '../commands/refresh.ts';
import { scenarios, smoke } from '../commands/scenarios.ts';
import { up } from '../commands/up.ts';
import { askChoice, askText } from '../prompt.ts';
import type { ExitCode, Shell } from '../shell.ts';
import type { View } from './look.ts';

/**
 * Runs the command that a move stands for, which asks for its own consent, and shows how to type
 * it.
 */
export async function makeMove(
  shell: Shell,
  move: Move,
  view: View,
  kubeconfig?: string,
): Promise<ExitCode> {
  const { name, file } = view.entry;
  const cluster =
    kubeconfig && move.command !== 'generate' && `--kubeconfig ${printable(kubeconfig)}`;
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
  if (move.command === 'backup') {
    const recipient = await askText(shell, 'Which age public key can open it?', '--recipient');
    const fallback = `${name}.tar.gz.age`;
    const output = await askText(shell, 'Which file to write?', '--output', { fallback });
    announce(`-o ${printable(output)}`, `--recipient ${printable(recipient)}`);
    return backup(shell, file, { output, recipient: [recipient], kubeconfig });
  }
  if (move.command === 'reboot') {
    announce('--if-needed');
    return reboot(shell, file, [], { ifNeeded: true, kubeconfig });
  }
  announce();
  if (move.command === 'generate') return generate(shell, [file], {});
  return { refresh, doctor, smoke, impact, access }[move.command](shell, file, { kubeconfig });
}
