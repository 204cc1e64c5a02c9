import { CadastreError } from '../../base/errors.ts';
import type { Remote } from './api.ts';
import { commitAsOf, dispatchWorkflow, type Head } from './dispatch.ts';

const PROVE_WORKFLOW = 'cadastre-prove.yaml';

export interface ProveRequest {
  /** Left out, the workflow chooses. */
  readonly topology: string | undefined;
  /** Left out, the default branch is proven. */
  readonly pull: number | undefined;
  /** GitHub's own time for the comment that asked. */
  readonly askedAt: string;
  readonly defaultBranch: string;
}

/** Starts a bench proof of the commit that the person saw, and returns that commit. */
export async function dispatchProof(remote: Remote, request: ProveRequest): Promise<string> {
  const { topology = '', pull, askedAt, defaultBranch } = request;
  const head =
    pull === undefined ? await branchHead(remote, defaultBranch) : await pullHead(remote, pull);
  const commit = await commitAsOf(remote, head, askedAt);
  const inputs = { topology, commit, pull: String(pull ?? '') };
  // The workflow is the default branch's, so a pull request cannot rewrite what the runner does
  // with it.
  await dispatchWorkflow(remote, PROVE_WORKFLOW, defaultBranch, inputs);
  return commit;
}

async function branchHead({ github, repository }: Remote, branch: string): Promise<Head> {
  return {
    ref: branch,
    sha: (await github.rest.repos.getBranch({ ...repository, branch })).data.commit.sha,
  };
}

async function pullHead({ github, repository }: Remote, pull: number): Promise<Head> {
  const { head, base, state } = (await github.rest.pulls.get({ ...repository, pull_number: pull }))
    .data;
  // A fork that has been deleted has no repository.
  if (head.repo?.id !== base.repo.id) {
    throw new CadastreError(
      'A fork is never proven.',
      'Read its commits, then push them to a branch here.',
    );
  }
  if (state !== 'open') {
    throw new CadastreError('This pull request is closed.', 'Ask on an open one, or on an issue.');
  }
  return head;
}
