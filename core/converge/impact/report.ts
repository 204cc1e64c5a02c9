// What `cadastre impact` answers.
import { distinct, groupBy } from '../../base/lists.ts';
import { listOf } from '../../base/text.ts';

const MOST_NODES = 10;

/** Each kind of impact, with the verdict that it leads to. The ids are stable. */
export const IMPACT_VERDICTS = {
  quorum: 'blocked',
  'data-lost': 'blocked',
  'drain-blocked': 'blocked',
  'unmanaged-pod': 'blocked',
  'no-room': 'blocked',
  'removed-api': 'blocked',
  'version-skew': 'blocked',
  downtime: 'disruptive',
  'address-lost': 'disruptive',
} as const;

export type ImpactKind = keyof typeof IMPACT_VERDICTS;
export type ImpactVerdict = 'clear' | 'disruptive' | 'blocked' | 'unknown';

/** One consequence for one object. Its text comes from the cluster, and is to be treated as such. */
export interface Impact {
  readonly kind: ImpactKind;
  /** The first node whose change causes it. Null if no node's does. */
  readonly node: string | null;
  /** `Kind/namespace/name`, or `Kind/name`. */
  readonly subject: string;
  readonly message: string;
  readonly remedy: string;
  /** Every node whose change causes it, if there are several. */
  readonly nodes?: readonly string[];
}

/** Something that could not be read, or that is not modelled. */
export interface UnknownImpact {
  readonly subject: string;
  readonly message: string;
  readonly remedy: string;
  /** Set where the cluster or a chart could not be read, as opposed to what the model leaves open. */
  readonly unread?: true;
  /** Why a request failed. It can name a server or a path, so no pull request is shown it. */
  readonly error?: string;
}

export type ImpactActionKind =
  | 'forget'
  | 'join'
  | 'upgrade'
  | 'label'
  | 'taint'
  | 'uncordon'
  | 'drain'
  | 'retire'
  | 'reboot'
  | 'fail';

export interface ImpactAction {
  readonly action: ImpactActionKind;
  readonly node: string;
}

export interface ImpactReport {
  readonly verdict: ImpactVerdict;
  /** What would happen to the nodes, in order. */
  readonly actions: readonly ImpactAction[];
  /** Worst first. The same cluster gives the same list. */
  readonly impacts: readonly Impact[];
  readonly unknown: readonly UnknownImpact[];
}

/** Said beside every `clear`, so that it claims no more than was looked at. */
export const NOT_PREDICTED =
  'Not predicted: whether new pods start, what playbooks and changed settings do, and what a ' +
  'chart does besides deleting claims.';

export function isBlocking({ kind }: Impact): boolean {
  return IMPACT_VERDICTS[kind] === 'blocked';
}

/** What is unknown might block, so it outranks what only disrupts. */
function verdictOf(impacts: readonly Impact[], unknown: readonly UnknownImpact[]): ImpactVerdict {
  if (impacts.some(isBlocking)) return 'blocked';
  if (unknown.length > 0) return 'unknown';
  return impacts.length > 0 ? 'disruptive' : 'clear';
}

/** A part of a report. */
export type PartialReport = Partial<Pick<ImpactReport, 'impacts' | 'unknown'>>;

export function reportOf(
  actions: readonly ImpactAction[],
  parts: readonly PartialReport[],
): ImpactReport {
  const kinds = Object.keys(IMPACT_VERDICTS);
  const impacts = parts
    .flatMap(({ impacts = [] }) => impacts)
    .sort(bySubject)
    .sort((left, right) => kinds.indexOf(left.kind) - kinds.indexOf(right.kind));
  const unknown = distinct(parts.flatMap(({ unknown = [] }) => unknown)).sort(bySubject);
  return { verdict: verdictOf(impacts, unknown), actions, impacts, unknown };
}

/** The report for a question that could not be put to the cluster at all. */
export function unanswered(subject: string, message: string, remedy: string): ImpactReport {
  return reportOf([], [{ unknown: [{ subject, message, remedy, unread: true }] }]);
}

/** `retire node3 and node4`, for each action. */
export function describeActions(actions: readonly ImpactAction[]): string[] {
  return [...groupBy(actions, ({ action }) => [action])].map(
    ([action, group]) =>
      `${action} ${listOf(
        group.map(({ node }) => node),
        'and',
        MOST_NODES,
      )}`,
  );
}

function bySubject(left: UnknownImpact, right: UnknownImpact): number {
  return Number(left.subject > right.subject) - Number(left.subject < right.subject);
}
