import { stripVTControlCharacters } from 'node:util';
import type { Environment } from '../base/environment.ts';
import { findSecrets, secretMask } from '../base/findings/secrets.ts';
import { Git } from '../base/git/git.ts';
import { ACTION_COPY } from '../model/inputs/action-copy.ts';
import type { Step } from '../model/steps/step.ts';
import { namesOf, resourcesOf, retiringNodes } from '../model/topology/nodes.ts';
import { cadastreVersion } from '../package-files.ts';
import { newRunId } from '../runs/id.ts';
import {
  type Failure,
  isOperation,
  RECORD_FORMAT,
  type RunRecord,
  type StepRecord,
  silentNodes,
} from '../runs/record.ts';
import { recordFolder } from '../runs/store.ts';
import type { Usage } from '../systems/kubernetes/usage.ts';
import type { AnyRequest } from './plan.ts';
import type { Target } from './target.ts';

type RunOrigin = Pick<RunRecord, 'commit' | 'branch' | 'dirty'>;

const LONGEST_MESSAGE = 4000;

/**
 * The record of a run that has just begun. It says `interrupted`, which is what stays if the run is
 * killed.
 */
export function openingRecord(
  target: Target,
  request: AnyRequest,
  steps: readonly Step[],
  time: Date,
): RunRecord {
  const { topology } = target;
  const { command } = request;
  const resources = topology.nodes.map((node) => [node.name, resourcesOf(topology, node)]);
  const charts = steps.flatMap(({ name, chart }) =>
    chart ? [[name, { release: chart.release, namespace: chart.namespace }]] : [],
  );
  return {
    format: RECORD_FORMAT,
    id: newRunId(topology.name, command, time),
    command,
    topology: topology.name,
    bench_of: target.benchOf,
    target_kind: topology.target_kind,
    fingerprint: target.fingerprint,
    charts: charts.length > 0 ? Object.fromEntries(charts) : undefined,
    version: cadastreVersion(),
    started: time.toISOString(),
    asked: askedIn(request),
    whole: false,
    status: 'interrupted',
    layers: [...topology.layers],
    retiring: namesOf(retiringNodes(topology)),
    resources: topology.catalog.terrain === 'local' ? Object.fromEntries(resources) : undefined,
    steps: steps.map(({ name }) => ({ name, status: 'not-run' })),
  };
}

function askedIn(request: AnyRequest): RunRecord['asked'] {
  if (request.command === 'up') {
    const { to, only, limit, missing, claim, check } = request;
    return { to, only, limit: limit && [...limit], missing, claim, check };
  }
  if (request.command === 'down') {
    return { from: request.from, wipe_disks: request.wipeDisks, check: request.check };
  }
  return request.asked ?? {};
}

export function withStep(record: RunRecord, step: StepRecord, failure?: Failure): RunRecord {
  const steps = record.steps.map((each) => (each.name === step.name ? step : each));
  return { ...record, steps, failure: record.failure ?? failure };
}

export function withEditedStep(record: RunRecord, name: string): RunRecord {
  return { ...record, edited: [...(record.edited ?? []), name] };
}

export function closingRecord(
  record: RunRecord,
  aborted: boolean,
  time: Date,
  usage: Usage | undefined,
): RunRecord {
  const complete = record.steps.every(({ status }) => status === 'passed' || status === 'skipped');
  const unfinished = aborted ? 'interrupted' : 'failed';
  const { to, only, limit, from, missing, check } = record.asked;
  const isPartial =
    [to, only, limit, from, record.exported_tags].some((option) => option !== undefined) || missing;
  return {
    ...record,
    status: complete ? 'passed' : unfinished,
    whole:
      complete && !isPartial && !check && !isOperation(record) && silentNodes(record).length === 0,
    finished: time.toISOString(),
    seconds: secondsIn(time.getTime() - Date.parse(record.started)),
    usage,
  };
}

export function secondsIn(milliseconds: number): number {
  return Math.round(milliseconds / 100) / 10;
}

/**
 * A failure fit to be committed and shown: bounded, with no colour codes and none of the secrets in
 * `variables`.
 */
export function presentable(failure: Failure, variables: unknown): Failure {
  const mask = secretMask(findSecrets(variables, []).map(({ text }) => text));
  const clean = (text: string): string =>
    mask(stripVTControlCharacters(text)).slice(0, LONGEST_MESSAGE);
  const { task, message, diagnosis } = failure;
  return {
    ...failure,
    task: task && clean(task),
    message: clean(message),
    diagnosis: diagnosis?.map(clean),
  };
}

/** The commit that a run is made from. Nothing, outside a Git repository or without git. */
export async function originOf({ root, config }: Target, env: Environment): Promise<RunOrigin> {
  const args = [
    'status',
    '--porcelain=v2',
    '--branch',
    '--',
    '.',
    `:(exclude,literal)${recordFolder(config)}`,
    // A proof keeps the workflow's own copy of the Action in place of the commit's.
    `:(exclude,top)${ACTION_COPY}`,
  ];
  const status = await new Git(root, env).text(args).catch(() => '');
  const commit = /^# branch\.oid ([0-9a-f]+)$/m.exec(status)?.[1];
  const branch = /^# branch\.head (?!\(detached\))(.+)$/m.exec(status)?.[1];
  return commit ? { commit, branch, dirty: /^[^#\n]/m.test(status) } : {};
}
