import { setMaxListeners } from 'node:events';
import { appendFileSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { AnsibleEvent } from '../ansible/events.ts';
import { runPlaybook } from '../ansible/playbook.ts';
import type { PlaybookResult } from '../ansible/verdict.ts';
import type { Step } from '../catalog/step.ts';
import type { Environment } from '../environment.ts';
import { cadastreHome } from '../home.ts';
import { readVms, type VmContext } from '../lima/vms.ts';
import type { Topology } from '../topology/topology.ts';
import type { Variables } from '../yaml/value.ts';
import { makerOf } from './body.ts';
import type { RunEvent } from './events.ts';
import { Kubeconfigs } from './kubeconfigs.ts';
import { ancestorsOf } from './plan.ts';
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

export interface PlayOptions {
  readonly check?: boolean;
  /** Whether its tasks stay out of the progress: true of what only looks. */
  readonly quiet?: boolean;
  readonly vars?: Readonly<Record<string, unknown>>;
  readonly layer?: unknown;
  readonly wipeDisks?: boolean;
  readonly configuredLike?: string;
}

export const DEFAULT_JOBS = 4;

/** What one run or preview has learnt so far, and the means to run a playbook with it. Nothing in it is stored. */
export class Session {
  readonly target: Target;
  readonly options: SessionOptions;
  readonly home: string;
  readonly kubeconfigs: Kubeconfigs;
  /** By step. */
  readonly outputs = new Map<string, Variables>();
  /** The topology with the addresses that Lima or OpenTofu gave, and the API's URL where that differs from outside. */
  site: { readonly topology: Topology; readonly apiServer?: string };
  readonly #log: string | undefined;
  #work: string | undefined;

  constructor(target: Target, options: SessionOptions, log?: string) {
    this.target = target;
    this.options = options;
    this.home = cadastreHome(options.env);
    this.kubeconfigs = new Kubeconfigs(target, options.kubeconfig, options.env);
    this.site = { topology: target.topology };
    this.#log = log;
    // Each process and request in progress listens to it.
    if (options.signal) setMaxListeners(0, options.signal);
    if (log) mkdirSync(dirname(log), { recursive: true, mode: 0o700 });
  }

  emit(event: RunEvent): void {
    this.options.onEvent?.(event);
  }

  log(step: string, line: string): void {
    try {
      if (this.#log) appendFileSync(this.#log, `${new Date().toISOString()} [${step}] ${line}\n`, { mode: 0o600 });
    } catch {
      // A full disk is no reason to leave the hosts half configured.
    }
  }

  progress(step: string, message: string): void {
    this.log(step, message);
    this.emit({ type: 'progress', step, message });
  }

  /** The outputs of the steps before one, its own where they are known, then its `vars`. */
  variablesOf(step: Step): Variables {
    const outputs = [...ancestorsOf(this.target, step), step].map(({ name }) => this.outputs.get(name));
    return Object.assign({}, ...outputs, step.vars);
  }

  /** The environment of the programs that steps run. `KUBECONFIG` is always set, so none falls back on ~/.kube. */
  get toolEnvironment(): Environment {
    const { name, target_kind } = this.target.topology;
    const path = this.kubeconfigs.forTools;
    const identity = { EXPECTED_STACK_ID: name, EXPECTED_TARGET_KIND: target_kind };
    return { ...this.options.env, ...identity, KUBECONFIG: path, K8S_AUTH_KUBECONFIG: path, KUBE_CONFIG_PATH: path };
  }

  limaContext(step: Step): VmContext {
    const { env, signal } = this.options;
    const onProgress = (message: string): void => this.progress(step.name, message);
    return { home: this.home, root: this.target.root, env, signal, onProgress, timeout: step.timeout };
  }

  async play(step: Step, playbook: string, options: PlayOptions = {}): Promise<PlaybookResult> {
    const { root, config } = this.target;
    const { topology, apiServer } = await this.#placed();
    const work = this.#workFolder();
    const cadastre = {
      topology,
      step: step.name,
      root,
      kubeconfig: this.kubeconfigs.forTools,
      fetch_kubeconfig: this.kubeconfigs.fetched,
      api_server: apiServer ?? null,
      work,
      wipe_disks: options.wipeDisks ?? false,
      layer: options.layer ?? null,
    };
    return runPlaybook({
      ...{ playbook, root, work, topology, config },
      vars: { ...this.variablesOf(step), ...options.vars, cadastre },
      env: this.toolEnvironment,
      check: options.check,
      emptyPlays: step.empty_plays,
      configuredLike: options.configuredLike,
      signal: this.options.signal,
      onEvent: (event) => !options.quiet && this.#relay(step.name, event),
      onOutput: (line) => line !== '' && this.log(step.name, line),
    });
  }

  close(): void {
    if (this.#work) rmSync(this.#work, { recursive: true, force: true });
  }

  /** On Lima a node is never reached by its bare name, even by a step that does not need `vms`. */
  async #placed(): Promise<Session['site']> {
    const { topology, steps, root } = this.target;
    const vms = steps.find((step) => makerOf(step, root).kind === 'vms');
    if (vms && this.site.topology === topology) this.site = await readVms(topology, this.limaContext(vms));
    return this.site;
  }

  #relay(step: string, event: AnsibleEvent): void {
    if (event.event === 'task') this.emit({ type: 'task', step, task: event.task });
    if (event.event === 'result') this.emit({ type: 'host', step, host: event.host, outcome: event.outcome });
  }

  #workFolder(): string {
    mkdirSync(join(this.home, 'work'), { recursive: true, mode: 0o700 });
    this.#work ??= mkdtempSync(join(this.home, 'work', `${this.target.topology.name}-`));
    return this.#work;
  }
}
