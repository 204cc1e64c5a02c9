// What only the hosts and the steps' `read` playbooks can tell of drift.

import { distinct } from '../base/lists.ts';
import { listOf } from '../base/text.ts';
import type { NodeSnapshots } from '../drift/snapshots.ts';
import type { Step } from '../model/steps/step.ts';
import { playbooksFor } from '../model/steps/work.ts';
import type { HostFile, LeftOutNode } from '../runs/nodes.ts';
import { readSnapshots } from './backup/snapshots.ts';
import { makerOf } from './body.ts';
import { ClusterGuard } from './cluster-guard.ts';
import { reachOfBody } from './host-guard.ts';
import { checkBuiltInStep, PARTIAL_PLAN } from './nodes/plan.ts';
import type { Presence } from './probe.ts';
import { readRebootRequests } from './reboot/boots.ts';
import { Session, type SessionOptions } from './session.ts';
import { survey } from './survey.ts';
import type { Target } from './target.ts';

export interface DeepReading {
  /** The files on the hosts that `up` would change. */
  readonly hostFiles: readonly HostFile[];
  /** The steps whose `read` playbook says that they are gone. */
  readonly goneSteps: readonly GoneStep[];
  /** The hosts on which a package has asked for a reboot. Undefined if none was looked at. */
  readonly rebootRequired?: readonly string[];
  /** The snapshots of etcd on the control nodes, where Cadastre takes them. */
  readonly snapshots?: readonly NodeSnapshots[];
  /** What was to be looked at, and could not be. The absence of an item there proves nothing. */
  readonly unknown: readonly Unseen[];
  /** What is never looked at: a node in maintenance, or a step with no means to read it. */
  readonly unwatched: readonly Unseen[];
}

export interface GoneStep {
  readonly step: string;
  /** A sentence. */
  readonly reason: string;
}

export interface Unseen {
  /** Such as `host node1`, `host files of bootstrap` or `step snat`. */
  readonly subject: string;
  readonly reason: string;
}

/**
 * Runs the `read` playbooks, and the built-in playbooks in check mode. It changes nothing, takes no
 * lock and writes no record. Another topology's cluster is refused with a CadastreError.
 */
export async function readDeep(target: Target, options: SessionOptions): Promise<DeepReading> {
  const session = new Session(target, options);
  const guard = new ClusterGuard(session, 'read');
  try {
    // A playbook gets an exported `KUBECONFIG` only once its cluster has passed the guard.
    const cluster = await guard.look();
    const found = await survey(session, target.steps, async () => cluster);
    const hosts = await checkHosts(session, found);
    const reboots = hosts.wereAsked ? await readRebootRequests(session) : undefined;
    const read = target.steps.filter((step) => step.read);
    const inState = (state: Presence['state']): Step[] =>
      read.filter(({ name }) => found.get(name)?.state === state);
    const reasonOf = (step: Step): string =>
      found.get(step.name)?.reason ??
      `${listOf(playbooksFor(step, 'read'))} says that it is not there.`;
    const leftOut = (why: LeftOutNode['reason'], reason: string): Unseen[] =>
      session.nodes.leftOut
        .filter((each) => each.reason === why)
        .map(({ node }) => ({ subject: `host ${node}`, reason }));
    return {
      hostFiles: hosts.files,
      snapshots: await readSnapshots(session, found),
      goneSteps: inState('absent').map((step) => ({ step: step.name, reason: reasonOf(step) })),
      rebootRequired: reboots?.asking,
      unknown: [
        ...hosts.unknown,
        ...(reboots?.unknown ?? []),
        ...leftOut('silent', 'It does not answer.'),
        ...inState('unknown').map((step) => unseenStep(step, reasonOf(step))),
      ],
      unwatched: [
        ...leftOut('maintenance', 'It is in maintenance.'),
        ...target.steps.flatMap((step) => unwatchedPart(target, step) ?? []),
      ],
    };
  } finally {
    session.close();
  }
}

async function checkHosts(
  session: Session,
  found: ReadonlyMap<string, Presence>,
): Promise<{ files: HostFile[]; unknown: Unseen[]; wereAsked: boolean }> {
  const { steps, root } = session.target;
  const files: HostFile[] = [];
  const unknown: Unseen[] = [];
  let wereAsked = false;
  for (const step of steps.filter((each) => makerOf(each, root).kind === 'built-in')) {
    const subject = `host files of ${step.name}`;
    const checked = await checkBuiltInStep(session, step, found);
    if ('reason' in checked) {
      unknown.push({ subject, reason: checked.reason });
      continue;
    }
    wereAsked = true;
    const { hostFiles, isWhole, notices } = checked.report;
    files.push(...hostFiles);
    if (!isWhole) unknown.push({ subject, reason: [PARTIAL_PLAN, ...notices].join(' ') });
  }
  return { files: distinct(files), unknown, wereAsked };
}

/** A repository's playbook may change things even in check mode, so it is never run from here. */
function unwatchedPart(target: Target, step: Step): Unseen | undefined {
  const body = makerOf(step, target.root);
  if (step.read || body.kind === 'built-in' || body.kind === 'layer') return undefined;
  const onHosts = body.kind === 'script' || reachOfBody(target, body).remote.length > 0;
  if (step.signals.length > 0 && !onHosts) return undefined;
  return unseenStep(step, 'It has no read playbook.');
}

function unseenStep({ name }: Step, reason: string): Unseen {
  return { subject: `step ${name}`, reason };
}
