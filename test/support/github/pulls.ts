import type { Wording } from './issues.ts';
import {
  type Branches,
  found,
  type GitHubEvent,
  invalid,
  isPull,
  MAINTAINER,
  now,
  type PullRequest,
  Refusal,
} from './model.ts';
import type { FakeRepository } from './repository.ts';
import { signatureOf, WEB_FLOW } from './views.ts';

type Opening = Wording & Partial<Pick<Branches, 'base' | 'fork' | 'draft'>>;
type MergeMethod = 'merge' | 'squash' | 'rebase';

/** A pull request as it would be merged on top of `parent`. */
interface Entry {
  request: PullRequest;
  parent: string;
  head: string;
}

/**
 * A repository's pull requests, with `refs/pull/N/head` and `refs/pull/N/merge` kept as GitHub
 * keeps them.
 */
export class Pulls {
  readonly #repository: FakeRepository;
  #queue: Entry[] = [];

  constructor(repository: FakeRepository) {
    this.#repository = repository;
  }

  /** Oldest first. */
  get all(): PullRequest[] {
    return this.#repository.issues.threads.filter(isPull);
  }

  get opened(): PullRequest[] {
    return this.all.filter(({ state }) => state === 'open');
  }

  get(number: number): PullRequest {
    return found(this.all.find((request) => request.number === number));
  }

  open(head: string, opening: Opening = {}, by: string = MAINTAINER): PullRequest {
    const { git, issues, branches, defaultBranch, owner } = this.#repository;
    const { base = defaultBranch, fork, draft = false } = opening;
    const headSha = branches.get(head);
    const baseSha = branches.get(base);
    if (!headSha || !baseSha) throw invalid(`${headSha ? 'base' : 'head'} is invalid`);
    if (git.mergeBase(baseSha, headSha) === headSha) {
      throw invalid(`No commits between ${base} and ${head}`);
    }
    if (
      this.opened.some(({ pull }) => pull.head === head && pull.base === base && pull.fork === fork)
    ) {
      throw invalid(`A pull request already exists for ${fork ?? owner}:${head}.`);
    }
    const pull = { head, headSha, base, baseSha, fork, draft, mergeSha: null, mergedAt: null };
    const request = this.get(issues.add(opening, by, pull).number);
    this.#testMerge(request);
    issues.announce(request, 'opened', by);
    return request;
  }

  retarget(request: PullRequest, base: string, by: string = MAINTAINER): void {
    if (!this.#repository.branches.has(base)) {
      throw invalid(`Proposed base branch '${base}' was not found`);
    }
    const changes = { base: { ref: { from: request.pull.base } } };
    request.pull.base = base;
    this.#repository.issues.record(request, 'base_ref_changed', by);
    this.#testMerge(request);
    this.#repository.issues.announce(request, 'edited', by, { changes });
  }

  /** Returns the base branch's new commit. */
  merge(request: PullRequest, by: string = MAINTAINER, method: MergeMethod = 'merge'): string {
    const entry = this.#entry(request, request.pull.baseSha, by, method);
    this.#land([entry], by);
    return entry.head;
  }

  /** The button "Update branch": the person authors a merge of the base, and GitHub commits it. */
  updateBranch({ pull }: PullRequest, by: string = MAINTAINER): string {
    const { git } = this.#repository;
    const sha = git.writeCommit({
      tree: found(git.mergedTree(pull.headSha, pull.baseSha)),
      parents: [pull.headSha, pull.baseSha],
      author: signatureOf(by),
      committer: WEB_FLOW,
      message: `Merge branch '${pull.base}' into ${pull.head}`,
    });
    this.#repository.setRef(`refs/heads/${pull.head}`, sha, by);
    return sha;
  }

  /** Puts the pull request at the back of the merge queue, on a branch that holds those ahead. */
  enqueue(
    request: PullRequest,
    by: string = MAINTAINER,
    method: MergeMethod = 'squash',
  ): GitHubEvent {
    const { base, baseSha } = request.pull;
    this.#queue = this.#queue.filter((entry) => entry.request !== request);
    const entry = this.#entry(request, this.#queue.at(-1)?.head ?? baseSha, by, method);
    this.#queue.push(entry);
    this.#repository.setRef(queueRef(entry), entry.head, by);
    const group = {
      head_sha: entry.head,
      head_ref: queueRef(entry),
      base_sha: entry.parent,
      base_ref: `refs/heads/${base}`,
    };
    return this.#repository.emit('merge_group', by, {
      action: 'checks_requested',
      merge_group: group,
    });
  }

  /** Merges all that is queued, in one push. */
  landQueue(by: string = MAINTAINER): GitHubEvent {
    const entries = this.#queue.splice(0);
    for (const entry of entries) this.#repository.setRef(queueRef(entry), null, by);
    this.#land(entries, by);
    return this.#repository.lastEvent('push');
  }

  /** Catches up with a branch that has moved or gone. */
  follow(branch: string, by: string): void {
    const { issues, branches } = this.#repository;
    for (const request of this.opened.filter(({ pull }) =>
      [pull.head, pull.base].includes(branch),
    )) {
      const before = request.pull.headSha;
      if (branches.has(branch)) this.#testMerge(request);
      else issues.close(request, by);
      const after = request.pull.headSha;
      if (after !== before) issues.announce(request, 'synchronize', by, { before, after });
    }
  }

  /** GitHub keeps the old test merge when only the base has changed. */
  #testMerge(request: PullRequest): void {
    const { git, branches } = this.#repository;
    const { pull, number } = request;
    const kept = pull.headSha === branches.get(pull.head) ? pull.mergeSha : null;
    pull.headSha = found(branches.get(pull.head));
    pull.baseSha = found(branches.get(pull.base));
    const fresh = this.#mergeCommit(request, pull.baseSha, request.author, 'merge');
    pull.mergeSha = fresh ? (kept ?? fresh) : null;
    git.setRef(`refs/pull/${number}/head`, pull.headSha);
    git.setRef(`refs/pull/${number}/merge`, pull.mergeSha);
  }

  #entry(request: PullRequest, parent: string, by: string, method: MergeMethod): Entry {
    const head =
      method === 'rebase'
        ? this.#rebased(request, parent)
        : this.#mergeCommit(request, parent, by, method);
    if (!head || request.state !== 'open') throw new Refusal(405, 'Pull Request is not mergeable');
    return { request, parent, head };
  }

  #land(entries: Entry[], by: string): void {
    const { git, issues } = this.#repository;
    for (const { request, parent, head } of entries) {
      const landed = git.log(`${parent}..${head}`).map(({ sha }) => sha);
      Object.assign(request.pull, { mergeSha: head, mergedAt: now(), landed });
      git.setRef(`refs/pull/${request.number}/merge`, null);
      issues.record(request, 'merged', by);
      issues.close(request, by);
    }
    const last = found(entries.at(-1));
    this.#repository.setRef(`refs/heads/${last.request.pull.base}`, last.head, by);
  }

  #rebased({ pull }: PullRequest, onto: string): string | undefined {
    const { git } = this.#repository;
    let tip = onto;
    for (const { sha, author, message } of git.log('--reverse', `${onto}..${pull.headSha}`)) {
      const tree = git.mergedTree(onto, sha);
      if (!tree) return undefined;
      tip = git.writeCommit({ tree, parents: [tip], author, committer: WEB_FLOW, message });
    }
    return tip;
  }

  #mergeCommit(
    { pull, number, title }: PullRequest,
    onto: string,
    by: string,
    method: 'merge' | 'squash',
  ): string | undefined {
    const { git } = this.#repository;
    const tree = git.mergedTree(onto, pull.headSha);
    const parents = method === 'merge' ? [onto, pull.headSha] : [onto];
    const message = `${title} (#${number})`;
    return (
      tree &&
      git.writeCommit({ tree, parents, author: signatureOf(by), committer: WEB_FLOW, message })
    );
  }
}

function queueRef({ request, parent }: Entry): string {
  return `refs/heads/gh-readonly-queue/${request.pull.base}/pr-${request.number}-${parent}`;
}
