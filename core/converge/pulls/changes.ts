// What merging a pull request would change of the watched topologies. It is all read as data.
import { posix } from 'node:path';
import { CadastreError } from '../../base/errors.ts';
import { Files, sameBytes } from '../../base/files/files.ts';
import { UnreadableFile } from '../../base/files/tree.ts';
import type { Base, Site } from '../../drift/proposals/state.ts';
import { errorsOf, openRepository, type Repository } from '../../model/repository/repository.ts';
import { sameSources } from '../../model/repository/shared-files.ts';
import type { TopologyFile } from '../../model/repository/topology-file.ts';
import { type AppliedRelease, appliedReleasesOf } from '../../model/steps/applied-releases.ts';
import { stepsOf } from '../../model/steps/graph.ts';
import { fingerprint } from '../../model/topology/fingerprint.ts';
import type { Topology } from '../../model/topology/topology.ts';
import { mirrorOf } from '../../review/charts/release-pairs.ts';
import { same } from '../../review/differences.ts';
import type { BaseAndHead } from '../../review/pairs.ts';
import { MergeConflict, type MergeSides, mergedTree } from '../../systems/github/merged-tree.ts';
import { mergeBaseOf, treeOf } from '../../systems/github/objects.ts';
import { entryAt, remoteTree } from '../../systems/github/tree.ts';

export type ChangedTopology = MergedTopology | UnusableTopology;

export interface MergedTopology {
  readonly name: string;
  readonly topology: Topology;
  readonly repository: Repository;
  /** The steps whose Helm releases change. */
  readonly changedSteps: ReadonlySet<string>;
}

/** One that `up` could not be run with after the merge. */
export interface UnusableTopology {
  readonly name: string;
  readonly obstacle: CadastreError;
}

export interface ChangeQuestion {
  readonly site: Site;
  readonly base: Base;
  readonly names: readonly string[];
}

interface Comparison extends ChangeQuestion {
  readonly sides: MergeSides;
  readonly versions: BaseAndHead;
  /** The same two from the top of the Git repository, since a link may leave the folder. */
  readonly whole: { readonly base: Files; readonly head: Files };
}

/** Those of the named topologies that merging a commit into the default branch would change. */
export async function changedTopologies(
  question: ChangeQuestion,
  commit: string,
): Promise<ChangedTopology[]> {
  const { site, base } = question;
  const ancestor = await mergeBaseOf(site, base.commit, commit);
  if (!ancestor) return [];
  const sides = {
    ancestor: await treeOf(site, ancestor),
    ours: base.tree,
    theirs: await treeOf(site, commit),
  };
  const filesAt = (root: string): Files => new Files(remoteTree(site, root));
  try {
    const head = await openRepository(mergedTree(site, sides, site.folder), base.repository);
    const versions = { base: base.repository, head };
    const whole = { base: filesAt(sides.ours), head: new Files(mergedTree(site, sides, '')) };
    return await compare({ ...question, sides, versions, whole });
  } catch (obstacle) {
    if (!(obstacle instanceof MergeConflict)) throw obstacle;
    // With no merge to read, the pull request's own edits say which topologies it concerns.
    const open = (root: string): Promise<Repository> =>
      openRepository(remoteTree(site, root, site.folder), base.repository);
    const versions = { base: await open(sides.ancestor), head: await open(sides.theirs) };
    const whole = { base: filesAt(sides.ancestor), head: filesAt(sides.theirs) };
    const edited = await compare({ ...question, sides, versions, whole });
    return edited.map(({ name }) => ({ name, obstacle }));
  }
}

async function compare(comparison: Comparison): Promise<ChangedTopology[]> {
  const changed: ChangedTopology[] = [];
  for (const name of comparison.names) {
    const found = await changeTo(comparison, name);
    if (found) changed.push(found);
  }
  return changed;
}

async function changeTo(
  comparison: Comparison,
  name: string,
): Promise<ChangedTopology | undefined> {
  const { base, head } = comparison.versions;
  const before = base.topologies.get(name);
  const after = head.topologies.get(name);
  if (!before) return undefined;
  if (!after || after.example) {
    const problem = 'After the merge there is no such topology, so nothing can be predicted.';
    return { name, obstacle: new CadastreError(problem, 'See the review.') };
  }
  const topology = usable(head, after);
  if (!topology) {
    const isUntouched =
      !usable(base, before) &&
      sameSources(before, after) &&
      sameBytes(base.configBytes, head.configBytes);
    const obstacle = new CadastreError('It has errors.', 'Fix those that the review lists.');
    return isUntouched ? undefined : { name, obstacle };
  }

  const old = usable(base, before);
  const changedSteps = await stepsWithChangedReleases(comparison, old, topology);
  const isSame = old && fingerprint(old) === fingerprint(topology) && changedSteps.size === 0;
  return isSame ? undefined : { name, topology, repository: head, changedSteps };
}

function usable(repository: Repository, entry: TopologyFile): Topology | undefined {
  return errorsOf(repository, entry).length === 0 ? entry.topology : undefined;
}

/** Comparing the ids of the charts' folders spares listing the whole repository. */
async function stepsWithChangedReleases(
  comparison: Comparison,
  before: Topology | undefined,
  after: Topology,
): Promise<Set<string>> {
  const { base, head } = comparison.versions;
  const old = before ? releasesOf(base, before) : [];
  const steps = new Set<string>();
  for (const release of releasesOf(head, after)) {
    const isSame =
      old.some((other) => same(other, release)) &&
      !(await isChartEdited(comparison, after, release));
    if (!isSame) steps.add(release.step);
  }
  return steps;
}

function releasesOf({ config }: Repository, topology: Topology): AppliedRelease[] {
  return stepsOf(topology, config.catalog).flatMap((step) => appliedReleasesOf(topology, step));
}

async function isChartEdited(
  comparison: Comparison,
  topology: Topology,
  { chart }: AppliedRelease,
): Promise<boolean> {
  const path = 'path' in chart ? chart.path : mirrorOf(topology);
  if (path === undefined || posix.isAbsolute(path)) return false;
  const fromTop = posix.join(comparison.site.folder, path);
  if (await isEdited(comparison, fromTop)) return true;
  // A mirror is not searched for links: each of its many folders would cost a request.
  return 'path' in chart && isEditedThroughLink(comparison, fromTop);
}

async function isEdited({ site, sides, whole }: Comparison, path: string): Promise<boolean> {
  const place = await targetOf(whole.head, path);
  if (place !== (await targetOf(whole.base, path))) return true;
  if (place === undefined) return false;
  const before = await entryAt(site, sides.ancestor, place);
  const after = await entryAt(site, sides.theirs, place);
  return before?.sha !== after?.sha;
}

/** A chart holds what its links lead to, such as a library that several charts share. */
async function isEditedThroughLink(comparison: Comparison, chart: string): Promise<boolean> {
  const { head } = comparison.whole;
  // The loop also visits the folders that it adds.
  const folders = new Set([await targetOf(head, chart)]);
  for (const folder of folders) {
    if (folder === undefined) continue;
    for (const { name, kind } of await head.list(folder)) {
      const path = posix.join(folder, name);
      if (kind === 'link' && (await isEdited(comparison, path))) return true;
      if (kind !== 'file') folders.add(await targetOf(head, path));
    }
  }
  return false;
}

/** Where a path leads. Undefined outside the repository, where a mirror of charts may lie. */
async function targetOf(files: Files, path: string): Promise<string | undefined> {
  try {
    return (await files.resolve(path)).path;
  } catch (error) {
    if (error instanceof UnreadableFile) return undefined;
    throw error;
  }
}
