import { CadastreError } from '../../base/errors.ts';
import { listOf } from '../../base/text.ts';
import { lacksPermission, type Remote, statusOf } from './api.ts';

/** A branch and the commit that it is at. */
export interface Head {
  readonly ref: string;
  readonly sha: string;
}

/** Starts a file of .github/workflows, as the default branch has it. */
export async function dispatchWorkflow(
  { github, repository }: Remote,
  workflow: string,
  defaultBranch: string,
  inputs: Readonly<Record<string, string>>,
): Promise<void> {
  const dispatch = { ...repository, workflow_id: workflow, ref: defaultBranch, inputs };
  await github.rest.actions.createWorkflowDispatch(dispatch).catch((cause: unknown) => {
    if (lacksPermission(cause)) {
      throw new CadastreError(
        'I may not start workflows here.',
        'Give the App the permission "actions: write". In a workflow, give it to the job.',
        { cause },
      );
    }
    if (statusOf(cause) !== 404 && statusOf(cause) !== 422) throw cause;
    throw new CadastreError(
      `The default branch has no workflow ${workflow} that takes ${listOf(Object.keys(inputs))}.`,
      'Add it with "cadastre init", and check that it is enabled.',
      { cause },
    );
  });
}

/**
 * A comment's event names no commit, and an author can give a commit any date. So this uses
 * GitHub's own log of pushes.
 */
export async function commitAsOf(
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
