import { type Variables, valueAt } from '../../base/yaml/value.ts';
import type { Config } from '../config/config.ts';
import type { Installer } from '../installers/installer.ts';
import { usesBuiltInPlaybooks } from '../steps/work.ts';
import type { Declaration } from '../topology/schema.ts';
import type { Topology } from '../topology/topology.ts';

/** A file in group_vars or host_vars, or one of a play's `vars` and `vars_files`. */
export interface VariableFile {
  readonly path: string;
  readonly kind: 'group' | 'host' | 'play';
  /** The group or the host that it is for. */
  readonly owner: string;
  readonly vars: Variables;
}

/**
 * The variable files in each view. A view is a folder of playbooks, with the files that Ansible reads
 * beside them, or one playbook that also gives itself a setting.
 */
export type PlaybookVariables = Readonly<Record<string, readonly VariableFile[]>>;

/** What it takes, besides a topology, to tell what another installer's playbooks are given. */
export interface InstallerContext {
  readonly installers: readonly Installer[];
  readonly groups: Config['groups'];
  readonly bootstrapVariables: Variables;
  readonly playbookVariables: PlaybookVariables;
  /** The keys that the file leaves to a default, which says nothing of another's cluster. */
  readonly defaulted: readonly string[];
}

/** A symbol, so that it reaches no fingerprint, template or playbook. */
const CONTEXT = Symbol('installer context');

const KEYS_WITH_DEFAULTS = [
  'network.pod_subnet',
  'network.service_subnet',
  'network.cni',
  'network.control_plane_port',
];

type WithContext = Pick<Topology, 'nodes'> & { readonly [CONTEXT]?: InstallerContext };

/** Whether Cadastre's own playbooks install Kubernetes, so that their limits apply. */
export function usesKubeadm({ kubernetes }: Topology, { catalog }: Config): boolean {
  const bootstrap = catalog.steps.get('bootstrap') ?? {};
  return kubernetes.installer === 'kubeadm' && usesBuiltInPlaybooks(bootstrap);
}

export function installerContext(config: Config, declared?: Declaration): InstallerContext {
  const isLeftOut = (key: string): boolean => valueAt(declared, key.split('.')) === undefined;
  return {
    installers: config.installers,
    groups: config.groups,
    bootstrapVariables: config.catalog.steps.get('bootstrap')?.vars ?? {},
    playbookVariables: {},
    defaulted: declared ? KEYS_WITH_DEFAULTS.filter(isLeftOut) : [],
  };
}

/** Undefined for a topology that the built-in installer builds. */
export function installerContextOf(topology: WithContext): InstallerContext | undefined {
  return topology[CONTEXT];
}

export function withInstallerContext(topology: Topology, context: InstallerContext): Topology {
  const extended: Topology & WithContext = { ...topology, [CONTEXT]: context };
  return extended;
}

export function withPlaybookVariables(
  topology: Topology,
  playbookVariables: PlaybookVariables = {},
): Topology {
  const context = installerContextOf(topology);
  return context ? withInstallerContext(topology, { ...context, playbookVariables }) : topology;
}
