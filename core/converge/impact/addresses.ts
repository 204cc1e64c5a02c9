// The Services that would no longer be reached where they are now.
import { isDeepStrictEqual } from 'node:util';
import { valueAt } from '../../base/yaml/value.ts';
import { appliedReleasesOf } from '../../model/steps/applied-releases.ts';
import { ciliumReleaseOf } from '../../model/steps/cilium.ts';
import { serviceTypeOf } from '../../model/steps/layers/release.ts';
import type { Step } from '../../model/steps/step.ts';
import { contains, parseAddress, parseRange } from '../../model/topology/addresses.ts';
import type { ExpositionMode, Topology } from '../../model/topology/topology.ts';
import { type KubeObject, type ObjectOf, subjectOf } from '../../systems/kubernetes/kinds.ts';
import { type Reader, releaseOf } from './reader.ts';
import type { Impact } from './report.ts';
import type { LiveNode } from './snapshot/nodes.ts';
import { someOf } from './wording.ts';

interface Service {
  readonly subject: string;
  readonly type: string;
  readonly release?: string;
  /** The addresses that a load balancer gave it. */
  readonly balanced: readonly string[];
  readonly external: readonly string[];
}

/** The pool that `up` makes of `exposition.range`. */
const OWN_POOL = 'cadastre';

/** `steps` are those that would run, and `departing` the nodes that would go. */
export async function addressImpacts(
  reader: Reader,
  topology: Topology,
  steps: readonly Step[],
  departing: readonly LiveNode[],
): Promise<Impact[]> {
  const services = (await reader.list({ kind: 'Service' }, serviceOf)) ?? [];
  const hasCilium = steps.some((step) => ciliumReleaseOf(topology, step));
  const impacts = [
    ...retyped(services, topology, steps),
    ...(hasCilium ? await outOfPool(reader, services, topology) : []),
    ...departing.flatMap((node) => onNode(services, node)),
  ];
  return [...new Map(impacts.map((impact) => [impact.subject, impact])).values()];
}

function serviceOf(service: ObjectOf<'Service'>): Service {
  const { metadata, spec, status } = service;
  return {
    subject: subjectOf('Service', metadata),
    type: spec?.type ?? 'ClusterIP',
    release: releaseOf(service),
    balanced: (status?.loadBalancer?.ingress ?? []).flatMap(({ ip }) => ip ?? []),
    external: spec?.externalIPs ?? [],
  };
}

async function outOfPool(
  reader: Reader,
  services: readonly Service[],
  { exposition: { mode, range } }: Topology,
): Promise<Impact[]> {
  if (services.every(({ balanced }) => balanced.length === 0)) return [];
  const pools = (await reader.list({ kind: 'CiliumLoadBalancerIPPool' }, (pool) => pool)) ?? [];
  const others = pools.filter(({ metadata }) => metadata.name !== OWN_POOL).flatMap(rangesOf);
  const now = pools.flatMap(rangesOf);
  const after = mode === 'lb-ipam' ? [...others, ...(range ? [range] : [])] : [];
  // An address outside Cilium's pools was given by some other balancer.
  const isOurs = (address: string): boolean =>
    pools.length > 0 ? isIn(now, address) : after.length > 0;
  const cause = mode === 'lb-ipam' ? 'no pool would hold it' : `exposition.mode is ${mode}`;
  return services.flatMap(({ subject, balanced }) => {
    const lost = balanced.filter((address) => isOurs(address) && !isIn(after, address));
    const remedy = 'Keep it within exposition.range, or move its clients and DNS names.';
    const message = `It would lose the address ${someOf(lost)}, because ${cause}.`;
    return lost.length > 0 ? [{ kind: 'address-lost', node: null, subject, message, remedy }] : [];
  });
}

/** The built-in layers give their Services the type of the exposition mode. */
function retyped(
  services: readonly Service[],
  topology: Topology,
  steps: readonly Step[],
): Impact[] {
  const releasesWith = (mode: ExpositionMode): Map<string, unknown> =>
    new Map(
      steps
        .filter(({ kind }) => kind === 'layer')
        .flatMap((step) => appliedReleasesOf({ ...topology, exposition: { mode } }, step))
        .map(({ namespace, name, values }) => [`${namespace}/${name}`, values]),
    );
  const open = releasesWith('nodeport');
  const closed = releasesWith('none');
  const wanted = serviceTypeOf(topology);
  return services
    .filter(({ release = '' }) => !isDeepStrictEqual(open.get(release), closed.get(release)))
    .filter(({ type, balanced }) =>
      type === 'NodePort' ? wanted === 'ClusterIP' : balanced.length > 0 && wanted !== type,
    )
    .map(({ subject, balanced }) => ({
      kind: 'address-lost',
      node: null,
      subject,
      message: `It would become a ${wanted} Service, and lose ${someOf(balanced) || 'its node ports'}.`,
      remedy: 'Keep exposition.mode as it was, or move its clients.',
    }));
}

function onNode(services: readonly Service[], { name, addresses }: LiveNode): Impact[] {
  return services.flatMap(({ subject, balanced, external }) => {
    const lost = [...balanced, ...external].filter((address) => addresses.includes(address));
    const message = `Its address ${someOf(lost)} is that of ${name}.`;
    const remedy = 'Give it an address that stays, and move its clients.';
    return lost.length > 0 ? [{ kind: 'address-lost', node: name, subject, message, remedy }] : [];
  });
}

function rangesOf(pool: KubeObject): string[] {
  return [valueAt(pool, ['spec', 'blocks']) ?? []].flat().map((block) => {
    const start = valueAt(block, ['start']);
    return String(valueAt(block, ['cidr']) ?? `${start}-${valueAt(block, ['stop']) ?? start}`);
  });
}

function isIn(ranges: readonly string[], text: string): boolean {
  const address = parseAddress(text);
  return ranges.map(parseRange).some((range) => range && address && contains(range, address));
}
