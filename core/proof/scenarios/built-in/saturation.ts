import type { V1PodSpec } from '@kubernetes/client-node';
import type { ObjectOf } from '../../../systems/kubernetes/kinds.ts';
import { needsWorker } from '../needs.ts';
import { readyNodes } from '../nodes.ts';
import { fail } from '../outcome.ts';
import { onNode, podSpec, runPod, shellContainer } from '../pods.ts';
import type { Scenario } from '../scenario.ts';
import type { Stage } from '../stage.ts';
import { clientSucceeds, deployWebServerOn, FETCH_PAGE, podUrl } from '../web-server.ts';

const CPU_LIMIT = '50m';
const FLOOD_SECONDS = 20;
const MEMORY_LIMIT = '64Mi';
/** Over the limit, and yet little enough for a node that enforces none. */
const MEMORY_TAKEN_MIB = 256;
const KILLED = 137;

// The first file is cgroup v2's, and the second v1's.
const EXCEED_CPU_LIMIT = `
timeout 5 sh -c 'while :; do :; done' || true
cat /sys/fs/cgroup/cpu.stat /sys/fs/cgroup/cpu/cpu.stat 2> /dev/null | grep -q '^nr_throttled [1-9]'`;

// Two loops for each CPU, which end by themselves. It asks from inside, to be sure of the overlap.
const FLOOD_CPUS = `
for loop in $(seq $(($(nproc) * 2))); do timeout "$3" sh -c 'while :; do :; done' & done
end=$(($(date +%s) + $3))
while [ "$(date +%s)" -lt "$end" ]; do
  [ "$(timeout 10 wget -q -O - "$1")" = "$2" ]
  sleep 1
done`;

const TAKE_MEMORY = 'exec dd if=/dev/zero of=/dev/null bs="$1"M count=1';

export const CPU_SATURATION: Scenario = {
  id: 'cpu-saturation',
  type: 'chaos',
  description: "A CPU limit holds, and a pod answers while another takes all its node's CPUs",
  addedLater: true,
  skipReason: needsWorker,
  play: (stage) =>
    besideNeighbour(stage, async (node, url, page) => {
      const limited = hog(stage, node, { cpu: CPU_LIMIT }, EXCEED_CPU_LIMIT);
      if (!(await runPod(stage, 'limited', limited)).succeeded) {
        fail(`${node} did not hold a busy pod to its CPU limit`);
      }
      const flood = hog(stage, node, {}, FLOOD_CPUS, url, page, String(FLOOD_SECONDS));
      if (!(await runPod(stage, 'flood', flood)).succeeded) {
        fail(`a pod on ${node} stopped answering while another took every CPU`);
      }
      return `${node} held a pod to its CPU limit, and a pod answered while another took every CPU for ${FLOOD_SECONDS} s`;
    }),
};

export const MEMORY_SATURATION: Scenario = {
  id: 'memory-saturation',
  type: 'chaos',
  description: 'A pod that exceeds its memory limit is killed, and its neighbour is not',
  addedLater: true,
  skipReason: needsWorker,
  play: (stage) =>
    besideNeighbour(stage, async (node) => {
      const spec = hog(stage, node, { memory: MEMORY_LIMIT }, TAKE_MEMORY, `${MEMORY_TAKEN_MIB}`);
      const { succeeded, exitCode, report } = await runPod(stage, 'hog', spec);
      const excess = `took ${MEMORY_TAKEN_MIB}Mi with a limit of ${MEMORY_LIMIT}`;
      if (succeeded) fail(`a pod on ${node} ${excess}, and was not killed`);
      if (exitCode !== KILLED) fail('the pod failed for another reason', report.split('\n'));
      return `${node} killed a pod that ${excess}, and its neighbour ran on`;
    }),
};

/** Saturates a worker beside a server, which must come through untouched, as must the node. */
async function besideNeighbour(
  stage: Stage,
  saturate: (node: string, url: string, page: string) => Promise<string>,
): Promise<string> {
  const workers = await readyNodes(stage, 'worker');
  const { name } = workers.findLast(({ roles }) => !roles.includes('control')) ?? workers[0];
  await stage.open();
  const web = await deployWebServerOn(stage, [name]);
  const [before] = await web.serving('a server to start');
  const detail = await saturate(name, podUrl(before), web.page);

  await readyNodes(stage, 'worker');
  const [after] = await web.serving('the server to serve');
  if (containerOf(after) !== containerOf(before)) fail(`the server on ${name} was restarted`);
  if (!(await clientSucceeds(stage, 'after', FETCH_PAGE, after, web.page))) {
    fail(`the server on ${name} no longer answers`);
  }
  return detail;
}

function hog(
  stage: Stage,
  node: string,
  limits: Readonly<Record<string, string>>,
  script: string,
  ...values: string[]
): V1PodSpec {
  const container = shellContainer(stage, script, ...values);
  const resources = {
    ...container.resources,
    limits: { ...container.resources?.limits, ...limits },
  };
  return onNode(podSpec({ ...container, resources }), node);
}

function containerOf(pod: ObjectOf<'Pod'> | undefined): string | undefined {
  return pod?.status?.containerStatuses?.[0]?.containerID;
}
