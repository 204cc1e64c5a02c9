import * as z from 'zod/mini';
import type { Environment } from '../../base/environment.ts';
import { parseJson } from '../../base/json.ts';
import { type Credentials, loadCredentials } from './api/credentials.ts';
import { findResource, pathOf } from './api/resources.ts';
import { type ApiRequest, type RequestLimits, send } from './api/transport.ts';
import { ClusterError, failureOf } from './cluster-error.ts';
import {
  type Collection,
  describeRef,
  type ObjectOf,
  type ObjectRef,
  type Resource,
} from './kinds.ts';

export interface Query<Kind extends string> extends Collection<Kind> {
  readonly labelSelector?: string;
  readonly fieldSelector?: string;
}

export interface Manifest<Kind extends string = string> {
  readonly apiVersion?: string;
  readonly kind: Kind;
  readonly metadata: {
    readonly name: string;
    readonly namespace?: string;
    readonly [field: string]: unknown;
  };
  readonly [field: string]: unknown;
}

export interface ConnectOptions extends Partial<RequestLimits> {
  /** It may name a proxy, and a credential plugin runs with it. */
  readonly env: Environment;
}

const PAGE_SIZE = '500';
const Named = z.looseObject({ metadata: z.looseObject({ name: z.string() }) });
const Page = z.object({
  metadata: z.object({ continue: z.optional(z.string()) }),
  items: z.array(Named),
});

/**
 * Reads the kubeconfig, and sends nothing yet. `identity.ts` checks that it is the right cluster.
 */
export async function connect(
  kubeconfig: string,
  { env = {}, ...limits }: ConnectOptions = { env: {} },
): Promise<Cluster> {
  return new Cluster(kubeconfig, await loadCredentials(kubeconfig, env), {
    timeoutMs: 20_000,
    retries: 4,
    ...limits,
  });
}

/**
 * One cluster's API. A request that fails throws ClusterError; only the server's own "not found"
 * means absent.
 */
export class Cluster {
  readonly kubeconfig: string;
  readonly server: string;
  readonly #credentials: Credentials;
  readonly #limits: RequestLimits;

  constructor(kubeconfig: string, credentials: Credentials, limits: RequestLimits) {
    this.kubeconfig = kubeconfig;
    this.server = credentials.server;
    this.#credentials = credentials;
    this.#limits = limits;
  }

  /** The same cluster, with another time-out, number of retries or abort signal. */
  with(limits: Partial<RequestLimits>): Cluster {
    return new Cluster(this.kubeconfig, this.#credentials, { ...this.#limits, ...limits });
  }

  text(request: ApiRequest): Promise<string> {
    return send(this.#credentials, request, this.#limits);
  }

  async json<T>(request: ApiRequest, schema: z.ZodMiniType<T>): Promise<T> {
    const answer = schema.safeParse(parseJson(await this.text(request)));
    if (answer.success) return answer.data;
    const problem = `${this.server} answered ${request.path} with something that Kubernetes would not.`;
    throw new ClusterError(problem, 'Check the server in the kubeconfig, and any proxy before it.');
  }

  async get<Kind extends string>(ref: ObjectRef<Kind>): Promise<ObjectOf<Kind> | undefined> {
    const resource = await this.#find(ref);
    return resource && unlessMissing(this.#object<Kind>({ path: objectPath(resource, ref) }));
  }

  list<Kind extends string>(query: Query<Kind>): Promise<ObjectOf<Kind>[]> {
    return this.listAs(query, (object) => object);
  }

  /**
   * Keeps only what `pick` takes from each object, so that a long list holds one page in memory at
   * a time.
   */
  async listAs<Kind extends string, T>(
    query: Query<Kind>,
    pick: (object: ObjectOf<Kind>) => T,
  ): Promise<T[]> {
    const resource = await this.#find(query);
    if (!resource) return [];
    const { namespace, labelSelector, fieldSelector } = query;
    const path = pathOf(resource, namespace);
    const readAll = async (): Promise<T[]> => {
      const picked: T[] = [];
      let next: string | undefined;
      do {
        const paging = { limit: PAGE_SIZE, continue: next };
        const page = await this.json(
          { path, query: { labelSelector, fieldSelector, ...paging } },
          Page,
        );
        picked.push(...page.items.map((item) => pick(typed<Kind>(item))));
        next = page.metadata.continue;
      } while (next);
      return picked;
    };
    // 410: etcd has compacted the snapshot that the pages came from.
    return readAll().catch((error) =>
      failureOf(error).status === 410 ? readAll() : Promise.reject(error),
    );
  }

  async create<Kind extends string>(
    manifest: Manifest<Kind>,
    { dryRun = false } = {},
  ): Promise<ObjectOf<Kind>> {
    const { apiVersion, kind, metadata } = manifest;
    const resource = await this.#require({ apiVersion, kind });
    return this.#object<Kind>({
      method: 'POST',
      path: pathOf(resource, metadata.namespace),
      query: { dryRun: dryRun ? 'All' : undefined },
      body: { ...manifest, apiVersion: resource.apiVersion },
    });
  }

  /** Applies a JSON merge patch, in which null deletes a field. */
  async patch<Kind extends string>(
    ref: ObjectRef<Kind>,
    body: object,
    part?: 'status' | 'approval',
  ): Promise<ObjectOf<Kind>> {
    const path = `${objectPath(await this.#require(ref), ref)}${part ? `/${part}` : ''}`;
    return this.#object<Kind>({
      method: 'PATCH',
      path,
      body,
      contentType: 'application/merge-patch+json',
    });
  }

  /**
   * Asks for the deletion and does not wait for it. An object that is already gone is no failure.
   */
  async delete(ref: ObjectRef, gracePeriodSeconds?: number): Promise<void> {
    const resource = await this.#find(ref);
    const body = { propagationPolicy: 'Background', gracePeriodSeconds };
    if (resource) {
      await unlessMissing(this.text({ method: 'DELETE', path: objectPath(resource, ref), body }));
    }
  }

  async #object<Kind extends string>(request: ApiRequest): Promise<ObjectOf<Kind>> {
    return typed<Kind>(await this.json(request, Named));
  }

  #find(collection: Collection): Promise<Resource | undefined> {
    return findResource((path, schema) => this.json({ path }, schema), collection);
  }

  async #require(collection: Collection): Promise<Resource> {
    const resource = await this.#find(collection);
    if (resource) return resource;
    throw new ClusterError(
      `The cluster has no kind ${collection.kind}.`,
      'Install what defines it first.',
    );
  }
}

/** The API server holds each object to its kind's schema, so it is not checked again here. */
function typed<Kind extends string>(object: object): ObjectOf<Kind> {
  return object as ObjectOf<Kind>;
}

function objectPath(resource: Resource, ref: ObjectRef): string {
  if (resource.namespaced && !ref.namespace) {
    throw new ClusterError(
      `${describeRef(ref)} has no namespace, and its kind needs one.`,
      'Give it a namespace.',
    );
  }
  return pathOf(resource, ref.namespace, ref.name);
}

function unlessMissing<T>(request: Promise<T>): Promise<T | undefined> {
  return request.catch((error) =>
    failureOf(error).reason === 'NotFound' ? undefined : Promise.reject(error),
  );
}
