import { count, listOf } from '../../../base/text.ts';
import { namesOf } from '../../../model/topology/nodes.ts';
import { needsWorker } from '../needs.ts';
import { readyNodes } from '../nodes.ts';
import { fail } from '../outcome.ts';
import { onNode, podSpec, runPods, shellContainer } from '../pods.ts';
import type { Scenario } from '../scenario.ts';
import { createWebService, deployWebServerOn, FETCH_PAGE, podUrl, webUrl } from '../web-server.ts';

/** Every pair of a large cluster would take too long. */
const MOST_PEERS = 10;

// Takes the page, then a name and a URL for each target, and reports those that do not answer.
const FETCH_ALL = `
fetch() (${FETCH_PAGE})
page=$1; shift
while [ $# -gt 0 ]; do
  { fetch "$2" "$page" || echo "$1" >> "$REPORT"; } &
  shift 2
done
wait
[ ! -s "$REPORT" ]`;

export const POD_CONNECTIVITY: Scenario = {
  id: 'pod-connectivity',
  type: 'resilience',
  description: "A pod on each worker reaches the other workers' pods, and a Service by its name",
  addedLater: true,
  skipReason: needsWorker,
  async play(stage) {
    const workers = namesOf(await readyNodes(stage, 'worker'));
    await stage.open();
    const serviceUrl = await createWebService(stage);
    const web = await deployWebServerOn(stage, workers);
    const servers = (await web.serving('a server to start on each worker')).map((pod) => [
      `the pod on ${pod.spec?.nodeName}`,
      podUrl(pod),
    ]);
    const clients = workers.map((node, index) => {
      const peers = [...servers.slice(index), ...servers.slice(0, index)].slice(0, MOST_PEERS);
      const targets = [
        ...peers,
        ['the Service by its address', serviceUrl],
        ['the Service by its name', webUrl('web')],
      ];
      return onNode(podSpec(shellContainer(stage, FETCH_ALL, web.page, ...targets.flat())), node);
    });

    const failed = (await runPods(stage, 'client', clients)).filter(({ succeeded }) => !succeeded);
    if (failed.length > 0) {
      fail(
        `pods on ${listOf(failed.map(({ node }) => node))} do not reach all that they should`,
        failed.map(({ node, report }) => `${node} misses ${listOf(report.split('\n').sort())}`),
      );
    }
    const reached = count(Math.min(workers.length, MOST_PEERS), 'worker');
    return `a pod on each worker reached the pods of ${reached}, and a Service by address and by name`;
  },
};
