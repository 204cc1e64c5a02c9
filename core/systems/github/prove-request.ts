import { CadastreError } from '../../base/errors.ts';
import { lacksPermission, type Remote, statusOf } from './api.ts';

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
  const dispatch = {
    ...remote.repository,
    workflow_id: PROVE_WORKFLOW,
    ref: defaultBranch,
    inputs,
  };
  await remote.github.rest.actions.createWorkflowDispatch(dispatch).catch((cause: unknown) => {
    if (lacksPermission(cause)) {
      throw new CadastreError(
        'I may not start workflows here.',
        'Give the App the permission "actions: write".',
        {
          cause,
        },
      );
    }
    if (statusOf(cause) !== 404 && statusOf(cause) !== 422) throw cause;
    const problem = `The default branch has no workflow ${PROVE_WORKFLOW} that takes topology, commit and pull.`;
    throw new CadastreError(
      problem,
      'Add the one that ships with Cadastre, and check that it is enabled.',
      { cause },
    );
  });
  return commit;
}

interface Head {
  readonly ref: string;
  readonly sha: string;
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

/**
 * A comment's event names no commit, and an author can give a commit any date. So this uses
 * GitHub's own log of pushes.
 */
async function commitAsOf(
  { github, repository }: Remote,
  head: Head,
  time: string,
): Promise<string> {
  const query = {
    ...repository,
    ref: `refs/heads/${head.ref}`,
    direction: 'desc',
    per_page: 100,
  } as const;
  const { data: pushes } = await github.rest.repos.listActivities(query);
  const seen = pushes.find(({ timestamp }) => Date.parse(timestamp) < Date.parse(time));
  if (seen && pushes[0]?.after === head.sha) return seen.after;
  throw new CadastreError(
    'GitHub cannot yet say which commit was the head when you asked.',
    'Ask again.',
  );
}
