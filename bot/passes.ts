import type { Logger } from 'probot';
import { describeAction } from '../core/drift/proposals/github-write.ts';
import { HealthClock } from '../core/drift/proposals/health-thread.ts';
import { type PassOutcome, runPass } from '../core/drift/proposals/pass.ts';
import { problemsOf } from '../core/drift/proposals/summary.ts';
import type { Served } from './config.ts';
import { readOverview } from './dashboard/overview.ts';
import { dashboardText } from './dashboard/wording.ts';
import { failureFields } from './failure.ts';
import type { Installations } from './installations.ts';
import { PassQueue } from './queue.ts';

const REPOSITORIES_AT_ONCE = 8;
const RETRY_AFTER_MS = 60_000;

/**
 * Runs and logs the passes of every repository. A pass never rejects: its failures are among its
 * outcomes.
 */
export class Passes {
  readonly #installations: Installations;
  readonly #log: Logger;
  readonly #stopping = new AbortController();
  readonly #queue = new PassQueue(
    REPOSITORIES_AT_ONCE,
    (served: Served, prune: ReadonlySet<string>) => this.#run(served, prune),
  );
  /**
   * What was last logged of each repository's clusters, so that a lasting problem is logged once.
   */
  readonly #logged = new Map<Served, ReadonlySet<string>>();
  readonly #clocks = new Map<Served, HealthClock>();
  readonly #failing = new Set<Served>();

  constructor(installations: Installations, log: Logger) {
    this.#installations = installations;
    this.#log = log;
  }

  /** How many repositories' last pass failed. */
  get failing(): number {
    return this.#failing.size;
  }

  request(served: Served, prune: readonly string[] = []): Promise<PassOutcome[]> {
    return this.#queue.request(served, prune);
  }

  /** Lets each pass finish its current write. The next start does the rest of their work. */
  stop(): Promise<void> {
    this.#stopping.abort();
    return this.#queue.drained();
  }

  async #run(served: Served, prune: ReadonlySet<string>): Promise<PassOutcome[]> {
    if (served.watched.length === 0) return [];
    const log = this.#log.child({ repository: served.fullName });
    const start = performance.now();
    const outcomes = await this.#attempt(served, prune, log).catch((error: unknown) =>
      served.watched.map(({ topology }) => ({ topology, error })),
    );
    if (this.#stopping.signal.aborted) return outcomes;

    this.#logProblems(served, outcomes, log);
    const failed = outcomes.some((outcome) => 'error' in outcome);
    if (failed) this.#recover(served, prune);
    else this.#failing.delete(served);
    log.info({ failed, milliseconds: Math.round(performance.now() - start) }, 'Pass ended');
    return outcomes;
  }

  async #attempt(served: Served, prune: ReadonlySet<string>, log: Logger): Promise<PassOutcome[]> {
    const { signal } = this.#stopping;
    signal.throwIfAborted();
    const clock = this.#clocks.get(served) ?? new HealthClock();
    this.#clocks.set(served, clock);
    return runPass(await this.#installations.siteOf(served, log), served.watched, {
      prune,
      clock,
      signal,
      dashboard: async (site, base, outcomes) =>
        served.dashboard ? dashboardText(await readOverview(site, base, outcomes)) : undefined,
      onAction: (topology, action) =>
        log.info({ topology, action: describeAction(action) }, 'Wrote to GitHub'),
    });
  }

  /** A first failure is often temporary, so it is retried without waiting for the schedule. */
  #recover(served: Served, prune: ReadonlySet<string>): void {
    this.#installations.signOut(served);
    if (!this.#failing.has(served)) {
      setTimeout(() => this.request(served, [...prune]), RETRY_AFTER_MS).unref();
    }
    this.#failing.add(served);
  }

  #logProblems(served: Served, outcomes: readonly PassOutcome[], log: Logger): void {
    const problems = new Set<string>();
    for (const outcome of outcomes) {
      const { topology } = outcome;
      if ('error' in outcome) {
        log.error({ topology, ...failureFields(outcome.error) }, 'The pass failed');
      }
      for (const problem of 'survey' in outcome ? problemsOf(outcome.survey) : []) {
        const key = `${topology} ${problem}`;
        if (!this.#logged.get(served)?.has(key)) {
          log.warn({ topology, problem }, 'The cluster cannot be read');
        }
        problems.add(key);
      }
    }
    this.#logged.set(served, problems);
  }
}
