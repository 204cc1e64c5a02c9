// Runs a script on a node itself, through a pod, so that no scenario needs SSH.
import type { V1PodSpec } from '@kubernetes/client-node';
import type { ObjectRef } from '../../systems/kubernetes/kinds.ts';
import { READY } from '../../systems/kubernetes/readiness/assessment.ts';
import { assessEnd, isServing, onNode, podSpec, shellContainer } from './pods.ts';
import type { Stage } from './stage.ts';

// This shell stays in the pod, where the readiness probe can see its file.
const ENTER_HOST = `
nsenter -t 1 -m -- /bin/sh -ec "$@" > "$REPORT" 2>&1 3> begun &
script=$!
trap 'kill $script; wait $script' TERM
wait $script`;

// The undoing belongs to the node's systemd, so it outlives the pod, the API and Cadastre.
const PRELUDE = `
export PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin LC_ALL=C
undo_within() {
  systemd-run --quiet --collect --unit="$SCENARIO" --setenv=UNDO="$2" --property=TimeoutStopSec=600 \\
    --property='ExecStopPost=/bin/sh -c \${UNDO}' /bin/sleep "$1"
  trap 'systemctl stop "$SCENARIO" 2> /dev/null || true' EXIT
  trap 'exit 1' TERM
}
hold() {
  echo >&3
  while systemctl --quiet is-active "$SCENARIO"; do sleep 1; done
}
`;

/**
 * A pod that runs a script as root with a node's own programs and files. What the script prints is
 * the pod's report. It needs a privileged namespace. A script that makes a fault has:
 *
 * - `undo_within SECONDS COMMAND`, to call first. The command runs when the script ends or the time
 *   is up, whichever comes first.
 * - `hold`, which makes the pod ready, and waits until the time is up.
 * - `$SCENARIO`, the scenario's namespace, and `$POD_IP`.
 */
export function hostScriptSpec(
  stage: Stage,
  nodeName: string,
  script: string,
  ...values: string[]
): V1PodSpec {
  const container = shellContainer(stage, ENTER_HOST, PRELUDE + script, 'scenario', ...values);
  const env = [
    ...(container.env ?? []),
    { name: 'SCENARIO', value: stage.namespace },
    { name: 'POD_IP', valueFrom: { fieldRef: { fieldPath: 'status.podIP' } } },
  ];
  const readinessProbe = {
    exec: { command: ['test', '-s', 'begun'] },
    periodSeconds: 2,
    timeoutSeconds: 5,
  };
  const spec = podSpec({
    ...container,
    env,
    readinessProbe,
    resources: { ...container.resources, limits: { memory: '256Mi' } },
    securityContext: { privileged: true },
  });
  return {
    ...onNode(spec, nodeName),
    hostPID: true,
    hostNetwork: true,
    securityContext: { runAsUser: 0 },
    terminationGracePeriodSeconds: 30,
  };
}

/** Waits until a host script has called `hold`. Returns false if it ended first. */
export async function isHolding(stage: Stage, ref: ObjectRef<'Pod'>): Promise<boolean> {
  let holding = false;
  await stage.waitFor(`the pod ${ref.name} to begin`, async (cluster) => {
    const pod = await cluster.get(ref);
    holding = pod !== undefined && isServing(pod);
    return holding ? READY : assessEnd(cluster, ref);
  });
  return holding;
}
