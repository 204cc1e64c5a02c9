import type { Variables } from '../../base/yaml/value.ts';
import type { Backend } from '../topology/topology.ts';

/** A value that a field of an object's status holds. */
export interface StatusMatch {
  /** Dotted, from the object's root: `status.ceph.health`. */
  readonly path: string;
  readonly equals: readonly string[];
}

/** A Kubernetes object whose presence shows that a step has run. */
export interface Signal {
  /** Needed for a custom resource; well-known kinds do without. */
  readonly apiVersion?: string;
  readonly kind: string;
  readonly namespace?: string;
  readonly name: string;
  /** The object is ready when all of these match. Workloads and Jobs need none. */
  readonly ready?: readonly StatusMatch[];
  /** Failures that its operator reports. Any one of them fails the step at once. */
  readonly failed?: readonly StatusMatch[];
}

/** A Helm chart that a repository's step installs in place of running a playbook. */
export interface Chart {
  readonly name?: string;
  readonly repo?: string;
  readonly version?: string;
  /** A chart folder or archive in the repository, in place of `name` and `repo`. */
  readonly path?: string;
  readonly release?: string;
  readonly namespace: string;
  readonly values?: Variables;
}

/** One step of one topology's graph. Paths are relative to the repository. */
export interface Step {
  readonly name: string;
  /**
   * `layer` covers the built-in layers and a repository's own steps; the other kinds are one step
   * each.
   */
  readonly kind: 'vms' | 'bootstrap' | 'hardening' | 'layer';
  /** Whether Cadastre knows the step. It then supplies whatever cadastre.yaml does not replace. */
  readonly builtIn: boolean;
  /** The steps directly before this one, with `before`, `modifies` and aliases worked in. */
  readonly needs: readonly string[];
  readonly signals: readonly Signal[];
  readonly modifies?: string;
  /** One stays a text, as stored digests have it. `playbooksFor` gives a list in every case. */
  readonly playbook?: string | readonly string[];
  /** `true` stands for the step's own `playbook`, here and in `destroy`. */
  readonly read?: string | true;
  readonly destroy?: string | true;
  /** Only the tasks of `playbook` that have one of these run. */
  readonly tags?: readonly string[];
  /** The terms of a host pattern, to which all of its playbooks keep. */
  readonly limit?: readonly string[];
  readonly env?: Readonly<Record<string, string>>;
  /** A script to run on the control machine. */
  readonly run?: string;
  readonly chart?: Chart;
  /** A folder in which to run OpenTofu. */
  readonly tofu?: string;
  /** Globs of more files that it reads, for those that its playbooks do not name. */
  readonly reads?: readonly string[];
  readonly outputs: readonly string[];
  readonly vars: Variables;
  /** Seconds that the step's gate may wait. */
  readonly timeout?: number;
  readonly idempotent: boolean;
  /** Whether some of its plays may reach no host. */
  readonly empty_plays?: boolean;
  /** Whether a bench projection runs the step although it has no signal. */
  readonly bench: boolean;
}

/** Names of steps and aliases: one list, or a list for each storage backend. */
export type Needs = readonly string[] | Readonly<Partial<Record<Backend, readonly string[]>>>;

/** A step as the built-in catalogue or cadastre.yaml describes it, for any topology. */
export interface StepDefinition
  extends Partial<Omit<Step, 'name' | 'kind' | 'builtIn' | 'needs' | 'signals'>> {
  readonly needs?: Needs;
  /** Steps that wait for this one, where both run. */
  readonly before?: readonly string[];
  readonly signal?: readonly Signal[];
  /** The only backend with which the step makes sense. */
  readonly backend?: Backend;
}
