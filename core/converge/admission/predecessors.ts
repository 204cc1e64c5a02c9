import { CONFIG_FILE } from '../../model/config/config.ts';
import type { Repository } from '../../model/repository/repository.ts';
import type { RunRecord } from '../../runs/record.ts';
import { repositoryAt } from '../../runs/revision.ts';
import type { Candidate } from './candidate.ts';
import { inputsDiffer } from './merged-changes.ts';

/** What is known of earlier installs and merges. */
export interface InstallHistory {
  /** A topology's runs, oldest first. Git then holds the commits that bear on its next install. */
  runsOf(name: string): Promise<readonly RunRecord[]>;
  /** The runs, of any topology, whose records cannot be read. */
  readonly unread?: readonly string[];
  /** The numbers of the pull requests that brought a commit to the default branch. */
  pullsOf(commit: string): Promise<readonly number[]>;
}

/** A topology that must converge before another. */
export interface Predecessor {
  readonly name: string;
  /** The commit that took it out of `after`, if it was merged with a change and so still binds. */
  readonly droppedAt?: string;
}

/**
 * Those that `after` names, and those that it has lost since `baseline` in a pull request that also
 * changed the topology. Otherwise a change could lift the rule that is there to hold it back.
 */
export async function predecessorsOf(
  candidate: Candidate,
  baseline: string | undefined,
  history: InstallHistory,
): Promise<Predecessor[]> {
  const { repository, entry } = candidate;
  const listed = afterIn(repository, entry.name);
  const predecessors: Predecessor[] = listed.map((name) => ({ name }));
  if (!baseline || !(await candidate.git.commitOf(baseline))) return predecessors;
  for (const [name, droppedAt] of await droppedSince(candidate, baseline)) {
    if (listed.includes(name) || !repository.topologies.has(name)) continue;
    if (await cameWithChange(candidate, baseline, droppedAt, history)) {
      predecessors.push({ name, droppedAt });
    }
  }
  return predecessors;
}

function afterIn(repository: Repository | undefined, name: string): readonly string[] {
  return repository?.config.installs.get(name)?.after ?? [];
}

/** Each name that has left `after`, with the last commit that took it out. */
async function droppedSince(candidate: Candidate, baseline: string): Promise<Map<string, string>> {
  const { git, repository, entry } = candidate;
  const dropped = new Map<string, string>();
  // Where cadastre.yaml is a link, the edits are those of the file that it leads to.
  const { path } = await repository.files.resolve(CONFIG_FILE);
  for (const commit of await commitsSince(candidate, baseline, [CONFIG_FILE, path])) {
    const before = afterIn(await repositoryAt(git, `${commit}^`, repository), entry.name);
    if (before.length === 0) continue;
    const after = afterIn(await repositoryAt(git, commit, repository), entry.name);
    for (const name of before) if (!after.includes(name)) dropped.set(name, commit);
  }
  return dropped;
}

/** A pull request that is rebased onto the default branch lands as several commits. */
async function cameWithChange(
  candidate: Candidate,
  baseline: string,
  commit: string,
  history: InstallHistory,
): Promise<boolean> {
  const { git, repository, entry } = candidate;
  const commits = await commitsSince(candidate, baseline, []);
  const pulls = await history.pullsOf(commit);
  async function endOfPull(onward: readonly string[]): Promise<string> {
    let end = commit;
    for (const next of onward) {
      if (!(await history.pullsOf(next)).some((pull) => pulls.includes(pull))) break;
      end = next;
    }
    return end;
  }
  const at = commits.indexOf(commit);
  const first = await endOfPull(commits.slice(0, at).reverse());
  const last = await endOfPull(commits.slice(at + 1));
  const before = await repositoryAt(git, `${first}^`, repository);
  const after = await repositoryAt(git, last, repository);
  return !before || !after || inputsDiffer(before, after, entry.name);
}

/** The branch's own commits, oldest first. With `paths`, only those that change one of them. */
async function commitsSince(
  { git, commit }: Candidate,
  baseline: string,
  paths: readonly string[],
): Promise<string[]> {
  const range = ['--first-parent', '--reverse', `${baseline}..${commit}`];
  return (await git.text(['rev-list', ...range, '--', ...paths])).match(/\w+/g) ?? [];
}
