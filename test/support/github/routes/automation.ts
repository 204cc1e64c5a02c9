import type { CheckRun, CommitStatus, Deployment } from '../automation.ts';
import type { Routes } from '../call.ts';
import { atMost, found, nextId, Refusal } from '../model.ts';

function checkView({ output, ...check }: CheckRun) {
  return { ...check, output: { ...output } };
}

export const automation: Routes = {
  'actions/create-workflow-dispatch'(call) {
    const { ref, inputs } = call.body<{ ref: string; inputs?: Record<string, unknown> }>();
    call
      .repository('actions')
      .automation.dispatch(call.parameter('workflow_id'), inputs, { by: call.login, ref });
    return [204];
  },

  'checks/create'(call) {
    const { git, automation } = call.repository('checks');
    const fields = call.body<Omit<CheckRun, 'id'>>();
    if (!git.resolve(fields.head_sha)) {
      throw new Refusal(422, `No commit found for SHA: ${fields.head_sha}`);
    }
    const check = {
      ...fields,
      id: nextId(),
      // A workflow's token cannot set the link.
      details_url: call.login === 'github-actions[bot]' ? undefined : fields.details_url,
      status: fields.conclusion ? 'completed' : (fields.status ?? 'queued'),
    };
    automation.checks.push(check);
    return [201, checkView(check)];
  },

  'checks/update'(call) {
    const { checks } = call.repository('checks').automation;
    const check = found(checks.find(({ id }) => id === Number(call.parameter('check_run_id'))));
    const fields = call.body<Partial<CheckRun>>();
    Object.assign(check, fields, fields.conclusion && { status: 'completed' });
    return [200, checkView(check)];
  },

  'repos/create-commit-status'(call) {
    const { git, automation } = call.repository('statuses');
    const sha = call.parameter('sha');
    if (!git.resolve(sha)) throw new Refusal(422, `No commit found for SHA: ${sha}`);
    const status = { ...call.body<Omit<CommitStatus, 'id' | 'sha'>>(), id: nextId() };
    atMost(140, 'description', status.description);
    automation.statuses.push({ ...status, sha });
    return [201, status];
  },

  'repos/get-combined-status-for-ref'(call) {
    const { git, automation } = call.repository('statuses');
    const sha = found(git.resolve(call.parameter('ref')));
    const statuses = automation.statusesOf(sha).map(({ sha: _sha, ...status }) => status);
    return [200, { sha, total_count: statuses.length, statuses: call.page(statuses) }];
  },

  'repos/create-deployment'(call) {
    const { git, automation, defaultBranch } = call.repository('deployments');
    const asked = call.body<
      Partial<Deployment> & { ref: string; auto_merge?: boolean; required_contexts?: [] }
    >();
    const { ref, environment = 'production', production_environment, auto_merge = true } = asked;
    const sha = git.resolve(ref);
    if (!sha) throw new Refusal(422, `No ref found for: ${ref}`);
    const tip = found(git.resolve(defaultBranch));
    if (auto_merge && git.mergeBase(tip, sha) !== tip) {
      return [202, { message: 'Auto-merged main on deployment.' }];
    }
    const unmet = automation.checks.some(
      (check) => check.head_sha === sha && check.conclusion !== 'success',
    );
    if (unmet && !asked.required_contexts) {
      throw new Refusal(409, `Conflict: Commit status checks failed for ${ref}.`);
    }
    const deployment = { id: nextId(), sha, environment, production_environment };
    automation.deployments.push({ ...deployment, statuses: [] });
    return [201, { ...deployment, ref }];
  },

  'repos/create-deployment-status'(call) {
    const { deployments } = call.repository('deployments').automation;
    const deployment = found(
      deployments.find(({ id }) => id === Number(call.parameter('deployment_id'))),
    );
    const status = call.body<Deployment['statuses'][number]>();
    atMost(140, 'description', status.description);
    deployment.statuses.push(status);
    return [201, { id: nextId(), state: status.state }];
  },
};
