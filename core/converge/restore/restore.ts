import { listOf } from '../../base/text.ts';
import type { Step } from '../../model/steps/step.ts';
import { namesOf } from '../../model/topology/nodes.ts';
import type { Archive } from '../backup/archive.ts';
import { authorityOf, HOST_FILES } from '../backup/contents.ts';
import { offering } from '../backup/handover.ts';
import { packFiles } from '../backup/tarball.ts';
import { passGate } from '../gate.ts';
import { type Operation, operate, playBuiltIn } from '../operation.ts';
import type { RunOptions, RunResult } from '../procedure.ts';
import type { ChangeCounter, OperationRun } from '../run.ts';
import { failureFrom, NOTHING_CHANGED, StepError } from '../step-error.ts';
import type { Target } from '../target.ts';
import { requireFit } from './fit.ts';
import { revisionBump } from './revision.ts';

const CONTROL_PLANE = 'control-plane';
const NODES = 'nodes';

/**
 * Gives every control node the archive's data, whether it was reinstalled or still runs, and brings
 * the nodes back. It ends as `operate` does. Asking a person is up to the caller.
 */
export async function restore(
  target: Target,
  archive: Archive,
  options: RunOptions,
): Promise<RunResult> {
  requireFit(target, archive.manifest);
  const operation: Operation = {
    command: 'restore',
    steps: [CONTROL_PLANE, NODES],
    needsCluster: false,
    prepare: async (run) => async (step, changed) => {
      if (step.name === CONTROL_PLANE) await restoreControlPlane(run, step, archive, changed);
      else await convergeNodes(run, step, changed);
      return undefined;
    },
  };
  return operate(target, operation, options);
}

async function restoreControlPlane(
  run: OperationRun,
  step: Step,
  { manifest: { cluster, etcd }, files }: Archive,
  changed: ChangeCounter,
): Promise<void> {
  const bump = revisionBump(etcd.revision, new Date());
  const archive = {
    version: cluster.version,
    nodes: cluster.nodes,
    etcd_version: etcd.version,
    authority: authorityOf(files),
    bump,
    revision: etcd.revision + bump,
  };
  const tarball = await packFiles(
    new Map([...files].filter(([name]) => HOST_FILES.includes(name))),
  );
  await run.lock.suspend(() =>
    offering(tarball, (socket) =>
      playBuiltIn(run, step, 'restore', {
        vars: { cadastre_restore: { ...archive, socket } },
        onChange: changed,
      }),
    ),
  );
  const declared = namesOf(run.session.target.topology.nodes);
  const strangers = cluster.nodes.filter((name) => !declared.includes(name));
  if (strangers.length > 0) {
    run.session.notice(
      `The archive has brought back Nodes that are no longer declared: ${listOf(strangers)}. Delete them with kubectl.`,
    );
  }
}

/** The install sees to the rest: the pod network, labels, reinstalled workers and the kubeconfig. */
async function convergeNodes(run: OperationRun, step: Step, changed: ChangeCounter): Promise<void> {
  const { session, cluster, lock } = run;
  try {
    await session.kubeconfigs.renewing(() =>
      playBuiltIn(run, step, 'bootstrap', { limited: true, onChange: changed }),
    );
    await lock.hold();
    await passGate(session, step, await cluster.require(), 'up');
  } catch (error) {
    session.options.signal?.throwIfAborted();
    const failure = failureFrom(step.name, error);
    const message = `${failure.message.replace(NOTHING_CHANGED, '')}\nThe control plane is restored. Correct this, and run "up".`;
    throw new StepError({ ...failure, message, refused: undefined });
  }
}
