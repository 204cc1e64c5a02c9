import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod/mini';
import { parseJson } from '../../base/json.ts';
import type { NodeSnapshots } from '../../drift/snapshots.ts';
import { builtInBootstrap } from '../../model/steps/work.ts';
import { namesOf, nodesWithRole } from '../../model/topology/nodes.ts';
import type { Topology } from '../../model/topology/topology.ts';
import { builtInPlaybook } from '../../systems/ansible/playbook.ts';
import { makesMachines } from '../body.ts';
import { ancestorsOf } from '../plan.ts';
import type { Presence } from '../probe.ts';
import type { Session } from '../session.ts';

/** What roles/etcd/tasks/read.yaml printed on one host. */
const Listing = z.object({ host: z.string(), output: z.string(), error: z.string() });

type Listing = z.output<typeof Listing>;

const FILE = /^etcd-(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)Z\.db$/gm;
const MARKER = /^cadastre-marker: (.*)/m;
const LAST_LINE = /^cadastre-snapshots: (\d+) (\S+)/m;

/** Asks the control nodes. It gives nothing where Cadastre takes no snapshots. */
export async function readSnapshots(
  session: Session,
  found: ReadonlyMap<string, Presence>,
): Promise<NodeSnapshots[] | undefined> {
  const { target } = session;
  const bootstrap = builtInBootstrap(target.steps);
  if (!bootstrap) return undefined;
  const controls = nodesWithRole(target.topology, 'control');
  const hosts = namesOf(controls.filter(({ maintenance }) => !maintenance));
  // Until a node's machine is made, its name may resolve to someone else's host.
  const unmade = ancestorsOf(target, bootstrap).find(
    (step) => makesMachines(step) && found.get(step.name)?.state !== 'ready',
  );
  if (unmade) return hosts.map((node) => unknownOn(node, `${unmade.name} has not run.`));
  const { published, failure } = await session.play(bootstrap, builtInPlaybook('read-snapshots'), {
    quiet: true,
    vars: { cadastre_hosts: hosts },
  });
  const listings = z.array(Listing).safeParse(published.snapshots).data ?? [];
  return hosts.map((node) => {
    const listing = listings.find(({ host }) => host === node);
    return listing ? snapshotsIn(listing, target.topology) : unknownOn(node, failure?.message);
  });
}

/** Without its last line, the listing failed. */
export function snapshotsIn(
  { host: node, output, error }: Listing,
  { name, target_kind }: Pick<Topology, 'name' | 'target_kind'>,
): NodeSnapshots {
  const [, now, result] = LAST_LINE.exec(output) ?? [];
  if (!now) return unknownOn(node, error);
  // The snapshots of another topology's host, or those that `down` left, are not this cluster's.
  if (!isDeepStrictEqual(parseJson(MARKER.exec(output)?.[1] ?? ''), { name, target_kind })) {
    return unknownOn(node, `Its host is not marked as a node of ${name}.`);
  }
  const failing = result !== 'success';
  const taken = [...output.matchAll(FILE)]
    .map(([, ...parts]) => `${parts.slice(0, 3).join('-')}T${parts.slice(3).join(':')}Z`)
    .sort()
    .at(-1);
  if (!taken) return { node, state: 'none', failing };
  const age_seconds = Math.max(Number(now) - Date.parse(taken) / 1000, 0);
  return { node, state: 'taken', taken, age_seconds, failing };
}

function unknownOn(node: string, reason = ''): NodeSnapshots {
  return { node, state: 'unknown', reason: reason.trim() || 'It gave no answer.' };
}
