import type { Environment } from '../../base/environment.ts';
import { openRepository, type Repository } from '../../model/repository/repository.ts';
import {
  type BranchCommit,
  type CachedRemote,
  commitsAhead,
  makeSameChange,
  PAGE,
} from '../../systems/github/objects.ts';
import { readTip, remoteTree, type Tip } from '../../systems/github/tree.ts';
import { DIGEST_TRAILER } from '../landed.ts';
import { PULL_KINDS, readMarker, type ThreadMarker } from './marker.ts';

/** The repository that a pass works on, and the account that it works as. */
export interface Site extends CachedRemote {
  readonly login: string;
  /** The folder that holds cadastre.yaml. Empty at the root. */
  readonly folder: string;
  /** The environment in which clusters are reached. */
  readonly env: Environment;
}

/** The default branch as a pass read it. */
export interface Base extends Tip {
  readonly repository: Repository;
}

/** A pull request or an issue that Cadastre opened. */
export interface Thread {
  readonly number: number;
  readonly state: 'open' | 'closed' | 'merged';
  readonly body: string;
  readonly marker: ThreadMarker;
  readonly labels: readonly string[];
}

export interface Branch {
  readonly commit: string;
  /** Whether it holds a commit that someone else wrote, amended or rebased. */
  readonly touched: boolean;
  /** The digest of the change that Cadastre pushed. */
  readonly digest: string | undefined;
}

/** What a pass reads from GitHub about the work of earlier passes. */
export interface GitHubState {
  /** Oldest first. */
  readonly threads: readonly Thread[];
  /** Cadastre's branches, less those of the pull requests that people have merged or closed. */
  readonly branches: ReadonlyMap<string, Branch>;
}

/** The one subject of a thread, within a topology. */
export type Slot = Pick<ThreadMarker, 'kind' | 'source'>;

export const BRANCH_PREFIX = 'cadastre/';
/**
 * GitHub commits, and signs, for an App. On an Enterprise Server it may do so from an address that
 * no account has.
 */
const GITHUB_COMMITTER = { login: 'web-flow', name: /^GitHub(?: Enterprise)?$/ };

export async function readBase(site: Site): Promise<Base> {
  const { data } = await site.github.rest.repos.get({ ...site.repository });
  const tip = await readTip(site, data.default_branch);
  return { ...tip, repository: await openRepository(remoteTree(site, tip.tree, site.folder)) };
}

export async function readState(site: Site, base: Tip): Promise<GitHubState> {
  const [threads, heads] = await Promise.all([readThreads(site), readHeads(site)]);
  const settled = new Set(threads.filter(isSettled).map(({ marker }) => marker.branch));
  const branches = heads
    .filter(({ name }) => !settled.has(name))
    .map(async ({ name, commit }) => [name, await readBranch(site, base, commit)] as const);
  return { threads, branches: new Map(await Promise.all(branches)) };
}

/** Whether a person has merged or closed it. */
export function isSettled({ state, marker }: Thread): boolean {
  return state === 'merged' || (state === 'closed' && marker.state !== 'withdrawn');
}

/** Whether it proposes a change to a topology. */
export function isProposal({ marker }: Thread): boolean {
  return marker.kind === 'refresh' || marker.kind === 'prune';
}

export function threadsIn({ threads }: GitHubState, { kind, source }: Slot): Thread[] {
  return threads.filter(({ marker }) => marker.kind === kind && marker.source === source);
}

/** Two replicas can each open a thread for one slot. The older thread counts. */
export function openThread(state: GitHubState, slot: Slot): Thread | undefined {
  return threadsIn(state, slot).find((thread) => thread.state === 'open');
}

export function isTouched({ branches }: GitHubState, { marker }: Thread): boolean {
  return branches.get(marker.branch ?? '')?.touched ?? false;
}

// Anyone can type a marker, so only threads by Cadastre's own account count.
async function readThreads({ github, repository, login, folder }: Site): Promise<Thread[]> {
  const query = {
    ...repository,
    creator: login,
    state: 'all',
    direction: 'asc',
    per_page: PAGE,
  } as const;
  const listed = await github.paginate(github.rest.issues.listForRepo, query);
  const threads = listed.flatMap((issue): Thread[] => {
    const { number, user, body, state, pull_request } = issue;
    const marker = user?.login === login ? readMarker(body ?? '') : undefined;
    if (marker?.folder !== folder) return [];
    const ended = pull_request?.merged_at ? 'merged' : 'closed';
    const labels = issue.labels.map((label) =>
      typeof label === 'string' ? label : (label.name ?? ''),
    );
    return [{ number, state: state === 'open' ? state : ended, body: body ?? '', marker, labels }];
  });
  return threads.sort((left, right) => left.number - right.number);
}

async function readHeads({
  github,
  repository,
}: Site): Promise<{ name: string; commit: string }[]> {
  const { data } = await github.rest.git.listMatchingRefs({
    ...repository,
    ref: `heads/${BRANCH_PREFIX}`,
  });
  return data
    .map(({ ref, object }) => ({ name: ref.slice('refs/heads/'.length), commit: object.sha }))
    .filter(({ name }) => PULL_KINDS.some((kind) => name.startsWith(`${BRANCH_PREFIX}${kind}/`)));
}

/** "Update branch" adds a person's merge commit. It is not their work unless it alters the change. */
async function readBranch(site: Site, base: Tip, commit: string): Promise<Branch> {
  const commits = await commitsAhead(site, base.commit, commit);
  const written = commits?.filter(({ isMerge }) => !isMerge);
  const last = written?.at(-1);
  const isIntact =
    written?.every((each) => isOwn(each, site.login)) &&
    (written.length === commits?.length ||
      (last && (await makeSameChange(site, base.commit, last.sha, commit))));
  return { commit, touched: !isIntact, digest: digestIn(last) };
}

function isOwn(commit: BranchCommit, login: string): boolean {
  const { author, committer, committerName = '' } = commit;
  const byGitHub = committer
    ? committer === GITHUB_COMMITTER.login
    : GITHUB_COMMITTER.name.test(committerName);
  return author === login && (committer === login || byGitHub) && digestIn(commit) !== undefined;
}

function digestIn(commit: BranchCommit | undefined): string | undefined {
  const trailer = commit?.message.split('\n').findLast((line) => line.startsWith(DIGEST_TRAILER));
  return trailer?.slice(DIGEST_TRAILER.length);
}
