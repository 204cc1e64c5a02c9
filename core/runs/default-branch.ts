import type { Git } from '../base/git/git.ts';
import { commitTree } from '../base/git/trees.ts';
import { openRepository, type Repository } from '../model/repository/repository.ts';

const LOCAL = 'refs/heads/';
const USUAL_NAMES = ['main', 'master', 'trunk'];

/** The default branch, read. Outside Git the folder itself stands for it, and has no commit. */
export interface Merged {
  readonly repository: Repository;
  readonly commit?: string;
  /** What stands in for the default branch, where the clone has a remote but not that branch. */
  readonly standIn?: string;
}

/** It throws where Git fails, since the checkout would then be taken for what is merged. */
export async function openMerged(checkout: Repository, git: Git): Promise<Merged> {
  const { commit, standIn } = await mergedTip(git);
  if (!commit) return { repository: checkout };
  const repository = await openRepository(await commitTree(git, commit), checkout);
  return { repository, commit, standIn };
}

/**
 * The default branch's newest commit that this clone has. With no such branch, whatever is checked
 * out.
 */
async function mergedTip(git: Git): Promise<Omit<Merged, 'repository'>> {
  const configured = await remoteOf(git);
  const remote = `refs/remotes/${configured ?? 'origin'}/`;
  const stated = await git.answer(['symbolic-ref', '-q', `${remote}HEAD`]);
  // The usual names follow the remote's own, which is out of date once its branch is renamed.
  const names = stated ? [stated.slice(remote.length), ...USUAL_NAMES] : USUAL_NAMES;
  // A failure of Git looks like no answer above, and throws here.
  const refs = await git.refs(names.flatMap((name) => [LOCAL + name, remote + name]));
  for (const name of names) {
    const fetched = refs.get(remote + name);
    const local = refs.get(LOCAL + name);
    if (!fetched) continue;
    return { commit: local && (await git.isAncestor(fetched, local)) ? local : fetched };
  }
  const name = USUAL_NAMES.find((each) => refs.has(LOCAL + each));
  const commit = name
    ? refs.get(LOCAL + name)
    : await git.answer(['rev-parse', '--verify', 'HEAD']);
  return { commit, standIn: configured && (name ?? 'HEAD') };
}

/** The remote that a branch of a usual name tracks, or else origin, or else any. */
async function remoteOf(git: Git): Promise<string | undefined> {
  const tracking = `^branch\\.(${USUAL_NAMES.join('|')})\\.remote$`;
  const [listed, tracked] = await Promise.all([
    git.answer(['remote']),
    git.answer(['config', '--get-regexp', tracking]),
  ]);
  const remotes: string[] = listed.match(/\S+/g) ?? [];
  const preferred = [...(tracked.match(/\S+$/gm) ?? []), 'origin', ...remotes];
  return preferred.find((name) => remotes.includes(name));
}
