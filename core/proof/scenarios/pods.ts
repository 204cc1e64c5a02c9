import type { V1Container, V1EnvVar, V1PodSpec } from '@kubernetes/client-node';
import type { Cluster } from '../../systems/kubernetes/cluster.ts';
import type { ObjectOf, ObjectRef } from '../../systems/kubernetes/kinds.ts';
import { type Assessment, gravest, READY } from '../../systems/kubernetes/readiness/assessment.ts';
import { conditionOf, explain } from '../../systems/kubernetes/readiness/conditions.ts';
import { assessPodsOf } from '../../systems/kubernetes/readiness/pods.ts';
import { fail } from './outcome.ts';
import type { Stage } from './stage.ts';

export interface PodEnd {
  readonly succeeded: boolean;
  /**
   * What the container that ended last wrote to `$REPORT`; after a failure with no report, the end
   * of its log.
   */
  readonly report: string;
  readonly exitCode?: number;
  readonly node: string;
}

export const NOBODY = 65_534;
const WORK_MOUNT = { name: 'work', mountPath: '/work' } as const;

/**
 * A container that runs a shell script in `/work`. Values reach it as `$1`, `$2`, never as part of
 * the script.
 */
export function shellContainer(stage: Stage, script: string, ...values: string[]): V1Container {
  return {
    name: 'main',
    image: stage.image,
    imagePullPolicy: 'IfNotPresent',
    // The kubelet reads `$$` as `$`, and expands `$(NAME)`.
    command: ['sh', '-ec', script, 'scenario', ...values].map((word) =>
      word.replaceAll('$', () => '$$'),
    ),
    env: [{ name: 'REPORT', value: '/dev/termination-log' }],
    terminationMessagePolicy: 'FallbackToLogsOnError',
    workingDir: WORK_MOUNT.mountPath,
    volumeMounts: [WORK_MOUNT],
    resources: { requests: { cpu: '10m', memory: '16Mi' }, limits: { memory: '128Mi' } },
    securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
  };
}

export function secretVariable(name: string, secret: string, key: string): V1EnvVar {
  return { name, valueFrom: { secretKeyRef: { name: secret, key } } };
}

/**
 * A pod that runs once and meets the strictest Pod Security level. `/work` is the claim's volume,
 * or an empty one.
 */
export function podSpec(container: V1Container, claim?: ObjectRef): V1PodSpec {
  const volume = claim ? { persistentVolumeClaim: { claimName: claim.name } } : { emptyDir: {} };
  return {
    containers: [container],
    restartPolicy: 'Never',
    terminationGracePeriodSeconds: 1,
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    volumes: [{ name: WORK_MOUNT.name, ...volume }],
    securityContext: {
      runAsNonRoot: true,
      runAsUser: NOBODY,
      fsGroup: NOBODY,
      seccompProfile: { type: 'RuntimeDefault' },
    },
  };
}

/**
 * A pod that runs as root on one node, with a folder of that node at `/host`. It needs a privileged
 * namespace.
 */
export function nodePodSpec(
  container: V1Container,
  nodeName: string,
  folder: string,
  readOnly: boolean,
): V1PodSpec {
  const volumeMounts = [WORK_MOUNT, { name: 'host', mountPath: '/host', readOnly }];
  const spec = podSpec({ ...container, volumeMounts });
  return {
    ...spec,
    nodeName,
    hostNetwork: true,
    tolerations: [{ operator: 'Exists' }],
    securityContext: { runAsUser: 0, seLinuxOptions: { type: 'spc_t' } },
    volumes: [
      ...(spec.volumes ?? []),
      { name: 'host', hostPath: { path: folder, type: 'Directory' } },
    ],
  };
}

/** Puts a pod on one node, whatever that node's taints. */
export function onNode(spec: V1PodSpec, nodeName: string): V1PodSpec {
  return { ...spec, nodeName, tolerations: [{ operator: 'Exists' }] };
}

/** Runs a pod to its end. */
export async function runPod(stage: Stage, name: string, spec: V1PodSpec): Promise<PodEnd> {
  return awaitEnd(stage, await stage.create({ kind: 'Pod', metadata: { name }, spec }));
}

/** Runs pods side by side. One request at a time spares the API of a large cluster. */
export async function runPods(
  stage: Stage,
  prefix: string,
  specs: readonly V1PodSpec[],
): Promise<PodEnd[]> {
  const pods: ObjectRef<'Pod'>[] = [];
  for (const [index, spec] of specs.entries()) {
    pods.push(await stage.create({ kind: 'Pod', metadata: { name: `${prefix}-${index}` }, spec }));
  }
  const ends: PodEnd[] = [];
  for (const pod of pods) ends.push(await awaitEnd(stage, pod));
  return ends;
}

export async function awaitEnd(stage: Stage, pod: ObjectRef<'Pod'>): Promise<PodEnd> {
  await stage.waitFor(`the pod ${pod.name} to end`, (cluster) => assessEnd(cluster, pod));
  return endOf(stage, pod);
}

/** A pod's report as evidence, each line with the pod's node. */
export function reportLines({ node, report }: PodEnd): string[] {
  return report.split('\n').map((line) => `${node}: ${line}`);
}

export async function assessEnd(cluster: Cluster, subject: ObjectRef<'Pod'>): Promise<Assessment> {
  const pod = await cluster.get(subject);
  if (!pod) return { state: 'terminal', subject, reason: 'something deleted it' };
  if (hasEnded(pod)) return READY;
  const running: Assessment = {
    state: 'progressing',
    subject,
    reason: `it is ${pod.status?.phase}`,
  };
  return gravest([running, await assessPodsOf(cluster, pod)]);
}

export async function endOf(stage: Stage, ref: ObjectRef<'Pod'>): Promise<PodEnd> {
  const { spec, status = {} } =
    (await stage.cluster.get(ref)) ?? fail(`something deleted the pod ${ref.name}`);
  const containers = [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])];
  const last = containers.findLast(({ state }) => state?.terminated)?.state?.terminated;
  const report = last?.message?.trim() ?? explain(status);
  return {
    succeeded: status.phase === 'Succeeded',
    report,
    exitCode: last?.exitCode,
    node: spec?.nodeName ?? '',
  };
}

export function hasEnded({ status }: ObjectOf<'Pod'>): boolean {
  return status?.phase === 'Succeeded' || status?.phase === 'Failed';
}

export function isServing(pod: ObjectOf<'Pod'>): boolean {
  return !pod.metadata.deletionTimestamp && conditionOf(pod, 'Ready')?.status === 'True';
}
