// Asks Ceph itself, through pods beside Rook's, since the health that Rook shows can be a minute old.
import type { V1EnvVar } from '@kubernetes/client-node';
import * as z from 'zod/mini';
import { parseJson } from '../../base/json.ts';
import { valueAt } from '../../base/yaml/value.ts';
import { CEPH } from '../../model/steps/layers/ceph.ts';
import { ROOK_NAMESPACE } from '../../model/steps/layers/rook.ts';
import type { Cluster } from '../../systems/kubernetes/cluster.ts';
import type { ObjectRef } from '../../systems/kubernetes/kinds.ts';
import { type Assessment, READY } from '../../systems/kubernetes/readiness/assessment.ts';
import { fail } from './outcome.ts';
import {
  assessEnd,
  awaitEnd,
  endOf,
  onNode,
  type PodEnd,
  podSpec,
  secretVariable,
  shellContainer,
} from './pods.ts';
import type { Stage } from './stage.ts';

const Reading = z.object({
  tree: z.object({
    nodes: z.array(
      z.object({
        id: z.number(),
        name: z.string(),
        children: z.optional(z.array(z.number())),
        status: z.optional(z.string()),
      }),
    ),
  }),
  pools: z.array(z.object({ poolnum: z.number(), poolname: z.string() })),
  groups: z.object({
    pg_stats: z.array(
      z.object({ pgid: z.string(), state: z.string(), acting: z.array(z.number()) }),
    ),
  }),
});

export type CephReading = z.infer<typeof Reading>;

/** Says what is not yet as it should be, if anything. */
export type CephCheck = (reading: CephReading) => string | undefined;

export interface CephClient {
  /** Runs a script that has the programs `ceph` and `rados`. */
  run(name: string, script: string, ...values: string[]): Promise<PodEnd>;
  /** `what` completes "waiting for". It gives up once the pod of a `fault` has ended. */
  waitFor(what: string, check: CephCheck, fault?: ObjectRef<'Pod'>): Promise<CephReading>;
}

// The key stays in Rook's namespace, and off the command line.
const CREDENTIALS: readonly V1EnvVar[] = [
  secretVariable('MONITORS', 'rook-ceph-config', 'mon_host'),
  secretVariable('CEPH_USER', 'rook-ceph-mon', 'ceph-username'),
  secretVariable('CEPH_KEY', 'rook-ceph-mon', 'ceph-secret'),
];

const LOG_IN = `
printf '[global]\\nmon_host = %s\\nkeyring = %s/keyring\\n' "$MONITORS" "$PWD" > ceph.conf
printf '[%s]\\nkey = %s\\n' "$CEPH_USER" "$CEPH_KEY" > keyring
export CEPH_CONF="$PWD/ceph.conf" CEPH_ARGS="--name=$CEPH_USER"
`;

// Each line of its log is a reading, or the reason that there is none.
const WATCH = `
ask() { timeout 20 ceph --format=json "$@" 2> error; }
while sleep 2; do
  if tree=$(ask osd tree) && pools=$(ask osd lspools) && groups=$(ask pg dump pgs_brief); then
    line="{\\"tree\\": $tree, \\"pools\\": $pools, \\"groups\\": $groups}"
  else
    line="Ceph does not answer. $(tail -n 1 error)"
  fi
  printf '%s\\n' "$(printf %s "$line" | tr -d '\\n')"
done`;

/** All its pods run on `node`, which a fault must spare. The stage must be open. */
export async function cephClient(stage: Stage, node: string): Promise<CephClient> {
  const image = valueAt(await stage.cluster.get(CEPH.signals[0]), ['spec', 'cephVersion', 'image']);
  if (typeof image !== 'string') return fail('the cluster has no CephCluster with an image');
  const start = (name: string, script: string, values: string[]): Promise<ObjectRef<'Pod'>> => {
    const container = shellContainer(stage, LOG_IN + script, ...values);
    const spec = podSpec({
      ...container,
      image,
      env: [...(container.env ?? []), ...CREDENTIALS],
      resources: { ...container.resources, limits: { memory: '512Mi' } },
    });
    return stage.createIn(ROOK_NAMESPACE, {
      kind: 'Pod',
      metadata: { name },
      // It holds Ceph's key, so it must not run on after a Cadastre that was killed.
      spec: { ...onNode(spec, node), activeDeadlineSeconds: secondsLeft(stage) },
    });
  };
  const watcher = await start('watch', WATCH, []);

  return {
    run: async (name, script, ...values) => awaitEnd(stage, await start(name, script, values)),
    async waitFor(what, check, fault): Promise<CephReading> {
      let reading: CephReading | undefined;
      let problem: string | undefined;
      await stage.waitFor(what, async (cluster) => {
        const obstacle = await obstacleTo(stage, watcher, fault, problem);
        if (obstacle) return obstacle;
        const line = await lastLine(cluster, watcher);
        reading = Reading.safeParse(parseJson(line)).data;
        problem = reading ? check(reading) : line.slice(0, 300) || 'Ceph has not answered yet';
        return problem ? { state: 'progressing', reason: problem } : READY;
      });
      return reading ?? fail('Ceph did not answer');
    },
  };
}

/** Why a new reading would not count, if it would not. `problem` is what the last one showed. */
async function obstacleTo(
  stage: Stage,
  watcher: ObjectRef<'Pod'>,
  fault: ObjectRef<'Pod'> | undefined,
  problem = 'the fault ended too soon',
): Promise<Assessment | undefined> {
  const watching = await assessEnd(stage.cluster, watcher);
  if (watching.state === 'ready') return endedEarly(stage, watcher, 'Ceph is not watched');
  if (watching.state !== 'progressing') return watching;
  const isLate = fault && (await assessEnd(stage.cluster, fault)).state === 'ready';
  return isLate ? endedEarly(stage, fault, problem) : undefined;
}

async function endedEarly(stage: Stage, pod: ObjectRef<'Pod'>, why: string): Promise<Assessment> {
  const { succeeded, report } = await endOf(stage, pod);
  return { state: 'terminal', reason: succeeded ? why : `the pod ${pod.name} failed: ${report}` };
}

function secondsLeft({ remainingMs }: Stage): number {
  return Math.ceil(remainingMs / 1000) + 60;
}

async function lastLine(cluster: Cluster, { namespace, name }: ObjectRef<'Pod'>): Promise<string> {
  const path = `/api/v1/namespaces/${namespace}/pods/${name}/log`;
  return (await cluster.text({ path, query: { tailLines: '1' } })).trim();
}
