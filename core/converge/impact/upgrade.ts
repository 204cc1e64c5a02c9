// What a new minor version of Kubernetes no longer works with.
import * as z from 'zod/mini';
import { groupBy } from '../../base/lists.ts';
import { listOf } from '../../base/text.ts';
import { compareVersions, minorOf, minorsBetween } from '../../model/versions/compare.ts';
import { parseRelease } from '../../systems/kubernetes/nodes.ts';
import type { Reader } from './reader.ts';
import type { Impact, PartialReport, UnknownImpact } from './report.ts';
import type { LiveNode } from './snapshot/nodes.ts';

/** A kubelet may be this many minor versions older than the API server. */
const MOST_SKEW = 3;
const DEPRECATED_USE = /^apiserver_requested_deprecated_apis\{(.*)\} 1$/gm;

interface DeprecatedUse {
  /** As an APIService is named: `v1beta3.flowcontrol.apiserver.k8s.io`. */
  readonly api: string;
  readonly resource: string;
  readonly removedIn: string;
}

const Version = z.object({ gitVersion: z.string() });
const ApiServices = z.object({
  items: z.array(
    z.object({
      metadata: z.object({
        name: z.string(),
        labels: z.optional(z.record(z.string(), z.string())),
      }),
    }),
  ),
});

export async function readVersion(reader: Reader): Promise<string | undefined> {
  const request = reader.cluster.json({ path: '/version' }, Version);
  return parseRelease((await reader.attempt('version', 'get /version', request))?.gitVersion);
}

/** The version that the kubelets are to reach. `1.34` leaves a cluster on its patch of 1.34. */
export function targetVersion(declared: string, running = ''): string {
  return `${running}.`.startsWith(`${declared}.`) ? running : declared;
}

/** `nodes` are those that are still there when the control plane upgrades. */
export async function upgradeImpacts(
  reader: Reader,
  nodes: readonly LiveNode[],
  { running, target }: { readonly running: string; readonly target: string },
): Promise<PartialReport> {
  const steps = minorsBetween(running, target);
  const control = nodes.find(({ roles }) => roles.includes('control'));
  const refused = refusal(control?.name, running, target);
  if (steps <= 0) return { impacts: refused };
  const uses = await readDeprecatedUses(reader);
  return {
    impacts: [...refused, ...oldKubelets(nodes, target), ...removedApis(uses, target)],
    unknown: await unseenApis(reader, uses),
  };
}

function refusal(node: string | undefined, running: string, target: string): Impact[] {
  const isDowngrade = compareVersions(target, running) < 0;
  if (!isDowngrade && minorsBetween(running, target) <= 1) return [];
  const next = `1.${minorsBetween('1.0', running) + 1}`;
  return [
    {
      kind: 'version-skew',
      node: node ?? null,
      subject: node ? `Node/${node}` : 'Service/default/kubernetes',
      message: `The control plane runs ${running}, and cannot go ${isDowngrade ? 'back' : 'straight'} to ${target}.`,
      remedy: `Set kubernetes.version to ${isDowngrade ? running : `${next} first`}.`,
    },
  ];
}

/** The control plane goes first, so this holds even for a node that upgrades in the same run. */
function oldKubelets(nodes: readonly LiveNode[], target: string): Impact[] {
  return nodes
    .filter(({ version }) => version && minorsBetween(version, target) > MOST_SKEW)
    .map(({ name, version }) => ({
      kind: 'version-skew',
      node: name,
      subject: `Node/${name}`,
      message: `Its kubelet ${version} would be more than ${MOST_SKEW} minor versions behind ${target}.`,
      remedy: 'Upgrade or retire it first.',
    }));
}

/** The API server flags each deprecated API that a client has asked it for since it started. */
async function readDeprecatedUses(reader: Reader): Promise<DeprecatedUse[]> {
  const request = reader.cluster.text({ path: '/metrics' });
  const metrics = (await reader.attempt('/metrics', 'get /metrics', request)) ?? '';
  return [...metrics.matchAll(DEPRECATED_USE)].map(([, labels = '']) => {
    const label = (name: string): string =>
      new RegExp(`(?:^|,)${name}="([^"]*)"`).exec(labels)?.[1] ?? '';
    const api = `${label('version')}.${label('group')}`;
    return { api, resource: label('resource'), removedIn: label('removed_release') };
  });
}

function removedApis(uses: readonly DeprecatedUse[], target: string): Impact[] {
  const removed = uses.filter(
    ({ removedIn }) => minorOf(removedIn) && minorsBetween(removedIn, target) >= 0,
  );
  return [...groupBy(removed, ({ api }) => [api])].map(([api, group]) => ({
    kind: 'removed-api',
    node: null,
    subject: `APIService/${api}`,
    message: `Clients still use its ${listOf([...new Set(group.map(({ resource }) => resource))])}, which Kubernetes ${group[0].removedIn} removes.`,
    remedy: 'Move them to a newer API version. The audit log names them under k8s.io/deprecated.',
  }));
}

/**
 * The metric is one API server's, and starts empty. A stable API is never removed, so the others
 * are unknown until a use has shown when they go.
 */
async function unseenApis(
  reader: Reader,
  uses: readonly DeprecatedUse[],
): Promise<UnknownImpact[]> {
  const path = '/apis/apiregistration.k8s.io/v1/apiservices';
  const request = reader.cluster.json({ path }, ApiServices);
  const services = await reader.attempt('apiservices', 'list apiservices', request);
  return (services?.items ?? [])
    .filter(({ metadata: { name, labels } }) => {
      // The API server marks its own groups so, and those of custom resources with "true".
      const isBuiltIn = labels?.['kube-aggregator.kubernetes.io/automanaged'] === 'onstart';
      return isBuiltIn && /^v\d+(?:alpha|beta)/.test(name);
    })
    .filter(({ metadata }) => !uses.some(({ api }) => api === metadata.name))
    .map(({ metadata }) => ({
      subject: `APIService/${metadata.name}`,
      message: 'It is not a stable API. Clients may use it rarely, or through another API server.',
      remedy: "Look it up in Kubernetes' deprecation guide, and for its clients in the audit log.",
    }));
}
