import { randomBytes } from 'node:crypto';
import type { Environment } from '../../base/environment.ts';
import { environmentSecrets, type Mask, secretMask } from '../../base/findings/secrets.ts';
import type { SessionOptions } from '../../converge/session.ts';
import type { Target } from '../../converge/target.ts';
import { runSecrets } from '../../model/repository/secrets.ts';
import type { StepCatalog } from '../../model/steps/catalog.ts';
import { tidyName } from '../../model/topology/names.ts';
import type { Topology } from '../../model/topology/topology.ts';
import type { Cluster, Manifest } from '../../systems/kubernetes/cluster.ts';
import { failureOf } from '../../systems/kubernetes/cluster-error.ts';
import { describeRef, type ObjectRef } from '../../systems/kubernetes/kinds.ts';
import { type Assessment, READY } from '../../systems/kubernetes/readiness/assessment.ts';
import { diagnosisLines } from '../../systems/kubernetes/readiness/diagnosis.ts';
import { assessRemoval, gate } from '../../systems/kubernetes/readiness/gates.ts';
import { fail } from './outcome.ts';

/** Where scenarios are played. */
export interface Venue {
  readonly cluster: Cluster;
  readonly topology: Topology;
  /** The repository's root, and the environment, for its scripts. */
  readonly root: string;
  readonly env: Environment;
  /** What no result may show, beside the secrets of the topology and the environment. */
  readonly secrets?: readonly string[];
  /** A BusyBox image for the pods that scenarios run. */
  readonly image?: string;
  /** Replaces each scenario's own timeout. */
  readonly timeoutMs?: number;
  /** Ends the scenario in progress, which still cleans up. */
  readonly signal?: AbortSignal;
  /** Only in a proof: the bench, and how to act on its hosts. */
  readonly proof?: { readonly target: Target; readonly options: SessionOptions };
}

type Probe = (cluster: Cluster) => Promise<Assessment>;

const SCENARIO_LABEL = 'cadastre/scenario';
const CLEAN_UP_MS = 180_000;

/**
 * What one scenario acts through. It keeps the scenario's deadline, and the list of what must be
 * undone.
 */
export class Stage {
  readonly venue: Venue;
  /** The repository's steps. */
  readonly catalog: StepCatalog;
  readonly cluster: Cluster;
  readonly topology: Topology;
  /** The scenario's own namespace. It exists once `open` has run. */
  readonly namespace: string;
  readonly image: string;
  readonly mask: Mask;
  readonly #deadline: number;
  readonly #undoings: { readonly what: string; readonly probe: Probe }[] = [];

  constructor(venue: Venue, catalog: StepCatalog, id: string, timeoutMs: number) {
    const { cluster, topology, signal, image } = venue;
    this.venue = venue;
    this.catalog = catalog;
    this.mask = secretMask([
      ...(venue.secrets ?? []),
      ...runSecrets(topology, []),
      ...environmentSecrets(venue.env),
    ]);
    this.cluster = cluster.with({ signal });
    this.topology = topology;
    this.namespace = `cadastre-${tidyName(id.slice(0, 40))}-${token().slice(0, 6)}`;
    this.image =
      image ??
      `${topology.kubernetes.air_gap?.image_repository ?? 'docker.io/library'}/busybox:1.37`;
    this.#deadline = performance.now() + timeoutMs;
  }

  get remainingMs(): number {
    return Math.max(0, this.#deadline - performance.now());
  }

  /** Makes the scenario's namespace. Without a Pod Security level, the cluster's default holds. */
  async open(level?: 'privileged' | 'baseline'): Promise<void> {
    const namespace = { kind: 'Namespace', name: this.namespace };
    const labels = { [SCENARIO_LABEL]: 'true', 'pod-security.kubernetes.io/enforce': level };
    this.#undoings.push({
      what: `delete the namespace ${this.namespace}`,
      probe: removal(namespace),
    });
    await this.#createUndoable({ kind: 'Namespace', metadata: { name: this.namespace, labels } });
    // No pod is admitted until this account exists, and its controller may be slower than the first
    // pod.
    await this.create({ kind: 'ServiceAccount', metadata: { name: 'default' } }).catch((error) => {
      if (failureOf(error).reason !== 'AlreadyExists') throw error;
    });
  }

  /** Creates an object in the scenario's namespace. */
  async create<Kind extends string>(
    manifest: Manifest<Kind>,
    options?: { dryRun: boolean },
  ): Promise<ObjectRef<Kind>> {
    const { namespace } = this;
    await this.cluster.create(
      { ...manifest, metadata: { ...manifest.metadata, namespace } },
      options,
    );
    return { kind: manifest.kind, namespace, name: manifest.metadata.name };
  }

  /**
   * Creates an object in a layer's namespace, where the layer looks for it. The scenario's namespace
   * owns it, so that deleting that namespace removes it even if Cadastre was killed.
   */
  async createIn<Kind extends string>(
    namespace: string,
    manifest: Manifest<Kind>,
  ): Promise<ObjectRef<Kind>> {
    const owner = { apiVersion: 'v1', kind: 'Namespace', name: this.namespace };
    const { metadata } = (await this.cluster.get(owner)) ?? fail(`${this.namespace} is gone`);
    const { apiVersion, kind } = manifest;
    // Named after the scenario's namespace, it cannot be an object that was there before.
    const name = `${this.namespace}-${manifest.metadata.name}`;
    const ref = { apiVersion, kind, namespace, name };
    const ownerReferences = [{ ...owner, uid: metadata.uid }];
    this.#undoings.push({ what: `delete ${describeRef(ref)}`, probe: removal(ref) });
    await this.#createUndoable({
      ...manifest,
      metadata: { ...manifest.metadata, namespace, name, ownerReferences },
    });
    return ref;
  }

  /**
   * Fails the scenario if the cluster reports a failure, or at the deadline. `what` completes
   * "waiting for".
   */
  async waitFor(what: string, probe: Probe): Promise<void> {
    const result = await gate(
      this.venue.cluster,
      { timeoutMs: this.remainingMs, signal: this.venue.signal },
      probe,
    );
    if (result.outcome === 'passed') return;
    const ending = result.outcome === 'failed' ? 'gave up' : 'timed out';
    fail(
      `${ending} waiting for ${what}: ${result.message}`,
      diagnosisLines(result.diagnosis).slice(1),
    );
  }

  /** Deletes an object, and sees it gone. */
  remove(ref: ObjectRef): Promise<void> {
    return this.waitFor(`${ref.name} to go`, removal(ref));
  }

  /** Registers the undoing of a change outside the namespace. Call it before making the change. */
  defer(what: string, undo: (cluster: Cluster) => Promise<unknown>): void {
    this.#undoings.push({ what, probe: (cluster) => undo(cluster).then(() => READY) });
  }

  /**
   * Undoes every change, the last one first, and retries while the API is down. Returns what is
   * left for a person to do.
   */
  async cleanUp(): Promise<string[]> {
    const left: string[] = [];
    for (const { what, probe } of this.#undoings.splice(0).reverse()) {
      const result = await gate(this.venue.cluster, { timeoutMs: CLEAN_UP_MS }, probe);
      if (result.outcome !== 'passed') left.push(`could not ${what}: ${result.message}`);
    }
    return left;
  }

  /** Creates the object that the last undoing removes. */
  async #createUndoable(manifest: Manifest): Promise<void> {
    await this.cluster.create(manifest).catch((error) => {
      // A refused request created nothing, and the cleanup would be refused too.
      if ([401, 403].includes(failureOf(error).status ?? 0)) this.#undoings.pop();
      throw error;
    });
  }
}

/** A text that nothing in the cluster holds by chance. */
export function token(): string {
  return randomBytes(12).toString('hex');
}

function removal(ref: ObjectRef): Probe {
  let asked = false;
  return async (cluster) => {
    if (!asked) await cluster.delete(ref);
    asked = true;
    return assessRemoval(cluster, ref);
  };
}
