import { count, listOf } from '../../../base/text.ts';
import { valueAt } from '../../../base/yaml/value.ts';
import type { StepCatalog } from '../../../model/steps/catalog.ts';
import { ciliumReleaseOf } from '../../../model/steps/cilium.ts';
import { stepsOf } from '../../../model/steps/graph.ts';
import { namesOf } from '../../../model/topology/nodes.ts';
import type { Topology } from '../../../model/topology/topology.ts';
import { needsNodes } from '../needs.ts';
import { readyNodes } from '../nodes.ts';
import { fail, skip } from '../outcome.ts';
import {
  nodePodSpec,
  onNode,
  type PodEnd,
  podSpec,
  reportLines,
  runPods,
  shellContainer,
} from '../pods.ts';
import type { StepScenario } from '../scenario.ts';
import { imageOf, serverSpec, startServer } from '../servers.ts';
import { WEB_PORT } from '../web-server.ts';

const AGENTS = { kind: 'DaemonSet', namespace: 'kube-system', name: 'cilium' } as const;
const RELAY = { kind: 'Service', namespace: 'kube-system', name: 'hubble-relay' } as const;
/** Far more than a quiet cluster sends while it is fetched. */
const MEBIBYTES = 16;
const BYTES = String(MEBIBYTES * 2 ** 20);

const SERVE_BYTES = 'head -c "$1" /dev/zero > index.html; exec httpd -f -p "$POD_IP:$2"';

// The kernel's own count, since an agent can report encryption for traffic that goes around it.
const COUNT_DECRYPTED = `
counter=$1 url=$2 size=$3
wrong() { echo "$1" > "$REPORT"; exit 1; }
[ -e "$counter" ] || wrong 'it has no WireGuard interface'
before=$(cat "$counter")
[ "$(timeout 60 wget -q -O - "$url" | wc -c)" -eq "$size" ] || wrong "$url does not answer"
decrypted=$(($(cat "$counter") - before))
[ "$decrypted" -ge "$size" ] || wrong "only $decrypted of $size bytes came through WireGuard"`;

// Each question to the relay is itself a flow from this pod, for the next question to find.
const FIND_OWN_FLOW = `
relay=$1 pod=$2 node=$3
for attempt in $(seq 10); do
  timeout 10 hubble observe --server "$relay" --from-pod "$pod" --output jsonpb > flows 2> error || true
  grep '"flow"' flows | grep -Eq "\\"node_name\\": *\\"([^\\"]*/)?$node\\"" && exit
  sleep 1
done
{ echo 'the relay has no flow from it'; tail -n 1 error; } > "$REPORT"
exit 1`;

export const POD_ENCRYPTION: StepScenario = {
  id: 'pod-encryption',
  type: 'security',
  description: 'What pods send to each other between nodes goes through WireGuard',
  addedLater: true,
  skipReason(topology, catalog) {
    const encryption = ciliumValue(topology, catalog, 'encryption');
    const isOn = valueAt(encryption, ['enabled']) && valueAt(encryption, ['type']) === 'wireguard';
    return isOn ? needsNodes(topology, 2) : "needs Cilium's WireGuard encryption";
  },
  async play(stage) {
    const nodes = namesOf(await readyNodes(stage));
    if (nodes.length < 2) skip('too many nodes are in maintenance');
    await stage.open('privileged');
    const server = serverSpec(shellContainer(stage, SERVE_BYTES, BYTES, `${WEB_PORT}`), WEB_PORT);
    const urls: string[] = [];
    for (const [index, node] of nodes.entries()) {
      const { host } = await startServer(stage, `server-${index}`, onNode(server, node));
      urls.push(`http://${host}/`);
    }
    // In a ring, each node sends once and receives once.
    const clients = nodes.map((node, index) => {
      const counter = '/host/cilium_wg0/statistics/rx_bytes';
      const url = urls.at(index - 1) ?? '';
      const client = shellContainer(stage, COUNT_DECRYPTED, counter, url, BYTES);
      return { ...nodePodSpec(client, node, '/sys/devices/virtual/net', true), hostNetwork: false };
    });
    requireAll(await runPods(stage, 'client', clients), 'no encryption was seen on');
    return `on each of ${count(nodes.length, 'node')}, ${MEBIBYTES} MiB from another node's pod came through WireGuard`;
  },
};

export const HUBBLE_FLOWS: StepScenario = {
  id: 'hubble-flows',
  type: 'observability',
  description: "Hubble's relay shows the traffic of a pod on each node",
  addedLater: true,
  skipReason(topology, catalog) {
    const relay = ciliumValue(topology, catalog, 'hubble', 'relay');
    if (!valueAt(relay, ['enabled'])) return "needs Hubble's relay";
    const needsCertificate = valueAt(relay, ['tls', 'server', 'enabled']);
    return needsCertificate ? "has no certificate for Hubble's relay" : undefined;
  },
  async play(stage) {
    const nodes = namesOf(await readyNodes(stage));
    // The agents' image has Hubble's client.
    const image = await imageOf(stage, AGENTS);
    const port = (await stage.cluster.get(RELAY))?.spec?.ports?.[0]?.port;
    if (!port) fail(`there is no Service ${RELAY.namespace}/${RELAY.name}`);
    await stage.open();
    const relay = `${RELAY.name}.${RELAY.namespace}.svc:${port}`;
    const observers = nodes.map((node, index) => {
      const pod = `${stage.namespace}/observer-${index}`;
      const container = { ...shellContainer(stage, FIND_OWN_FLOW, relay, pod, node), image };
      return onNode(podSpec(container), node);
    });
    requireAll(await runPods(stage, 'observer', observers), 'Hubble shows no traffic on');
    return `the relay showed a new pod's flows from each of ${count(nodes.length, 'node')}`;
  },
};

/** Undefined where Cadastre does not install Cilium. */
function ciliumValue(topology: Topology, catalog: StepCatalog, ...path: string[]): unknown {
  const bootstrap = stepsOf(topology, catalog).find(({ kind }) => kind === 'bootstrap');
  return bootstrap && valueAt(ciliumReleaseOf(topology, bootstrap)?.values, path);
}

function requireAll(ends: readonly PodEnd[], failure: string): void {
  const failed = ends.filter(({ succeeded }) => !succeeded);
  if (failed.length > 0) {
    fail(`${failure} ${listOf(failed.map(({ node }) => node))}`, failed.flatMap(reportLines));
  }
}
