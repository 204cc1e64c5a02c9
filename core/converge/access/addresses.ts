// Where each layer can be reached, from what the cluster's Services and Ingresses say.

import { distinct } from '../../base/lists.ts';
import { RELEASE_NAME, RELEASE_NAMESPACE } from '../../drift/objects/live.ts';
import { BUILT_IN_LAYERS } from '../../model/steps/built-in.ts';
import type { Entrance } from '../../model/steps/layers/entrance.ts';
import { defaultReleasesOf } from '../../model/steps/releases.ts';
import type { Step } from '../../model/steps/step.ts';
import { usesBuiltInPlaybooks } from '../../model/steps/work.ts';
import type { Topology } from '../../model/topology/topology.ts';
import type { Cluster } from '../../systems/kubernetes/cluster.ts';
import type { ObjectOf } from '../../systems/kubernetes/kinds.ts';
import { isNodeReady } from '../../systems/kubernetes/nodes.ts';
import {
  ingressUrls,
  outerAddresses,
  type ServicePort,
  schemeOf,
  urlOf,
} from '../../systems/kubernetes/service-urls.ts';

export interface ServiceAddress {
  readonly layer: string;
  /** The Service's name. */
  readonly name: string;
  readonly namespace: string;
  readonly url: string;
  /** With `cluster`, only pods reach the URL. */
  readonly via: 'ingress' | 'load-balancer' | 'node-port' | 'cluster';
  /** The Service's own port, where the URL leads to one. */
  readonly port?: number;
  readonly note?: string;
  readonly entrance?: Entrance;
}

export interface Addresses {
  readonly services: readonly ServiceAddress[];
  /** The Services that a built-in layer should have, and that the cluster lacks. */
  readonly absent: readonly { layer: string; name: string; namespace: string }[];
  /** The layers whose Services cannot be told from the others, since a playbook installs them. */
  readonly unseen: readonly string[];
}

type Service = ObjectOf<'Service'>;
type Route = Pick<ServiceAddress, 'url' | 'via' | 'port' | 'note'>;

interface Exposure {
  readonly services: readonly Service[];
  readonly ingresses: readonly ObjectOf<'Ingress'>[];
  /** The address of a Ready node, for node ports. */
  readonly node: string | undefined;
}

/** The layers that may have a Service. */
export function servingLayers(steps: readonly Step[]): Step[] {
  return steps.filter(
    ({ kind, chart, signals }) => kind === 'layer' && (chart || signals.length > 0),
  );
}

export async function readAddresses(
  cluster: Cluster,
  topology: Topology,
  layers: readonly Step[],
): Promise<Addresses> {
  const [services, ingresses, nodes] = await Promise.all([
    cluster.list({ kind: 'Service' }),
    cluster.list({ kind: 'Ingress' }),
    cluster.listAs({ kind: 'Node' }, nodeAddress),
  ]);
  const exposure = { services, ingresses, node: nodes.find(Boolean) };
  return {
    services: layers.flatMap((layer) => addressesOf(topology, layer, exposure)),
    absent: layers.flatMap((layer) =>
      entrancesOf(layer)
        .filter((entrance) => !services.some((service) => isEntrance(service, entrance)))
        .map(({ namespace, service }) => ({ layer: layer.name, name: service, namespace })),
    ),
    unseen: layers
      .filter((layer) => !defaultReleasesOf(topology, layer))
      .filter(({ signals }) => !signals.some(({ kind }) => kind === 'Service'))
      .map(({ name }) => name),
  };
}

function nodeAddress(node: ObjectOf<'Node'>): string | undefined {
  if (!isNodeReady(node)) return undefined;
  const ofType = (wanted: string): string | undefined =>
    node.status?.addresses?.find(({ type }) => type === wanted)?.address;
  return ofType('ExternalIP') ?? ofType('InternalIP');
}

/** A step that replaces a built-in layer's charts may name its Services otherwise. */
function entrancesOf(step: Step): readonly Entrance[] {
  const { name, chart } = step;
  if (chart || !usesBuiltInPlaybooks(step)) return [];
  return BUILT_IN_LAYERS.find((layer) => layer.name === name)?.entrances ?? [];
}

function isEntrance({ metadata }: Service, { namespace, service }: Entrance): boolean {
  return metadata.namespace === namespace && metadata.name === service;
}

function addressesOf(topology: Topology, layer: Step, exposure: Exposure): ServiceAddress[] {
  const releases = defaultReleasesOf(topology, layer) ?? [];
  const entrances = entrancesOf(layer);
  return exposure.services.flatMap((service) => {
    const { name, namespace = '', annotations = {} } = service.metadata;
    const entrance = entrances.find((each) => isEntrance(service, each));
    const isSignal = layer.signals.some(
      (each) => each.kind === 'Service' && each.name === name && each.namespace === namespace,
    );
    const isReleased = releases.some(
      (each) =>
        each.name === annotations[RELEASE_NAME] &&
        each.namespace === annotations[RELEASE_NAMESPACE],
    );
    if (!entrance && !isSignal && !isReleased) return [];
    // A chart has many Services that only its own pods use.
    const isInternal = ({ via }: Route): boolean => via === 'cluster' && !entrance && !isSignal;
    return routesTo(service, entrance, exposure)
      .filter((route) => !isInternal(route) || route.note)
      .map((route) => ({ layer: layer.name, name, namespace, ...route, entrance }));
  });
}

function routesTo(service: Service, entrance: Entrance | undefined, exposure: Exposure): Route[] {
  const { name, namespace } = service.metadata;
  const urls = exposure.ingresses
    .filter(({ metadata }) => metadata.namespace === namespace)
    .flatMap((ingress) => ingressUrls(ingress, name));
  const ports = service.spec?.ports ?? [];
  const named = ports.filter((port) => entrance?.port && port.name === entrance.port);
  const direct = (named.length > 0 ? named : ports).flatMap((port) =>
    portRoutes(service, port, entrance?.scheme ?? schemeOf(port), exposure.node),
  );
  return [
    ...distinct(urls).map((url): Route => ({ url, via: 'ingress' })),
    ...direct.filter(({ via }) => via !== 'cluster' || urls.length === 0),
  ];
}

function portRoutes(
  service: Service,
  { port, nodePort }: ServicePort,
  scheme: string,
  node: string | undefined,
): Route[] {
  const outer = outerAddresses(service);
  if (outer.length > 0) {
    return outer.map((host) => ({ url: urlOf(scheme, host, port), via: 'load-balancer', port }));
  }
  const { metadata, spec } = service;
  const notes = [
    spec?.type === 'LoadBalancer' && 'Its load balancer has given it no address.',
    nodePort && !node && 'No node is Ready to serve its node port.',
    spec?.externalTrafficPolicy === 'Local' && 'Only a node that runs one of its pods answers.',
  ];
  const note = notes.filter(Boolean).join(' ') || undefined;
  if (nodePort && node)
    return [{ url: urlOf(scheme, node, nodePort), via: 'node-port', port, note }];
  const url = urlOf(scheme, `${metadata.name}.${metadata.namespace}.svc`, port);
  return [{ url, via: 'cluster', port, note }];
}
