import { runsBuiltIn } from '../../../model/steps/catalog.ts';
import { hardeningParts } from '../../../model/topology/hardening.ts';
import { readyNodes } from '../nodes.ts';
import { fail } from '../outcome.ts';
import { nodePodSpec, reportLines, runPods, shellContainer } from '../pods.ts';
import type { StepScenario } from '../scenario.ts';
import { token } from '../stage.ts';

const LOG_FOLDER = '/var/log/kubernetes';

// Only its verdict leaves the node.
const SEARCH = `
grep -F "$2" "$1" | grep -F '"resource":"secrets"' | grep -F '"verb":"create"' > found || true
if grep -qF '"requestObject"' found; then echo content
elif [ -s found ]; then echo recorded
else echo nothing
fi > "$REPORT"`;

export const API_AUDIT: StepScenario = {
  id: 'api-audit',
  type: 'security',
  description: "The API's audit log records that a Secret was made, and not what it holds",
  addedLater: true,
  skipReason(topology, catalog) {
    if (!hardeningParts(topology).includes('audit')) return 'needs the hardening tag audit';
    const isOurs =
      topology.kubernetes.installer === 'kubeadm' &&
      ['bootstrap', 'hardening'].every((step) => runsBuiltIn(catalog, step));
    return isOurs ? undefined : "needs Cadastre's own install and hardening";
  },
  async play(stage) {
    const nodes = await readyNodes(stage, 'control');
    await stage.open('privileged');
    const name = token();
    await stage.create({ kind: 'Secret', metadata: { name }, stringData: { text: token() } });
    // Only the API server that took the request has it.
    const reader = shellContainer(stage, SEARCH, '/host/audit.log', name);
    const specs = nodes.map((node) => nodePodSpec(reader, node.name, LOG_FOLDER, true));
    const ends = await runPods(stage, 'reader', specs);

    const leak = ends.find(({ report }) => report === 'content');
    if (leak) fail(`the audit log of ${leak.node} holds the content of a Secret`);
    const { node } =
      ends.find(({ report }) => report === 'recorded') ??
      fail('no audit log records a new Secret', ends.flatMap(reportLines));
    return `the audit log of ${node} records a new Secret, without its content`;
  },
};
