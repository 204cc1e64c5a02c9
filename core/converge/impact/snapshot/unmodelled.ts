// What the simulation does not model. Each of these makes the answer unknown if the pod must move.
import type { ObjectOf } from '../../../systems/kubernetes/kinds.ts';
import { type Controller, controllerRefOf } from './controllers.ts';
import type { PodSpec } from './requirements.ts';

const KNOWN_CONTROLLERS = [
  'apps/v1 ReplicaSet',
  'apps/v1 StatefulSet',
  'apps/v1 DaemonSet',
  'batch/v1 Job',
];
/** The scheduler keeps the pods that share one of these disks apart. */
const INLINE_DISKS = ['awsElasticBlockStore', 'gcePersistentDisk', 'iscsi', 'rbd'];
const JOB_TRACKING = 'batch.kubernetes.io/job-tracking';
/** Every node has these, and they hold no workload's data. */
const SYSTEM_FOLDER =
  /^\/(?:$|(?:dev|etc|lib|proc|run|sys|tmp|usr|var\/(?:lib\/kubelet|log|run))(?:\/|$))/;

export function unmodelledIn(
  pod: ObjectOf<'Pod'>,
  controller: Controller | undefined,
): string | undefined {
  const { schedulerName = 'default-scheduler', resourceClaims, volumes = [] } = pod.spec ?? {};
  const revision = pod.metadata.labels?.['controller-revision-hash'];
  const ref = controllerRefOf(pod);
  if (ref && !KNOWN_CONTROLLERS.includes(`${ref.apiVersion} ${ref.kind}`)) {
    return `Its ${ref.kind} decides whether a pod is made again, and where`;
  }
  if (schedulerName !== 'default-scheduler') return `It uses the scheduler ${schedulerName}`;
  if (resourceClaims?.length) return 'It claims devices through dynamic resource allocation';
  if (volumes.some(({ ephemeral }) => ephemeral)) return 'Each of its pods needs a new volume';
  if (volumes.some((volume) => INLINE_DISKS.some((type) => type in volume))) {
    return 'It mounts a disk without a claim';
  }
  if (revision && controller?.revision && revision !== controller.revision) {
    return 'Its pods may come back with a newer template';
  }
  return blockingFinalizer(pod) ?? controller?.whyUnknown;
}

export function blockingFinalizer({ metadata }: ObjectOf<'Pod'>): string | undefined {
  const finalizer = metadata.finalizers?.find((name) => name !== JOB_TRACKING);
  return finalizer && `A drain waits until something removes the finalizer ${finalizer}`;
}

export function hostPathsOf({ volumes = [], containers }: PodSpec): string[] {
  const isWritten = (volume: string): boolean =>
    containers.some(({ volumeMounts = [] }) =>
      volumeMounts.some(({ name, readOnly }) => name === volume && !readOnly),
    );
  return volumes.flatMap(({ name, hostPath }) =>
    hostPath && !SYSTEM_FOLDER.test(hostPath.path) && isWritten(name) ? [hostPath.path] : [],
  );
}
