// The answer of `access`: each layer's addresses, and how to log in.
import type { Entrance } from '../../model/steps/layers/entrance.ts';
import type { Cluster } from '../../systems/kubernetes/cluster.ts';
import { orUnknown } from '../../systems/kubernetes/cluster-error.ts';
import { known } from '../../systems/kubernetes/observation.ts';
import type { SessionOptions } from '../session.ts';
import type { Target } from '../target.ts';
import { type Addresses, readAddresses, type ServiceAddress, servingLayers } from './addresses.ts';
import { visit } from './visit.ts';

export interface Login {
  /** A sentence. It never holds the password. */
  readonly how: string;
  readonly user?: string;
  /** The Secret that holds the password, as `NAMESPACE/NAME`. */
  readonly secret?: string;
  /** Only where it was asked for. */
  readonly password?: string;
  /** Why a password that was asked for is not there. */
  readonly problem?: string;
}

export interface ServiceAccess extends Omit<ServiceAddress, 'entrance'> {
  readonly title?: string;
  readonly login?: Login;
}

export interface AccessReport extends Omit<Addresses, 'services'> {
  readonly server: string;
  readonly services: readonly ServiceAccess[];
}

export interface AccessRequest {
  /** Without it, no Secret is read. */
  readonly passwords?: boolean;
  /** Only these steps, by name. */
  readonly steps?: readonly string[];
}

export function readAccess(
  target: Target,
  { passwords = false, steps }: AccessRequest,
  options: SessionOptions,
): Promise<AccessReport> {
  const layers = servingLayers(target.steps).filter(({ name }) => steps?.includes(name) ?? true);
  return visit(target, 'read', options, async ({ cluster: guard }) => {
    const cluster = await guard.require();
    const addresses = await readAddresses(cluster, target.topology, layers);
    const services = addresses.services.map(async ({ entrance, ...address }) => ({
      ...address,
      title: entrance?.title,
      login: entrance && (await loginTo(entrance, passwords ? cluster : undefined)),
    }));
    return { ...addresses, server: cluster.server, services: await Promise.all(services) };
  });
}

/** With a `cluster`, it reads the password there. */
async function loginTo({ namespace, login }: Entrance, cluster?: Cluster): Promise<Login> {
  if (typeof login === 'string') return { how: login };
  const secret = `${namespace}/${login.secret}`;
  const as = (user: string): Login => ({
    how: `Log in as ${user}, with the password in the Secret ${secret}.`,
    user,
    secret,
  });
  if (!cluster) return as(login.user);

  const asking = cluster.get({ kind: 'Secret', namespace, name: login.secret });
  const found = await orUnknown(asking.then(known));
  if (found.state === 'unknown') return { ...as(login.user), problem: found.reason };
  const decoded = (key = ''): string =>
    Buffer.from(found.value?.data?.[key] ?? '', 'base64').toString();
  const password = decoded(login.passwordKey);
  if (password) return { ...as(decoded(login.userKey) || login.user), password };
  const problem = `The Secret ${secret} is gone, or has no ${login.passwordKey}. The password was probably changed.`;
  return { ...as(login.user), problem };
}
