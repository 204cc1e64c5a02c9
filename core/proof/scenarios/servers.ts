// Single pods that a layer talks to, and the way to a layer's own Services.
import type { V1Container, V1PodSpec } from '@kubernetes/client-node';
import type { ObjectRef } from '../../systems/kubernetes/kinds.ts';
import { isHolding } from './host-script.ts';
import { fail } from './outcome.ts';
import { endOf, podSpec } from './pods.ts';
import type { Stage } from './stage.ts';

export interface Server {
  readonly pod: ObjectRef<'Pod'>;
  /** Its address and port, as a URL has them. */
  readonly host: string;
}

/** A pod whose script listens on `$POD_IP`, at this port. */
export function serverSpec(container: V1Container, port: number): V1PodSpec {
  const address = { name: 'POD_IP', valueFrom: { fieldRef: { fieldPath: 'status.podIP' } } };
  return podSpec({
    ...container,
    env: [...(container.env ?? []), address],
    readinessProbe: { tcpSocket: { port }, periodSeconds: 1, timeoutSeconds: 5 },
  });
}

/** Starts a pod of `serverSpec`, and waits until it listens. */
export async function startServer(stage: Stage, name: string, spec: V1PodSpec): Promise<Server> {
  const pod = await stage.create({ kind: 'Pod', metadata: { name }, spec });
  if (!(await isHolding(stage, pod))) {
    fail(`the pod ${name} did not start`, (await endOf(stage, pod)).report.split('\n'));
  }
  const ip = (await stage.cluster.get(pod))?.status?.podIP ?? fail(`${name} has no address`);
  const port = spec.containers[0]?.readinessProbe?.tcpSocket?.port;
  return { pod, host: `${ip.includes(':') ? `[${ip}]` : ip}:${port}` };
}

/** The path by which the API server passes requests on to a Service. */
export function proxyPath(
  { namespace, name, port }: { namespace: string; name: string; port: number },
  scheme = 'http',
): string {
  return `/api/v1/namespaces/${namespace}/services/${scheme}:${name}:${port}/proxy`;
}

/** The image of a workload's first container. The cluster can pull it, even with no internet. */
export async function imageOf(
  { cluster }: Stage,
  ref: ObjectRef<'Deployment' | 'DaemonSet'>,
): Promise<string> {
  const image = (await cluster.get(ref))?.spec?.template.spec?.containers[0]?.image;
  return image ?? fail(`there is no ${ref.kind} ${ref.namespace}/${ref.name}`);
}
