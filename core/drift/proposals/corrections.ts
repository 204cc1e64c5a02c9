// A proposal's registry entry says that its items were accepted. If a person takes one out of the
// branch by hand, the entry must follow: on the branch while it is open, and otherwise afterwards.

import { posix } from 'node:path';
import { Files } from '../../base/files/files.ts';
import type { FileEdit } from '../../base/files/tree.ts';
import { type SharedReader, sharedReader } from '../../model/repository/shared-files.ts';
import { loadTopologyFile, type TopologyFile } from '../../model/repository/topology-file.ts';
import { fingerprint } from '../../model/topology/fingerprint.ts';
import { namesOf } from '../../model/topology/nodes.ts';
import type { Topology } from '../../model/topology/topology.ts';
import { commitsAhead, commitsOfPull, fileAt, treeOf } from '../../systems/github/objects.ts';
import { remoteTree } from '../../systems/github/tree.ts';
import { compareWithCluster } from '../compare.ts';
import { summaryOf, topologyDiff } from '../plan.ts';
import type { RegistryEntry } from '../registry/entry.ts';
import { type PlacedEntry, type Registry, readRegistry } from '../registry/read.ts';
import { amendEntry, removeEntry } from '../registry/write.ts';
import { untickedSince } from './checklist.ts';
import { type DesiredThread, type ProposalContext, wantedThread } from './desired.ts';
import type { ProposedCommit } from './draft.ts';
import type { GitHubWrite } from './github-write.ts';
import { digestOf } from './marker.ts';
import { isProposal, isSettled, type Site, type Thread, threadsIn } from './state.ts';
import { isUnknown } from './survey.ts';
import { correctedNote, correctionWording, REASONS, untickedWording } from './wording.ts';

/** An entry that lists items which its pull request does not bring in. */
interface WrongEntry {
  /** The registry as the pull request's head has it. */
  readonly registry: Registry;
  readonly entry: PlacedEntry;
  readonly takenOut: readonly string[];
  /** What the entry should say of the file. */
  readonly truth: Pick<RegistryEntry, 'fingerprint' | 'diff'>;
}

/** How many merged proposals are looked at again. Each can cost a few requests. */
const MOST_MERGED = 10;

/** The commits that correct the entries on the open proposals that people have taken over. */
export async function branchCorrections(
  site: Site,
  base: string,
  context: ProposalContext,
): Promise<GitHubWrite[]> {
  const { threads, branches } = context.state;
  const writes: GitHubWrite[] = [];
  for (const thread of threads.filter((each) => isProposal(each) && each.state === 'open')) {
    const { branch = '' } = thread.marker;
    const { commit: head, touched } = branches.get(branch) ?? {};
    if (!head || !touched) continue;
    const start = (await commitsAhead(site, base, head))?.[0]?.parent;
    const wrong = start && (await wrongEntry(site, context, start, head));
    if (!wrong) continue;
    const change = correction(context, wrong.registry, wrong.entry, wrong);
    const text = correctedNote(wrong.entry.id, wrong.takenOut);
    writes.push(
      { type: 'comment', thread, key: 'corrected', text },
      { type: 'append', branch, onto: head, change },
    );
  }
  return writes;
}

/** What is left to set right after the proposals that were merged before a pass saw their edits. */
export async function mergedThreads(
  site: Site,
  context: ProposalContext,
): Promise<DesiredThread[]> {
  const { threads } = context.state;
  const unfinished = new Set(
    threads.flatMap(({ state, marker }) => (state === 'open' ? (marker.source ?? []) : [])),
  );
  const merged = threads
    .filter((thread) => isProposal(thread) && thread.state === 'merged')
    .filter(({ number }, at, all) => at >= all.length - MOST_MERGED || unfinished.has(number))
    .filter(({ marker }) => !marker.items.some((key) => isUnknown(context.seen, key)));
  const corrections = await Promise.all(
    merged.map((thread) => correctionThread(site, context, thread)),
  );
  return [...corrections.flat(), ...merged.map((thread) => untickedThread(context, thread))];
}

async function correctionThread(
  site: Site,
  context: ProposalContext,
  { number, marker }: Thread,
): Promise<DesiredThread[]> {
  const { registry, seen, state } = context;
  const slot = { kind: 'correction', source: number } as const;
  if (registry.state === 'broken' || threadsIn(state, slot).some(isSettled)) return [];
  const unwanted = [{ slot, reason: REASONS.corrected }];
  if (lacking(context, seen.entry.topology, marker.items).length === 0) return unwanted;

  const commits = await commitsOfPull(site, number);
  const start = commits[0]?.parent;
  const head = commits.at(-1)?.sha;
  const wrong = start && head && (await wrongEntry(site, context, start, head));
  if (!wrong) return unwanted;
  const entry = registry.entries.find((each) => isSameEntry(each, wrong.entry));
  if (!entry?.items?.some((key) => wrong.takenOut.includes(key))) return unwanted;

  const change = correction(context, registry, entry, wrong);
  const wording = correctionWording(number, entry.id, registry.file, wrong.takenOut, change);
  const items = wrong.takenOut.map((key) => ({ key }));
  return [wantedThread(slot, items, wording, change)];
}

/** The issue for a proposal that was merged with an unticked item still in its commit. */
function untickedThread(context: ProposalContext, thread: Thread): DesiredThread {
  const { name, file, topology } = context.seen.entry;
  const slot = { kind: 'unticked', source: thread.number } as const;
  const keys = untickedSince(thread);
  const undone = lacking(context, topology, keys);
  const held = keys.filter((key) => !undone.includes(key));
  if (held.length === 0) return { slot, reason: REASONS.undone };
  const items = held.map((key) => ({ key }));
  return wantedThread(slot, items, untickedWording(name, thread.number, file, held));
}

/** Compares the entry that the commits after `start` add with the topology that they leave. */
async function wrongEntry(
  site: Site,
  context: ProposalContext,
  start: string,
  head: string,
): Promise<WrongEntry | undefined> {
  const { repository, registry: current, seen } = context;
  const { name, file } = seen.entry;
  const read = (commit: string, path: string): Promise<Uint8Array | undefined> =>
    fileAt(site, commit, posix.join(site.folder, path));
  const [before, after] = await Promise.all([read(start, file), read(head, file)]);
  if (!before || !after) return undefined;
  const load = (commit: string, bytes: Uint8Array): Promise<TopologyFile> =>
    loadTopologyFile(file, bytes, repository.config, sharedReaderAt(site, commit));
  const edited = await load(head, after);
  if (!edited.draft) return undefined;

  const older = readRegistry(current.file, await read(start, current.file)).entries;
  const registry = readRegistry(current.file, await read(head, current.file));
  const entry = registry.entries.findLast(
    ({ kind, topology }) => kind === 'evolution' && topology === name,
  );
  const isOld = (each: RegistryEntry): boolean => entry !== undefined && isSameEntry(each, entry);
  if (!entry || older.some(isOld)) return undefined;
  const takenOut = lacking(context, edited.draft, entry.items ?? []);
  if (takenOut.length === 0) return undefined;

  const versions = [await load(start, before), edited];
  const diff = topologyDiff(repository, versions, before, after);
  return { registry, entry, takenOut, truth: { fingerprint: fingerprint(edited.draft), diff } };
}

/** It makes no request for a topology that extends nothing. */
function sharedReaderAt(site: Site, commit: string): SharedReader {
  return async (path) =>
    sharedReader(new Files(remoteTree(site, await treeOf(site, commit), site.folder)))(path);
}

/** Those of the items that a topology has not brought in. */
function lacking(
  { repository, seen }: ProposalContext,
  topology: Topology,
  keys: readonly string[],
): string[] {
  if (keys.length === 0) return [];
  const { items } = compareWithCluster(topology, repository.config.catalog, seen.observation);
  const differing = new Set(items.map(({ key }) => key));
  // For a node or a layer the file alone tells, even once the cluster has changed again.
  const declared = new Set([
    ...namesOf(topology.nodes).map((name) => `node:${name}`),
    ...topology.layers.map((name) => `layer:${name}`),
  ]);
  return keys.filter((key) => {
    const [, change, subject = ''] = /^(undeclared|missing)-(.+)/.exec(key) ?? [];
    return change ? declared.has(subject) === (change === 'missing') : differing.has(key);
  });
}

function correction(
  { seen }: ProposalContext,
  registry: Registry,
  entry: PlacedEntry,
  { takenOut, truth }: WrongEntry,
): ProposedCommit {
  const items = (entry.items ?? []).filter((key) => !takenOut.includes(key));
  const summary = summaryOf(
    items.map((key) => key.split(':')).map(([kind = '', subject = '']) => ({ kind, subject })),
  );
  const edit: FileEdit =
    items.length > 0
      ? amendEntry(registry, entry, { ...truth, items, summary })
      : removeEntry(registry, entry);
  return {
    subject: `${seen.entry.name}: Correct entry ${entry.id} of the registry`,
    edits: [edit],
    digest: digestOf([registry.bytes, edit.content]),
  };
}

function isSameEntry(left: RegistryEntry, right: RegistryEntry): boolean {
  return left.id === right.id && left.time === right.time;
}
