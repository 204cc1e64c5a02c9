import { count, printable } from '../../core/base/text.ts';
import { previewGraph } from '../../core/converge/graph.ts';
import { nodePlanLines } from '../../core/converge/nodes/wording.ts';
import {
  type Preview,
  preview as previewOf,
  previewWithNodes,
} from '../../core/converge/preview.ts';
import { describeRuns } from '../../core/converge/step-runs.ts';
import type { Target } from '../../core/converge/target.ts';
import { activeNodes } from '../../core/model/topology/nodes.ts';
import { paragraphs, tableLines } from '../format.ts';
import { readOnly } from '../interrupt.ts';
import { showNotices } from '../progress.ts';
import type { ExitCode, Shell } from '../shell.ts';
import { openTarget, type TargetOptions } from '../target.ts';

export interface PreviewOptions extends TargetOptions {
  readonly to?: string;
  readonly missing?: boolean;
  readonly mermaid?: boolean;
}

export async function preview(
  shell: Shell,
  name: string | undefined,
  options: PreviewOptions,
): Promise<ExitCode> {
  const target = await openTarget(shell, name, options, 'reads');
  if (options.mermaid) {
    shell.print(previewGraph(await readPlan(shell, target, options)));
    return 0;
  }
  const { to, missing, kubeconfig } = options;
  const onEvent = showNotices(shell);
  const plan = await readOnly(shell, (signal) =>
    previewWithNodes(target, { to, missing }, { env: shell.env, kubeconfig, signal, onEvent }),
  );
  const { topology, fingerprint } = target;
  if (options.json) {
    shell.printJson({
      name: topology.name,
      target_kind: topology.target_kind,
      fingerprint,
      ...plan,
    });
  } else {
    const nodes = plan.steps.some(({ name }) => name === 'bootstrap') ? nodePlanLines(plan) : [];
    shell.print(printable(paragraphs([planLines(target, plan), runsLines(plan), nodes])));
  }
  return 0;
}

export function readPlan(
  shell: Shell,
  target: Target,
  { to, missing, kubeconfig }: PreviewOptions,
): Promise<Preview> {
  return readOnly(shell, (signal) =>
    previewOf(target, { to, missing }, { env: shell.env, kubeconfig, signal }),
  );
}

function planLines({ topology }: Target, { steps, server }: Preview): string[] {
  const { name, target_kind, layers } = topology;
  const wanted = `${count(activeNodes(topology).length, 'node')}, ${count(layers.length, 'layer')}`;
  const header = `${name} (${target_kind}): ${wanted}${server ? `, read from ${server}` : ''}`;
  if (steps.length === 0) return [header, 'There is no step to run.'];
  const rows = steps.map(({ name, state, action, reason = '' }, at) => {
    const repeated = reason !== '' && reason === steps[at - 1]?.reason;
    return [name, state, action, repeated ? 'As above.' : reason];
  });
  return [header, '', ...tableLines([['STEP', 'REAL', 'UP WOULD', 'WHY'], ...rows])];
}

function runsLines({ steps }: Preview): string[] {
  const lines = tableLines(steps.map(({ name, runs }) => [name, describeRuns(runs)]));
  return lines.length > 0 ? ['What each step runs:', ...lines.map((line) => `  ${line}`)] : [];
}
