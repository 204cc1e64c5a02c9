import { CadastreError } from '../../base/errors.ts';
import type { Base, Site } from '../../drift/proposals/state.ts';
import type { Watched } from '../../drift/proposals/survey.ts';
import type { RenderOptions } from '../../review/pairs.ts';
import { connect } from '../../systems/kubernetes/cluster.ts';
import { guardRead } from '../../systems/kubernetes/identity.ts';
import { impactOfConverging } from '../impact/impact.ts';
import { type ImpactReport, unanswered } from '../impact/report.ts';
import type { ChangedTopology } from './changes.ts';

/** The impact of a pull request on one topology's cluster. */
export interface TopologyImpact {
  readonly topology: string;
  readonly report: ImpactReport;
}

export interface ReadOptions {
  /** Left out, Helm is not run. */
  readonly rendering?: RenderOptions;
  readonly signal?: AbortSignal;
}

/** Asks the watched clusters, during one pass. A topology's own `kubeconfig` key is never used. */
export class WatchedClusters {
  /**
   * Why a topology's cluster could not be read. For the log alone: it can quote a path of this
   * machine, or a credential plugin.
   */
  readonly problems = new Map<string, string>();
  readonly #unreachable = new Set<string>();
  readonly #site: Site;
  readonly #base: Base;
  readonly #kubeconfigs: ReadonlyMap<string, string>;
  readonly #options: ReadOptions;

  constructor(site: Site, base: Base, watched: readonly Watched[], options: ReadOptions) {
    this.#site = site;
    this.#base = base;
    this.#kubeconfigs = new Map(watched.map(({ topology, kubeconfig }) => [topology, kubeconfig]));
    this.#options = options;
  }

  async impactOf(changed: ChangedTopology): Promise<TopologyImpact> {
    return { topology: changed.name, report: await this.#reportOn(changed) };
  }

  async #reportOn(changed: ChangedTopology): Promise<ImpactReport> {
    const { name } = changed;
    if ('obstacle' in changed) {
      return unanswered(`Topology/${name}`, changed.obstacle.problem, changed.obstacle.remedy);
    }
    const unread = unanswered(
      `Cluster/${name}`,
      "It cannot be read, or is not this topology's.",
      'The log says why.',
    );
    // One time-out is enough for all the pull requests of a pass.
    if (this.#unreachable.has(name)) return unread;

    const { topology, repository, changedSteps } = changed;
    const { rendering = {}, signal } = this.#options;
    const charts = { repository, base: this.#base.repository, rendering, changedSteps };
    try {
      const options = { env: this.#site.env, signal };
      const cluster = await connect(this.#kubeconfigs.get(name) ?? '', options);
      // The default branch says which cluster is the topology's, so a pull request cannot.
      await guardRead(cluster, this.#base.repository.topologies.get(name)?.draft ?? topology);
      const { catalog } = repository.config;
      const report = await impactOfConverging(cluster, topology, catalog, { charts });
      const failure = report.unknown.find(({ error }) => error)?.error;
      if (failure) this.problems.set(name, failure);
      return report;
    } catch (error) {
      if (!(error instanceof CadastreError)) throw error;
      this.problems.set(name, error.message);
      this.#unreachable.add(name);
      return unread;
    }
  }
}
