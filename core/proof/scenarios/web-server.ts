import type { V1PodSpec } from '@kubernetes/client-node';
import type { ObjectOf } from '../../systems/kubernetes/kinds.ts';
import { READY } from '../../systems/kubernetes/readiness/assessment.ts';
import { inspectSignal } from '../../systems/kubernetes/readiness/signals.ts';
import { fail } from './outcome.ts';
import { isServing, podSpec, runPod, shellContainer } from './pods.ts';
import { type Stage, token } from './stage.ts';

export const WEB_PORT = 8080;
export const WEB_LABELS = { app: 'web' } as const;

export interface WebServer {
  /** What it answers to any request for `/`. */
  readonly page: string;
  /** Waits until all its replicas serve, and returns them. Those in `gone` do not count. */
  serving(what: string, gone?: readonly ObjectOf<'Pod'>[]): Promise<ObjectOf<'Pod'>[]>;
}

const SERVE = 'echo "$1" > index.html; exec httpd -f -p "$2"';

/** A Deployment that stands for an application. */
export async function deployWebServer(
  stage: Stage,
  replicas: number,
  placement: Partial<V1PodSpec> = {},
): Promise<WebServer> {
  const page = token();
  const readinessProbe = { httpGet: { port: WEB_PORT }, periodSeconds: 1, timeoutSeconds: 5 };
  const pod = podSpec({ ...shellContainer(stage, SERVE, page, String(WEB_PORT)), readinessProbe });
  const template = {
    metadata: { labels: WEB_LABELS },
    spec: { ...pod, ...placement, restartPolicy: 'Always' },
  };
  const spec = { replicas, selector: { matchLabels: WEB_LABELS }, template };
  const subject = await stage.create({ kind: 'Deployment', metadata: { name: 'web' }, spec });
  return {
    page,
    async serving(what, gone = []): Promise<ObjectOf<'Pod'>[]> {
      let pods: ObjectOf<'Pod'>[] = [];
      await stage.waitFor(what, async (cluster) => {
        const all = await cluster.list({
          kind: 'Pod',
          namespace: stage.namespace,
          labelSelector: `app=${WEB_LABELS.app}`,
        });
        pods = all.filter(
          (each) => isServing(each) && !gone.some((old) => old.metadata.uid === each.metadata.uid),
        );
        if (pods.length >= replicas) return READY;
        const rollout = await inspectSignal(cluster, subject, {});
        const reason = `${pods.length} of ${replicas} pods serve`;
        return rollout.state === 'ready' ? { state: 'progressing', subject, reason } : rollout;
      });
      return pods;
    },
  };
}

/** A server on each of these nodes, whatever their taints. */
export function deployWebServerOn(stage: Stage, nodes: readonly string[]): Promise<WebServer> {
  const nodeSelectorTerms = nodes.map((name) => ({
    matchFields: [{ key: 'metadata.name', operator: 'In', values: [name] }],
  }));
  const apart = {
    labelSelector: { matchLabels: WEB_LABELS },
    topologyKey: 'kubernetes.io/hostname',
  };
  return deployWebServer(stage, nodes.length, {
    tolerations: [{ operator: 'Exists' }],
    affinity: {
      nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } },
      podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [apart] },
    },
  });
}

/** Makes the Service `web` for the servers, and returns its URL by address. */
export async function createWebService(stage: Stage): Promise<string> {
  const spec = { selector: WEB_LABELS, ports: [{ port: WEB_PORT }] };
  const ref = await stage.create({ kind: 'Service', metadata: { name: 'web' }, spec });
  const service = await stage.cluster.get(ref);
  return webUrl(service?.spec?.clusterIP ?? fail('the Service has no address'));
}

/** Runs `FETCH_PAGE` or `BE_REFUSED` against one server, in a new pod of this name. */
export async function clientSucceeds(
  stage: Stage,
  name: string,
  script: string,
  server: ObjectOf<'Pod'> | undefined,
  page: string,
): Promise<boolean> {
  const client = podSpec(shellContainer(stage, script, podUrl(server), page));
  return (await runPod(stage, name, client)).succeeded;
}

export function podUrl(server: ObjectOf<'Pod'> | undefined): string {
  return webUrl(server?.status?.podIP ?? fail('the server has no address'));
}

export function webUrl(host: string, port: number = WEB_PORT): string {
  return `http://${host.includes(':') ? `[${host}]` : host}:${port}/`;
}

/**
 * A script that asks `$1` for the page `$2`, twenty times at most. Debian's BusyBox crashes on
 * `wget -T`.
 */
export const FETCH_PAGE: string = `
for attempt in $(seq 20); do
  if [ "$(timeout 3 wget -q -O - "$1")" = "$2" ]; then exit 0; fi
  sleep 1
done
exit 1`;

/** A policy takes a moment to reach every node, and one lost request proves nothing. */
export const BE_REFUSED: string = `
refused=0
for attempt in $(seq 20); do
  if timeout 3 wget -q -O /dev/null "$1"; then refused=0; else refused=$((refused + 1)); fi
  if [ "$refused" -eq 3 ]; then exit 0; fi
  sleep 1
done
exit 1`;
