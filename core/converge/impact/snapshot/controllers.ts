import type { V1OwnerReference, V1PodTemplateSpec } from '@kubernetes/client-node';
import {
  type KubeObject,
  type ObjectOf,
  subjectOf,
  type Wire,
} from '../../../systems/kubernetes/kinds.ts';
import type { Reader } from '../reader.ts';
import { type Requirements, requirementsOf } from './requirements.ts';
import type { Labels } from './selectors.ts';

/** What makes a pod again once it is gone. */
export interface Controller {
  readonly subject: string;
  /** What a person manages: a ReplicaSet's Deployment, or a Job's CronJob. */
  readonly workload: string;
  readonly labels: Labels;
  /** What the pod that it makes next will need. */
  readonly needs?: Requirements;
  /** The `nodeName` of its template, with which a pod bypasses the scheduler. */
  readonly pinnedTo?: string;
  /** The revision of a StatefulSet's next pod. */
  readonly revision?: string;
  /** Whether a StatefulSet makes a pod only once all before it are Ready. */
  readonly isOrdered?: boolean;
  /** Whether the loss of one more pod makes a Job fail. */
  readonly isOutOfRetries?: boolean;
  /** Why its next pod cannot be foreseen. */
  readonly whyUnknown?: string;
}

/** By subject. */
export async function readControllers(reader: Reader): Promise<Map<string, Controller>> {
  const lists = await Promise.all([
    reader.list({ kind: 'ReplicaSet' }, (set) =>
      set.spec?.replicas === 0 ? undefined : controller('ReplicaSet', set, set.spec?.template),
    ),
    reader.list({ kind: 'StatefulSet' }, (set) => ({
      ...controller('StatefulSet', set, set.spec?.template),
      revision: set.status?.updateRevision,
      isOrdered: set.spec?.podManagementPolicy !== 'Parallel',
    })),
    reader.list({ kind: 'DaemonSet' }, (set) => controller('DaemonSet', set, set.spec?.template)),
    reader.list({ kind: 'Job' }, (job) => (job.status?.completionTime ? undefined : ofJob(job))),
  ]);
  const controllers = lists.flat().filter((each) => each !== undefined);
  return new Map(controllers.map((each) => [each.subject, each]));
}

export function controllerRefOf({ metadata }: KubeObject): Wire<V1OwnerReference> | undefined {
  return metadata.ownerReferences?.find(({ controller }) => controller);
}

function controller(
  kind: string,
  object: KubeObject,
  { metadata, spec }: Wire<V1PodTemplateSpec> = {},
): Controller {
  const subject = subjectOf(kind, object.metadata);
  const parent = kind === 'ReplicaSet' || kind === 'Job' ? controllerRefOf(object) : undefined;
  const labels = metadata?.labels ?? {};
  return {
    subject,
    workload: parent ? subjectOf(parent.kind, { ...object.metadata, name: parent.name }) : subject,
    labels,
    needs: spec && requirementsOf(spec, labels),
    pinnedTo: spec?.nodeName,
    whyUnknown: spec?.schedulingGates?.length
      ? 'Its new pods wait at a scheduling gate'
      : undefined,
  };
}

function ofJob(job: ObjectOf<'Job'>): Controller {
  const { template, backoffLimit = 0, podFailurePolicy, backoffLimitPerIndex } = job.spec ?? {};
  const common = controller('Job', job, template);
  if (podFailurePolicy || backoffLimitPerIndex !== undefined) {
    return { ...common, whyUnknown: 'Its failure policy decides whether a pod is made again' };
  }
  return { ...common, isOutOfRetries: (job.status?.failed ?? 0) >= backoffLimit };
}
