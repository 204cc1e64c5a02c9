import { hostScriptSpec, isHolding } from './host-script.ts';
import { readyNodes } from './nodes.ts';
import { skip } from './outcome.ts';
import { endOf } from './pods.ts';
import type { Stage } from './stage.ts';

/** On a node that a scenario has cordoned. Its value is the scenario's namespace. */
const CORDON_LABEL = 'cadastre/scenario-cordon';
const MARGIN_SECONDS = 15;

// It lifts only a cordon that still has this scenario's label, and keeps trying while the API is down.
const UNCORDON_LATER = `
kubectl=kubectl
[ ! -f /etc/kubernetes/admin.conf ] || kubectl='kubectl --kubeconfig=/etc/kubernetes/admin.conf'
$kubectl auth can-i --all-namespaces patch nodes > /dev/null
ours="--selector=$2=$SCENARIO"
undo_within "$1" "until $kubectl uncordon $ours && $kubectl label nodes $ours $2-; do sleep 5; done"
hold`;

/**
 * Cordons a node until the scenario ends. If Cadastre is killed first, a control node lifts the
 * cordon when the scenario's time is up. It needs a privileged namespace.
 */
export async function cordon(stage: Stage, name: string): Promise<void> {
  const [control] = await readyNodes(stage, 'control');
  const seconds = Math.ceil(stage.remainingMs / 1000) + MARGIN_SECONDS;
  const spec = hostScriptSpec(stage, control.name, UNCORDON_LATER, String(seconds), CORDON_LABEL);
  const keeper = await stage.create({ kind: 'Pod', metadata: { name: 'uncordon' }, spec });
  if (!(await isHolding(stage, keeper))) {
    const { report } = await endOf(stage, keeper);
    skip(`${control.name} could not lift the cordon if Cadastre were killed: ${report}`);
  }
  const node = { kind: 'Node', name };
  const patchFor = (owner: string | null): object => ({
    metadata: { labels: { [CORDON_LABEL]: owner } },
    spec: { unschedulable: owner === null ? null : true },
  });
  stage.defer(`uncordon ${name}`, (cluster) => cluster.patch(node, patchFor(null)));
  await stage.cluster.patch(node, patchFor(stage.namespace));
}
