import { posix } from 'node:path';
import type { Git } from '../../base/git/git.ts';
import { ACTION_COPY } from '../../model/inputs/action-copy.ts';

/** What the workflows must know of the Git repository. Outside one, each has its usual value. */
export interface GitLayout {
  /** The default branch. */
  readonly branch: string;
  /** The folder of cadastre.yaml, from the top of the repository. Usually empty. */
  readonly folder: string;
  /** Whether Git ignores the whole folder of the Action's copy. */
  readonly ignoresCopy: boolean;
}

const USUAL = ['main', 'master'];

export async function gitLayoutOf(git: Git): Promise<GitLayout> {
  const [branch, prefix] = await Promise.all([
    defaultBranch(git),
    git.answer(['rev-parse', '--show-prefix']),
  ]);
  // A folder that the repository around it ignores is about to become one of its own.
  if (prefix && (await git.answer(['check-ignore', '.']))) {
    return { branch, folder: '', ignoresCopy: false };
  }
  const folder = prefix.replace(/\/$/, '');
  const copy = `${fromTop({ folder }, ACTION_COPY)}/action.yml`;
  return { branch, folder, ignoresCopy: (await git.answer(['check-ignore', copy])) !== '' };
}

/** The way from the folder of cadastre.yaml to a path that starts at the top of the repository. */
export function fromTop({ folder }: Pick<GitLayout, 'folder'>, path: string): string {
  return posix.relative(`/${folder}`, `/${path}`);
}

/**
 * The remote's default branch, else a local one with a usual name, else the current one, else
 * `main`.
 */
async function defaultBranch(git: Git): Promise<string> {
  const [remote, local, current] = await Promise.all([
    git.answer(['symbolic-ref', 'refs/remotes/origin/HEAD']),
    git.answer(['branch', '--list', '--format=%(refname:short)', ...USUAL]),
    git.answer(['branch', '--show-current']),
  ]);
  return remote.replace('refs/remotes/origin/', '') || local.split('\n')[0] || current || 'main';
}
