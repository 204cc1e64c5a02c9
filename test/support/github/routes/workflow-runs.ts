import type { Routes } from '../call.ts';
import type { pullView } from '../views.ts';

export const workflowRuns: Routes = {
  // Each event of a pull request counts as having started one run. Newest first.
  'actions/list-workflow-runs-for-repo'(call) {
    const [branch, latest] = [call.query('branch'), call.query('created')?.replace(/^<=/, '')];
    const runs = call
      .repository('actions')
      .events.filter(({ name, at }) => name === 'pull_request' && at <= (latest ?? at))
      .map(({ name, at, payload }, index) => {
        const { head } = payload.pull_request as ReturnType<typeof pullView>;
        const { id, name: repository, full_name, owner } = head.repo;
        const source = { id, name: repository, full_name, owner };
        return {
          id: index + 1,
          event: name,
          created_at: at,
          head_branch: head.ref,
          head_sha: head.sha,
          head_repository: source,
        };
      })
      .filter((run) => run.head_branch === (branch ?? run.head_branch))
      .toReversed();
    return [200, { total_count: runs.length, workflow_runs: call.page(runs) }];
  },
};
