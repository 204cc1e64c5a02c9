import type { Colors } from 'picocolors/types.js';
import { count } from '../core/base/text.ts';
import { forecastImpact, foundsCluster, mayChangeNodes } from '../core/converge/forecast.ts';
import {
  describeActions,
  type Impact,
  type ImpactReport,
  isBlocking,
  NOT_PREDICTED,
  type UnknownImpact,
} from '../core/converge/impact/report.ts';
import type { NodePlan } from '../core/converge/nodes/plan.ts';
import type { UpRequest } from '../core/converge/plan.ts';
import type { Target } from '../core/converge/target.ts';
import { paletteOf, sectionLines } from './format.ts';
import { readOnly } from './interrupt.ts';
import type { Shell } from './shell.ts';
import { fitted } from './wrap.ts';

/** Shows a report to someone who is about to be asked. */
export function showImpact(shell: Shell, report: ImpactReport): void {
  shell.note(fitted(impactLines(report, paletteOf(shell)).join('\n'), shell.columns));
}

/** `plan` is what the hosts said. A run that leaves them alone can still delete a claim. */
export async function showImpactOfUp(
  shell: Shell,
  target: Target,
  request: UpRequest,
  plan: NodePlan,
  kubeconfig: string | undefined,
): Promise<void> {
  if (foundsCluster(plan)) return;
  const { env } = shell;
  const changesNodes = mayChangeNodes(plan);
  const charts = { repository: target.repository, rendering: { env } };
  const { cluster, report } = await readOnly(shell, (signal) =>
    forecastImpact(target, request, { charts, changesNodes }, { env, kubeconfig, signal }),
  );
  // With no kubeconfig, only the hosts' plan is a sign that there is a cluster.
  if (cluster === 'no-kubeconfig' && !plan.actions?.length) return;
  if (changesNodes || report.verdict !== 'clear') showImpact(shell, report);
}

/** The impacts under their verdicts, each with its remedy, and a last line that sums them up. */
export function impactLines(report: ImpactReport, palette: Colors): string[] {
  const section = (heading: string, entries: readonly UnknownImpact[]): string[] =>
    sectionLines(heading, entries.map(describe), palette);
  return [
    ...section('Blocks the change:', report.impacts.filter(isBlocking)),
    ...section(
      'Disrupts:',
      report.impacts.filter((impact) => !isBlocking(impact)),
    ),
    ...section('Unknown:', report.unknown),
    conclusion(report, palette),
  ];
}

/** What would happen to the nodes, with a line for each action. */
export function actionLines({ actions }: ImpactReport, palette: Colors): string[] {
  return sectionLines('On the nodes:', describeActions(actions), palette);
}

function describe(entry: Impact | UnknownImpact): string {
  const kind = 'kind' in entry ? ` (${entry.kind})` : '';
  const error = 'error' in entry ? entry.error : '';
  return `${entry.subject}${kind}: ${entry.message} ${error} ${entry.remedy}`.replace(/\s+/g, ' ');
}

function conclusion(report: ImpactReport, palette: Colors): string {
  switch (report.verdict) {
    case 'blocked':
      return palette.red(`Blocked: ${count(report.impacts.filter(isBlocking).length, 'problem')}.`);
    case 'unknown':
      return palette.red('The impact is unknown: part of it could not be read or predicted.');
    case 'disruptive':
      return palette.yellow(`Disruptive: ${count(report.impacts.length, 'interruption')}.`);
    case 'clear':
      return `${palette.green('Clear.')} ${NOT_PREDICTED}`;
  }
}
