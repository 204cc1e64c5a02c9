import { count, listOf } from '../../../base/text.ts';
import { needsWorker } from '../needs.ts';
import { readyNodes } from '../nodes.ts';
import { fail } from '../outcome.ts';
import { NOBODY, onNode, podSpec, reportLines, runPods, shellContainer } from '../pods.ts';
import type { Scenario } from '../scenario.ts';

// The kernel's own account of the process. A refused write would also be explained by permissions.
const INSPECT = `
field() { awk -v name="$1:" '$1 == name { print $2 }' /proc/self/status; }
{
  [ "$(field Uid)" = "$1" ] || echo "runAsUser: it runs as $(field Uid)"
  [ "$(field CapBnd)" = 0000000000000000 ] || echo "capabilities: it may have $(field CapBnd)"
  [ "$(field NoNewPrivs)" = 1 ] || echo 'allowPrivilegeEscalation: it may gain privileges'
  [ "$(field Seccomp)" = 2 ] || echo 'seccompProfile: its system calls are not filtered'
  grep -q '^[^ ]* / [^ ]* ro[, ]' /proc/mounts || echo 'readOnlyRootFilesystem: / is writable'
} > "$REPORT"
[ ! -s "$REPORT" ]`;

export const SECURITY_CONTEXT: Scenario = {
  id: 'security-context',
  type: 'security',
  description: "Each worker's runtime enforces a container's securityContext",
  addedLater: true,
  skipReason: needsWorker,
  async play(stage) {
    const workers = await readyNodes(stage, 'worker');
    await stage.open();
    const container = shellContainer(stage, INSPECT, String(NOBODY));
    const securityContext = { ...container.securityContext, readOnlyRootFilesystem: true };
    const specs = workers.map(({ name }) =>
      onNode(podSpec({ ...container, securityContext }), name),
    );
    const failed = (await runPods(stage, 'confined', specs)).filter(({ succeeded }) => !succeeded);
    if (failed.length > 0) {
      const nodes = listOf(failed.map(({ node }) => node));
      fail(`a container is not confined as it asks on ${nodes}`, failed.flatMap(reportLines));
    }
    return `on ${count(workers.length, 'worker')}, a container had its user, a read-only root, a seccomp filter, no capability and no way to gain one`;
  },
};
