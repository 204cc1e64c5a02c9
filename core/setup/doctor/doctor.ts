import { targetOf } from '../../converge/target.ts';
import { errorsOf } from '../../model/repository/repository.ts';
import type { Checkout } from '../../model/repository/select.ts';
import type { TopologyFile } from '../../model/repository/topology-file.ts';
import { type Check, skipped } from './check.ts';
import { checkCluster } from './cluster.ts';
import { checkHosts } from './hosts.ts';
import { checkRepository } from './repository.ts';
import { checkTools, type Surroundings } from './tools.ts';

export interface DoctorOptions extends Surroundings {
  readonly kubeconfig?: string;
  /** Contacts neither the nodes nor the cluster. */
  readonly offline?: boolean;
}

/** Checks everything that `up` needs in order to reach a topology's cluster. It changes nothing. */
export async function examine(
  checkout: Checkout,
  entry: TopologyFile | undefined,
  options: DoctorOptions,
): Promise<Check[]> {
  const topology = entry && errorsOf(checkout, entry).length === 0 ? entry.topology : undefined;
  const target = topology && targetOf(checkout, topology);
  const tools = await checkTools(target, options);
  const local = [...(await checkRepository(checkout, options.env)), ...tools];
  const neither = (reason: string): Check[] => [
    ...local,
    skipped('nodes', reason),
    skipped('cluster', reason),
  ];
  if (!target) return neither('No valid topology is chosen.');
  if (options.offline) return neither('Not tried, because of --offline.');

  const { kubeconfig: option, cwd, env, signal } = options;
  const lacking = tools.find(
    ({ name, status }) => ['ansible-playbook', 'ssh'].includes(name) && status !== 'ok',
  );
  const skipReason = entry?.example
    ? "An example's addresses are not tried."
    : lacking && `Not tried without ${lacking.name}.`;
  const [hosts, cluster] = await Promise.all([
    skipReason ? [skipped('nodes', skipReason)] : checkHosts(target, options),
    checkCluster(target.topology, { option, cwd, env, root: checkout.root }, signal),
  ]);
  return [...local, ...hosts, ...cluster];
}
