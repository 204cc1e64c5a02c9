import { firstLines, markdownCode, markdownText } from '../../base/markdown/escape.ts';
import {
  describeActions,
  IMPACT_VERDICTS,
  type Impact,
  type ImpactReport,
  type ImpactVerdict,
  isBlocking,
  NOT_PREDICTED,
  type UnknownImpact,
} from './report.ts';

const VERDICT_ICONS: Readonly<Record<ImpactVerdict, string>> = {
  clear: '🟢',
  disruptive: '🟠',
  unknown: '❔',
  blocked: '🔴',
};

const CUT = '\n\nCut to fit. `cadastre impact` shows everything.';

/** One topology's report, in at most `limit` characters. What may block comes first. */
export function impactMarkdown(topology: string, report: ImpactReport, limit: number): string {
  const { verdict, actions, impacts, unknown } = report;
  const items = [
    ...impacts.filter(isBlocking).map(impactItem),
    ...unknown.map(unknownItem),
    ...impacts.filter((impact) => !isBlocking(impact)).map(impactItem),
  ];
  const text = [
    `### ${VERDICT_ICONS[verdict]} ${markdownCode(topology)}: ${verdict}`,
    actions.length > 0 && `On the nodes: ${markdownText(describeActions(actions).join('; '))}.`,
    items.join('\n'),
    verdict === 'clear' && `No running workload would be affected. ${NOT_PREDICTED}`,
  ]
    .filter(Boolean)
    .join('\n\n');
  return text.length <= limit ? text : firstLines(text, limit - CUT.length) + CUT;
}

function impactItem(impact: Impact): string {
  return item(VERDICT_ICONS[IMPACT_VERDICTS[impact.kind]], impact.kind, impact);
}

function unknownItem(unknown: UnknownImpact): string {
  return item(VERDICT_ICONS.unknown, 'unknown', unknown);
}

function item(icon: string, kind: string, { subject, message, remedy }: UnknownImpact): string {
  const finding = `${markdownCode(subject)}: ${markdownText(message)}`;
  return `- ${icon} **${kind}** ${finding}<br>${markdownText(remedy)}`;
}
