import { valueAt } from '../../../base/yaml/value.ts';
import { READY } from '../../../systems/kubernetes/readiness/assessment.ts';
import { needsBuiltInLayer } from '../needs.ts';
import { fail } from '../outcome.ts';
import { podSpec, secretVariable, shellContainer } from '../pods.ts';
import type { StepScenario } from '../scenario.ts';
import { token } from '../stage.ts';

const NAMESPACE = 'dataops';
const POSTGRES = {
  apiVersion: 'postgresql.cnpg.io/v1',
  kind: 'Cluster',
  namespace: NAMESPACE,
  name: 'postgres',
};

/** What CloudNativePG gives to applications. Its host is the Service of the primary. */
const LOGIN = Object.entries({
  PGHOST: 'host',
  PGPORT: 'port',
  PGDATABASE: 'dbname',
  PGUSER: 'username',
  PGPASSWORD: 'password',
}).map(([name, key]) => secretVariable(name, 'postgres-app', key));

// A temporary table leaves nothing in the database, and a standby refuses it.
const WRITE_AND_READ = `
export PGCONNECT_TIMEOUT=30
answer=$(psql --no-psqlrc --quiet --tuples-only --no-align --set=ON_ERROR_STOP=1 --set=text="$1" <<'END'
CREATE TEMPORARY TABLE proof (line text);
INSERT INTO proof VALUES (:'text');
SELECT line FROM proof;
END
)
[ "$answer" = "$1" ]`;

export const WORKFLOW_POSTGRES: StepScenario = {
  id: 'workflow-postgres',
  type: 'resilience',
  description: 'A workflow runs, writes a row to Postgres and reads it back',
  addedLater: true,
  timeoutMs: 600_000,
  skipReason: (topology, catalog) => needsBuiltInLayer(topology, catalog, 'dataops'),
  async play(stage) {
    const image = valueAt(await stage.cluster.get(POSTGRES), ['status', 'image']);
    if (typeof image !== 'string') return fail('no Postgres runs in dataops');
    await stage.open();
    const shell = shellContainer(stage, WRITE_AND_READ, token());
    const container = { ...shell, image, env: LOGIN };
    const { volumes, securityContext } = podSpec(container);
    const subject = await stage.createIn(NAMESPACE, {
      apiVersion: 'argoproj.io/v1alpha1',
      kind: 'Workflow',
      metadata: { name: 'query' },
      spec: {
        serviceAccountName: 'argo-workflow',
        entrypoint: 'query',
        templates: [{ name: 'query', container }],
        volumes,
        securityContext,
      },
    });
    await stage.waitFor('a workflow to query Postgres', async (cluster) => {
      const workflow = await cluster.get(subject);
      const phase = valueAt(workflow, ['status', 'phase']) ?? 'not begun';
      if (phase === 'Succeeded') return READY;
      const message = valueAt(workflow, ['status', 'message']);
      return {
        state: phase === 'Failed' || phase === 'Error' ? 'terminal' : 'progressing',
        subject,
        reason: message ? `it is ${phase}: ${message}` : `it is ${phase}`,
      };
    });
    return "a workflow logged in to Postgres with the application's Secret, wrote a row and read it";
  },
};
