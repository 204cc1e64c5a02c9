import { CadastreError } from '../base/errors.ts';
import type { Step } from '../model/steps/step.ts';
import { builtInPlaybook } from '../systems/ansible/playbook.ts';
import { type Cluster, connect } from '../systems/kubernetes/cluster.ts';
import {
  ClusterError,
  failureOf,
  isAboutCredentials,
} from '../systems/kubernetes/cluster-error.ts';
import {
  claimCluster,
  guardChange,
  guardRead,
  identify,
  readMarker,
} from '../systems/kubernetes/identity.ts';
import { requireKubeconfig } from '../systems/kubernetes/kubeconfig.ts';
import { known, type Reading, unknown } from '../systems/kubernetes/observation.ts';
import type { Session } from './session.ts';

const HASTY_MS = 10_000;

/** `claim` also accepts a cluster with no marker. */
export type Access = 'read' | 'change' | 'claim';

/**
 * The only way from a run to its cluster's API. It asks whose the cluster is each time, since a
 * context can be switched.
 */
export class ClusterGuard {
  /** The cluster that passed the last check, if it passed. */
  passed: Cluster | undefined;
  readonly #session: Session;
  readonly #access: Access;
  #fetching: Promise<string | undefined> | undefined;
  /** Why the last check could not be made. */
  #failure: ClusterError | undefined;

  constructor(session: Session, access: Access) {
    this.#session = session;
    this.#access = access;
  }

  /** The topology's cluster, or why it cannot be read. Another's is refused. */
  async look(): Promise<Reading<Cluster>> {
    const { kubeconfigs, site, options } = this.#session;
    const { exists, path, source } = kubeconfigs.choice;
    if (!exists) return unknown(`There is no kubeconfig at ${path}.`);
    const cluster = await connect(path, { env: options.env, signal: options.signal });
    const claim = this.#access === 'claim';
    const guarding =
      this.#access === 'read'
        ? guardRead(cluster, site.topology)
        : guardChange(cluster, site.topology, { claim });
    const failure = await guarding.then(
      () => undefined,
      (error: unknown) => (error instanceof ClusterError ? error : Promise.reject(error)),
    );
    this.#failure = failure;
    this.passed = failure ? undefined : cluster;
    kubeconfigs.environmentTrusted = source === 'environment' && !failure;
    return failure ? unknown(failure.problem) : known(cluster);
  }

  /**
   * Like `look`, but a missing kubeconfig is first fetched over SSH, since the cluster may exist
   * without one here. So is a fetched one that no longer gets in.
   */
  async reach(): Promise<Reading<Cluster>> {
    const { kubeconfigs, target } = this.#session;
    const bootstrap = target.steps.find(({ kind }) => kind === 'bootstrap');
    if (kubeconfigs.choice.exists) {
      const reading = await this.look();
      return (await this.#fetchIfTurnedAway()) ? this.look() : reading;
    }
    if (!bootstrap) requireKubeconfig(target.topology, kubeconfigs.sources);
    this.#fetching ??= bootstrap && this.#fetch(bootstrap);
    const problem = await this.#fetching;
    return problem
      ? unknown(`There is no kubeconfig, and none could be fetched over SSH. ${problem}`)
      : this.look();
  }

  async require(): Promise<Cluster> {
    const reading = await this.reach();
    if (reading.state === 'known') return reading.value;
    if (this.#failure && isAboutCredentials(this.#failure.failure)) throw this.#failure;
    throw new CadastreError(
      reading.reason,
      'Check that the cluster answers, or pass --kubeconfig.',
    );
  }

  /**
   * The cluster, if it carries the topology's marker. It refuses nothing, so a run whose steps leave
   * the cluster alone can ask too. Throws ClusterError if the topology's kubeconfig gives no answer.
   */
  async own(): Promise<Cluster | undefined> {
    const { kubeconfigs, site, options } = this.#session;
    const { exists, path, source } = kubeconfigs.choice;
    if (!exists) return undefined;
    try {
      const cluster = await connect(path, {
        env: options.env,
        signal: options.signal,
        timeoutMs: HASTY_MS,
      });
      const marker = await readMarker(cluster);
      const { name, target_kind } = site.topology;
      return marker?.name === name && marker.target_kind === target_kind ? cluster : undefined;
    } catch (error) {
      if (!(error instanceof CadastreError)) throw error;
      // An exported `KUBECONFIG` may have nothing to do with this topology.
      if (source === 'environment' && !kubeconfigs.environmentTrusted) return undefined;
      throw error instanceof ClusterError ? error : new ClusterError(error.problem, error.remedy);
    }
  }

  /**
   * Fetches the kubeconfig of a cluster that was installed from another machine, so that its lock
   * can be taken. What leads to no marked cluster is not kept: that install has yet to be finished.
   */
  async fetchIfInstalled(): Promise<void> {
    const { kubeconfigs, target } = this.#session;
    const bootstrap = target.steps.find(({ kind }) => kind === 'bootstrap');
    if (await this.#fetchIfTurnedAway()) await this.look();
    if (!bootstrap || kubeconfigs.choice.exists) return;
    this.#fetching ??= this.#fetch(bootstrap);
    if (await this.#fetching) {
      this.#session.notice('No kubeconfig could be fetched, so the cluster is not locked yet.');
    } else if (!(await this.own().catch((error) => void failureOf(error)))) {
      kubeconfigs.forget();
      this.#fetching = undefined;
    }
  }

  /**
   * A run that creates or destroys its cluster does not need an exported `KUBECONFIG`. If that leads
   * to another cluster, it is ignored.
   */
  async ignoreForeignKubeconfig(): Promise<void> {
    const { kubeconfigs, site, options } = this.#session;
    const { source, path } = kubeconfigs.choice;
    if (source !== 'environment') return;
    const identity = await connect(path, { env: options.env, signal: options.signal, retries: 0 })
      .then((cluster) => identify(cluster, site.topology))
      .catch(() => options.signal?.throwIfAborted());
    if (identity?.state === 'own' || (identity?.state === 'unmarked' && identity.recognised)) {
      return;
    }
    kubeconfigs.ignoreEnvironment();
    const message = `$KUBECONFIG does not lead to the cluster of ${site.topology.name}, so it is not used.`;
    this.#session.emit({ type: 'notice', message });
  }

  /**
   * Marks the cluster that `bootstrap` has just made, where a repository's own playbook left no
   * marker.
   */
  async markNewCluster(): Promise<void> {
    const { kubeconfigs, site, options } = this.#session;
    this.#fetching = undefined;
    const { exists, path } = kubeconfigs.choice;
    if (!exists) return;
    const cluster = await connect(path, { env: options.env, signal: options.signal });
    const identity = await identify(cluster, site.topology).catch((error: unknown) => {
      if (!(error instanceof ClusterError) || path === kubeconfigs.fetched) throw error;
      throw new CadastreError(
        error.problem,
        `If ${path} is out of date, replace it with ${kubeconfigs.fetched}.`,
      );
    });
    if (identity.state !== 'unmarked') return;
    // A hosted cluster shows no control node, and one behind NAT no declared address. The kubeconfig
    // that bootstrap itself wrote then vouches for it.
    const vouched = identity.claimable && (kubeconfigs.choiceIsFetched || this.#access === 'claim');
    if (identity.recognised || vouched) await claimCluster(cluster, site.topology);
  }

  /**
   * Whether there is a new kubeconfig to try. The cluster's certificates may have been renewed from
   * another machine, and a run that went on with the old one would hold no lock.
   */
  async #fetchIfTurnedAway(): Promise<boolean> {
    const { kubeconfigs, target } = this.#session;
    const bootstrap = target.steps.find(({ kind }) => kind === 'bootstrap');
    const isStale = this.#failure?.failure.status === 401 && kubeconfigs.choiceIsFetched;
    if (!bootstrap || !isStale) return false;
    this.#fetching ??= this.#fetch(bootstrap, 'The fetched kubeconfig no longer gets in');
    return (await this.#fetching) === undefined;
  }

  /** Fetches the administrator's kubeconfig over SSH, and returns why it could not. */
  async fetch(bootstrap: Step): Promise<string | undefined> {
    const session = this.#session;
    const fetch = () =>
      session.play(bootstrap, builtInPlaybook('fetch-kubeconfig'), { quiet: true });
    return (await session.kubeconfigs.renewing(fetch)).failure?.message;
  }

  #fetch(bootstrap: Step, why = 'There is no kubeconfig'): Promise<string | undefined> {
    this.#session.emit({
      type: 'notice',
      message: `${why}: fetching it over SSH.`,
    });
    return this.fetch(bootstrap);
  }
}
