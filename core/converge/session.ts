import { setMaxListeners } from 'node:events';
import { appendFileSync, mkdirSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Environment } from '../base/environment.ts';
import { cadastreHome } from '../base/home.ts';
import type { Variables } from '../base/yaml/value.ts';
import type { Step } from '../model/steps/step.ts';
import type { StepAction } from '../model/steps/work.ts';
import { namesOf } from '../model/topology/nodes.ts';
import type { Topology } from '../model/topology/topology.ts';
import { isBuiltIn, runPlaybook } from '../systems/ansible/playbook.ts';
import type { PlaybookResult } from '../systems/ansible/verdict.ts';
import { readVms, type VmContext } from '../systems/lima/vms.ts';
import { makerOf } from './body.ts';
import type { RunEvent } from './events.ts';
import { internalVariables } from './internal-variables.ts';
import { Kubeconfigs } from './kubeconfigs.ts';
import { NodeScope } from './nodes/scope.ts';
import { ancestorsOf } from './plan.ts';
import { PlayWatch, type WatchOptions } from './play-watch.ts';
import { NO_REPORT, type PlayResult, withReport } from './playbook-report.ts';
import { RunSecrets } from './run-secrets.ts';
import type { Target } from './target.ts';

export interface SessionOptions {
  readonly env: Environment;
  /** The value of `--kubeconfig`: absolute, or relative to the repository. */
  readonly kubeconfig?: string;
  /** How many steps may run at once. */
  readonly jobs?: number;
  readonly signal?: AbortSignal;
  readonly onEvent?: (event: RunEvent) => void;
}

export interface PlayOptions extends WatchOptions {
  readonly check?: boolean;
  /** What a playbook of the repository is run for. Default `make`. */
  readonly action?: StepAction;
  readonly tags?: readonly string[];
  /** The hosts of the step's `limit`. */
  readonly only?: readonly string[];
  readonly vars?: Readonly<Record<string, unknown>>;
  readonly layer?: unknown;
  readonly wipeDisks?: boolean;
  /** The nodes whose machines the run goes on to destroy. */
  readonly doomedHosts?: readonly string[];
  /** Whether the run has the built-in Ceph layer, and whether it ends with it. */
  readonly ceph?: 'installed' | 'last';
  readonly configuredLike?: string;
  /** Keeps to the nodes of `--limit`. A playbook that reads a step looks at all of them. */
  readonly limited?: boolean;
  /** Stops this playbook alone. With it, a host that does not answer is given up on sooner. */
  readonly deadline?: AbortSignal;
}

/** What a step's playbook or script is given. */
export interface StepInputs {
  readonly topology: Topology;
  /** A private folder, which is removed after the run. */
  readonly work: string;
  readonly vars: Readonly<Record<string, unknown>>;
  readonly env: Environment;
}

/** What a run adds to a session. A preview has no log. */
export interface SessionScope {
  readonly log?: string;
  /** The nodes of `up --limit`. */
  readonly limit?: readonly string[];
}

export const DEFAULT_JOBS = 4;

/** The state of one run or preview, and the means to run playbooks in it. None of it is saved. */
export class Session {
  readonly target: Target;
  readonly options: SessionOptions;
  readonly home: string;
  readonly kubeconfigs: Kubeconfigs;
  readonly nodes: NodeScope;
  readonly secrets: RunSecrets;
  /** By step, the task at which its playbook was interrupted. */
  readonly interruptedAt = new Map<string, string>();
  /** By step. */
  readonly outputs = new Map<string, Variables>();
  /** What OpenTofu marked as sensitive, under whatever name. */
  readonly sensitive: string[] = [];
  /**
   * The topology with the addresses that Lima or OpenTofu gave, and the API's URL where that
   * differs from outside.
   */
  site: { readonly topology: Topology; readonly apiServer?: string };
  readonly #log: string | undefined;
  readonly #limit: readonly string[] | undefined;
  readonly #notices = new Set<string>();
  #work: string | undefined;

  /** A run passes `log`, and holds the topology's lock. A preview does neither. */
  constructor(target: Target, options: SessionOptions, { log, limit }: SessionScope = {}) {
    this.target = target;
    this.options = options;
    this.home = cadastreHome(options.env);
    this.kubeconfigs = new Kubeconfigs(target, options.kubeconfig, options.env);
    this.site = { topology: target.topology };
    this.nodes = new NodeScope(target.topology, limit, (message) => this.notice(message));
    this.secrets = new RunSecrets(target, options.env, this);
    this.#log = log;
    this.#limit = limit;
    // Each process and request in progress listens to it.
    if (options.signal) setMaxListeners(0, options.signal);
    if (log) mkdirSync(dirname(log), { recursive: true, mode: 0o700 });
  }

  emit(event: RunEvent): void {
    this.options.onEvent?.(event);
  }

  /** Warns the operator, once for each text. */
  notice(message: string): void {
    if (this.#notices.has(message)) return;
    this.#notices.add(message);
    this.log('notice', message);
    this.emit({ type: 'notice', message: this.secrets.masks().sentence(message) });
  }

  log(step: string, line: string): void {
    try {
      if (this.#log) {
        appendFileSync(
          this.#log,
          `${new Date().toISOString()} [${step}] ${this.secrets.masks().output(line)}\n`,
          {
            mode: 0o600,
          },
        );
      }
    } catch {
      // A full disk is no reason to leave the hosts half configured.
    }
  }

  progress(step: string, message: string): void {
    this.log(step, message);
    this.emit({ type: 'progress', step, message: this.secrets.masks().sentence(message) });
  }

  /**
   * The outputs of the steps that `step` needs. Its own are left out: as extra variables they would
   * override the values that it computes.
   */
  inputsOf(step: Step): Variables {
    return Object.assign(
      {},
      ...ancestorsOf(this.target, step).map(({ name }) => this.outputs.get(name)),
    );
  }

  /**
   * The environment of the programs that steps run. `KUBECONFIG` is always set, so none falls back
   * on ~/.kube.
   */
  get toolEnvironment(): Environment {
    return this.environmentFor(this.kubeconfigs.forTools);
  }

  /** The same, with the kubeconfig at `path`. */
  environmentFor(path: string): Environment {
    const { name, target_kind } = this.target.topology;
    const identity = { EXPECTED_STACK_ID: name, EXPECTED_TARGET_KIND: target_kind };
    return {
      ...this.options.env,
      ...identity,
      KUBECONFIG: path,
      K8S_AUTH_KUBECONFIG: path,
      KUBE_CONFIG_PATH: path,
    };
  }

  limaContext(step: Step): VmContext {
    const { env, signal } = this.options;
    const onProgress = (message: string): void => this.progress(step.name, message);
    return {
      home: this.home,
      root: this.target.root,
      env,
      signal,
      onProgress,
      timeout: step.timeout,
    };
  }

  async play(step: Step, playbook: string, options: PlayOptions = {}): Promise<PlayResult> {
    const watch = new PlayWatch(step.name, options, this.secrets.masks(), (event) =>
      this.emit(event),
    );
    try {
      const outcome = await this.#run(step, playbook, options, watch);
      const result = isBuiltIn(playbook) ? withReport(outcome) : { ...outcome, report: NO_REPORT };
      for (const message of result.report.notices) this.notice(message);
      // A playbook that only fetches or reads can do without a node that a step will need.
      for (const { node, reason } of options.limited ? result.report.leftOut : []) {
        if (reason === 'silent') this.nodes.leaveSilent(node);
      }
      return watch.conclude(result, namesOf(this.target.topology.nodes));
    } catch (error) {
      if (watch.task) this.interruptedAt.set(step.name, watch.task);
      throw error;
    } finally {
      watch.close();
    }
  }

  close(): void {
    if (this.#work) rmSync(this.#work, { recursive: true, force: true });
  }

  async inputsFor(step: Step, options: PlayOptions = {}): Promise<StepInputs> {
    const { root } = this.target;
    const { topology, apiServer } = await this.#placed();
    const work = this.#workFolder();
    const cadastre = {
      topology,
      step: step.name,
      action: options.action ?? 'make',
      root,
      kubeconfig: this.kubeconfigs.forTools,
      fetch_kubeconfig: this.kubeconfigs.fetched,
      api_server: apiServer ?? null,
      work,
      wipe_disks: options.wipeDisks ?? false,
      doomed_hosts: options.doomedHosts ?? [],
      installs_ceph: options.ceph !== undefined,
      stops_at_ceph: options.ceph === 'last',
      layer: options.layer ?? null,
      limit: (options.limited && this.#limit) || null,
      internal: internalVariables(topology, root, this.target.steps),
    };
    const vars = { ...this.inputsOf(step), ...options.vars, ...step.vars, cadastre };
    return { topology, work, vars, env: { ...this.toolEnvironment, ...step.env } };
  }

  /** The nodes on which no playbook of the repository may run. */
  leftOutOf({ limited }: PlayOptions): string[] {
    if (limited) return this.nodes.untouched;
    return namesOf(this.target.topology.nodes.filter(({ maintenance }) => maintenance));
  }

  async #run(
    step: Step,
    playbook: string,
    options: PlayOptions,
    watch: PlayWatch,
  ): Promise<PlaybookResult> {
    const { root, config } = this.target;
    const { deadline } = options;
    return runPlaybook({
      ...(await this.inputsFor(step, options)),
      playbook,
      root,
      config,
      check: options.check,
      tags: options.tags,
      only: options.only,
      emptyPlays: step.empty_plays,
      configuredLike: options.configuredLike,
      // A built-in playbook surveys every node, and its plan leaves out what it must.
      without: isBuiltIn(playbook) ? undefined : this.leftOutOf(options),
      hasty: deadline !== undefined,
      signal: AbortSignal.any(
        [this.options.signal, deadline].filter((signal) => signal !== undefined),
      ),
      onEvent: (event) => watch.take(event),
      onOutput: (line) => line !== '' && this.log(step.name, line),
    });
  }

  /** On Lima a node is never reached by its bare name, even by a step that does not need `vms`. */
  async #placed(): Promise<Session['site']> {
    const { topology, steps, root } = this.target;
    const vms = steps.find((step) => makerOf(step, root).kind === 'vms');
    if (vms && this.site.topology === topology) {
      this.site = await readVms(topology, this.limaContext(vms));
    }
    return this.site;
  }

  #workFolder(): string {
    if (this.#work) return this.#work;
    const parent = join(this.home, 'work');
    const prefix = `${this.target.topology.name}@${this.#log ? 'run' : 'preview'}-`;
    mkdirSync(parent, { recursive: true, mode: 0o700 });
    // This run holds the lock, so any other run's folder was left by a killed run.
    const left = this.#log ? readdirSync(parent).filter((name) => name.startsWith(prefix)) : [];
    for (const name of left) rmSync(join(parent, name), { recursive: true, force: true });
    this.#work = mkdtempSync(join(parent, prefix));
    return this.#work;
  }
}
