import * as z from 'zod/mini';
import { READY } from '../../../systems/kubernetes/readiness/assessment.ts';
import { needsBuiltInLayer } from '../needs.ts';
import { fail } from '../outcome.ts';
import { assessEnd, endOf, shellContainer } from '../pods.ts';
import type { StepScenario } from '../scenario.ts';
import { proxyPath, serverSpec, startServer } from '../servers.ts';
import { type Stage, token } from '../stage.ts';
import { WEB_PORT } from '../web-server.ts';

const PROMETHEUS = { namespace: 'monitoring', name: 'prometheus-operated', port: 9090 };
const ALERT = 'CadastreScenario';

const Samples = z.object({ data: z.object({ result: z.array(z.unknown()) }) });

// Ends once something has posted $1 to it. Only the rule holds that text.
const RECEIVE = `
mkdir cgi-bin
cat > cgi-bin/alert <<'END'
#!/bin/sh
head -c "$CONTENT_LENGTH" >> ../received
printf 'Content-Type: text/plain\\r\\n\\r\\n'
END
chmod +x cgi-bin/alert
httpd -f -p "$POD_IP:$2" &
until grep -qs "$1" received; do sleep 1; done`;

export const ALERT_DELIVERY: StepScenario = {
  id: 'alert-delivery',
  type: 'observability',
  description: 'A rule fires in Prometheus, and Alertmanager delivers it to a receiver',
  addedLater: true,
  timeoutMs: 600_000,
  skipReason: (topology, catalog) => needsBuiltInLayer(topology, catalog, 'monitoring'),
  async play(stage) {
    const proof = token();
    await stage.open();
    const container = shellContainer(stage, RECEIVE, proof, String(WEB_PORT));
    const { pod, host } = await startServer(stage, 'receiver', serverSpec(container, WEB_PORT));
    await createRoute(stage, `http://${host}/cgi-bin/alert`);
    await createRule(stage, proof);

    const query = `ALERTS{alertstate="firing", namespace="${stage.namespace}"}`;
    await stage.waitFor('Prometheus to fire the alert', async (cluster) => {
      const path = `${proxyPath(PROMETHEUS)}/api/v1/query`;
      const { result } = (await cluster.json({ path, query: { query } }, Samples)).data;
      return result.length > 0 ? READY : { state: 'progressing', reason: 'it is not firing' };
    });
    await stage.waitFor('the firing alert to reach its receiver', (cluster) =>
      assessEnd(cluster, pod),
    );
    const { succeeded, report } = await endOf(stage, pod);
    if (!succeeded) fail('the receiver ended before the alert came', report.split('\n'));
    return 'a new rule fired, and Alertmanager delivered it to a pod';
  },
};

/** The operator keeps this route to the alerts that are labelled with its namespace. */
async function createRoute(stage: Stage, url: string): Promise<void> {
  await stage.create({
    apiVersion: 'monitoring.coreos.com/v1alpha1',
    kind: 'AlertmanagerConfig',
    metadata: { name: 'route' },
    spec: {
      route: {
        receiver: 'scenario',
        matchers: [{ name: 'alertname', matchType: '=', value: ALERT }],
        groupWait: '1s',
        groupInterval: '10s',
      },
      receivers: [{ name: 'scenario', webhookConfigs: [{ url, sendResolved: false }] }],
    },
  });
}

async function createRule(stage: Stage, proof: string): Promise<void> {
  const rule = {
    alert: ALERT,
    expr: 'vector(1)',
    labels: { namespace: stage.namespace, severity: 'none' },
    annotations: { summary: 'Cadastre is testing the alerts. Nothing is wrong.', proof },
  };
  await stage.create({
    apiVersion: 'monitoring.coreos.com/v1',
    kind: 'PrometheusRule',
    metadata: { name: 'rule' },
    spec: { groups: [{ name: 'scenario', interval: '5s', rules: [rule] }] },
  });
}
