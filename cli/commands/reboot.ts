import { count } from '../../core/base/text.ts';
import { impactOfRebooting } from '../../core/converge/impact/impact.ts';
import { prepareReboot } from '../../core/converge/reboot/reboot.ts';
import type { Proposal } from '../consent.ts';
import { showImpact } from '../impact.ts';
import { readOnly } from '../interrupt.ts';
import { type PerformOptions, performOperation } from '../perform.ts';
import { withProgress } from '../progress.ts';
import type { ExitCode, Shell } from '../shell.ts';
import { openTarget } from '../target.ts';

type RebootFlags = PerformOptions & { readonly ifNeeded?: boolean };

export async function reboot(
  shell: Shell,
  name: string | undefined,
  nodes: readonly string[],
  options: RebootFlags,
): Promise<ExitCode> {
  const { ifNeeded, kubeconfig } = options;
  const target = await openTarget(shell, name, options, 'changes');
  const { plan, lines, cluster, operation } = await withProgress(shell, (run) =>
    prepareReboot(target, { nodes, ifNeeded }, { ...run, env: shell.env, kubeconfig }),
  );
  const question = {
    text: `Reboot ${count(plan.turns.length, 'node')} of ${target.topology.name}?`,
    deed: 'reboot its nodes',
    async forecast(): Promise<void> {
      const due = plan.turns.flatMap(({ member, hasRebooted }) =>
        hasRebooted ? [] : member.nodeName,
      );
      const report = await readOnly(shell, (signal) =>
        impactOfRebooting(cluster.with({ signal }), target.topology, due),
      );
      showImpact(shell, report);
    },
  };
  const proposal: Proposal =
    lines.length > 0
      ? { details: lines.map((line, index) => [`Turn ${index + 1}`, line]), question }
      : { details: [['To reboot', 'nothing']] };
  return performOperation(shell, target, operation, proposal, options);
}
