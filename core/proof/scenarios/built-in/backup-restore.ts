import { drill } from '../../../converge/restore/drill.ts';
import { builtInBootstrap } from '../../../model/steps/work.ts';
import { needsWorker } from '../needs.ts';
import { fail, skip } from '../outcome.ts';
import { podSpec, runPod, shellContainer } from '../pods.ts';
import type { Scenario } from '../scenario.ts';
import { token } from '../stage.ts';
import { createWebService, deployWebServer, FETCH_PAGE, webUrl } from '../web-server.ts';

export const BACKUP_RESTORE: Scenario = {
  id: 'backup-restore',
  type: 'chaos',
  description: 'In a proof that names it: wiped control nodes are restored from a backup',
  onlyById: true,
  timeoutMs: 3_600_000,
  skipReason: (topology) =>
    topology.kubernetes.installer === 'external'
      ? 'another installer makes the cluster'
      : needsWorker(topology),
  async play(stage) {
    const { target, options } =
      stage.venue.proof ?? skip('only a proof plays it: use "prove --scenarios backup-restore"');
    if (!builtInBootstrap(target.steps)) skip("the bootstrap step is not Cadastre's own");

    await stage.open();
    const data = { text: btoa(token()) };
    const secret = await stage.create({ kind: 'Secret', metadata: { name: 'kept' }, data });
    await createWebService(stage);
    const web = await deployWebServer(stage, 1);
    await web.serving('a Deployment to serve');

    // Only the archive can bring it back.
    await drill(target, options, () => stage.remove(secret));

    const restored = await stage.cluster.get(secret);
    if (restored?.data?.text !== data.text) fail('the Secret is not as it was at the backup');
    await web.serving('the Deployment to serve again');
    // The pods' status may still be the snapshot's, so a new pod asks.
    const client = podSpec(shellContainer(stage, FETCH_PAGE, webUrl('web'), web.page));
    if (!(await runPod(stage, 'client', client)).succeeded) {
      fail('the Service does not answer a new pod after the restore');
    }
    return 'the control nodes were wiped and restored, a Secret is back, and a Service answers';
  },
};
