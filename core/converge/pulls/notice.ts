// What a pull request is told.
import { digest } from '../../model/topology/fingerprint.ts';
import type { OpenPull } from '../../systems/github/pulls.ts';
import type { CommitStatus } from '../../systems/github/statuses.ts';
import { COMMENT_LIMIT, type PostedComment } from '../../systems/github/sticky-comment.ts';
import { impactMarkdown } from '../impact/markdown.ts';
import type { ImpactVerdict } from '../impact/report.ts';
import type { TopologyImpact } from './clusters.ts';

export interface Notice extends Pick<CommitStatus, 'state' | 'description'> {
  /** The comment is rewritten when this changes, and only then. */
  readonly id: string;
  readonly text: string;
}

const HEADING = '## Impact on the running workloads';
const ASK = '`/cadastre impact`';
const SCOPE =
  'This is advice. It covers what `up` would do to the nodes after the merge, including what is ' +
  'merged and not yet installed.';
const ROOM = COMMENT_LIMIT - 2000;

/** Worst first. */
const STATES: readonly (readonly [ImpactVerdict, Notice['state']])[] = [
  ['blocked', 'failure'],
  ['unknown', 'error'],
];

export const NO_CHANGE: Notice = {
  id: 'none',
  state: 'success',
  description: 'No watched topology changes.',
  text: `${HEADING}\n\nThis pull request no longer changes a watched topology.`,
};

export const OUTDATED: Notice = {
  id: 'outdated',
  state: 'pending',
  description: 'Someone with write access must ask for this commit.',
  text: `${HEADING}\n\nThe fork has new commits, so the earlier answer is withdrawn. Someone with write access can ask again with ${ASK}.`,
};

export function impactNotice(
  pull: OpenPull,
  impacts: readonly TopologyImpact[],
  time: Date,
): Notice {
  const share = Math.floor(ROOM / impacts.length) - 2;
  const sections = impacts.map(({ topology, report }) => impactMarkdown(topology, report, share));
  const verdicts = impacts.map(({ report }) => report.verdict);
  const upkeep = pull.fork
    ? `A fork is looked at only when someone with write access asks with ${ASK}.`
    : `It is rewritten only when the answer changes, and ${ASK} asks again.`;
  const footer = `This is how it looked at ${minuteOf(time)}, for commit ${pull.head}. ${upkeep}`;
  return {
    // A fork's answer holds for one commit.
    id: [digest(sections), ...(pull.fork ? [pull.head] : [])].join('@'),
    state: STATES.find(([verdict]) => verdicts.includes(verdict))?.[1] ?? 'success',
    description: verdictsOf(impacts),
    text: [HEADING, ...sections, '---', SCOPE, footer].join('\n\n'),
  };
}

/** `prod: blocked, lab: clear`. */
export function verdictsOf(impacts: readonly TopologyImpact[]): string {
  return impacts.map(({ topology, report }) => `${topology}: ${report.verdict}`).join(', ');
}

export function minuteOf(time: Date): string {
  return `${time.toISOString().slice(0, 16).replace('T', ' ')} UTC`;
}

export function commentText({ id, text }: Notice): string {
  return `<!-- ${id} -->\n${text}`;
}

/** The id of the notice that a comment holds. */
export function noticeIdOf({ text }: PostedComment): string | undefined {
  return /^<!-- (\S+) -->/.exec(text)?.[1];
}

/** Whether a fork's comment is about its present head, or is about no commit at all. */
export function stillHolds(posted: PostedComment, { head }: OpenPull): boolean {
  const id = noticeIdOf(posted);
  return id === NO_CHANGE.id || id?.endsWith(`@${head}`) === true;
}
