import { untickedSince } from './checklist.ts';
import type { GitHubWrite } from './github-write.ts';
import type { Thread } from './state.ts';

const RULE =
  'A rule of this repository forbids force pushes to this branch, so I cannot update it.';
const REMEDY = 'Exempt the branches `cadastre/**/*` from that rule, apart from `cadastre/runs`.';

/**
 * What to do with a pull request that is out of date and cannot be rebuilt. A new one takes its
 * place, unless that would lose what a person has chosen: an unticked item, or a prune. A commit on
 * top would not do, since the earlier ones would land too and count as once accepted.
 */
export function withoutForce(thread: Thread): GitHubWrite[] {
  const { kind, unticked = [] } = thread.marker;
  if (kind === 'prune' || unticked.length + untickedSince(thread).length > 0) {
    const text = `${RULE} **It is out of date, so do not merge it.** ${REMEDY}`;
    return [{ type: 'comment', thread, key: 'outdated', text }];
  }
  const text = `${RULE} A new pull request takes its place. ${REMEDY}`;
  return [
    { type: 'comment', thread, key: 'withdrawn', text },
    { type: 'close', thread },
  ];
}
