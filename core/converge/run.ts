import type { Step } from '../model/steps/step.ts';
import { ClusterGuard } from './cluster-guard.ts';
import { ClusterLock, type ClusterLockOptions } from './cluster-lock.ts';
import { HostGuard } from './host-guard.ts';
import type { AnyRequest, DownRequest, OperationRequest, RunRequest, UpRequest } from './plan.ts';
import type { PlaybookReport } from './playbook-report.ts';
import type { Session } from './session.ts';

/** A run in progress: what its steps share. */
export interface Run<Request extends AnyRequest = RunRequest> {
  readonly session: Session;
  readonly request: Request;
  /** In the order in which they are taken. */
  readonly steps: readonly Step[];
  readonly cluster: ClusterGuard;
  readonly hosts: HostGuard;
  readonly lock: ClusterLock;
  /** What each step's playbook reported, by step. */
  readonly reports: Map<string, PlaybookReport>;
}

export type UpRun = Run<UpRequest>;
export type DownRun = Run<DownRequest>;
export type OperationRun = Run<OperationRequest>;

/** Is told how many things a step has changed, even if the step then fails. */
export type ChangeCounter = (amount: number) => void;

/** Runs one step, and returns why it was skipped, if it was. A failure is thrown. */
export type StepTaker = (step: Step, changed: ChangeCounter) => Promise<string | undefined>;

export function startRun<Request extends AnyRequest>(
  session: Session,
  request: Request,
  steps: readonly Step[],
  locking: ClusterLockOptions,
): Run<Request> {
  const claim = request.command === 'up' && request.claim;
  const cluster = new ClusterGuard(session, claim ? 'claim' : 'change');
  const lock = new ClusterLock(session, cluster, locking);
  return {
    session,
    request,
    steps,
    cluster,
    lock,
    hosts: new HostGuard(session),
    reports: new Map(),
  };
}

/**
 * The last thing before a run's first step: it locks the cluster if there is one, and notes which of
 * its workers are already broken.
 */
export async function enterCluster(
  run: Run<AnyRequest>,
  { machinesExist = true } = {},
): Promise<void> {
  const { session, request, cluster, hosts, lock } = run;
  if (hosts.sawMarker && machinesExist && !request.check) await cluster.fetchIfInstalled();
  await lock.hold();
  const reached = cluster.passed ?? lock.cluster;
  // `down` must not report as undone what is still on a silent node.
  if (reached && request.command === 'up') await session.nodes.observe(reached);
}

export function includes({ steps }: Run, kind: Step['kind']): boolean {
  return steps.some((step) => step.kind === kind);
}
