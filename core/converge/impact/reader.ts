import { RELEASE_NAME, RELEASE_NAMESPACE } from '../../drift/objects/live.ts';
import type { Cluster, Query } from '../../systems/kubernetes/cluster.ts';
import { ClusterError } from '../../systems/kubernetes/cluster-error.ts';
import { BUILT_IN_KINDS, type KubeObject, type ObjectOf } from '../../systems/kubernetes/kinds.ts';
import type { UnknownImpact } from './report.ts';

const FORBIDDEN = 403;

/** Reads a cluster. What it cannot read is undefined, and is noted in `unknown`. */
export class Reader {
  readonly cluster: Cluster;
  readonly unknown: UnknownImpact[] = [];

  constructor(cluster: Cluster) {
    this.cluster = cluster;
  }

  /** What `pick` takes from each object of a kind. */
  list<Kind extends string, T>(
    query: Query<Kind>,
    pick: (object: ObjectOf<Kind>) => T,
  ): Promise<T[] | undefined> {
    const resource = BUILT_IN_KINDS.get(query.kind)?.plural ?? `${query.kind.toLowerCase()}s`;
    return this.attempt(resource, `list ${resource}`, this.cluster.listAs(query, pick));
  }

  /** `right` is what a role must allow for the request, such as `get /metrics`. */
  async attempt<T>(subject: string, right: string, request: Promise<T>): Promise<T | undefined> {
    try {
      return await request;
    } catch (error) {
      if (!(error instanceof ClusterError)) throw error;
      const refusal = {
        message: `This user lacks the right to ${right}.`,
        remedy: "Apply this release's templates/kubernetes/reader.yaml, which grants it.",
      };
      const failure = {
        message: `The request to ${right} failed.`,
        remedy: 'Check the API server, and ask again.',
        error: error.problem,
      };
      const reason = error.failure.status === FORBIDDEN ? refusal : failure;
      this.unknown.push({ subject, ...reason, unread: true });
      return undefined;
    }
  }
}

/** `namespace/name` of the Helm release that holds an object. */
export function releaseOf({ metadata: { annotations = {} } }: KubeObject): string | undefined {
  const name = annotations[RELEASE_NAME];
  return name && `${annotations[RELEASE_NAMESPACE]}/${name}`;
}

/** The release that deletes an object once its chart no longer has it. */
export function prunerOf(object: KubeObject): string | undefined {
  const isKept = object.metadata.annotations?.['helm.sh/resource-policy'] === 'keep';
  return isKept ? undefined : releaseOf(object);
}
