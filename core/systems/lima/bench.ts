import type { EveryKey } from '../../base/every-key.ts';
import type { Value, Variables } from '../../base/yaml/value.ts';
import type { StepCatalog } from '../../model/steps/catalog.ts';
import { stepsOf } from '../../model/steps/graph.ts';
import type { Step } from '../../model/steps/step.ts';
import type {
  Catalog,
  Exposition,
  Kubernetes,
  Network,
  Node,
  Topology,
} from '../../model/topology/topology.ts';
import { virtualBalancer, withVmDisks } from './placement.ts';
import { siteVariableTest } from './site.ts';
import { benchPodNetwork } from './stand-ins.ts';

/** A topology as it runs on Lima, with nothing left that leads to the real site. */
export interface Bench {
  readonly topology: Topology;
  /** What `up` runs there, in order. */
  readonly steps: readonly Step[];
  readonly skipped: readonly SkippedStep[];
  /** The variables that were left out, by name. */
  readonly dropped: readonly string[];
}

export interface SkippedStep {
  readonly name: string;
  readonly reason: string;
}

const DEFAULT_DISKS = 2;

export function benchName(topologyName: string): string {
  return `${topologyName}-bench`;
}

export function projectBench(site: Topology, catalog: StepCatalog): Bench {
  const belongsToSite = siteVariableTest(site);
  const dropped = new Set<string>();
  function portable<T extends Value>(vars: Readonly<Record<string, T>>): Record<string, T> {
    const entries = Object.entries(vars);
    for (const [name, value] of entries) if (belongsToSite(name, value)) dropped.add(name);
    return Object.fromEntries(entries.filter(([name, value]) => !belongsToSite(name, value)));
  }

  const topology = onLima(site, portable);
  const all = stepsOf(topology, catalog);
  const skipped = all.flatMap((step) => {
    const reason = reasonToSkip(step);
    return reason ? [{ name: step.name, reason }] : [];
  });
  const absent = new Set(skipped.map(({ name }) => name));
  const steps = without(all, absent)
    .map(withoutProvisioner)
    .map((step) => ({
      ...step,
      vars: portable(step.vars),
      env: step.env && portable(step.env),
    }));
  const layers = topology.layers.filter((name) => !absent.has(name));
  return { topology: { ...topology, layers }, steps, skipped, dropped: [...dropped].sort() };
}

/**
 * Every key is written out, so a new one does not compile until it is decided here whether a bench
 * keeps it. What is `undefined` belongs to the real site.
 */
function onLima(site: Topology, portable: (vars: Variables) => Variables): Topology {
  const { catalog, network, kubernetes } = site;
  // The site's own programs and VM image are built for its architecture. Without them, the bench
  // uses the host's architecture, which is the fastest.
  const needsArch = kubernetes.air_gap?.binaries ?? kubernetes.air_gap?.vm_image;
  const nodes = site.nodes.map((node) => nodeOnLima(site, node, portable));
  const counted = nodes.filter(({ retire, roles }) => !retire && roles.includes('storage'));
  const osds = counted.flatMap(({ disks }) => disks).filter(({ role }) => role === 'data').length;
  const downloads = downloadsOutside(site);
  return withVmDisks({
    name: benchName(site.name),
    target_kind: 'lima',
    catalog: {
      terrain: 'local',
      topology: catalog.topology,
      arch: needsArch ? catalog.arch : undefined,
      status: undefined,
    } satisfies EveryKey<Catalog>,
    layers: site.layers,
    nodes,
    network: {
      control_plane_endpoint: undefined,
      control_plane_port: network.control_plane_port,
      control_plane_ip: undefined,
      control_plane_lb: virtualBalancer(site),
      ...benchPodNetwork(network),
      cluster: network.cluster,
      proxy: downloads.proxy,
    } satisfies EveryKey<Network>,
    exposition: {
      mode: site.exposition.mode,
      range: undefined,
      interface: undefined,
    } satisfies EveryKey<Exposition>,
    storage:
      site.storage.backend === 'ceph' ? { ...site.storage, osd_expected: osds } : site.storage,
    hardening: site.hardening,
    resources: site.resources,
    kubernetes: {
      version: kubernetes.version,
      installer: 'kubeadm',
      air_gap: kubernetes.air_gap,
      registries: downloads.registries,
    } satisfies EveryKey<Kubernetes>,
    kubeconfig: undefined,
    vars: portable(site.vars),
    waive: site.waive,
  } satisfies EveryKey<Topology>);
}

/** A bench downloads as the site does, but never from the site's own cluster. */
function downloadsOutside(site: Topology): Pick<Network, 'proxy'> & Pick<Kubernetes, 'registries'> {
  const belongsToSite = siteVariableTest(site);
  const { proxy } = site.network;
  const registries = Object.entries(site.kubernetes.registries ?? {}).filter(
    ([name, { mirror = name }]) => !belongsToSite('registry', mirror),
  );
  return {
    proxy: belongsToSite('proxy', [proxy?.http ?? null, proxy?.https ?? null]) ? undefined : proxy,
    registries: registries.length > 0 ? Object.fromEntries(registries) : undefined,
  };
}

function nodeOnLima(
  site: Topology,
  node: Node,
  portable: (vars: Variables) => Variables,
): EveryKey<Node> {
  const hasDataDisk = node.disks.some(({ role }) => role === 'data');
  return {
    name: node.name,
    roles: node.roles,
    ansible_host: undefined,
    disks: hasDataDisk ? node.disks : [...defaultDisks(site, node), ...node.disks],
    resources: node.resources,
    vars: portable(node.vars),
    groups: node.groups,
    retire: node.retire,
    labels: node.labels,
    taints: node.taints,
    // It is the real machine that is being repaired, not the bench's.
    maintenance: undefined,
  };
}

function defaultDisks({ storage }: Topology, { roles }: Node): Node['disks'] {
  const length =
    storage.backend === 'ceph' && roles.includes('storage')
      ? (storage.disks_per_node ?? DEFAULT_DISKS)
      : 0;
  return Array.from({ length }, () => ({ name: '', size: '10GiB', role: 'data' }));
}

function reasonToSkip({ kind, builtIn, bench, tofu, chart, signals }: Step): string | undefined {
  if (bench || kind === 'vms' || kind === 'bootstrap') return undefined;
  if (tofu) return 'it runs OpenTofu';
  return builtIn || chart || signals.length > 0
    ? undefined
    : 'it has no signal, so it acts outside the cluster';
}

/**
 * A bench needs VMs and a cluster. If the repository makes those with OpenTofu, the bench uses the
 * built-in step instead.
 */
function withoutProvisioner(step: Step): Step {
  const replaced = step.tofu ?? (step.kind === 'vms' ? (step.playbook ?? step.run) : undefined);
  if (!replaced || step.bench) return step;
  return {
    ...step,
    tofu: undefined,
    playbook: undefined,
    run: undefined,
    tags: undefined,
    limit: undefined,
    env: undefined,
    read: undefined,
    destroy: undefined,
    outputs: [],
  };
}

/**
 * Removes skipped steps. A step that needed one of them inherits its needs, so the order is kept.
 */
function without(steps: readonly Step[], absent: ReadonlySet<string>): Step[] {
  const needsOf = new Map<string, string[]>();
  for (const { name, needs } of steps) {
    needsOf.set(name, [
      ...new Set(needs.flatMap((need) => (absent.has(need) ? (needsOf.get(need) ?? []) : [need]))),
    ]);
  }
  return steps
    .filter(({ name }) => !absent.has(name))
    .map((step) => ({ ...step, needs: needsOf.get(step.name) ?? [] }));
}
