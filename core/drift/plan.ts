import type { FileEdit } from '../base/files/tree.ts';
import { isError } from '../base/findings/finding.ts';
import { secretMask } from '../base/findings/secrets.ts';
import { foldLineEnds, listOf } from '../base/text.ts';
import { decodeText } from '../base/yaml/encoding.ts';
import { SpliceError, spliceYaml } from '../base/yaml/splice/splice.ts';
import { ownsItsName, regenerate } from '../model/repository/regenerate.ts';
import type { Repository } from '../model/repository/repository.ts';
import { repositorySecrets } from '../model/repository/secrets.ts';
import type { ValidTopologyFile } from '../model/repository/select.ts';
import { readTopologyFile, type TopologyFile } from '../model/repository/topology-file.ts';
import { fingerprint } from '../model/topology/fingerprint.ts';
import type { Topology } from '../model/topology/topology.ts';
import { maskedDiff } from '../review/masked.ts';
import { nodeChanges } from '../review/node-changes.ts';
import { refreshEdits } from './edits.ts';
import { type DriftItem, proposedItems, subjectsOf } from './item.ts';
import { RULES_BY_KIND } from './kinds/table.ts';
import type { RegistryEntry } from './registry/entry.ts';
import { openRegistry, type Registry } from './registry/read.ts';
import { appendEntry } from './registry/write.ts';

export type RefreshPlan = { readonly state: 'nothing' } | BlockedRefresh | ReadyRefresh;

export interface BlockedRefresh {
  readonly state: 'blocked';
  /** Each says what is wrong and what the operator must do. */
  readonly reasons: readonly string[];
  /** Empty where the edit itself could not be made. */
  readonly diff: string;
}

export interface ReadyRefresh {
  readonly state: 'ready';
  readonly items: readonly DriftItem[];
  /** The topology file's hunks, with its secrets masked. */
  readonly diff: string;
  /**
   * The edit's grave side effects, and the warnings that the edited file has and the old one had
   * not.
   */
  readonly warnings: readonly string[];
  readonly topology: Topology;
  /** The registry as it was read, and the entry that it gains. */
  readonly registry: Registry;
  readonly record: RegistryEntry;
  /**
   * The registry, the generated files, then the topology. In this order, an interrupted write never
   * leaves a change unrecorded.
   */
  readonly edits: readonly FileEdit[];
  /** The generated files among them, as they were read. */
  readonly replaced: readonly FileEdit[];
}

/** What an edit of roles can do to the resolved topology, and its diff does not show. */
const SIDE_EFFECTS: ReadonlySet<string> = new Set(['first-control-node', 'disk-removed']);

/**
 * The files that bring some items into a topology. Any subset of the `propose` and `prune` items
 * will do, and items with another action are ignored. It reads the repository and writes nothing.
 */
export async function planRefresh(
  repository: Repository,
  entry: ValidTopologyFile,
  chosen: readonly DriftItem[],
  now: Date,
): Promise<RefreshPlan> {
  const items = proposedItems(chosen, { prune: true });
  if (items.length === 0) return { state: 'nothing' };
  const bytes = editedFile(repository, entry, items);
  if (bytes instanceof SpliceError) return { state: 'blocked', reasons: [bytes.message], diff: '' };

  const diff = topologyDiff(repository, [entry], entry.bytes, bytes);
  const { topology, findings } = readTopologyFile(entry.file, bytes, repository.config, {
    shared: entry.shared,
  });
  const reasons = topology
    ? stillNeeded(topology, items)
    : findings.filter(isError).map(({ message }) => message);
  if (!topology || reasons.length > 0) return { state: 'blocked', reasons, diff };

  const registry = await openRegistry(repository);
  const { edit, entry: record } = appendEntry(registry, {
    time: now,
    topology: entry.name,
    kind: 'evolution',
    status: 'resolved',
    summary: summaryOf(items),
    items: items.map(({ key }) => key),
    fingerprint: fingerprint(topology),
    diff,
  });
  const generated = ownsItsName(repository, entry)
    ? await regenerate(repository, topology)
    : { edits: [], replaced: [] };
  const known = new Set(entry.findings.map(({ message }) => message));
  const changes = nodeChanges(entry.topology, topology).filter(({ rule }) =>
    SIDE_EFFECTS.has(rule),
  );
  const warnings = [...changes, ...findings]
    .map(({ message }) => message)
    .filter((message) => !known.has(message))
    .concat(impliedLayers(entry.topology, topology, items));
  const edits = [edit, ...generated.edits, { path: entry.file, content: bytes }];
  return {
    state: 'ready',
    items,
    diff,
    warnings,
    topology,
    registry,
    record,
    edits,
    replaced: generated.replaced,
  };
}

/**
 * One line that says what bringing in some items does, such as
 * `Add node node3; add layers gitops and registry`.
 */
export function summaryOf(items: readonly { kind: string; subject: string }[]): string {
  const parts = [...RULES_BY_KIND].flatMap(([kind, { refresh }]) => {
    const own = items.filter((item) => item.kind === kind);
    const subjects = [...new Set(own.map(({ subject }) => subject))];
    if (!refresh || subjects.length === 0) return [];
    return `${refresh.summary}${subjects.length > 1 ? 's' : ''} ${listOf(subjects, 'and', 5)}`;
  });
  return parts.join('; ').replace(/^./, (first) => first.toUpperCase());
}

/** The hunks between two versions of a topology file, with the secrets of `files` masked. */
export function topologyDiff(
  repository: Repository,
  files: readonly TopologyFile[],
  before: Uint8Array,
  after: Uint8Array,
): string {
  const mask = secretMask(repositorySecrets(repository, files));
  return maskedDiff(plainText(before), plainText(after), mask).trimEnd();
}

function editedFile(
  { config }: Repository,
  entry: ValidTopologyFile,
  items: readonly DriftItem[],
): Uint8Array | SpliceError {
  const edits = refreshEdits(entry, config.catalog, items);
  try {
    return spliceYaml(entry.file, entry.bytes, edits);
  } catch (error) {
    if (error instanceof SpliceError) return error;
    throw error;
  }
}

/** A subset of the items can prune a layer and keep one that needs it. */
function stillNeeded({ layers }: Topology, items: readonly DriftItem[]): string[] {
  return subjectsOf(items, 'missing-layer')
    .filter((layer) => layers.includes(layer))
    .map((layer) => `A layer that stays needs ${layer}. Prune the two together, or neither.`);
}

/** A layer that was installed by hand may lack something that its step needs. */
function impliedLayers(before: Topology, after: Topology, items: readonly DriftItem[]): string[] {
  const expected = [...before.layers, ...subjectsOf(items, 'undeclared-layer')];
  return after.layers
    .filter((layer) => !expected.includes(layer))
    .map((layer) => `A new layer needs ${layer}, so the next install also applies ${layer}.`);
}

function plainText(bytes: Uint8Array): string {
  return foldLineEnds(decodeText(bytes).text);
}
