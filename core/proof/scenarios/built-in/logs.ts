import * as z from 'zod/mini';
import { count, listOf } from '../../../base/text.ts';
import { LOG_STORE } from '../../../model/steps/layers/logs.ts';
import { namesOf } from '../../../model/topology/nodes.ts';
import type { ObjectRef } from '../../../systems/kubernetes/kinds.ts';
import { gravest, READY } from '../../../systems/kubernetes/readiness/assessment.ts';
import { needsBuiltInLayer } from '../needs.ts';
import { readyNodes } from '../nodes.ts';
import { assessEnd, onNode, podSpec, shellContainer } from '../pods.ts';
import type { StepScenario } from '../scenario.ts';
import { proxyPath } from '../servers.ts';
import { token } from '../stage.ts';

// It stays, as an application does, until the collector has found it.
const SPEAK = 'echo "$1"; exec sleep 3600';

/** Each value is a time and a line. */
const Streams = z.object({
  data: z.object({ result: z.array(z.object({ values: z.array(z.array(z.unknown())) })) }),
});

interface Speaker {
  readonly node: string;
  readonly line: string;
  readonly pod: ObjectRef<'Pod'>;
}

export const LOG_SEARCH: StepScenario = {
  id: 'log-search',
  type: 'observability',
  description: 'A line that a pod prints on each node is found in the log store',
  addedLater: true,
  skipReason: (topology, catalog) => needsBuiltInLayer(topology, catalog, 'logs'),
  async play(stage) {
    const nodes = namesOf(await readyNodes(stage));
    await stage.open();
    const speakers: Speaker[] = [];
    for (const [index, node] of nodes.entries()) {
      const line = token();
      const spec = onNode(podSpec(shellContainer(stage, SPEAK, line)), node);
      const pod = await stage.create({ kind: 'Pod', metadata: { name: `speaker-${index}` }, spec });
      speakers.push({ node, line, pod });
    }

    const path = `${proxyPath(LOG_STORE)}/loki/api/v1/query_range`;
    const query = { query: `{namespace="${stage.namespace}"}`, limit: '5000' };
    await stage.waitFor("the pods' lines to reach the log store", async (cluster) => {
      const { result } = (await cluster.json({ path, query }, Streams)).data;
      const stored = result.flatMap(({ values }) => values.map(([, line]) => String(line).trim()));
      const unheard = speakers.filter(({ line }) => !stored.includes(line));
      if (!unheard[0]) return READY;
      const names = unheard.map(({ node }) => node);
      const reason = `it has nothing from ${listOf(names, 'or', 4)}`;
      return gravest([{ state: 'progressing', reason }, await assessEnd(cluster, unheard[0].pod)]);
    });
    return `a pod's line from each of ${count(nodes.length, 'node')} was found by its namespace`;
  },
};
