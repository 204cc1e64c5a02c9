import { CadastreError } from '../../base/errors.ts';
import { type Remote, unlessMissing } from './api.ts';
import { Memo } from './memo.ts';

const MOST_COMPARED_FILES = 300;

export interface GitEntry {
  readonly mode: string;
  readonly sha: string;
  readonly size: number;
}

export interface ListedCommit {
  readonly sha: string;
  /** The first. */
  readonly parent: string | undefined;
  readonly message: string;
}

export interface MergedPull {
  readonly number: number;
  readonly branch: string;
}

export interface BranchCommit extends ListedCommit {
  /** Logins. Undefined for an address that belongs to no account. */
  readonly author: string | undefined;
  readonly committer: string | undefined;
  /** As the commit itself has it. */
  readonly committerName: string | undefined;
  readonly isMerge: boolean;
}

/**
 * What is known of one repository's Git objects. A long-running process keeps it from pass to pass.
 */
export class ObjectCache {
  readonly roots = new Memo<string>();
  readonly trees = new Memo<ReadonlyMap<string, GitEntry>>();
  readonly leaves = new Memo<ReadonlyMap<string, GitEntry>>();
  readonly files = new Memo<Uint8Array | undefined>();
  readonly logs = new Memo<readonly ListedCommit[]>();
  readonly pulls = new Memo<readonly MergedPull[]>();
  readonly renames = new Memo<string | undefined>();
  readonly ranges = new Memo<readonly BranchCommit[] | undefined>();
  readonly bases = new Memo<string | undefined>();
  readonly changes = new Memo<string | undefined>();

  sweep(): void {
    for (const memo of Object.values(this)) memo.sweep();
  }
}

/**
 * A repository whose objects are read through a cache. Every `commit` and `sha` below is a full
 * object id.
 */
export interface CachedRemote extends Remote {
  readonly cache: ObjectCache;
}

interface CommitAnswer {
  readonly sha: string;
  readonly parents: readonly { readonly sha: string }[];
  readonly commit: { readonly message: string };
}

export const PAGE = 100;

export function treeOf(remote: CachedRemote, commit: string): Promise<string> {
  return remote.cache.roots.get(commit, async () => {
    return (await remote.github.rest.git.getCommit({ ...remote.repository, commit_sha: commit }))
      .data.tree.sha;
  });
}

/**
 * One level of a tree, by name. Unlike a recursive listing, it costs the same in a repository of
 * any size.
 */
export function treeEntries(
  remote: CachedRemote,
  sha: string,
): Promise<ReadonlyMap<string, GitEntry>> {
  return remote.cache.trees.get(sha, async () => {
    const { data } = await remote.github.rest.git.getTree({ ...remote.repository, tree_sha: sha });
    return new Map(data.tree.map(({ path, mode, sha, size = 0 }) => [path, { mode, sha, size }]));
  });
}

/** Every file, link and submodule under a tree, by path. */
export function treeLeaves(
  remote: CachedRemote,
  sha: string,
): Promise<ReadonlyMap<string, GitEntry>> {
  return remote.cache.leaves.get(sha, async () => {
    const query = { ...remote.repository, tree_sha: sha, recursive: 'true' };
    const { data } = await remote.github.rest.git.getTree(query);
    if (data.truncated) {
      throw new CadastreError(
        'The repository has more files than GitHub lists.',
        'Run the command in a clone.',
      );
    }
    const leaves = data.tree.filter(({ type }) => type !== 'tree');
    return new Map(leaves.map(({ path, mode, sha, size = 0 }) => [path, { mode, sha, size }]));
  });
}

export async function blobBytes(remote: CachedRemote, sha: string): Promise<Uint8Array> {
  const bytes = await remote.cache.files.get(sha, async () => {
    const { data } = await remote.github.rest.git.getBlob({ ...remote.repository, file_sha: sha });
    return Buffer.from(data.content, 'base64');
  });
  return bytes ?? new Uint8Array();
}

/** Undefined where the commit has no such file. */
export function fileAt(
  remote: CachedRemote,
  commit: string,
  path: string,
): Promise<Uint8Array | undefined> {
  return remote.cache.files.get(`${commit}:${path}`, () => fileOn(remote, commit, path));
}

/** A file as a branch has it now. Undefined where there is no such branch or file. */
export async function fileOn(
  remote: CachedRemote,
  ref: string,
  path: string,
): Promise<Uint8Array | undefined> {
  const data = (
    await unlessMissing(remote.github.rest.repos.getContent({ ...remote.repository, ref, path }))
  )?.data;
  if (!data || Array.isArray(data) || data.type !== 'file') return undefined;
  // Past a megabyte, the answer only names the blob.
  return data.encoding === 'base64'
    ? Buffer.from(data.content, 'base64')
    : blobBytes(remote, data.sha);
}

/** One page of the commits that changed a path, newest first. An unknown commit has none. */
export function commitsTouching(
  remote: CachedRemote,
  commit: string,
  path: string,
  page: number,
): Promise<readonly ListedCommit[]> {
  return remote.cache.logs.get(`${commit}:${page}:${path}`, async () => {
    const query = { ...remote.repository, sha: commit, path, per_page: PAGE, page };
    const answer = await unlessMissing(remote.github.rest.repos.listCommits(query));
    return answer?.data.map(listed) ?? [];
  });
}

/** The commits that a merged pull request had on its branch, oldest first. */
export function commitsOfPull(
  remote: CachedRemote,
  number: number,
): Promise<readonly ListedCommit[]> {
  return remote.cache.logs.get(`#${number}`, async () => {
    const { github, repository } = remote;
    const query = { ...repository, pull_number: number, per_page: PAGE };
    return (await github.paginate(github.rest.pulls.listCommits, query)).map(listed);
  });
}

/** The pull requests that brought a commit to the default branch, however they were merged. */
export function pullsThatLanded(
  remote: CachedRemote,
  commit: string,
): Promise<readonly MergedPull[]> {
  return remote.cache.pulls.get(commit, async () => {
    const query = { ...remote.repository, commit_sha: commit };
    const answer = await unlessMissing(
      remote.github.rest.repos.listPullRequestsAssociatedWithCommit(query),
    );
    return (answer?.data ?? [])
      .filter(({ merged_at }) => merged_at)
      .map(({ number, head }) => ({ number, branch: head.ref }));
  });
}

/** The path that a file had before a commit, if that commit renamed it. */
export function renamedFrom(
  remote: CachedRemote,
  commit: string,
  path: string,
): Promise<string | undefined> {
  return remote.cache.renames.get(`${commit}:${path}`, async () => {
    const { data } = await remote.github.rest.repos.getCommit({
      ...remote.repository,
      ref: commit,
    });
    return data.files?.find(({ filename, status }) => filename === path && status === 'renamed')
      ?.previous_filename;
  });
}

/** The commits in `base..head`, oldest first. Undefined where the two share no history. */
export function commitsAhead(
  remote: CachedRemote,
  base: string,
  head: string,
): Promise<readonly BranchCommit[] | undefined> {
  return remote.cache.ranges.get(`${base}...${head}`, async () => {
    const query = { ...remote.repository, basehead: `${base}...${head}` };
    const comparison = await unlessMissing(
      remote.github.rest.repos.compareCommitsWithBasehead(query),
    );
    return comparison?.data.commits.map((each) => ({
      ...listed(each),
      author: each.author?.login,
      committer: each.committer?.login,
      committerName: each.commit.committer?.name,
      isMerge: each.parents.length > 1,
    }));
  });
}

/** Whether two branches off `base` change the same files, and to the same content. */
export async function makeSameChange(
  remote: CachedRemote,
  base: string,
  left: string,
  right: string,
): Promise<boolean> {
  const [ours, theirs] = await Promise.all(
    [left, right].map((head) => changedFiles(remote, `${base}...${head}`)),
  );
  return ours !== undefined && ours === theirs;
}

/** Undefined where GitHub has cut the list short. */
function changedFiles(remote: CachedRemote, basehead: string): Promise<string | undefined> {
  return remote.cache.changes.get(basehead, async () => {
    const query = { ...remote.repository, basehead, per_page: 1 };
    const { files = [] } = (await remote.github.rest.repos.compareCommitsWithBasehead(query)).data;
    const changes = files.map(({ filename, status, sha }) => [filename, status, sha]);
    return files.length < MOST_COMPARED_FILES ? JSON.stringify(changes) : undefined;
  });
}

/** Undefined where the two commits share no history. */
export function mergeBaseOf(
  remote: CachedRemote,
  base: string,
  head: string,
): Promise<string | undefined> {
  return remote.cache.bases.get(`${base}...${head}`, async () => {
    const query = { ...remote.repository, basehead: `${base}...${head}`, per_page: 1 };
    const comparison = await unlessMissing(
      remote.github.rest.repos.compareCommitsWithBasehead(query),
    );
    return comparison?.data.merge_base_commit.sha;
  });
}

function listed({ sha, parents, commit }: CommitAnswer): ListedCommit {
  return { sha, parent: parents[0]?.sha, message: commit.message };
}
