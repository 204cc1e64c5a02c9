import { posix } from 'node:path';
import { CadastreError } from '../base/errors.ts';
import { snapshotOf } from '../base/files/snapshot.ts';
import { type Snapshot, UnreadableFile } from '../base/files/tree.ts';
import { isError } from '../base/findings/finding.ts';
import { listOf } from '../base/text.ts';
import { ACTIVE_FILE, CONFIG_FILE } from '../model/config/config.ts';
import { FileIndex } from '../model/inputs/file-index.ts';
import type { Repository } from '../model/repository/repository.ts';
import type { BaseAndHead } from './pairs.ts';

const USUAL_PLACE = /(?:^|\/)(?:cadastre\.yaml|topology\.yaml|topologies\/[^/]+\.ya?ml)$/;
const LOOKS_LIKE_TOPOLOGY =
  /^catalog:[\s\S]*?\b(?:terrain|profile|topology):|^nodes:[\s\S]*?\bansible_host:|^nodes:[\s\S]*?\broles:[^:]*\bcontrol\b/m;

/** Refuses a review that would pass only because it cannot see the topologies. */
export async function requireCoverage(versions: BaseAndHead): Promise<void> {
  const { base, head } = versions;
  const [before, after] = await Promise.all([
    snapshotOf(base.files.tree),
    snapshotOf(head.files.tree),
  ]);
  const isBlind = base.topologyFiles.length + head.topologyFiles.length === 0;
  await refuseSubmodules(versions, before, after, isBlind);
  refuseOutsideSharedFiles(versions);
  // The errors that hide the topologies are reported, and fail the review by themselves.
  if (!isBlind || head.findings.some(isError)) return;
  const found = [...(await topologyPaths(after, before)), ...(await topologyPaths(before, after))];
  if (found.length === 0) return;
  const here = after.folder === '' ? 'the top of the repository' : after.folder;
  throw new CadastreError(
    `The review found no topology from ${here}, but the repository has ${listOf([...new Set(found)], 'and', 3)}.`,
    `Review from the folder of ${CONFIG_FILE} or topologies/, with -C or the Action's working-directory, or correct "topologies" in ${CONFIG_FILE}.`,
  );
}

/** Those in a usual place, and files that differ from the other side and look like one. */
async function topologyPaths(snapshot: Snapshot, other: Snapshot): Promise<string[]> {
  const ownConfig = posix.join(snapshot.folder, CONFIG_FILE);
  const yaml = [...snapshot.kinds.keys()].filter(
    (path) => /\.ya?ml$/.test(path) && path !== ownConfig && !path.startsWith('.github/'),
  );
  const usual = yaml.filter((path) => USUAL_PLACE.test(path));
  if (usual.length > 0) return usual;
  const read = yaml.map(async (path) => {
    if (snapshot.kinds.get(path) !== 'file' || !(await differs(snapshot, other, path))) return [];
    return LOOKS_LIKE_TOPOLOGY.test(Buffer.from(await snapshot.read(path)).toString())
      ? [path]
      : [];
  });
  return (await Promise.all(read)).flat();
}

/**
 * Other commands follow a link out of the folder, so such a topology works, and a change to its
 * shared file would reach it unseen. A new link is a finding of the review itself.
 */
function refuseOutsideSharedFiles({ base, head }: BaseAndHead): void {
  const known = outsideSharedFiles(base);
  const path = outsideSharedFiles(head).find((each) => known.includes(each));
  if (path === undefined) return;
  throw new CadastreError(
    `The shared file ${path} is behind a link that leads out of this folder, and a review cannot read it.`,
    `Move it under the folder of ${CONFIG_FILE}.`,
  );
}

function outsideSharedFiles({ topologyFiles }: Repository): string[] {
  return topologyFiles
    .flatMap(({ shared }) => [...shared])
    .filter(([, found]) => found instanceof UnreadableFile)
    .map(([path]) => posix.normalize(path))
    .filter((path) => !/^(?:\.\.)?\//.test(path));
}

/** A submodule's files are in another repository, which a review does not fetch. */
async function refuseSubmodules(
  { base, head }: BaseAndHead,
  before: Snapshot,
  after: Snapshot,
  isBlind: boolean,
): Promise<void> {
  for (const [repository, snapshot, other] of [
    [head, after, before],
    [base, before, after],
  ] as const) {
    for (const [path, kind] of snapshot.kinds) {
      if (kind !== 'submodule' || !(isBlind || (await differs(snapshot, other, path)))) continue;
      if (!(await holdsDeclarations(repository, snapshot, path))) continue;
      throw new CadastreError(
        `The submodule ${path} may hold topologies, templates or ${CONFIG_FILE}, and a review cannot read a submodule.`,
        `Keep those files in this repository. If it holds none, add "!${path}/**" to "topologies" in ${CONFIG_FILE}.`,
      );
    }
  }
}

async function holdsDeclarations(
  { config, topologyFiles }: Repository,
  snapshot: Snapshot,
  submodule: string,
): Promise<boolean> {
  const { default: picomatch } = await import('picomatch');
  const index = await FileIndex.of(snapshot);
  const leadsIn = (path: string): boolean => index.locate(path)?.path === submodule;
  const named = [
    CONFIG_FILE,
    ACTIVE_FILE,
    ...config.artifacts.map(({ template }) => template),
    ...topologyFiles.flatMap(({ shared }) => [...shared.keys()]),
  ];
  if (named.some((path) => leadsIn(posix.join(index.root, path)))) return true;

  const inner = posix.relative(`/${index.root}`, `/${submodule}`);
  const excluded = config.topologies.flatMap((pattern) =>
    pattern.startsWith('!') ? [pattern.slice(1)] : [],
  );
  if (excluded.some((pattern) => pattern !== '' && picomatch.isMatch(`${inner}/x.yaml`, pattern))) {
    return false;
  }
  return config.topologies.some((pattern) => {
    const { base, negated } = picomatch.scan(pattern);
    const folder = posix.join(index.root, base);
    const segments = pattern.split('/').slice(0, -1);
    const enters = segments.some((_segment, at) =>
      picomatch.isMatch(inner, segments.slice(0, at + 1).join('/')),
    );
    const links = index
      .under(folder)
      .filter((path) => picomatch.isMatch(posix.relative(`/${index.root}`, `/${path}`), pattern));
    return !negated && (enters || [folder, ...links].some(leadsIn));
  });
}

async function differs(snapshot: Snapshot, other: Snapshot, path: string): Promise<boolean> {
  return !other.kinds.has(path) || (await snapshot.idOf(path)) !== (await other.idOf(path));
}
