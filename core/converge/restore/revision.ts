/** Far more writes than etcd can take, and still exact in a JavaScript number for millennia. */
const REVISIONS_PER_MS = 100;
/** The figure in etcd's guide to recovery. */
const USUAL_BUMP = 1_000_000_000;

/**
 * How much to add to a snapshot's revision, so that no client has seen a later one. Otherwise the
 * caches of controllers and kubelets would pass over the restored objects as old news.
 *
 * A fixed amount would fail the second time that a cluster is restored from one archive, so the new
 * revision is taken from the clock.
 */
export function revisionBump(revision: number, now: Date): number {
  const bump = now.getTime() * REVISIONS_PER_MS - revision;
  return bump > 0 ? bump : USUAL_BUMP;
}
