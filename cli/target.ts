import { type Target, targetOf } from '../core/converge/target.ts';
import { chooseTopology, openCheckout, requireValid } from '../core/repository/select.ts';
import { printable } from '../core/text.ts';
import type { Shell } from './shell.ts';

export interface TargetOptions {
  readonly bench?: boolean;
  readonly kubeconfig?: string;
  readonly json?: boolean;
}

/** The target of a converging command. Only one that `reads` may fall back on a topology that nobody named. */
export async function openTarget(
  shell: Shell,
  name: string | undefined,
  { bench }: TargetOptions,
  purpose: 'reads' | 'changes',
): Promise<Target> {
  const checkout = await openCheckout(shell.cwd);
  const entry = chooseTopology(checkout, name, purpose === 'reads' ? shell.note : undefined);
  const target = targetOf(checkout, requireValid(checkout, entry).topology, { bench });
  for (const omission of target.omissions) shell.note(printable(omission));
  return target;
}

/** The arguments that name a target again. */
export function targetArguments({ benchOf, topology }: Target): string {
  return benchOf ? `${benchOf} --bench` : topology.name;
}
