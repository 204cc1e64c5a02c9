// One node's turn in a rolling reboot.
import * as z from 'zod/mini';
import { listOf } from '../../base/text.ts';
import type { Step } from '../../model/steps/step.ts';
import type { Cluster } from '../../systems/kubernetes/cluster.ts';
import { failureOf } from '../../systems/kubernetes/cluster-error.ts';
import { playBuiltIn } from '../operation.ts';
import type { PlayResult } from '../playbook-report.ts';
import type { ChangeCounter, OperationRun } from '../run.ts';
import { failureFrom, StepError } from '../step-error.ts';
import { cordon, type RebootMark, setMark, uncordon } from './marks.ts';
import type { Turn } from './plan.ts';
import { handOver, podsOn } from './pods.ts';
import { awaitReturn } from './return.ts';

export interface TurnContext {
  readonly run: OperationRun;
  readonly step: Step;
  readonly cluster: Cluster;
  readonly hasCeph: boolean;
  readonly changed: ChangeCounter;
}

type Stage = 'check' | 'drain' | 'restart' | 'settle';

const Restarted = z.object({ found_in: z.string(), boot: z.string(), timeout: z.coerce.number() });

/** A failure leaves the node as it was found if it has not rebooted, and marked if it may have. */
export async function takeTurn(context: TurnContext, turn: Turn): Promise<void> {
  const { cluster } = context;
  const { member, boot, hasRebooted } = turn;
  const daemons = (await podsOn(cluster, member.nodeName)).filter(
    ({ isDaemon, isReady }) => isDaemon && isReady,
  );
  const mark: RebootMark = (hasRebooted && member.mark) || {
    began: new Date().toISOString(),
    boot,
    daemons: daemons.flatMap(({ owner }) => owner ?? []),
  };
  if (!hasRebooted) {
    await check(context, turn);
    await vacate(context, turn, mark);
  }
  const containers = daemons.flatMap((pod) => pod.containers);
  await restart(context, turn, mark.daemons, containers).catch((error: unknown) => {
    const advice = `No other node is taken. Once ${member.name} is back, run the same command to go on.`;
    throw withAdvice(context.step, error, advice);
  });
  const isOpen = await uncordon(cluster, member.nodeName);
  if (context.hasCeph) await play(context, turn, 'settle', isOpen);
  await setMark(cluster, member.nodeName, { ...mark, done: true });
}

async function check(context: TurnContext, turn: Turn): Promise<void> {
  if (!turn.member.isControl && !context.hasCeph) return;
  await play(context, turn, 'check').catch((error: unknown) => {
    throw error instanceof StepError ? new StepError({ ...error.failure, refused: true }) : error;
  });
}

async function vacate(context: TurnContext, turn: Turn, mark: RebootMark): Promise<void> {
  const { run, step, cluster, changed } = context;
  const { name, nodeName } = turn.member;
  try {
    await setMark(cluster, nodeName, mark);
    await cordon(cluster, nodeName);
    changed(1);
    if (!turn.drains) return;
    run.session.progress(step.name, 'Moving replicas to other nodes');
    const exposed = await handOver(cluster, nodeName, run.session.options.signal);
    if (exposed.length > 0) {
      run.session.notice(`Only ${name} has a Ready replica of ${listOf(exposed)}.`);
    }
    await play(context, turn, 'drain');
  } catch (error) {
    // This is also done for a run that was interrupted. If it fails, the next run sees the mark.
    const lasting = cluster.with({ signal: undefined });
    await uncordon(lasting, nodeName)
      .then(() => setMark(lasting, nodeName))
      .catch(failureOf);
    const advice = `${name} was not rebooted. Remove the cause, and run the same command to go on.`;
    throw withAdvice(step, error, advice);
  }
}

/** Each line is kept once, since a drain repeats its complaint every five seconds. */
function withAdvice(step: Step, error: unknown, advice: string): StepError {
  const failure = failureFrom(step.name, error);
  const lines = new Set([...failure.message.split('\n'), advice]);
  return new StepError({ ...failure, message: [...lines].join('\n') });
}

async function restart(
  context: TurnContext,
  turn: Turn,
  daemons: readonly string[],
  containers: readonly string[],
): Promise<void> {
  const { run, step, cluster } = context;
  const { published } = await play(context, turn, 'restart');
  const { found_in, boot, timeout } = Restarted.parse(published.restarted);
  const formerContainers = found_in === boot ? [] : containers;
  run.session.progress(step.name, 'Waiting for the node and its pods');
  const expected = { node: turn.member.nodeName, boot, daemons, formerContainers };
  await awaitReturn(cluster, expected, timeout, run.session.options.signal);
}

function play(
  { run, step, hasCeph, changed }: TurnContext,
  { member, boot, helper }: Turn,
  stage: Stage,
  isOpen = false,
): Promise<PlayResult> {
  const cadastre_reboot = {
    stage,
    host: stage === 'restart' ? member.name : helper,
    node: member.nodeName,
    boot,
    is_control: member.isControl,
    has_ceph: hasCeph,
    is_open: isOpen,
  };
  return playBuiltIn(run, step, 'reboot', { vars: { cadastre_reboot }, onChange: changed });
}
