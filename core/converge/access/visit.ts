import { type Access, ClusterGuard } from '../cluster-guard.ts';
import { HostGuard } from '../host-guard.ts';
import { Session, type SessionOptions } from '../session.ts';
import type { Target } from '../target.ts';

export interface Visit {
  readonly session: Session;
  readonly cluster: ClusterGuard;
  readonly hosts: HostGuard;
}

/**
 * Lends the guards of `up` to work that only lets a person in. It takes no lock, since people need
 * to get in most while a run is in trouble.
 */
export async function visit<T>(
  target: Target,
  access: Access,
  options: SessionOptions,
  work: (visit: Visit) => Promise<T>,
): Promise<T> {
  const session = new Session(target, options);
  try {
    const cluster = new ClusterGuard(session, access);
    return await work({ session, cluster, hosts: new HostGuard(session) });
  } finally {
    session.close();
  }
}
