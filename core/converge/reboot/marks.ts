// How far a rolling reboot has come. It is kept on the Nodes, so that any machine can go on with it.
import * as z from 'zod/mini';
import { parseJson } from '../../base/json.ts';
import { OWN_ANNOTATIONS } from '../../model/topology/marks.ts';
import type { Cluster } from '../../systems/kubernetes/cluster.ts';
import type { ObjectOf } from '../../systems/kubernetes/kinds.ts';

const MARK = 'cadastre/reboot';
const { cordoned: CORDONED, drained: DRAINED } = OWN_ANNOTATIONS;

const RebootMark = z.object({
  /** When the node's turn began. */
  began: z.iso.datetime(),
  /** The boot that it was to leave. */
  boot: z.string(),
  /** What ran on it then, and must run again. */
  daemons: z.array(z.string()),
  done: z.optional(z.boolean()),
});

export type RebootMark = z.output<typeof RebootMark>;

export function markOf({ metadata }: ObjectOf<'Node'>): RebootMark | undefined {
  return RebootMark.safeParse(parseJson(metadata.annotations?.[MARK] ?? '')).data;
}

export function isCordonedByHand({ metadata, spec }: ObjectOf<'Node'>): boolean {
  return spec?.unschedulable === true && metadata.annotations?.[CORDONED] === undefined;
}

export async function setMark(cluster: Cluster, name: string, mark?: RebootMark): Promise<void> {
  const annotations = { [MARK]: mark ? JSON.stringify(mark) : null };
  await cluster.patch({ kind: 'Node', name }, { metadata: { annotations } });
}

/** One request, so that an interrupted run never leaves a cordon that looks like a person's. */
export async function cordon(cluster: Cluster, name: string): Promise<void> {
  const node = await cluster.get({ kind: 'Node', name });
  if (node?.spec?.unschedulable) return;
  const patch = {
    metadata: { annotations: { [CORDONED]: 'true' } },
    spec: { unschedulable: true },
  };
  await cluster.patch({ kind: 'Node', name }, patch);
}

/** Lifts Cadastre's own cordon. Returns false if a person's stays. */
export async function uncordon(cluster: Cluster, name: string): Promise<boolean> {
  const node = await cluster.get({ kind: 'Node', name });
  const stays = node !== undefined && isCordonedByHand(node);
  const metadata = { annotations: { [CORDONED]: null, [DRAINED]: null } };
  const spec = stays ? {} : { unschedulable: null };
  await cluster.patch({ kind: 'Node', name }, { metadata, spec });
  return !stays;
}
