import { hostname } from 'node:os';
import { CadastreError, messageOf } from '../base/errors.ts';
import { isAlive } from '../base/pids.ts';
import type { Cluster } from '../systems/kubernetes/cluster.ts';
import { ClusterError } from '../systems/kubernetes/cluster-error.ts';
import { type HeldLease, takeLease } from '../systems/kubernetes/lease.ts';
import type { ClusterGuard } from './cluster-guard.ts';
import type { Session } from './session.ts';

export interface ClusterLockOptions {
  /** The run's id. A run in check mode has none here, and takes no lock. */
  readonly run?: string;
  readonly onLost: (reason: string) => void;
}

const RETRY_MS = 1000;

/** Keeps runs from other machines away from the topology's cluster, from the moment there is one. */
export class ClusterLock {
  /** The topology's cluster, once it has answered, even if it could not be locked. */
  cluster: Cluster | undefined;
  readonly #session: Session;
  readonly #guard: ClusterGuard;
  readonly #holder: string | undefined;
  readonly #onLost: ClusterLockOptions['onLost'];
  #lease: HeldLease | undefined;
  #retry: NodeJS.Timeout | undefined;
  #hasWarned = false;
  #isReleased = false;
  /** Steps run side by side, and must not each take the lease. */
  #holding: Promise<void> | undefined;

  constructor(session: Session, guard: ClusterGuard, { run, onLost }: ClusterLockOptions) {
    const { USER, LOGNAME } = session.options.env;
    const machine = [USER ?? LOGNAME, hostname()].filter(Boolean).join('@');
    this.#session = session;
    this.#guard = guard;
    this.#holder = run && `${machine} (process ${process.pid}, run ${run})`;
    this.#onLost = onLost;
  }

  /**
   * Takes the lock if the topology's cluster answers, or makes sure that it is still held. It
   * refuses only if another run has it: a cluster that is down may be what this run repairs.
   */
  hold(): Promise<void> {
    this.#holding ??= this.#hold().finally(() => {
      this.#holding = undefined;
    });
    return this.#holding;
  }

  /** As `hold`, without waiting again for a cluster that has not passed the guard. */
  async keep(): Promise<void> {
    if (this.#lease || (this.#holder && this.#guard.passed)) await this.hold();
  }

  /**
   * Does without the lock during work that replaces the cluster's data, and the lease with it. The
   * lease is left to lapse, which keeps other runs out until the API server stops.
   */
  async suspend<T>(work: () => Promise<T>): Promise<T> {
    await this.#holding?.catch(() => {});
    clearTimeout(this.#retry);
    const former = this.#lease;
    this.#lease = undefined;
    await former?.abandon();
    const result = await work().catch(async (error: unknown) => {
      // The work may have left the cluster as it was, with this run's lease in it.
      await former?.release();
      throw error;
    });
    await this.hold();
    return result;
  }

  async release(): Promise<void> {
    this.#isReleased = true;
    clearTimeout(this.#retry);
    await this.#holding?.catch(() => {});
    await this.#lease?.release();
    this.#lease = undefined;
  }

  async #hold(): Promise<void> {
    if (this.#isReleased) return;
    clearTimeout(this.#retry);
    await this.#lease?.renew();
    this.#session.options.signal?.throwIfAborted();
    // Renewals also fail if bootstrap has made the cluster afresh, or has renewed the kubeconfig.
    if (this.#lease && !this.#lease.isFailing) return;
    try {
      this.cluster = await this.#guard.own();
      if (this.cluster && this.#holder) await this.#take(this.cluster, this.#holder);
    } catch (error) {
      if (!(error instanceof ClusterError)) throw error;
      if (this.#holder && !this.#lease) this.#goOnWithout(error);
    }
  }

  #goOnWithout({ failure, problem }: ClusterError): void {
    const isForbidden = failure.status === 403;
    const cause = isForbidden
      ? 'The kubeconfig may not get, create and update Leases in kube-system.'
      : problem;
    if (!this.#hasWarned) {
      this.#session.notice(
        `No lock is held in the cluster, so a run from another machine is not kept out. ${cause}`,
      );
    }
    this.#hasWarned = true;
    if (isForbidden || this.#isReleased) return;
    // Another run may be restarting the API server. This one must stop as soon as that shows.
    const stop = (error: unknown): void =>
      this.#onLost(error instanceof CadastreError ? error.problem : messageOf(error));
    this.#retry = setTimeout(() => this.hold().catch(stop), RETRY_MS).unref();
  }

  async #take(cluster: Cluster, holder: string): Promise<void> {
    const { signal } = this.#session.options;
    const former = this.#lease;
    this.#lease = await takeLease(cluster, { holder, seemsDead, onLost: this.#onLost, signal });
    await former?.abandon();
  }
}

/** It only seems so, because two machines can have one name. */
function seemsDead(holder: string): boolean {
  const [, host, pid] = /([^@ ]+) \(process (\d+),/.exec(holder) ?? [];
  return host === hostname() && !isAlive(Number(pid));
}
