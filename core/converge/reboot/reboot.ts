// A rolling reboot: planned first, so that what a person agrees to is what is done.
import { CadastreError } from '../../base/errors.ts';
import { ifAny } from '../../base/lists.ts';
import { requireProgram } from '../../base/process/run.ts';
import { ROOK_NAMESPACE } from '../../model/steps/layers/rook.ts';
import { namesOf } from '../../model/topology/nodes.ts';
import { ANSIBLE } from '../../systems/ansible/playbook.ts';
import type { Cluster } from '../../systems/kubernetes/cluster.ts';
import { ClusterGuard } from '../cluster-guard.ts';
import { type Operation, requireMachines } from '../operation.ts';
import { NO_REPORT } from '../playbook-report.ts';
import type { OperationRun, StepTaker } from '../run.ts';
import { Session, type SessionOptions } from '../session.ts';
import type { Target } from '../target.ts';
import { setMark } from './marks.ts';
import { chooseNodes, planReboot, type RebootPlan, type RebootRequest } from './plan.ts';
import { readSituation } from './situation.ts';
import { takeTurn } from './turn.ts';
import { describeTurns } from './wording.ts';

export interface PreparedReboot {
  readonly plan: RebootPlan;
  /** What will happen to each node that is taken, in order. */
  readonly lines: readonly string[];
  /** The cluster, once it has passed the guard. */
  readonly cluster: Cluster;
  readonly operation: Operation;
}

/** Rook lists its monitors here before it starts the first. */
const CEPH_MONITORS = {
  kind: 'ConfigMap',
  namespace: ROOK_NAMESPACE,
  name: 'rook-ceph-mon-endpoints',
};

/** Reads the cluster and the hosts, and changes nothing. A refusal is a CadastreError. */
export async function prepareReboot(
  target: Target,
  request: RebootRequest,
  options: SessionOptions,
): Promise<PreparedReboot> {
  const { topology } = target;
  if (topology.kubernetes.installer === 'external') {
    throw new CadastreError(
      `kubernetes.installer is external, so Cadastre cannot check the etcd of ${topology.name}.`,
      'Reboot its nodes with the tool that installed them.',
    );
  }
  const chosen = namesOf(chooseNodes(topology, request));
  requireProgram(ANSIBLE, options.env);
  const session = new Session(target, options);
  try {
    await requireMachines(session);
    const cluster = await new ClusterGuard(session, 'change').require();
    const situation = await readSituation(session, cluster, chosen);
    const plan = planReboot(chosen, request, situation);
    const operation: Operation = {
      command: 'reboot',
      asked: { nodes: ifAny([...request.nodes]), if_needed: request.ifNeeded },
      steps: [...plan.turns, ...plan.skipped].map(({ member }) => member.name),
      needsCluster: true,
      prepare: (run) => rollThrough(run, plan),
    };
    return { plan, lines: describeTurns(plan, situation, topology), cluster, operation };
  } finally {
    session.close();
  }
}

async function rollThrough(run: OperationRun, plan: RebootPlan): Promise<StepTaker> {
  const cluster = await run.cluster.require();
  const hasCeph = (await cluster.get(CEPH_MONITORS)) !== undefined;
  return async (step, changed) => {
    const turn = plan.turns.find(({ member }) => member.name === step.name);
    if (!turn) return plan.skipped.find(({ member }) => member.name === step.name)?.reason;
    await run.lock.keep();
    await takeTurn({ run, step, cluster, hasCeph, changed }, turn);
    run.reports.set(step.name, { ...NO_REPORT, actions: [{ action: 'reboot', node: step.name }] });
    if (turn === plan.turns.at(-1)) await forgetProgress(cluster, plan);
    return undefined;
  };
}

async function forgetProgress(cluster: Cluster, { finished }: RebootPlan): Promise<void> {
  for (const { nodeName } of finished) await setMark(cluster, nodeName);
}
