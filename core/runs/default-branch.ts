import type { Git } from '../base/git/git.ts';
import { commitTree } from '../base/git/trees.ts';
import { openRepository, type Repository } from '../model/repository/repository.ts';

const USUAL_NAMES = ['main', 'master', 'trunk'];

/** The default branch, read. Outside Git the folder itself stands for it, and has no commit. */
export interface Merged {
  readonly repository: Repository;
  readonly commit?: string;
  /** What stands in for the default branch, where the clone has a remote's branches but not that. */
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
  const refs = await git.refs(['refs/heads', 'refs/remotes']);
  // This may be a folder that is no clone, on a machine with no git.
  if (refs.size === 0) return { commit: await git.commitOf('HEAD').catch(() => undefined) };
  const remote = remotePrefix([...refs.keys()]);
  for (const name of remote ? await likelyNames(git, remote) : []) {
    const fetched = refs.get(remote + name);
    const local = refs.get(`refs/heads/${name}`);
    if (!fetched) continue;
    return { commit: local && (await git.isAncestor(fetched, local)) ? local : fetched };
  }
  const name = USUAL_NAMES.find((each) => refs.has(`refs/heads/${each}`));
  const commit = name ? refs.get(`refs/heads/${name}`) : await git.commitOf('HEAD');
  return { commit, standIn: remote && (name ?? 'HEAD') };
}

/** That of origin's branches, or else of another remote's. */
function remotePrefix(refs: readonly string[]): string | undefined {
  const prefixes = refs.flatMap((ref) => /^refs\/remotes\/[^/]+\//.exec(ref) ?? []);
  return prefixes.find((prefix) => prefix === 'refs/remotes/origin/') ?? prefixes[0];
}

/** The usual names follow the remote's own, which is out of date once its branch is renamed. */
async function likelyNames(git: Git, remote: string): Promise<string[]> {
  const { stdout } = await git.attempt(['symbolic-ref', '-q', `${remote}HEAD`]);
  const stated = stdout.toString().trim().slice(remote.length);
  return stated ? [stated, ...USUAL_NAMES] : USUAL_NAMES;
}
