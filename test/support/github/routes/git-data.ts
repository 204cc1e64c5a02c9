import type { BareRepository } from '../bare-repository.ts';
import type { Routes } from '../call.ts';
import { found, Refusal, type Signature } from '../model.ts';
import { gitCommitView, signatureOf, WEB_FLOW } from '../views.ts';
import { commitAt } from './commits.ts';

const TREE_LIMIT = 100_000;

interface TreeEdit {
  path: string;
  mode: string;
  sha?: string | null;
  content?: string;
}

export interface Authorship {
  author?: Signature;
  committer?: Signature;
}

/** GitHub commits, and signs, for a bot that names nobody. */
export function signatures(login: string, { author, committer }: Authorship): Required<Authorship> {
  const signed = login.endsWith('[bot]') && !author && !committer;
  const writer = author ?? committer ?? signatureOf(login);
  return { author: writer, committer: signed ? WEB_FLOW : (committer ?? writer) };
}

export function base64Lines(bytes: Buffer): string {
  return bytes.toString('base64').replace(/.{1,60}/g, '$&\n');
}

function existing(git: BareRepository, sha: string, type: 'commit' | 'tree' | 'blob'): string {
  const object = /^[0-9a-f]{40}$/.test(sha) && git.resolve(sha, type);
  if (!object) throw new Refusal(422, `${sha} is not a valid ${type}`);
  return object;
}

function refView(ref: string, sha: string) {
  return { ref, object: { type: 'commit', sha } };
}

function treeView(git: BareRepository, sha: string, recursive: boolean) {
  const entries = git.entries(sha, ...(recursive ? ['-r', '-t'] : []));
  return { sha, tree: entries.slice(0, TREE_LIMIT), truncated: entries.length > TREE_LIMIT };
}

export const gitData: Routes = {
  'git/get-blob'(call) {
    const sha = call.parameter('file_sha');
    const bytes = found(call.repository('contents').git.blob(sha));
    return [200, { sha, size: bytes.length, encoding: 'base64', content: base64Lines(bytes) }];
  },

  'git/create-blob'(call) {
    const { content, encoding } = call.body<{ content: string; encoding?: string }>();
    const bytes = Buffer.from(content, encoding === 'base64' ? 'base64' : 'utf8');
    return [201, { sha: call.repository('contents').git.writeBlob(bytes) }];
  },

  'git/get-tree'(call) {
    const { git } = call.repository('contents');
    const sha = found(git.resolve(call.parameter('tree_sha'), 'tree'));
    return [200, treeView(git, sha, call.query('recursive') !== undefined)];
  },

  'git/create-tree'(call) {
    const { git } = call.repository('contents');
    const { tree, base_tree: base } = call.body<{ tree: TreeEdit[]; base_tree?: string }>();
    if (tree.length === 0) throw new Refusal(422, 'Invalid tree info');
    const edits = tree.map(({ path, mode, sha, content }) => {
      if ((sha === undefined) === (content === undefined)) {
        throw new Refusal(422, 'Must supply either sha or content');
      }
      if (sha === null && !git.blob(`${base}:${path}`)) {
        throw new Refusal(422, 'GitRPC::BadObjectState');
      }
      return {
        path,
        mode,
        sha: sha === undefined ? git.writeBlob(content ?? '') : sha && existing(git, sha, 'blob'),
      };
    });
    return [201, treeView(git, git.writeTree(base && existing(git, base, 'tree'), edits), false)];
  },

  'git/get-commit': (call) => [
    200,
    gitCommitView(commitAt(call.repository('contents').git, call.parameter('commit_sha'))),
  ],

  'git/create-commit'(call) {
    const { git } = call.repository('contents');
    const body = call.body<Authorship & { message: string; tree: string; parents?: string[] }>();
    const sha = git.writeCommit({
      message: body.message,
      tree: existing(git, body.tree, 'tree'),
      parents: (body.parents ?? []).map((parent) => existing(git, parent, 'commit')),
      ...signatures(call.login, body),
    });
    return [201, gitCommitView(commitAt(git, sha))];
  },

  'git/get-ref'(call) {
    const ref = `refs/${call.parameter('ref')}`;
    return [200, refView(ref, found(call.repository('contents').git.refs().get(ref)))];
  },

  'git/list-matching-refs'(call) {
    const refs = [...call.repository('contents').git.refs()];
    return [
      200,
      refs
        .filter(([ref]) => ref.startsWith(`refs/${call.parameter('ref')}`))
        .map((ref) => refView(...ref)),
    ];
  },

  'git/create-ref'(call) {
    const repository = call.repository('contents');
    const { ref, sha } = call.body<{ ref: string; sha: string }>();
    const taken = [...repository.git.refs().keys()];
    if (taken.includes(ref)) throw new Refusal(422, 'Reference already exists');
    const clashes = taken.some(
      (other) => other.startsWith(`${ref}/`) || ref.startsWith(`${other}/`),
    );
    if (clashes || !/^refs\/.+\//.test(ref) || !repository.git.attempt(['check-ref-format', ref])) {
      throw new Refusal(422, `${ref} is not a valid ref name.`);
    }
    repository.setRef(ref, existing(repository.git, sha, 'commit'), call.login);
    return [201, refView(ref, sha)];
  },

  'git/update-ref'(call) {
    const repository = call.repository('contents');
    const ref = `refs/${call.parameter('ref')}`;
    const { sha, force } = call.body<{ sha: string; force?: boolean }>();
    const current = repository.git.refs().get(ref);
    if (!current) throw new Refusal(422, 'Reference does not exist');
    existing(repository.git, sha, 'commit');
    if (repository.git.mergeBase(current, sha) !== current) {
      if (!force) throw new Refusal(422, 'Update is not a fast forward');
      if (repository.blocksForcePushes) {
        throw new Refusal(
          422,
          'Repository rule violations found\n\nCannot force-push to this branch',
        );
      }
    }
    repository.setRef(ref, sha, call.login);
    return [200, refView(ref, sha)];
  },

  'git/delete-ref'(call) {
    const repository = call.repository('contents');
    const ref = `refs/${call.parameter('ref')}`;
    if (!repository.git.refs().has(ref)) throw new Refusal(422, 'Reference does not exist');
    repository.setRef(ref, null, call.login);
    return [204];
  },
};
