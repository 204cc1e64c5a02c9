// The fake's state in GitHub's shapes. Required fields that are left out here are filled in from
// the description.
import type { Commit } from './bare-repository.ts';
import { type Comment, type Issue, nextId, type PullRequest, type Signature } from './model.ts';
import type { FakeRepository } from './repository.ts';

const ids = new Map<string, number>();

function idOf(name: string): number {
  if (!ids.has(name)) ids.set(name, nextId());
  return ids.get(name) ?? 0;
}

/** The committer of what GitHub itself commits and signs. */
export const WEB_FLOW: Signature = { name: 'GitHub', email: 'noreply@github.com' };

export function signatureOf(login: string): Signature {
  return { name: login, email: `${idOf(login)}+${login}@users.noreply.github.com` };
}

export function userView(login: string) {
  return { login, id: idOf(login), type: login.endsWith('[bot]') ? 'Bot' : 'User' };
}

/** GitHub ties a commit to an account by its address alone. */
function accountView({ email }: Signature) {
  const login =
    email === WEB_FLOW.email
      ? 'web-flow'
      : /^\d+\+(.+)@users\.noreply\.github\.com$/.exec(email)?.[1];
  return login ? userView(login) : null;
}

export function labelView(name: string) {
  return { id: idOf(`label ${name}`), name, color: 'ededed' };
}

export function repositoryView(repository: FakeRepository, owner: string = repository.owner) {
  const fullName = `${owner}/${repository.name}`;
  return {
    id: idOf(fullName),
    name: repository.name,
    full_name: fullName,
    owner: userView(owner),
    private: true,
    fork: owner !== repository.owner,
    default_branch: repository.defaultBranch,
    html_url: `${repository.github.url}/${fullName}`,
    clone_url: `${repository.github.url}/${fullName}.git`,
  };
}

function threadView(repository: FakeRepository, issue: Issue) {
  return {
    id: issue.id,
    number: issue.number,
    html_url: `${repository.url}/${issue.pull ? 'pull' : 'issues'}/${issue.number}`,
    title: issue.title,
    body: issue.body,
    state: issue.state,
    user: userView(issue.author),
    labels: issue.labels.map(labelView),
    created_at: issue.createdAt,
    updated_at: issue.updatedAt,
    closed_at: issue.closedAt,
  };
}

export function issueView(repository: FakeRepository, issue: Issue) {
  const thread = threadView(repository, issue);
  const closer = issue.events.findLast(({ event }) => event === 'closed')?.actor;
  return {
    ...thread,
    comments: issue.comments.length,
    state_reason: issue.stateReason,
    closed_by: closer ? userView(closer) : null,
    pull_request: issue.pull && { html_url: thread.html_url, merged_at: issue.pull.mergedAt },
  };
}

/** A pull request as lists give it. */
export function shortPullView(repository: FakeRepository, issue: PullRequest) {
  const { pull } = issue;
  const lastPush = (branch: string) =>
    repository.events.findLast(({ payload }) => payload.ref === `refs/heads/${branch}`);
  const side = (ref: string, sha: string, owner: string = repository.owner) => {
    return {
      ref,
      sha,
      label: `${owner}:${ref}`,
      user: userView(owner),
      repo: { ...repositoryView(repository, owner), pushed_at: lastPush(ref)?.at },
    };
  };
  return {
    ...threadView(repository, issue),
    head: side(pull.head, pull.headSha, pull.fork),
    base: side(pull.base, pull.baseSha),
    draft: pull.draft,
    merge_commit_sha: pull.mergeSha,
    merged_at: pull.mergedAt,
  };
}

export function pullView(repository: FakeRepository, issue: PullRequest) {
  const open = issue.state === 'open';
  const merger = issue.events.find(({ event }) => event === 'merged')?.actor;
  return {
    ...shortPullView(repository, issue),
    comments: issue.comments.length,
    merged: issue.pull.mergedAt !== null,
    merged_by: merger ? userView(merger) : null,
    mergeable: open ? issue.pull.mergeSha !== null : null,
    mergeable_state: open && !issue.pull.mergeSha ? 'dirty' : 'clean',
  };
}

export function commentView(repository: FakeRepository, issue: Issue, comment: Comment) {
  return {
    id: comment.id,
    html_url: `${threadView(repository, issue).html_url}#issuecomment-${comment.id}`,
    body: comment.body,
    user: userView(comment.author),
    created_at: comment.createdAt,
    updated_at: comment.updatedAt,
  };
}

export function gitCommitView({ sha, tree, parents, author, committer, message }: Commit) {
  return {
    sha,
    tree: { sha: tree },
    parents: parents.map((parent) => ({ sha: parent })),
    author,
    committer,
    message,
  };
}

export function commitView(commit: Commit) {
  const { sha, parents, ...details } = gitCommitView(commit);
  return {
    sha,
    parents,
    commit: details,
    author: accountView(commit.author),
    committer: accountView(commit.committer),
  };
}

const FILE_STATUS: Record<string, string> = { A: 'added', D: 'removed', R: 'renamed' };

export function changedFilesView(
  repository: FakeRepository,
  base: string | undefined,
  head: string,
) {
  const sides = base ? [base, head] : ['--root', '--no-commit-id', head];
  const listing = repository.git.run(['diff-tree', '-r', '-z', '-M', '--name-status', ...sides]);
  const entries = repository.git.run(['ls-tree', '-r', '-z', head]).matchAll(/(\w+)\t([^\0]+)/g);
  const blobs = new Map([...entries].map(([, sha, path]) => [path, sha]));
  return [...listing.matchAll(/(?:R\d+\0([^\0]+)|(\w))\0([^\0]+)\0/g)].map(
    ([, former, letter = 'R', filename]) => ({
      filename,
      previous_filename: former,
      sha: blobs.get(filename) ?? null,
      status: FILE_STATUS[letter] ?? 'modified',
    }),
  );
}
