import type { Cluster } from '../../systems/kubernetes/cluster.ts';
import { ClusterError } from '../../systems/kubernetes/cluster-error.ts';
import { type KubeObject, type ObjectRef, subjectOf } from '../../systems/kubernetes/kinds.ts';

export interface ReleaseRef {
  readonly name: string;
  readonly namespace: string;
}

/** The objects of one kind by their subjects, or why they could not be listed. */
type Listing = ReadonlyMap<string, KubeObject> | ClusterError;

export const MANAGED_BY = 'app.kubernetes.io/managed-by';
export const RELEASE_NAME = 'meta.helm.sh/release-name';
export const RELEASE_NAMESPACE = 'meta.helm.sh/release-namespace';

export function isAnnotatedFor({ metadata }: KubeObject, release: ReleaseRef): boolean {
  const { annotations = {} } = metadata;
  return (
    annotations[RELEASE_NAME] === release.name &&
    annotations[RELEASE_NAMESPACE] === release.namespace
  );
}

/** The live objects of some releases, read with one list for each kind. */
export class LiveObjects {
  readonly #listings: ReadonlyMap<string, Listing>;

  private constructor(listings: ReadonlyMap<string, Listing>) {
    this.#listings = listings;
  }

  /** A kind that cannot be listed is among `failures`, and does not hide the others. */
  static async read(
    cluster: Cluster,
    releases: readonly ReleaseRef[],
    refs: readonly ObjectRef[],
  ): Promise<LiveObjects> {
    const byType = new Map<string, [ObjectRef, ...ObjectRef[]]>();
    for (const ref of refs) {
      if (!byType.get(typeOf(ref))?.push(ref)) byType.set(typeOf(ref), [ref]);
    }
    const listings = [...byType].map(
      async ([type, ofType]) => [type, await listKind(cluster, releases, ofType)] as const,
    );
    return new LiveObjects(new Map(await Promise.all(listings)));
  }

  /** By `Kind.group`. */
  get failures(): [string, ClusterError][] {
    return [...this.#listings].flatMap(([type, listing]) =>
      listing instanceof ClusterError ? [[type, listing]] : [],
    );
  }

  wasRead(ref: ObjectRef): boolean {
    return this.#listings.get(typeOf(ref)) instanceof Map;
  }

  /** Undefined if the object is absent. Throws if its kind could not be listed. */
  get(ref: ObjectRef): KubeObject | undefined {
    const listing = this.#listings.get(typeOf(ref));
    if (listing instanceof ClusterError) throw listing;
    return listing?.get(subjectOf(ref.kind, ref));
  }

  /** All that say they belong to a release, whether or not they were asked for, by subject. */
  annotatedFor(release: ReleaseRef): [string, KubeObject][] {
    return [...this.#listings.values()]
      .flatMap((listing) => (listing instanceof ClusterError ? [] : [...listing]))
      .filter(([, object]) => isAnnotatedFor(object, release));
  }
}

function typeOf({ apiVersion = '', kind }: ObjectRef): string {
  return [kind, ...apiVersion.split('/').slice(0, -1)].join('.');
}

async function listKind(
  cluster: Cluster,
  releases: readonly ReleaseRef[],
  refs: readonly [ObjectRef, ...ObjectRef[]],
): Promise<Listing> {
  const [{ apiVersion, kind }] = refs;
  const wanted = new Set(refs.map((ref) => subjectOf(kind, ref)));
  const found = new Map<string, KubeObject>();
  const keep = (object: KubeObject): void => {
    const subject = subjectOf(kind, object.metadata);
    if (wanted.has(subject) || releases.some((release) => isAnnotatedFor(object, release))) {
      found.set(subject, object);
    }
  };
  const list = (among: readonly ObjectRef[], labelSelector?: string): Promise<unknown> => {
    const [namespace, ...others] = new Set(among.map((ref) => ref.namespace));
    const scope = others.length === 0 ? namespace : undefined;
    return cluster.listAs({ apiVersion, kind, namespace: scope, labelSelector }, keep);
  };
  try {
    await list(refs, `${MANAGED_BY}=Helm`);
    // An object that is not among these may only have lost its label.
    const missing = refs.filter((ref) => !found.has(subjectOf(kind, ref)));
    if (missing.length > 0) await list(missing);
    return found;
  } catch (error) {
    if (error instanceof ClusterError) return error;
    throw error;
  }
}
