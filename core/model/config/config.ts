import type { Variables } from '../../base/yaml/value.ts';
import type { Installer } from '../installers/installer.ts';
import type { StepCatalog } from '../steps/catalog.ts';
import type { Backend, ExpositionMode, Role, Terrain } from '../topology/topology.ts';

export const CONFIG_FILE = 'cadastre.yaml';
export const ACTIVE_FILE = 'topology.yaml';
export const FORMAT = 1;
export const SCENARIO_TYPES = [
  'unit',
  'integration',
  'resilience',
  'security',
  'chaos',
  'observability',
  'gitops',
] as const;

/**
 * cadastre.yaml with its defaults. Every path is relative to the repository and stays inside it.
 */
export interface Config {
  readonly topologies: readonly string[];
  readonly generated: string;
  readonly registry: string;
  /** Folders of run records, and older single-file histories. */
  readonly history: readonly string[];
  readonly extraKeys: readonly string[];
  readonly artifacts: readonly Artifact[];
  /** More inventory groups, each holding the nodes that have any of its roles. */
  readonly groups: Readonly<Record<string, readonly Role[]>>;
  /** The site's own installers. One of a built-in installer's name replaces it. */
  readonly installers: readonly Installer[];
  readonly catalog: StepCatalog;
  readonly vars: readonly VariableRule[];
  readonly scenarios: readonly ScriptScenario[];
  readonly proof: ProofPolicy;
  /** By the topology's name. */
  readonly installs: ReadonlyMap<string, InstallPolicy>;
}

/** What the install workflow asks of one topology. */
export interface InstallPolicy {
  /** Whether an install that the running workloads block needs `allow-destructive`. */
  readonly checkImpact: boolean;
  /** Whether a merge that changes the topology starts its install. */
  readonly onMerge: boolean;
  /** The topologies that must first converge on the changes that they share with it. */
  readonly after: readonly string[];
}

export interface Artifact {
  readonly topology: string;
  readonly template: string;
  readonly output: string;
  readonly vars: Variables;
}

/**
 * Variables for the topologies that match every given condition. A condition holds when any of its
 * values does.
 */
export interface VariableRule {
  readonly when: {
    readonly backend?: readonly Backend[];
    readonly terrain?: readonly Terrain[];
    readonly layer?: readonly string[];
    readonly exposition?: readonly ExpositionMode[];
    readonly hardening?: boolean;
  };
  readonly set: Variables;
}

export interface ScriptScenario {
  readonly id: string;
  readonly type: (typeof SCENARIO_TYPES)[number];
  readonly run: string;
  readonly description?: string;
  /** Like chaos, it is refused on a prod target. */
  readonly offensive?: boolean;
  /** In seconds. */
  readonly timeout?: number;
  readonly needs?: { readonly layers?: readonly string[]; readonly nodes?: number };
}

export interface ProofPolicy {
  /** Whether a change needs a bench proof of its fingerprint. */
  readonly required: boolean;
  readonly maxAgeDays: number;
  /** The ids or types of the scenarios that every proof plays. */
  readonly scenarios: readonly string[];
  /** What differs for some topologies, by name. */
  readonly limits: ReadonlyMap<
    string,
    { readonly max_age_days?: number; readonly blocking?: boolean }
  >;
}
