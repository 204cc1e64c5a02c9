import { CadastreError } from '../../base/errors.ts';
import { type Base, BRANCH_PREFIX, readBase, type Site } from '../../drift/proposals/state.ts';
import type { Watched } from '../../drift/proposals/survey.ts';
import { type OpenPull, openPulls } from '../../systems/github/pulls.ts';
import { changedTopologies } from './changes.ts';
import { type ReadOptions, type TopologyImpact, WatchedClusters } from './clusters.ts';
import { impactNotice, NO_CHANGE, type Notice, OUTDATED, stillHolds } from './notice.ts';
import { type ImpactThread, type Published, publish, readThread } from './thread.ts';

export interface ImpactPassOptions extends ReadOptions {
  /** The default branch, if the caller has read it. */
  readonly base?: Base;
  /** The numbers of the pull requests to look at. Left out, every open one. */
  readonly only?: ReadonlySet<number>;
  /** When someone with write access asked, by the pull request's number. */
  readonly asked?: ReadonlyMap<number, string>;
  /**
   * What earlier passes found to need no word, which this pass keeps up to date. It spares the
   * requests for those pull requests until they or the default branch move.
   */
  readonly quiet?: Map<number, string>;
  /** Sets the comment and the status apart from those of a pass over other topologies. */
  readonly scope?: string;
  readonly dryRun?: boolean;
}

export interface PullAnswer {
  readonly pull: OpenPull;
  /** One for each watched topology that it changes. */
  readonly impacts: readonly TopologyImpact[];
  readonly published?: Published;
}

export type PullOutcome = PullAnswer | { readonly pull: OpenPull; readonly error: unknown };

export interface ImpactPass {
  readonly outcomes: readonly PullOutcome[];
  /** Why a topology's cluster could not be read. For the log alone. */
  readonly problems: ReadonlyMap<string, string>;
}

interface Pass extends ImpactPassOptions {
  readonly site: Site;
  readonly base: Base;
  readonly names: readonly string[];
  /** Whether the default branch has every watched topology. */
  readonly isComplete: boolean;
  readonly clusters: WatchedClusters;
}

/**
 * Tells each open pull request what merging and installing it would do to the watched clusters.
 * One pull request's failure does not stop the others.
 */
export async function runImpactPass(
  site: Site,
  watched: readonly Watched[],
  options: ImpactPassOptions = {},
): Promise<ImpactPass> {
  const { only, quiet, signal } = options;
  const open = new Map((await openPulls(site)).map((pull) => [pull.number, pull]));
  for (const number of quiet?.keys() ?? []) if (!open.has(number)) quiet?.delete(number);
  const pulls = [...open.values()].filter(({ number }) => only?.has(number) ?? true);
  if (pulls.length === 0) return { outcomes: [], problems: new Map() };

  const base = options.base ?? (await readBase(site));
  const names = watched
    .map(({ topology }) => topology)
    .filter((name) => base.repository.topologies.get(name)?.example === false);
  const clusters = new WatchedClusters(site, base, watched, options);
  const isComplete = names.length === watched.length;
  const pass = { ...options, site, base, names, clusters, isComplete };
  const outcomes: PullOutcome[] = [];
  for (const pull of pulls) {
    signal?.throwIfAborted();
    outcomes.push(await lookAt(pass, pull).catch((error: unknown) => ({ pull, error })));
  }
  return { outcomes, problems: clusters.problems };
}

async function lookAt(pass: Pass, pull: OpenPull): Promise<PullAnswer> {
  const askedAt = pass.asked?.get(pull.number);
  const version = [pull.head, pull.baseBranch, pass.base.commit].join(' ');
  if (!askedAt && pass.quiet?.get(pull.number) === version) return { pull, impacts: [] };
  if (askedAt) refuseLaterPush(pull, askedAt);

  const mayLook = !pull.fork || askedAt !== undefined;
  const impacts = mayLook ? await impactsOf(pass, pull) : [];
  // An interrupted reading is no answer.
  pass.signal?.throwIfAborted();
  if (pass.dryRun) return { pull, impacts };

  const thread = await readThread(pass.site, pull, pass.scope);
  const notice = mayLook ? noticeFor(pass, thread, impacts) : withdrawal(thread);
  const published = notice && (await publish(thread, notice));
  if (impacts.length === 0) pass.quiet?.set(pull.number, version);
  else pass.quiet?.delete(pull.number);
  return { pull, impacts, published };
}

/** A comment's event names no commit, and what the person read is what they asked about. */
function refuseLaterPush({ fork }: OpenPull, askedAt: string): void {
  if (fork?.pushedAt && Date.parse(fork.pushedAt) > Date.parse(askedAt)) {
    throw new CadastreError('The fork was pushed to after you asked.', 'Read it, and ask again.');
  }
}

async function impactsOf(pass: Pass, pull: OpenPull): Promise<TopologyImpact[]> {
  const { site, base, names, clusters } = pass;
  if (pull.baseBranch !== base.branch) return [];
  const changed = await changedTopologies({ site, base, names }, pull.head);
  const impacts: TopologyImpact[] = [];
  for (const each of changed) impacts.push(await clusters.impactOf(each));
  return impacts;
}

function noticeFor(
  { asked, isComplete }: Pass,
  { pull, posted }: ImpactThread,
  impacts: readonly TopologyImpact[],
): Notice | undefined {
  const isFirst = posted.length === 0;
  // A mistake on the default branch can hide a topology, which is no reason to withdraw a warning.
  if (impacts.length === 0) return isFirst || !isComplete ? undefined : NO_CHANGE;
  // A proposal writes down what already runs, so it is told only if that would still have an effect.
  const isProposal = pull.isByBot && pull.headBranch.startsWith(BRANCH_PREFIX);
  const isHarmless = impacts.every(({ report }) => report.impacts.length === 0);
  if (isProposal && isHarmless && isFirst && !asked?.has(pull.number)) return undefined;
  return impactNotice(pull, impacts, new Date());
}

/** A fork's answer must not pass for one about commits that nobody has asked about. */
function withdrawal({ pull, posted: [first] }: ImpactThread): Notice | undefined {
  return first && !stillHolds(first, pull) ? OUTDATED : undefined;
}
