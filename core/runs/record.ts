import * as z from 'zod/mini';
import { HostFile, LeftOutNode, NodeAction } from './nodes.ts';

/** Later releases may add keys within a format. They never change or remove one. */
export const RECORD_FORMAT = 1;

/** The commands that work on a cluster without converging it. */
const OPERATIONS = ['backup', 'restore', 'reboot'] as const;

export type OperationName = (typeof OPERATIONS)[number];

const text = z.optional(z.string());
const flag = z.optional(z.boolean());

export const Figures = z.object({
  cpu_core_s: z.number(),
  ram_peak_mib: z.number(),
  ram_mean_mib: z.number(),
});

const amount = z.optional(z.number());

const ContainerUsage = z.object({
  namespace: z.string(),
  workload: z.string(),
  container: z.string(),
  cpu_request_m: amount,
  cpu_limit_m: amount,
  ram_request_mib: amount,
  ram_limit_mib: amount,
  oom_killed: flag,
  replicas: z.number(),
  samples: z.number(),
  cpu_mean_m: z.number(),
  ram_peak_mib: z.number(),
});

const Failure = z.object({
  step: z.string(),
  task: text,
  host: text,
  message: z.string(),
  /** True where a built-in playbook looked at the hosts and declined to change them. */
  refused: flag,
  /** What the cluster said of it, ending in a suggestion. */
  diagnosis: z.optional(z.array(z.string())),
});

const StepRecord = z.object({
  name: z.string(),
  /** `skipped` had nothing to do; `not-run` was held back by a failure or an interruption. */
  status: z.enum(['passed', 'skipped', 'failed', 'interrupted', 'not-run']),
  seconds: z.optional(z.number()),
  changed: z.optional(z.number()),
  /** Why it was skipped or not run, or where it was interrupted. */
  reason: text,
});

const ScenarioRecord = z.object({
  id: z.string(),
  type: z.string(),
  status: z.enum(['passed', 'failed', 'skipped']),
  detail: z.string(),
  seconds: z.number(),
});

export const RunRecord = z.object({
  format: z.literal(RECORD_FORMAT),
  id: z.string(),
  command: z.enum(['up', 'down', 'prove', ...OPERATIONS]),
  topology: z.string(),
  /** On a bench, the topology that was projected onto it. `fingerprint` is that topology's. */
  bench_of: text,
  target_kind: z.enum(['prod', 'lima']),
  /** Null in an older history, which has none. */
  fingerprint: z.nullable(z.string()),
  /** What each step was to be run with, read before the run began. Older records have none. */
  inputs: z.optional(
    z.record(z.string(), z.object({ definition: z.string(), files: z.string(), cadastre: text })),
  ),
  /** The steps whose files were edited during the run, so that what they applied is unknown. */
  edited: z.optional(z.array(z.string())),
  /** The files that its steps may have read, and that Git ignores. `inputs` does not cover them. */
  ignored: z.optional(z.array(z.string())),
  /** The exported variables and outside ansible.cfg files that chose among the playbooks' tasks. */
  exported_tags: z.optional(z.array(z.string())),
  /** Where each step with a chart installs it, so that it can be removed once the step is gone. */
  charts: z.optional(z.record(z.string(), z.object({ release: text, namespace: z.string() }))),
  /** The version of Cadastre that made the run. */
  version: text,
  /** It is handed to git and shown in reports, so it can be nothing but an object id. */
  commit: z.optional(z.string().check(z.regex(/^[0-9a-f]{4,64}$/i))),
  branch: text,
  /** Whether the work tree differed from the commit, run records aside. */
  dirty: flag,
  started: z.iso.datetime(),
  /**
   * Missing while the run lasts, and for good if it was killed. Its status is then `interrupted`.
   */
  finished: z.optional(z.iso.datetime()),
  seconds: z.optional(z.number()),
  asked: z.object({
    to: text,
    only: text,
    limit: z.optional(z.array(z.string())),
    from: text,
    missing: flag,
    check: flag,
    claim: flag,
    wipe_disks: flag,
    nodes: z.optional(z.array(z.string())),
    if_needed: flag,
  }),
  /**
   * Whether the run passed, was not in check mode, included every step and task, and left out no
   * node but those in maintenance. An operation is never whole.
   */
  whole: z.boolean(),
  status: z.enum(['passed', 'failed', 'interrupted']),
  layers: z.array(z.string()),
  /** The nodes that the topology marked `retire`. */
  retiring: z.optional(z.array(z.string())),
  /** Each Lima VM's size, by node. */
  resources: z.optional(
    z.record(z.string(), z.object({ cpus: z.number(), memory: z.string(), disk: z.string() })),
  ),
  steps: z.array(StepRecord),
  /** What the run did to each node, or in check mode would do. Null if that is unknown. */
  actions: z.nullish(z.array(NodeAction)),
  /** Why `actions` is null, or is only the beginning of the plan. */
  unplanned: text,
  /** In check mode, the files on the nodes that a real run would change. */
  host_files: z.optional(z.array(HostFile)),
  left_out: z.optional(z.array(LeftOutNode)),
  /** A proof's parts, in order. Its `steps` and `usage` are those of the first `up`. */
  phases: z.optional(z.array(StepRecord)),
  scenarios: z.optional(z.array(ScenarioRecord)),
  /** A digest of what a proof ran. */
  playbooks: text,
  /** What a proof's bench left out, in sentences. */
  omissions: z.optional(z.array(z.string())),
  /** The workflow run that made it. */
  url: text,
  /** The run's first failure. */
  failure: z.optional(Failure),
  usage: z.optional(
    z.extend(Figures, {
      nodes: z.record(z.string(), Figures),
      containers: z.optional(z.array(ContainerUsage)),
    }),
  ),
  /** The fields that only an entry of a legacy single-file history has. */
  legacy: z.optional(
    z.object({ file: z.string(), target: text, profile: text, backend: text, hardening: flag }),
  ),
});

export type RunRecord = z.output<typeof RunRecord>;
export type StepRecord = z.output<typeof StepRecord>;
export type Failure = z.output<typeof Failure>;

export interface History {
  /** Oldest first. */
  readonly runs: readonly RunRecord[];
  /** One line for each file or entry that could not be read. The others still count. */
  readonly problems: readonly string[];
  /** The ids of the runs whose files could not be read. */
  readonly unread?: readonly string[];
  /** Why Git could not read the data branch, whose runs are then missing. */
  readonly gitFailure?: string;
}

/** Whether a run brought its own target to the whole topology. A bench run never does. */
export function isConvergence({ command, whole, bench_of }: RunRecord): boolean {
  return command === 'up' && whole && bench_of === undefined;
}

export function isOperation({ command }: RunRecord): boolean {
  return OPERATIONS.some((operation) => operation === command);
}

/** Whether a run may have taken its target back in time. A restore that failed midway may have. */
export function hasRestored(run: RunRecord): boolean {
  return run.command === 'restore' && begunSteps(run).length > 0;
}

/** The nodes that a run went on without, because they did not answer or were not Ready. */
export function silentNodes({ left_out = [] }: RunRecord): string[] {
  return left_out.filter(({ reason }) => reason === 'silent').map(({ node }) => node);
}

/** The steps that an `up` began on its real target, and that may therefore have changed it. */
export function appliedSteps(run: RunRecord): string[] {
  return run.command === 'up' ? begunSteps(run) : [];
}

function begunSteps({ asked, bench_of, steps, failure }: RunRecord): string[] {
  if (asked.check || bench_of !== undefined) return [];
  const declined = ({ name, changed }: StepRecord): boolean =>
    failure?.refused === true && failure.step === name && !changed;
  return steps
    .filter((step) => step.status !== 'skipped' && step.status !== 'not-run' && !declined(step))
    .map(({ name }) => name);
}

export function oldestFirst(records: readonly RunRecord[]): RunRecord[] {
  const timed = records.map((record) => ({ record, time: Date.parse(record.started) }));
  return timed.sort((left, right) => left.time - right.time).map(({ record }) => record);
}
