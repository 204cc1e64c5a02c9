import { readTip } from '../../systems/github/tree.ts';
import { openRegistry } from '../registry/read.ts';
import { accidentThreads, recordThreads } from './accident-threads.ts';
import { ForcePushForbidden, Overtaken } from './branches.ts';
import { branchCorrections, mergedThreads } from './corrections.ts';
import { decide } from './decide.ts';
import type { DesiredThread } from './desired.ts';
import { driftThreads, unreadableThread } from './drift-threads.ts';
import { execute } from './execute.ts';
import { withoutForce } from './force-push.ts';
import type { GitHubWrite } from './github-write.ts';
import { type HealthClock, healthThread } from './health-thread.ts';
import type { Base, GitHubState, Site, Thread } from './state.ts';
import type { ClusterSurvey } from './survey.ts';

export interface PassOptions {
  /** The topologies whose removals a person has asked for. */
  readonly prune?: ReadonlySet<string>;
  /** Decide, and write nothing. */
  readonly dryRun?: boolean;
  /** Kept from pass to pass by a process that runs many. */
  readonly clock?: HealthClock;
  /** Ends the pass before its next write. */
  readonly signal?: AbortSignal;
  /** Told of each action once it is done, or in a dry run decided. */
  readonly onAction?: (topology: string, action: GitHubWrite) => void;
}

interface Surveyed {
  readonly topology: string;
  readonly survey: ClusterSurvey;
  /** The threads that are known to be older than the survey. */
  readonly older: ReadonlySet<number>;
}

/**
 * Brings one topology's pull requests and issues into line with a survey. Returns them as they then
 * are.
 */
export async function reconcile(
  site: Site,
  base: Base,
  before: GitHubState,
  { topology, survey, older }: Surveyed,
  { prune, dryRun, clock, signal, onAction }: PassOptions,
): Promise<readonly Thread[]> {
  const own = before.threads.filter(({ marker }) => marker.topology === topology);
  const threads = new Map(own.map((thread) => [thread.number, thread]));
  const state = (): GitHubState => ({ ...before, threads: [...threads.values()] });

  function bringAbout(desiredThreads: readonly DesiredThread[]): Promise<void> {
    return carryOut(decide({ topology, folder: site.folder }, state(), desiredThreads));
  }

  async function carryOut(actions: readonly GitHubWrite[]): Promise<void> {
    // Another replica may have opened the thread for drift that appeared after this survey, so
    // survey again before closing it.
    if (
      !dryRun &&
      actions.some((action) => action.type === 'close' && !older.has(action.thread.number))
    ) {
      throw new Overtaken('A pull request or an issue may be newer than the survey.');
    }
    // A proposal that was merged while the cluster was being read would otherwise be made a second
    // time.
    if (actions.length > 0 && (await readTip(site, base.branch)).commit !== base.commit) {
      throw new Overtaken(`${base.branch} has moved.`);
    }
    for (const action of actions) {
      signal?.throwIfAborted();
      const written = dryRun ? undefined : await execute(site, base, action).catch(replaceOutdated);
      if (written) threads.set(written.number, written);
      onAction?.(topology, action);
    }
  }

  async function replaceOutdated(error: unknown): Promise<never> {
    if (!(error instanceof ForcePushForbidden)) throw error;
    const outdated = state().threads.find(
      (thread) => thread.state === 'open' && thread.marker.branch === error.branch,
    );
    const actions = outdated ? withoutForce(outdated) : [];
    await carryOut(actions);
    const isClosed = actions.some(({ type }) => type === 'close');
    throw isClosed ? new Overtaken(`${error.branch} is replaced.`) : error;
  }

  const now = new Date();
  const firstSeen = clock?.observe(topology, survey, now);
  if (survey.state === 'unread') {
    await bringAbout([unreadableThread(topology, survey)]);
    return state().threads;
  }
  const { repository } = base;
  const context = {
    repository,
    registry: await openRegistry(repository),
    seen: survey,
    now,
  };
  await bringAbout([
    ...(await driftThreads(site, { ...context, state: state() }, prune?.has(topology) ?? false)),
    ...accidentThreads({ ...context, state: state() }),
    ...(await mergedThreads(site, { ...context, state: state() })),
    ...healthThread({ ...context, state: state() }, firstSeen),
    unreadableThread(topology, survey),
  ]);
  await carryOut(await branchCorrections(site, base.commit, { ...context, state: state() }));
  await bringAbout(await recordThreads({ ...context, state: state() }));
  return state().threads;
}
