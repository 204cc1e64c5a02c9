// What every run has in common: the locks, the log, the progress and the record.

import { join, resolve } from 'node:path';
import { CadastreError, messageOf } from '../base/errors.ts';
import { cadastreHome } from '../base/home.ts';
import { ifAny } from '../base/lists.ts';
import { listOf } from '../base/text.ts';
import { releaseNamespaces } from '../model/steps/releases.ts';
import type { Step } from '../model/steps/step.ts';
import { namesOf } from '../model/topology/nodes.ts';
import { type Failure, isOperation, type RunRecord, type StepRecord } from '../runs/record.ts';
import { recordFolder, writeRecord } from '../runs/store.ts';
import { startSampler } from '../systems/kubernetes/sampler.ts';
import { watchInputs } from './input-watch.ts';
import {
  closingRecord,
  openingRecord,
  originOf,
  presentable,
  secondsIn,
  withEditedStep,
  withStep,
} from './journal.ts';
import { lockTopology } from './lock.ts';
import type { NodeOutcome } from './nodes/outcome.ts';
import { outsideTags } from './outside-tags.ts';
import type { AnyRequest } from './plan.ts';
import { type Run, type StepTaker, startRun } from './run.ts';
import { runJobs, type ScheduledJob } from './scheduler.ts';
import { Session, type SessionOptions } from './session.ts';
import { failureFrom } from './step-error.ts';
import type { Target } from './target.ts';

export interface RunOptions extends SessionOptions {
  /** Where the record goes, in place of the repository's folder of records. */
  readonly records?: string;
}

export interface RunResult {
  readonly record: RunRecord;
  /** The file that holds all that Ansible and OpenTofu printed. */
  readonly log: string;
}

export type StepJob = ScheduledJob & { readonly step: Step };

/** What sets one kind of run apart from the others. */
export interface Procedure<Request extends AnyRequest> {
  readonly request: Request;
  /** In the order in which they are taken. */
  readonly jobs: readonly StepJob[];
  /** How many steps may run at once. */
  readonly concurrency: number;
  /** Comes before the first step, and may refuse the run. */
  prepare(run: Run<Request>): Promise<StepTaker>;
  outcome(run: Run<Request>, record: RunRecord): NodeOutcome;
}

class LockLost extends CadastreError {}

/** A kubelet renews its figures about this often, so a shorter run has nothing to measure. */
const MEASURABLE_MS = 10_000;

/**
 * A refusal rejects with a CadastreError, before anything has changed. After
 * that point it resolves, with a record that says passed, failed or (once `signal` aborts)
 * interrupted. Asking a person is up to the caller.
 */
export async function runProcedure<Request extends AnyRequest>(
  target: Target,
  procedure: Procedure<Request>,
  options: RunOptions,
): Promise<RunResult> {
  const { request } = procedure;
  const steps = procedure.jobs.map(({ step }) => step);
  const home = cadastreHome(options.env);
  const lost = new AbortController();
  const onLost = (reason: string): void => lost.abort(new LockLost(reason, 'So this run stopped.'));
  const unlock = await lockTopology(home, target.topology.name, () =>
    onLost('The lock on this machine was taken over.'),
  );
  try {
    const signal = AbortSignal.any([lost.signal, ...(options.signal ? [options.signal] : [])]);
    const opening = openingRecord(target, request, steps, new Date());
    const log = join(home, 'logs', `${opening.id}.log`);
    const session = new Session(
      target,
      { ...options, signal },
      { log, limit: opening.asked.limit },
    );
    const folder = resolve(target.root, options.records ?? recordFolder(target.config));
    const locking = { run: request.check ? undefined : opening.id, onLost };
    const run = startRun(session, request, steps, locking);
    try {
      return { record: await walk(run, procedure, opening, folder, log), log };
    } finally {
      await run.lock.release();
      session.close();
    }
  } finally {
    await unlock();
  }
}

async function walk<Request extends AnyRequest>(
  run: Run<Request>,
  procedure: Procedure<Request>,
  opening: RunRecord,
  folder: string,
  log: string,
): Promise<RunRecord> {
  const { session, request, steps } = run;
  const { env, signal } = session.options;
  const [origin, inputs] = await Promise.all([
    originOf(session.target, env),
    request.command === 'up' ? watchInputs(session.target, steps, env) : undefined,
  ]);
  const take = await procedure
    .prepare(run)
    .catch((error: unknown) => (signal?.aborted ? undefined : Promise.reject(error)));

  let record: RunRecord = {
    ...opening,
    ...origin,
    inputs: inputs?.digests,
    ignored: inputs?.ignored,
    exported_tags: ifAny(noticeOutsideTags(run)),
  };
  writeRecord(folder, record);
  session.log(request.command, `Run ${record.id}`);
  session.emit({ type: 'run-started', id: record.id, steps: namesOf(steps), log });
  const note = (step: StepRecord, failure?: Failure): void => {
    record = withStep(record, step, failure);
    const hasRun = step.seconds !== undefined && step.status !== 'skipped';
    const edited = (hasRun && inputs?.editedFiles(step.name)) || [];
    if (edited.length > 0) {
      record = withEditedStep(record, step.name);
      const message = `${listOf(edited)} changed during the run, so ${step.name} does not count as converged.`;
      session.emit({ type: 'notice', message });
    }
    save(session, folder, record);
  };
  let measuring = !isOperation(record);
  const sampler = startSampler(() => (measuring ? run.cluster.passed : undefined), {
    namespaces: releaseNamespaces(session.target.topology, session.target.steps),
  });
  const { jobs, concurrency } = procedure;
  if (take) {
    await runJobs(jobs, concurrency, ({ step }) => takeStep(session, step, take, note), signal);
  }

  const finished = new Date();
  measuring &&= finished.getTime() - Date.parse(record.started) >= MEASURABLE_MS;
  const usage = await sampler.stop();
  record = { ...record, ...procedure.outcome(run, record) };
  record = closingRecord(record, signal?.aborted === true, finished, measuring ? usage : undefined);
  save(session, folder, record);
  return record;
}

async function takeStep(
  session: Session,
  step: Step,
  take: StepTaker,
  note: (step: StepRecord, failure?: Failure) => void,
): Promise<boolean> {
  const { name } = step;
  const start = performance.now();
  let changed: number | undefined;
  const finish = (status: StepRecord['status'], reason?: string, failure?: Failure): boolean => {
    const seconds = secondsIn(performance.now() - start);
    // Lima and OpenTofu give their count only at the end, so theirs is unknown if they are stopped.
    // A script gives none.
    const known = status === 'interrupted' || step.run ? changed : (changed ?? 0);
    const result = { name, status, seconds, changed: known, reason };
    note(result, failure);
    session.log(
      name,
      [status, reason, failure?.message, ...(failure?.diagnosis ?? [])].filter(Boolean).join('\n'),
    );
    session.emit({ type: 'step-finished', step: name, result, failure });
    return status === 'passed' || status === 'skipped';
  };
  note({ name, status: 'interrupted' });
  session.emit({ type: 'step-started', step: name });
  try {
    const skipReason = await take(step, (amount) => {
      changed = (changed ?? 0) + amount;
    });
    return finish(skipReason ? 'skipped' : 'passed', skipReason);
  } catch (error) {
    const { signal } = session.options;
    if (signal?.aborted) {
      const cause =
        signal.reason instanceof LockLost ? failureFrom(name, signal.reason) : undefined;
      const task = session.interruptedAt.get(name);
      return finish(
        'interrupted',
        task && `It was stopped at "${task}", which may have changed more.`,
        cause,
      );
    }
    return finish(
      'failed',
      undefined,
      presentable(failureFrom(name, error), session.secrets.valuesOf(step)),
    );
  }
}

/** Once hosts are being changed, a record that cannot be written must not stop the run halfway. */
function save(session: Session, folder: string, record: RunRecord): void {
  try {
    writeRecord(folder, record, record.finished !== undefined);
  } catch (error) {
    session.emit({ type: 'notice', message: `The run record is out of date: ${messageOf(error)}` });
  }
}

function noticeOutsideTags({ session, request: { command }, steps }: Run<AnyRequest>): string[] {
  if (command !== 'up' && command !== 'down') return [];
  const sources = outsideTags(session.target.root, steps, session.options.env);
  const effect = command === 'up' ? 'this run does not count as converged' : 'a layer may remain';
  for (const source of sources) {
    session.notice(
      `${source} chooses tags, so tasks may be left out, and ${effect}. Use a step's "tags" or "env" instead.`,
    );
  }
  return sources;
}
