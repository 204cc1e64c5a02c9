import { valueAt } from '../../../base/yaml/value.ts';
import { BUCKET_CLASS } from '../../../model/steps/layers/datalake.ts';
import type { ObjectRef } from '../../../systems/kubernetes/kinds.ts';
import { READY } from '../../../systems/kubernetes/readiness/assessment.ts';
import { needsBuiltInLayer } from '../needs.ts';
import { fail } from '../outcome.ts';
import { podSpec, runPod, shellContainer } from '../pods.ts';
import { type Bucket, presign } from '../s3.ts';
import type { StepScenario } from '../scenario.ts';
import { type Stage, token } from '../stage.ts';

const BUCKET_API = 'objectbucket.io/v1alpha1';

// BusyBox's wget cannot PUT or DELETE. The pause is for servers that drop a half-closed connection.
const ROUND_TRIP = `
host=$1 text=$2 put=$3 get=$4 delete=$5
request() {
  status=$1 method=$2 target=$3 body=$4
  {
    printf '%s %s HTTP/1.1\\r\\nHost: %s\\r\\nConnection: close\\r\\n' "$method" "$target" "$host"
    printf 'Content-Length: %s\\r\\n\\r\\n%s' "\${#body}" "$body"
    for tick in $(seq 100); do [ ! -s answer ] || break; usleep 200000; done
  } | timeout 30 nc "\${host%:*}" "\${host##*:}" > answer || true
  mv answer last
  head -n 1 last | grep -q "^HTTP/1.. $status" && return
  echo "$method did not get $status, but: $(head -n 1 last | tr -d '\\r')" > "$REPORT"
  exit 1
}
request 200 PUT "$put" "$text"
request 200 GET "$get"
[ "$(tail -n 1 last)" = "$text" ] || { echo 'it came back changed' > "$REPORT"; exit 1; }
request 204 DELETE "$delete"
request 404 GET "$get"`;

export const OBJECT_ROUND_TRIP: StepScenario = {
  id: 'object-round-trip',
  type: 'resilience',
  description: 'A pod writes an object to a new bucket, reads it back and deletes it',
  addedLater: true,
  skipReason: (topology, catalog) => needsBuiltInLayer(topology, catalog, 'datalake'),
  async play(stage) {
    await stage.open();
    const claim = await stage.create({
      apiVersion: BUCKET_API,
      kind: 'ObjectBucketClaim',
      metadata: { name: 'bucket' },
      spec: { generateBucketName: 'cadastre-scenario', storageClassName: BUCKET_CLASS },
    });
    const subject = { ...claim, apiVersion: BUCKET_API };
    await stage.waitFor('Rook to make a bucket', async (cluster) => {
      const phase = valueAt(await cluster.get(subject), ['status', 'phase']) ?? 'Pending';
      if (phase === 'Bound') return READY;
      const state = phase === 'Failed' ? 'terminal' : 'progressing';
      return { state, subject, reason: `it is ${phase}` };
    });

    const { bucket, madeAt } = await bucketOf(stage, claim);
    const requests = ['PUT', 'GET', 'DELETE'].map((verb) => presign(bucket, verb, 'proof', madeAt));
    const client = shellContainer(stage, ROUND_TRIP, bucket.host, token(), ...requests);
    const { succeeded, report, node } = await runPod(stage, 'client', podSpec(client));
    if (!succeeded) fail(`an object did not make the trip to ${bucket.host}: ${report}`);
    return `a pod on ${node} wrote, read and deleted an object in a new bucket`;
  },
};

/** The time is the cluster's, since this machine's clock may differ from the gateway's. */
async function bucketOf(
  { cluster }: Stage,
  { namespace, name }: ObjectRef,
): Promise<{ bucket: Bucket; madeAt: Date }> {
  const settings = await cluster.get({ kind: 'ConfigMap', namespace, name });
  const secret = await cluster.get({ kind: 'Secret', namespace, name });
  const required = (data: Readonly<Record<string, string>> | undefined, key: string): string =>
    data?.[key] || fail(`Rook gave the bucket no ${key}`);
  const setting = (key: string): string => required(settings?.data, key);
  const key = (key: string): string => atob(required(secret?.data, key));
  const bucket = {
    host: `${setting('BUCKET_HOST')}:${setting('BUCKET_PORT')}`,
    name: setting('BUCKET_NAME'),
    region: settings?.data?.BUCKET_REGION || 'us-east-1',
    accessKey: key('AWS_ACCESS_KEY_ID'),
    secretKey: key('AWS_SECRET_ACCESS_KEY'),
  };
  return { bucket, madeAt: new Date(secret?.metadata.creationTimestamp ?? Date.now()) };
}
