import type { Git } from '../base/git/git.ts';
import { commitTree } from '../base/git/trees.ts';
import { openRepository, type Repository } from '../model/repository/repository.ts';

const LOCAL = 'refs/heads/';
const REMOTE = 'refs/remotes/origin/';
const USUAL_NAMES = ['main', 'master'];

/** The default branch, read. Outside Git the folder itself stands for it, and has no commit. */
export interface Merged {
  readonly repository: Repository;
  readonly commit?: string;
}

/** It throws where Git fails, since the checkout would then be taken for what is merged. */
export async function openMerged(checkout: Repository, git: Git): Promise<Merged> {
  const commit = await mergedCommit(git);
  return {
    commit,
    repository: commit ? await openRepository(await commitTree(git, commit), checkout) : checkout,
  };
}

/**
 * The default branch's newest commit that this clone has. With no such branch, whatever is checked
 * out.
 */
async function mergedCommit(git: Git): Promise<string | undefined> {
  const branches = await candidates(git);
  const refs = await git.refs(branches.flatMap((branch) => [LOCAL + branch, REMOTE + branch]));
  for (const branch of branches) {
    const remote = refs.get(REMOTE + branch);
    const local = refs.get(LOCAL + branch);
    if (remote && local) return (await git.isAncestor(remote, local)) ? local : remote;
    if (remote ?? local) return remote ?? local;
  }
  // Had this been a clone with no git to read it, `refs` would have thrown.
  return git.commitOf('HEAD').catch(() => undefined);
}

/** The usual names follow the remote's own, which is out of date once its branch is renamed. */
async function candidates(git: Git): Promise<string[]> {
  const stated = await git.text(['symbolic-ref', '-q', `${REMOTE}HEAD`]).catch(() => undefined);
  return stated ? [stated.replace(REMOTE, ''), ...USUAL_NAMES] : USUAL_NAMES;
}
