import { isUtf8 } from 'node:buffer';
import { posix } from 'node:path';
import { CadastreError, messageOf } from '../../base/errors.ts';
import type { FileEdit } from '../../base/files/tree.ts';
import { BLOCKING_BRANCH, branchInTheWay } from '../../runs/branch.ts';
import { statusOf, unlessMissing } from '../../systems/github/api.ts';
import { treeOf } from '../../systems/github/objects.ts';
import { entryAt, FILE_MODE, type Tip } from '../../systems/github/tree.ts';
import { DIGEST_TRAILER } from '../landed.ts';
import type { ProposedCommit } from './draft.ts';
import type { GitHubWrite } from './github-write.ts';
import type { Site } from './state.ts';

/** GitHub changed between a pass's reading and its writing. The pass then starts again. */
export class Overtaken extends Error {}

export class ForcePushForbidden extends CadastreError {
  readonly branch: string;

  constructor(branch: string, cause: unknown) {
    super(
      `A rule forbids force pushes to ${branch}, so it is out of date.`,
      'Exempt the branches under cadastre/ from that rule, apart from cadastre/runs.',
      { cause },
    );
    this.branch = branch;
  }
}

type TreeEdit = { path: string; mode: '100644' | '100755'; type: 'blob' } & (
  | { content: string }
  | { sha: string | null }
);

type Parent = Pick<Tip, 'commit' | 'tree'>;

/** Makes a branch the base and one commit. */
export async function push(
  site: Site,
  base: Tip,
  action: Extract<GitHubWrite, { type: 'push' }>,
): Promise<void> {
  const { github, repository } = site;
  const { branch, over, change } = action;
  const sha = await commitOn(site, base, change.edits, messageFor(change));
  const ref = `heads/${branch}`;
  if (over) {
    if ((await headOf(site, branch)) !== over) throw new Overtaken(`${branch} has moved.`);
    await github.rest.git
      .updateRef({ ...repository, ref, sha, force: true })
      .catch((error: unknown) => {
        throw /cannot force-push/i.test(messageOf(error))
          ? new ForcePushForbidden(branch, error)
          : error;
      });
    return;
  }
  await github.rest.git
    .createRef({ ...repository, ref: `refs/${ref}`, sha })
    .catch(async (error: unknown) => {
      if (statusOf(error) !== 422) throw error;
      if (await headOf(site, branch)) throw new Overtaken(`${branch} has appeared.`);
      throw (await headOf(site, BLOCKING_BRANCH)) ? branchInTheWay(branch) : error;
    });
}

export async function append(
  site: Site,
  { branch, onto, change }: Extract<GitHubWrite, { type: 'append' }>,
): Promise<void> {
  await addCommit(site, { branch, onto }, change.edits, messageFor(change));
}

/** Adds one commit to a branch that is still at `onto`, and returns it. It is never forced. */
export async function addCommit(
  site: Site,
  { branch, onto }: { readonly branch: string; readonly onto: string },
  edits: readonly FileEdit[],
  message: string,
): Promise<string> {
  const sha = await commitOn(
    site,
    { commit: onto, tree: await treeOf(site, onto) },
    edits,
    message,
  );
  await site.github.rest.git
    .updateRef({ ...site.repository, ref: `heads/${branch}`, sha })
    .catch(async (error: unknown) => {
      throw statusOf(error) === 422 && (await headOf(site, branch)) !== onto
        ? new Overtaken(`${branch} has moved.`)
        : error;
    });
  return sha;
}

export async function deleteBranch(site: Site, branch: string, at: string): Promise<void> {
  if ((await headOf(site, branch)) !== at) throw new Overtaken(`${branch} has moved.`);
  await site.github.rest.git
    .deleteRef({ ...site.repository, ref: `heads/${branch}` })
    .catch((error: unknown) => {
      // GitHub's answer for a branch that is already gone.
      if (statusOf(error) !== 422) throw error;
    });
}

function messageFor({ subject, digest }: ProposedCommit): string {
  return `${subject}\n\n${DIGEST_TRAILER}${digest}\n`;
}

/** It names no author, so GitHub signs the commit as the App's. */
async function commitOn(
  site: Site,
  parent: Parent,
  files: readonly FileEdit[],
  message: string,
): Promise<string> {
  const { git } = site.github.rest;
  const edits = await Promise.all(files.map((edit) => treeEdit(site, parent, edit)));
  // GitHub refuses to make a tree from no edits.
  const tree =
    edits.length > 0
      ? (await git.createTree({ ...site.repository, base_tree: parent.tree, tree: edits })).data.sha
      : parent.tree;
  const commit = { ...site.repository, message, tree, parents: [parent.commit] };
  return (await git.createCommit(commit)).data.sha;
}

/** GitHub has no conditional force-push or delete, so the branch is checked just before each. */
async function headOf({ github, repository }: Site, branch: string): Promise<string | undefined> {
  return (await unlessMissing(github.rest.git.getRef({ ...repository, ref: `heads/${branch}` })))
    ?.data.object.sha;
}

async function treeEdit(site: Site, base: Parent, edit: FileEdit): Promise<TreeEdit> {
  const path = posix.join(site.folder, edit.path);
  const executable = (await entryAt(site, base.tree, path))?.mode === '100755';
  const entry = { path, mode: executable ? '100755' : FILE_MODE, type: 'blob' } as const;
  if (!edit.content) return { ...entry, sha: null };
  const bytes = Buffer.from(edit.content);
  if (isUtf8(bytes)) return { ...entry, content: bytes.toString() };
  const blob = { ...site.repository, content: bytes.toString('base64'), encoding: 'base64' };
  return { ...entry, sha: (await site.github.rest.git.createBlob(blob)).data.sha };
}
