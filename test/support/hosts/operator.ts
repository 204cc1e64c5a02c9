import { join } from 'node:path';
import { stringify } from 'yaml';
import { fetchedKubeconfig } from '../../../core/base/home.ts';
import { Workspace } from '../workspace.ts';
import { KUBERNETES_VERSION, release } from './builds.ts';
import type { Site } from './site.ts';

export const TOPOLOGY = 'site';
export const BUSYBOX = 'localhost/k8s/busybox:1.37';

type Mapping = Record<string, unknown>;

/** Each node's roles, or its whole entry, by the name of its host. */
export type Nodes = Record<string, string[] | Mapping>;

/** Where an air-gapped install of this version finds its programs and images. */
export async function airGap(version = KUBERNETES_VERSION) {
  const folder = await release(version);
  return {
    binaries: join(folder, 'binaries'),
    images: join(folder, 'images'),
    image_repository: 'localhost/k8s',
  };
}

/**
 * A topology that installs on the site's hosts, as the user `ops`. Each section of `more` is merged
 * over its own.
 */
export async function siteTopology(site: Site, nodes: Nodes, more: Record<string, unknown> = {}) {
  const topology: Mapping = {
    catalog: { terrain: 'baremetal' },
    nodes: Object.entries(nodes).map(([name, entry]) => ({
      name,
      ansible_host: site.host(name).address,
      ...(Array.isArray(entry) ? { roles: entry } : entry),
    })),
    network: { cni: 'bridge' },
    exposition: { mode: 'nodeport' },
    storage: { backend: 'local-path' },
    kubernetes: { air_gap: await airGap() },
    vars: {
      ansible_user: 'ops',
      ansible_ssh_common_args: `-F ${site.sshConfig}`,
      kubeadm_cluster_configuration: { etcd: { local: { imageTag: '3.5.16-0' } } },
      // The hosts share a disk that may be nearly full.
      kubeadm_kubelet_configuration: {
        evictionHard: { 'nodefs.available': '0%', 'imagefs.available': '0%' },
      },
    },
  };
  for (const [key, value] of Object.entries(more)) {
    topology[key] =
      key in topology ? { ...(topology[key] as Mapping), ...(value as Mapping) } : value;
  }
  return topology;
}

/** A workspace whose every program runs on a site's network. Its topology is called `site`. */
export class Operator extends Workspace {
  readonly site: Site;
  readonly kubeconfig = fetchedKubeconfig(this.home, TOPOLOGY);

  constructor(site: Site) {
    super();
    this.site = site;
  }

  override command(program: string, args: string[]) {
    return this.site.command(program, args);
  }

  /** Writes and commits the topology. */
  async declare(nodes: Nodes, more: Mapping = {}) {
    this.commit({
      [`topologies/${TOPOLOGY}.yaml`]: stringify(await siteTopology(this.site, nodes, more)),
    });
  }

  /** Runs `up`, and returns its JSON report. A failure throws. */
  async up(...args: string[]) {
    const { exitCode, stdout, stderr } = await this.cadastre(
      'up',
      TOPOLOGY,
      '--yes',
      '--json',
      ...args,
    );
    if (exitCode !== 0) throw new Error(`up exited ${exitCode}:\n${stderr}\n${stdout}`);
    return JSON.parse(String(stdout));
  }

  /** Runs `down`, with the consent that a prod target needs. */
  down(...args: string[]) {
    return this.cadastre('down', TOPOLOGY, '--yes', '--confirm', TOPOLOGY, ...args);
  }

  /** Runs an `up` that must not pass, and returns all that it said. */
  async refusal(...args: string[]) {
    const { exitCode, stdout, stderr } = await this.cadastre('up', TOPOLOGY, '--yes', ...args);
    if (exitCode === 0) throw new Error(`up passed:\n${stdout}`);
    return `${stdout}\n${stderr}`;
  }

  /** Runs kubectl with the kubeconfig that `up` fetched. A failure throws. */
  async kubectl(...args: string[]) {
    const { stdout } = await this.run('kubectl', [`--kubeconfig=${this.kubeconfig}`, ...args], {
      reject: true,
    });
    return String(stdout);
  }

  /** One JSONPath expression's value for each Node, by name. */
  async nodes(expression = '.status.conditions[?(@.type=="Ready")].status') {
    const rows = await this.kubectl(
      'get',
      'nodes',
      `-o=jsonpath={range .items[*]}{.metadata.name} {${expression}};{end}`,
    );
    return Object.fromEntries(rows.split(';').flatMap((row) => (row ? [row.split(' ')] : [])));
  }
}

/** For `expect.poll` on a real cluster, on a machine that may be busy. */
export const PATIENTLY = { timeout: 300_000, interval: 1000 };

/** How many tasks changed something in a run that `Operator.up` reported. */
export function changes(run: { steps: { changed?: number }[] }) {
  return run.steps.reduce((sum, { changed = 0 }) => sum + changed, 0);
}
