import { posix } from 'node:path';
import { sameBytes } from '../../base/files/files.ts';
import { snapshotOf } from '../../base/files/snapshot.ts';
import { CONFIG_FILE } from '../../model/config/config.ts';
import { stepFiles } from '../../model/inputs/step-files.ts';
import type { Repository } from '../../model/repository/repository.ts';
import { sameSources, sourceFiles } from '../../model/repository/shared-files.ts';
import { stepsOf } from '../../model/steps/graph.ts';
import { releaseMove } from '../../review/cadastre-release.ts';
import { repositoryAt, revisionChanges, revisionOf } from '../../runs/revision.ts';
import type { Candidate } from './candidate.ts';
import { type EditFate, fateOfEdits } from './edit-fate.ts';

/** How far back from the commit to install its history is read. */
const MOST_COMMITS = 300;

/**
 * The commits since `baseline` that changed one of the topology's inputs, newest first. With no
 * baseline to count from, the newest commit alone.
 */
export async function commitsBehind(
  { git, commit, repository, entry }: Candidate,
  baseline: string | undefined,
  most: number,
): Promise<string[]> {
  if (!baseline || !(await git.commitOf(baseline))) return [commit];
  const range = ['--first-parent', `--max-count=${MOST_COMMITS}`, `${baseline}..${commit}`];
  const touching: string[] = [];
  let after = await repositoryAt(git, commit, repository);
  for (const each of (await git.text(['rev-list', ...range])).match(/\w+/g) ?? []) {
    if (!after || touching.length === most) break;
    const before = await repositoryAt(git, `${each}^`, after);
    if (!before || (await inputsDiffer(before, after, entry.name))) touching.push(each);
    after = before;
  }
  return touching;
}

/** What the commit to install still has of the change that some commits made, newest first. */
export async function fateOf(
  { git, repository, entry }: Candidate,
  commits: readonly string[],
): Promise<EditFate> {
  const [before, after] = await Promise.all([
    repositoryAt(git, `${commits.at(-1)}^`, repository),
    repositoryAt(git, commits[0], repository),
  ]);
  if (!before || !after) return 'kept';
  const paths = await Promise.all([before, after].map((side) => inputPaths(side, entry.name)));
  const edits = [...new Set(paths.flat())].map(async (path) => ({
    before: await contentOf(before, path),
    after: await contentOf(after, path),
    now: await contentOf(repository, path),
  }));
  const fate = fateOfEdits(await Promise.all(edits));
  // A later change can also undo this one from another file, as by dropping the layer that it edits.
  const isAsBefore =
    (await inputsDiffer(before, after, entry.name)) &&
    !(await inputsDiffer(before, repository, entry.name));
  if (isAsBefore) return 'reverted';
  return fate === 'kept' && (await isLeftOut(before, after, repository, entry.name))
    ? 'replaced'
    : fate;
}

/** Whether a step that a change touched is no longer run. */
async function isLeftOut(
  before: Repository,
  after: Repository,
  now: Repository,
  name: string,
): Promise<boolean> {
  const [old, changed, present] = await Promise.all(
    [before, after, now].map((version) => revisionOf(version, name)),
  );
  if (!old || !changed || !present) return false;
  return revisionChanges(old, changed).some(
    ({ what, step }) => step && what !== 'dropped' && !Object.hasOwn(present.inputs, step),
  );
}

/** Whether `up` would act differently on a topology in two versions of the repository. */
export async function inputsDiffer(
  base: Repository,
  head: Repository,
  name: string,
): Promise<boolean> {
  const [before, after] = await Promise.all([revisionOf(base, name), revisionOf(head, name)]);
  if (!before || !after) {
    const old = base.topologies.get(name);
    const now = head.topologies.get(name);
    const isSame = old && now ? sameSources(old, now) : old === now;
    return !isSame || !sameBytes(base.configBytes, head.configBytes);
  }
  if (revisionChanges(before, after).length > 0) return true;
  const usesCadastre = Object.values(after.inputs).some(({ cadastre }) => cadastre);
  return usesCadastre && (await releaseMove({ base, head })) !== undefined;
}

/** The files that decide what `up` does, by their paths from the top of the Git repository. */
async function inputPaths(repository: Repository, name: string): Promise<string[]> {
  const entry = repository.topologies.get(name);
  const draft = entry?.draft;
  const { folder, kinds } = await snapshotOf(repository.files.tree);
  const paths = entry ? [CONFIG_FILE, ...sourceFiles(entry)] : [CONFIG_FILE];
  if (draft) {
    for (const step of stepsOf(draft, repository.config.catalog)) {
      paths.push(...(await stepFiles(repository, draft, step)).keys());
    }
  }
  const workflows = [...kinds.keys()].filter((path) => path.startsWith('.github/workflows/'));
  return [...paths.map((path) => posix.join(folder, path)), ...workflows];
}

/** The first line stands for what is not text: that the file is there, and may be executed. */
async function contentOf({ files }: Repository, path: string): Promise<string> {
  const { kinds, idOf, read } = await snapshotOf(files.tree);
  if (!kinds.has(path)) return '';
  const id = await idOf(path);
  if (kinds.get(path) === 'submodule') return id;
  const text = Buffer.from(await read(path)).toString('latin1');
  return `${id.endsWith('+x') ? 'executable' : 'file'}\n${text}`;
}
