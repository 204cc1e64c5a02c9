import { count, listOf } from '../../../base/text.ts';
import {
  COPIES,
  cephNodes,
  copiesOf,
  ROOK_API,
  ROOK_NAMESPACE,
} from '../../../model/steps/layers/rook.ts';
import type { Topology } from '../../../model/topology/topology.ts';
import type { ObjectRef } from '../../../systems/kubernetes/kinds.ts';
import { type CephClient, type CephReading, cephClient } from '../ceph-client.ts';
import { needsBuiltInLayer, needsNodes } from '../needs.ts';
import { readyNodes } from '../nodes.ts';
import { fail } from '../outcome.ts';
import { awaitEnd } from '../pods.ts';
import type { StepScenario } from '../scenario.ts';
import { type Stage, token } from '../stage.ts';
import { castOf, dropPackets } from './network-faults.ts';

type Group = CephReading['groups']['pg_stats'][number];

const OBJECTS = 8;
/**
 * Long enough for Ceph to miss the node and to replace a manager. It ends well before Kubernetes
 * evicts the node's pods, at five minutes, and before Ceph moves its data, at ten.
 */
const LOSS_SECONDS = 180;

// These take the pool and a text, which names the objects and is their content.
const WRITE = `
echo "$2" > written
for index in $(seq ${OBJECTS}); do timeout 60 rados --pool "$1" put "$2-$index" written; done`;
const READ = `
for index in $(seq ${OBJECTS}); do
  [ "$(timeout 60 rados --pool "$1" get "$2-$index" -)" = "$2" ]
done`;

export const POOL_REPLICATION: StepScenario = {
  id: 'pool-replication',
  type: 'resilience',
  description: "Ceph makes one more copy of a scratch pool's data when asked",
  addedLater: true,
  timeoutMs: 600_000,
  skipReason: (topology, catalog) =>
    needsBuiltInLayer(topology, catalog, 'ceph') ?? needsCephNodes(topology, 2),
  async play(stage) {
    const copies = copiesOf(stage.topology);
    const [worker] = await readyNodes(stage, 'worker');
    await stage.open();
    const ceph = await cephClient(stage, worker.name);
    const pool = await createPool(stage, ceph, copies - 1);
    const text = token();
    await use(ceph, 'write', WRITE, [pool.name, text], 'the scratch pool took no write');

    await stage.cluster.patch(pool, { spec: { replicated: { size: copies } } });
    await awaitCopies(ceph, pool, copies);
    await use(ceph, 'read', READ, [pool.name, text], 'the data did not come back as written');
    return `a scratch pool went from ${copies - 1} to ${copies} copies, each on its own node, and kept its data`;
  },
};

export const STORAGE_NODE_LOSS: StepScenario = {
  id: 'storage-node-loss',
  type: 'chaos',
  description: 'Ceph serves all its pools while a storage node is cut off, and heals afterwards',
  addedLater: true,
  timeoutMs: 900_000,
  skipReason: (topology, catalog) =>
    needsBuiltInLayer(topology, catalog, 'ceph') ??
    needsCephNodes(topology, COPIES) ??
    needsVictim(topology),
  async play(stage) {
    const candidates = cephNodes(stage.topology).map(({ name }) => name);
    const cast = await castOf(stage, ({ declaredName }) => candidates.includes(declaredName));
    const { victim, witness } = cast;
    await stage.open('privileged');
    const ceph = await cephClient(stage, witness);
    const pool = await createPool(stage, ceph, COPIES);
    const before = token();
    await use(ceph, 'write', WRITE, [pool.name, before], 'the scratch pool took no write');
    const osds = osdsOn(await ceph.waitFor('Ceph to be whole to begin with', whyNotWhole), victim);
    if (osds.length === 0) fail(`Ceph has no OSD on ${victim}`);

    const fault = await dropPackets(stage, cast, 1, LOSS_SECONDS);
    const without = (reading: CephReading): string | undefined => whyNotServing(reading, osds);
    await ceph.waitFor(`Ceph to serve without ${victim}`, without, fault);
    const during = token();
    await use(ceph, 'read', READ, [pool.name, before], `without ${victim}, data was unreadable`);
    await use(ceph, 'rewrite', WRITE, [pool.name, during], `without ${victim}, writes failed`);
    await ceph.waitFor(`${victim} to be still away after the reads and writes`, without, fault);

    await awaitEnd(stage, fault);
    await ceph.waitFor('Ceph to be whole again', whyNotWhole);
    await use(ceph, 'reread', READ, [pool.name, during], 'what was written meanwhile is lost');
    return `without the ${count(osds.length, 'OSD')} of ${victim}, every pool stayed active and data was read and written; Ceph then healed`;
  },
};

function needsCephNodes(topology: Topology, least: number): string | undefined {
  const { length } = cephNodes(topology);
  return length < least ? `needs ${least} nodes with data disks, and has ${length}` : undefined;
}

/** Cutting off a control node could cost etcd its majority, or Cadastre its way to the API. */
function needsVictim(topology: Topology): string | undefined {
  const victim = cephNodes(topology).findLast(({ roles }) => !roles.includes('control'));
  if (!victim) return 'needs a storage node that is not a control node';
  return needsNodes(topology, victim.roles.includes('worker') ? 2 : 1, 'worker');
}

async function createPool(stage: Stage, ceph: CephClient, size: number): Promise<ObjectRef> {
  const pool = await stage.createIn(ROOK_NAMESPACE, {
    apiVersion: ROOK_API,
    kind: 'CephBlockPool',
    metadata: { name: 'pool' },
    spec: { failureDomain: 'host', replicated: { size, requireSafeReplicaSize: false } },
  });
  await awaitCopies(ceph, pool, size);
  return pool;
}

async function awaitCopies(ceph: CephClient, { name }: ObjectRef, copies: number): Promise<void> {
  await ceph.waitFor(`the scratch pool to have ${count(copies, 'copy', 'copies')}`, (reading) => {
    const groups = reading.groups.pg_stats.filter((group) => poolOf(reading, group) === name);
    if (groups.length === 0) return 'Ceph has no such pool';
    const hostsOf = ({ acting }: Group): number =>
      reading.tree.nodes.filter(({ children }) => children?.some((id) => acting.includes(id)))
        .length;
    const late = groups.find((group) => !isClean(group) || hostsOf(group) !== copies);
    return late && `its group ${late.pgid} is ${late.state}, on ${count(hostsOf(late), 'node')}`;
  });
}

async function use(
  ceph: CephClient,
  name: string,
  script: string,
  values: readonly string[],
  failure: string,
): Promise<void> {
  const { succeeded, report } = await ceph.run(name, script, ...values);
  if (!succeeded) fail(failure, report.split('\n'));
}

function whyNotWhole(reading: CephReading): string | undefined {
  const down = reading.tree.nodes.filter(({ status }) => status && status !== 'up');
  if (down.length > 0) return `down: ${listOf(down.map(({ name }) => name))}`;
  return whyNotAll(reading, isClean);
}

/** A group that still counts on a lost OSD has only not been heard from since. */
function whyNotServing(reading: CephReading, lost: readonly number[]): string | undefined {
  const up = reading.tree.nodes.find(({ id, status }) => lost.includes(id) && status === 'up');
  if (up) return `${up.name} is up`;
  return whyNotAll(
    reading,
    (group) => isActive(group) && !group.acting.some((id) => lost.includes(id)),
  );
}

function whyNotAll(reading: CephReading, isWell: (group: Group) => boolean): string | undefined {
  const groups = reading.groups.pg_stats;
  // A manager that has just taken over knows no group yet.
  const known = new Set(groups.map((group) => poolOf(reading, group)));
  const unknown = reading.pools.find(({ poolname }) => !known.has(poolname));
  if (unknown) return `nothing is known of the pool ${unknown.poolname}`;
  const ill = groups.find((group) => !isWell(group));
  return ill && `the group ${ill.pgid} of the pool ${poolOf(reading, ill)} is ${ill.state}`;
}

function isActive({ state }: Group): boolean {
  const states = state.split('+');
  return states.includes('active') && !states.includes('stale');
}

function isClean(group: Group): boolean {
  return isActive(group) && group.state.split('+').includes('clean');
}

function poolOf({ pools }: CephReading, { pgid }: Group): string | undefined {
  return pools.find(({ poolnum }) => pgid.startsWith(`${poolnum}.`))?.poolname;
}

/** Rook writes a host's dots as dashes. */
function osdsOn({ tree }: CephReading, node: string): number[] {
  return tree.nodes.find(({ name }) => name === node.replaceAll('.', '-'))?.children ?? [];
}
