import type { Logger } from 'probot';
import { type ImpactPass, type PullOutcome, runImpactPass } from '../core/converge/pulls/pass.ts';
import { ObjectCache } from '../core/systems/github/objects.ts';
import type { Served } from './config.ts';
import { failureFields } from './failure.ts';
import type { Installations } from './installations.ts';
import { PassQueue } from './queue.ts';

/** A reason to look at one pull request or, with no number, at all of them. */
export interface ImpactRequest {
  readonly pull?: number;
  /** When someone with write access asked. */
  readonly askedAt?: string;
}

/** What is kept of a repository from pass to pass. It only saves requests and lines of the log. */
interface RepositoryState {
  readonly cache: ObjectCache;
  readonly quiet: Map<number, string>;
  lacksStatuses: boolean;
}

/** A pass holds every pod of a cluster in memory. */
const REPOSITORIES_AT_ONCE = 2;

/** Runs and logs the passes that tell pull requests their impact. A pass never rejects. */
export class Impacts {
  readonly #installations: Installations;
  readonly #log: Logger;
  readonly #stopping = new AbortController();
  readonly #queue = new PassQueue(
    REPOSITORIES_AT_ONCE,
    (served: Served, requests: ReadonlySet<ImpactRequest>) => this.#run(served, [...requests]),
  );
  readonly #states = new Map<Served, RepositoryState>();

  constructor(installations: Installations, log: Logger) {
    this.#installations = installations;
    this.#log = log;
  }

  /** Undefined if the whole pass failed. */
  request(
    served: Served,
    request: ImpactRequest = {},
  ): Promise<readonly PullOutcome[] | undefined> {
    return this.#queue.request(served, [request]);
  }

  stop(): Promise<void> {
    this.#stopping.abort();
    return this.#queue.drained();
  }

  async #run(
    served: Served,
    requests: readonly ImpactRequest[],
  ): Promise<readonly PullOutcome[] | undefined> {
    if (served.watched.length === 0) return [];
    const log = this.#log.child({ repository: served.fullName });
    const state = this.#stateOf(served);
    try {
      const pass = await this.#attempt(served, requests, state, log);
      logPass(pass, state, log);
      return pass.outcomes;
    } catch (error) {
      if (this.#stopping.signal.aborted) return undefined;
      this.#installations.signOut(served);
      log.error({ failed: true, ...failureFields(error) }, 'Impact pass ended');
      return undefined;
    }
  }

  async #attempt(
    served: Served,
    requests: readonly ImpactRequest[],
    { cache, quiet }: RepositoryState,
    log: Logger,
  ): Promise<ImpactPass> {
    const { signal } = this.#stopping;
    signal.throwIfAborted();
    const site = { ...(await this.#installations.siteOf(served, log)), cache };
    const isWhole = requests.some(({ pull }) => pull === undefined);
    const pass = await runImpactPass(site, served.watched, {
      only: isWhole ? undefined : new Set(requests.flatMap(({ pull }) => pull ?? [])),
      asked: new Map(
        requests.flatMap(({ pull, askedAt }) => (pull && askedAt ? [[pull, askedAt]] : [])),
      ),
      quiet,
      signal,
    });
    if (isWhole) cache.sweep();
    return pass;
  }

  #stateOf(served: Served): RepositoryState {
    const state = this.#states.get(served) ?? {
      cache: new ObjectCache(),
      quiet: new Map(),
      lacksStatuses: false,
    };
    this.#states.set(served, state);
    return state;
  }
}

function logPass({ outcomes, problems }: ImpactPass, state: RepositoryState, log: Logger): void {
  for (const [topology, problem] of problems) {
    log.warn({ topology, problem }, 'The impact is unknown');
  }
  for (const outcome of outcomes) {
    const pull = outcome.pull.number;
    if ('error' in outcome) {
      log.error({ pull, ...failureFields(outcome.error) }, 'The impact was not told');
    } else if (outcome.published) {
      const { comment, status } = outcome.published;
      if (comment !== 'unchanged' || status === 'set') {
        log.info({ pull, comment, commitStatus: status }, 'Told the impact');
      }
      if (status === 'forbidden' && !state.lacksStatuses) {
        log.warn('The impact gets no status. Give the App the permission "statuses: write"');
      }
      state.lacksStatuses = status === 'forbidden';
    }
  }
  log.info({ failed: outcomes.some((outcome) => 'error' in outcome) }, 'Impact pass ended');
}
