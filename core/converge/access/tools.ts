// The environment in which `exec` runs someone's own tool.
import { writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Environment } from '../../base/environment.ts';
import { listOf } from '../../base/text.ts';
import { writeYaml } from '../../base/yaml/write.ts';
import { withoutHelmTarget, writeInventory } from '../../systems/ansible/playbook.ts';
import { operationStep, requireMachines } from '../operation.ts';
import type { SessionOptions } from '../session.ts';
import type { Target } from '../target.ts';
import { type Visit, visit } from './visit.ts';

/** Ansible's programs that log in to hosts. Asking the hosts first would slow every other tool. */
const LOGGING_IN = ['ansible', 'ansible-playbook', 'ansible-console'];

/** kubectl and Helm stop at a context that is not defined, and print its name. */
const NO_CLUSTER = {
  apiVersion: 'v1',
  kind: 'Config',
  'current-context': 'cadastre-could-not-check-the-cluster',
};

/**
 * Refuses another topology's cluster or hosts, and returns an environment that leads to this one's.
 * The files that it names are written in `folder`.
 */
export function toolEnvironment(
  target: Target,
  program: string,
  folder: string,
  options: SessionOptions,
): Promise<Environment> {
  return visit(target, 'read', options, async (guards) => {
    const { session } = guards;
    await requireMachines(session);
    if (LOGGING_IN.includes(basename(program))) await checkHosts(guards);
    const kubeconfig = await checkedKubeconfig(guards, folder);
    return {
      ...withoutHelmTarget(session.environmentFor(kubeconfig)),
      ANSIBLE_INVENTORY: writeInventory(folder, session.site.topology, target.config),
    };
  });
}

async function checkHosts({ session, hosts }: Visit): Promise<void> {
  const unread = await hosts.screenAll(operationStep(session.target, 'exec'));
  if (unread.length === 0) return;
  session.notice(`The marker of ${listOf(unread)} cannot be read, so it was not checked.`);
}

/** A tool may be run to mend a cluster that is down, so that is no reason to refuse. */
async function checkedKubeconfig({ session, cluster }: Visit, folder: string): Promise<string> {
  const { kubeconfigs, target } = session;
  const isFetchable = target.steps.some(({ kind }) => kind === 'bootstrap');
  const reading = await (isFetchable ? cluster.reach() : cluster.look());
  // The fetched one trusts only this cluster's authority, so it can lead to no other.
  if (reading.state === 'known' || kubeconfigs.choiceIsFetched) return kubeconfigs.choice.path;
  session.notice(`The command gets no cluster, since none could be checked. ${reading.reason}`);
  const path = join(folder, 'no-cluster.kubeconfig');
  writeFileSync(path, writeYaml(NO_CLUSTER));
  return path;
}
