import { isIPv4 } from 'node:net';
import { cniTraits } from '../../../model/topology/cni.ts';
import { dedicatedWorkers } from '../../../model/topology/nodes.ts';
import type { Topology } from '../../../model/topology/topology.ts';
import type { Cluster } from '../../../systems/kubernetes/cluster.ts';
import type { ObjectRef } from '../../../systems/kubernetes/kinds.ts';
import { isNodeReady } from '../../../systems/kubernetes/nodes.ts';
import { READY } from '../../../systems/kubernetes/readiness/assessment.ts';
import { hostScriptSpec, isHolding } from '../host-script.ts';
import { needsNodes } from '../needs.ts';
import { readyNodes, type StageNode } from '../nodes.ts';
import { fail, skip } from '../outcome.ts';
import { assessEnd, awaitEnd, endOf, onNode, podSpec, runPod, shellContainer } from '../pods.ts';
import type { Scenario } from '../scenario.ts';
import type { Stage } from '../stage.ts';
import { createWebService, deployWebServerOn, FETCH_PAGE, podUrl } from '../web-server.ts';

const LOSS = 0.1;
/** The loss ends sooner, once the client is done. */
const LONGEST_LOSS_SECONDS = 150;
const REQUESTS = 40;
const LEAST_ANSWERS = 36;
/** Kubernetes takes up to 50 s to notice. Nothing reaches the node to end this sooner. */
const PARTITION_SECONDS = 100;

// Takes the seconds, the share to drop, the API's port, then the peers. It uses iptables, which
// every node has, where a kernel may lack netem. The port covers an API behind a load balancer.
const DROP_PACKETS = `
seconds=$1 share="-m statistic --mode random --probability $2" port=$3; shift 3
chain=cadastre-\${SCENARIO##*-}
mangle='iptables --wait --table mangle'
undo_within "$seconds" \\
  "$mangle -F $chain; $mangle -D PREROUTING -j $chain; $mangle -D POSTROUTING -j $chain; $mangle -X $chain"
$mangle -N "$chain"
$mangle -A "$chain" -i lo -j RETURN
$mangle -A "$chain" -o lo -j RETURN
for peer; do
  $mangle -A "$chain" -s "$peer" $share -j DROP
  $mangle -A "$chain" -d "$peer" $share -j DROP
done
$mangle -A "$chain" -p tcp --dport "$port" $share -j DROP
$mangle -I PREROUTING -j "$chain"
$mangle -I POSTROUTING -j "$chain"
hold`;

// Reports how many of $3 requests were answered. They overlap, so that lost ones take no longer.
const COUNT_ANSWERS = `
: > answers
for request in $(seq "$3"); do
  { [ "$(timeout 10 wget -q -O - "$1")" != "$2" ] || echo >> answers; } &
  usleep 250000
done
wait
wc -l < answers > "$REPORT"`;

// By chance, a Service that still used the lost pod would answer ten times running once in a thousand.
const BE_ANSWERED_STEADILY = `
answered=0 misses=0
while [ "$answered" -lt 10 ]; do
  if [ "$(timeout 2 wget -q -O - "$1")" = "$2" ]; then
    answered=$((answered + 1))
  else
    answered=0 misses=$((misses + 1))
    [ "$misses" -lt 8 ]
    sleep 1
  fi
done`;

interface Cast {
  /** The worker whose link is made to fail. */
  readonly victim: string;
  /** Another worker, from which the client asks. */
  readonly witness: string;
  /** The addresses by which the victim knows the other nodes and their pods. */
  readonly peers: readonly string[];
}

export const PACKET_LOSS: Scenario = {
  id: 'packet-loss',
  type: 'chaos',
  description: 'A worker that loses packets stays Ready, and its pod answers',
  addedLater: true,
  skipReason: needsVictim,
  async play(stage) {
    const cast = await castOf(stage);
    const { victim, witness } = cast;
    await stage.open('privileged');
    const web = await deployWebServerOn(stage, [victim]);
    const [server] = await web.serving('a server to start');
    const fault = await dropPackets(stage, cast, LOSS, LONGEST_LOSS_SECONDS);
    if (!(await isHolding(stage, fault))) await requireFault(stage, fault);

    const client = shellContainer(stage, COUNT_ANSWERS, podUrl(server), web.page, `${REQUESTS}`);
    const { succeeded, report } = await runPod(stage, 'client', onNode(podSpec(client), witness));
    if (!succeeded) fail('the client could not run', report.split('\n'));
    const loss = `with ${LOSS * 100}% of its packets lost`;
    if (!(await isReady(stage.cluster, victim))) fail(`${loss}, ${victim} is not Ready`);
    if (!(await isHolding(stage, fault))) fail('the loss ended before the client did');
    const answers = `its pod answered ${report} of ${REQUESTS} requests from ${witness}`;
    if (!(Number(report) >= LEAST_ANSWERS)) fail(`${loss}, ${victim} is Ready, but ${answers}`);
    return `${loss}, ${victim} stayed Ready, and ${answers}`;
  },
};

export const NETWORK_PARTITION: Scenario = {
  id: 'network-partition',
  type: 'chaos',
  description: 'A Service does without a worker that is cut off, and the worker comes back',
  addedLater: true,
  timeoutMs: 600_000,
  skipReason: needsVictim,
  async play(stage) {
    const cast = await castOf(stage);
    const { victim, witness } = cast;
    await stage.open('privileged');
    const serviceUrl = await createWebService(stage);
    const web = await deployWebServerOn(stage, [victim, witness]);
    await web.serving('a server to start on each side');
    const passes = async (name: string, script: string, url: string): Promise<boolean> => {
      const client = onNode(podSpec(shellContainer(stage, script, url, web.page)), witness);
      return (await runPod(stage, name, client)).succeeded;
    };
    if (!(await passes('before', BE_ANSWERED_STEADILY, serviceUrl))) {
      fail('the Service does not answer steadily to begin with');
    }

    const fault = await dropPackets(stage, cast, 1, PARTITION_SECONDS);
    await awaitLoss(stage, victim, fault);
    const answered = await passes('during', BE_ANSWERED_STEADILY, serviceUrl);
    const wasInTime = !(await isReady(stage.cluster, victim));
    await awaitEnd(stage, fault);
    if (!answered) fail(`the Service kept losing requests while ${victim} was cut off`);
    if (!wasInTime) fail(`${victim} was back before the Service had been tried`);

    const servers = await web.serving(`the pod on ${victim} to serve again`);
    const returned = servers.find(({ spec }) => spec?.nodeName === victim);
    if (!(await passes('after', FETCH_PAGE, podUrl(returned)))) {
      fail(`${witness} does not reach the pod on ${victim} after the partition`);
    }
    return `${victim} was cut off for ${PARTITION_SECONDS} s, a Service did without it, and it came back`;
  },
};

/** Cutting off a control node could cost etcd its majority, or Cadastre its way to the API. */
function needsVictim(topology: Topology): string | undefined {
  return dedicatedWorkers(topology).length > 0
    ? needsNodes(topology, 2, 'worker')
    : 'needs a worker that is not a control node';
}

export async function castOf(
  stage: Stage,
  isSuitable: (node: StageNode) => boolean = ({ roles }) => roles.includes('worker'),
): Promise<Cast> {
  const nodes = await readyNodes(stage);
  const workers = nodes.filter(({ roles }) => roles.includes('worker'));
  const victim = nodes.filter(isSuitable).findLast(({ roles }) => !roles.includes('control'));
  const witness = workers.find((node) => node !== victim);
  if (!victim || !witness) return skip('too many nodes are in maintenance');
  const others = nodes.filter((node) => node !== victim);
  const peers = await Promise.all(others.map((node) => addressesOf(stage, node)));
  return { victim: victim.name, witness: witness.name, peers: peers.flat() };
}

async function addressesOf({ cluster, topology }: Stage, node: StageNode): Promise<string[]> {
  const own = node.ips?.filter((address) => isIPv4(address)) ?? [];
  if (own.length === 0) skip(`${node.name} has no IPv4 address`);
  // A tunnel carries the pods' packets under their nodes' addresses.
  if (cniTraits(topology.network.cni).tunnel_port !== null) return own;
  const range = (await cluster.get({ kind: 'Node', name: node.name }))?.spec?.podCIDR;
  return range ? [...own, range] : own;
}

export function dropPackets(
  stage: Stage,
  { victim, peers }: Cast,
  share: number,
  seconds: number,
): Promise<ObjectRef<'Pod'>> {
  const values = [seconds, share, stage.topology.network.control_plane_port].map(String);
  const spec = hostScriptSpec(stage, victim, DROP_PACKETS, ...values, ...peers);
  return stage.create({ kind: 'Pod', metadata: { name: 'fault' }, spec });
}

/** Fails with the reason if the fault's pod, which has ended, could not make the fault. */
async function requireFault(stage: Stage, fault: ObjectRef<'Pod'>): Promise<void> {
  const { succeeded, report, node } = await endOf(stage, fault);
  if (!succeeded) fail(`packets could not be dropped on ${node}`, report.split('\n'));
}

async function awaitLoss(stage: Stage, victim: string, fault: ObjectRef<'Pod'>): Promise<void> {
  let noticed = false;
  await stage.waitFor(`the cluster to miss ${victim}`, async (cluster) => {
    noticed = !(await isReady(cluster, victim));
    return noticed ? READY : assessEnd(cluster, fault);
  });
  if (noticed) return;
  await requireFault(stage, fault);
  fail(`${victim} was cut off for ${PARTITION_SECONDS} s, and the cluster never noticed`);
}

async function isReady(cluster: Cluster, name: string): Promise<boolean> {
  const node = await cluster.get({ kind: 'Node', name });
  return node !== undefined && isNodeReady(node);
}
