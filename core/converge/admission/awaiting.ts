// The comment that tells a merged pull request which topologies await an install.
import { firstLines, markdownCode, markdownText } from '../../base/markdown/escape.ts';
import type { Topology } from '../../model/topology/topology.ts';
import type { Convergence } from '../../runs/convergence.ts';
import { describeLeftOut } from '../../runs/wording.ts';
import { COMMENT_LIMIT } from '../../systems/github/sticky-comment.ts';
import type { Standing } from './standing.ts';

/** A topology that a pull request changed. */
export interface Reached extends Standing {
  /** Whether its last converged commit is that of the merge, or a later one. */
  readonly hasRunSince: boolean;
  /** Whether its install was asked for just now. */
  readonly isStarted: boolean;
}

const CUT = '\n\nThe list is cut short.';

export function awaitingMarkdown(reached: readonly Reached[], commit: string): string {
  const waiting = reached.filter(awaits);
  const heading = waiting.length > 0 ? 'Merged, and not yet installed' : 'No install is awaited';
  const lines = [...waiting, ...reached.filter((each) => !awaits(each))].map(
    (each) => `- ${markdownCode(each.name)} ${stateOf(each)}`,
  );
  const text = [`## ${heading}`, '', `With the default branch at ${commit}:`, '', ...lines].join(
    '\n',
  );
  const fitted = firstLines(text, COMMENT_LIMIT - CUT.length);
  return fitted === text ? text : fitted + CUT;
}

function awaits({ convergence, hasRunSince }: Reached): boolean {
  if (convergence?.state === 'converged') return false;
  return !(hasRunSince && convergence && isOnlyOvertaken(convergence));
}

/** Whether the cluster still has just what its last converged commit has, and later merges differ. */
function isOnlyOvertaken(convergence: Convergence): boolean {
  const { state, restored, diverged, unread, ran_from, edited, changes = [] } = convergence;
  // A run can be made with an older Cadastre than the one that its commit has.
  const hasOtherRelease = changes.some(({ what }) => what === 'cadastre');
  const doubts = [restored, diverged, unread, ran_from, edited, hasOtherRelease];
  return state === 'behind' && !doubts.some(Boolean);
}

function convergedText({ left_out, unverified }: Convergence): string {
  const verdict = `is converged${unverified ? ', as far as its record tells' : ''}.`;
  if (!left_out) return verdict;
  return `${verdict} That run left out ${markdownText(describeLeftOut(left_out))}.`;
}

function stateOf(reached: Reached): string {
  const { topology, convergence, precedences, isStarted, startsItself } = reached;
  if (convergence?.state === 'converged') return convergedText(convergence);
  if (!awaits(reached)) return 'was installed after this merge, and is behind later changes.';
  if (!topology) return '**cannot be installed,** because it has errors.';
  if (isStarted) return '**awaits its install,** which has been asked for.';

  const comment = `comment ${markdownCode(installComment(topology))}.`;
  const held = precedences.find(({ hold }) => hold);
  if (held?.hold) {
    const then = startsItself
      ? 'After that, its install starts by itself.'
      : `After that, ${comment}`;
    return `**waits for ${markdownCode(held.name)}.** ${markdownText(held.hold.problem)} ${then}`;
  }
  return `**awaits an install.** ${startsItself ? 'Unless one is under way' : 'To start it'}, ${comment}`;
}

/** The comment that installs a topology. */
function installComment({ name, target_kind }: Topology): string {
  return `/cadastre install ${name}${target_kind === 'prod' ? ` --confirm ${name}` : ''}`;
}
