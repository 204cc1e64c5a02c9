import type { V1PodSpec, V1SecurityContext } from '@kubernetes/client-node';
import { listOf } from '../../../base/text.ts';
import { hardeningParts } from '../../../model/topology/hardening.ts';
import { ClusterError } from '../../../systems/kubernetes/cluster-error.ts';
import { fail } from '../outcome.ts';
import { podSpec, shellContainer } from '../pods.ts';
import type { Scenario } from '../scenario.ts';
import type { Stage } from '../stage.ts';

export const POD_SECURITY: Scenario = {
  id: 'pod-security',
  type: 'security',
  description: 'Pod Security admission refuses a privileged pod',
  async play(stage) {
    const place = await openGuarded(stage);
    if (await admits(stage, podWith(stage, { privileged: true }))) {
      fail(`${place} admits a privileged pod`);
    }
    return `${place} admits a plain pod, and refuses a privileged one`;
  },
};

export const POD_ESCAPE: Scenario = {
  id: 'pod-escape',
  type: 'security',
  description: 'Admission refuses each kind of pod that could get out to its node',
  offensive: true,
  addedLater: true,
  async play(stage) {
    const place = await openGuarded(stage);
    const ways = waysOut(stage);
    const admitted: string[] = [];
    for (const [way, spec] of Object.entries(ways)) {
      if (await admits(stage, spec)) admitted.push(way);
    }
    if (admitted.length > 0) fail(`${place} admits a pod with ${listOf(admitted, 'or')}`);
    return `${place} refuses a pod with ${listOf(Object.keys(ways), 'or')}`;
  },
};

/** Each differs from a plain pod in one way, so that a refusal is for that one. */
function waysOut(stage: Stage): Record<string, V1PodSpec> {
  const plain = podSpec(shellContainer(stage, 'true'));
  const nodeRoot = { name: 'host', hostPath: { path: '/' } };
  return {
    hostPath: { ...plain, volumes: [...(plain.volumes ?? []), nodeRoot] },
    hostPID: { ...plain, hostPID: true },
    hostIPC: { ...plain, hostIPC: true },
    hostNetwork: { ...plain, hostNetwork: true },
    SYS_ADMIN: podWith(stage, { capabilities: { add: ['SYS_ADMIN'] } }),
    privileged: podWith(stage, { privileged: true }),
  };
}

function podWith(stage: Stage, securityContext: V1SecurityContext): V1PodSpec {
  return podSpec({ ...shellContainer(stage, 'true'), securityContext });
}

/** Opens a namespace that should refuse such pods and yet take a plain one, and describes it. */
async function openGuarded(stage: Stage): Promise<string> {
  const byDefault = hardeningParts(stage.topology).includes('pod-security');
  await stage.open(byDefault ? undefined : 'baseline');
  await submit(stage, podSpec(shellContainer(stage, 'true')));
  return byDefault ? 'a namespace with no label' : 'a namespace labelled baseline';
}

async function admits(stage: Stage, spec: V1PodSpec): Promise<boolean> {
  try {
    await submit(stage, spec);
    return true;
  } catch (error) {
    const refused = error instanceof ClusterError && error.problem.includes('violates PodSecurity');
    if (!refused) throw error;
    return false;
  }
}

/** A dry run passes through admission and starts nothing. */
function submit(stage: Stage, spec: V1PodSpec): Promise<unknown> {
  return stage.create({ kind: 'Pod', metadata: { name: 'trial' }, spec }, { dryRun: true });
}
