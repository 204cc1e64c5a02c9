import pLimit from 'p-limit';
import pRetry from 'p-retry';
import { Overtaken } from './branches.ts';
import { keepDashboard } from './dashboard-thread.ts';
import { type PassOptions, reconcile } from './reconcile.ts';
import {
  type Base,
  type GitHubState,
  readBase,
  readState,
  type Site,
  type Thread,
} from './state.ts';
import { type ClusterSurvey, survey, type Watched } from './survey.ts';

/** How a pass ended for one topology. */
export type PassOutcome =
  | { readonly topology: string; readonly survey: ClusterSurvey; readonly open: readonly Thread[] }
  | { readonly topology: string; readonly error: unknown };

export interface RunOptions extends PassOptions {
  /** Gives the dashboard's text, or undefined to close it. Without this, it is left as it is. */
  readonly dashboard?: (
    site: Site,
    base: Base,
    outcomes: readonly PassOutcome[],
  ) => Promise<string | undefined>;
}

const CLUSTERS_AT_ONCE = 4;
const RESTARTS = { retries: 4, minTimeout: 200, randomize: true };

/**
 * Compares some of a repository's topologies with their clusters, and brings its pull requests and
 * issues into line. It depends on nothing that an earlier pass left in memory. One topology's
 * failure does not stop the others.
 */
export async function runPass(
  site: Site,
  watched: readonly Watched[],
  options: RunOptions = {},
): Promise<PassOutcome[]> {
  const seen = new Set<number>();
  const outcomes = await pRetry(() => attempt(site, watched, seen, options), {
    ...RESTARTS,
    shouldRetry: (error) => error instanceof Overtaken,
  });
  site.cache.sweep();
  return outcomes;
}

/** `seen` gathers the numbers of the threads that the attempts have read. */
async function attempt(
  site: Site,
  watched: readonly Watched[],
  seen: Set<number>,
  options: RunOptions,
): Promise<PassOutcome[]> {
  const older = new Set(seen);
  const base = await readBase(site);
  const limit = pLimit(CLUSTERS_AT_ONCE);
  const surveyed = await Promise.all(
    watched.map((each) =>
      limit(() => survey(site, base, each, options.signal)).then(
        (found) => ({ topology: each.topology, survey: found }),
        (error: unknown) => ({ topology: each.topology, error }),
      ),
    ),
  );

  // Reading a cluster can be slow, and writes are rate-limited. So GitHub's state is read after the
  // cluster, and again after the writes.
  let state: GitHubState | undefined;
  const onAction: PassOptions['onAction'] = (topology, action) => {
    state = undefined;
    options.onAction?.(topology, action);
  };
  const outcomes: PassOutcome[] = [];
  for (const result of surveyed) {
    options.signal?.throwIfAborted();
    if ('error' in result) {
      outcomes.push(result);
      continue;
    }
    state ??= await readState(site, base);
    for (const { number } of state.threads) seen.add(number);
    try {
      const threads = await reconcile(
        site,
        base,
        state,
        { ...result, older },
        { ...options, onAction },
      );
      outcomes.push({ ...result, open: threads.filter((thread) => thread.state === 'open') });
    } catch (error) {
      if (error instanceof Overtaken) throw error;
      outcomes.push({ topology: result.topology, error });
    }
  }
  if (options.dashboard) {
    const text = await options.dashboard(site, base, outcomes);
    await keepDashboard(site, base, state ?? (await readState(site, base)), text, options);
  }
  return outcomes;
}
