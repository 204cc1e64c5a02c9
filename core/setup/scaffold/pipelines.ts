// What `init` does under .github: the workflows, and the copy of the Action that they use.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { lstatIfAny, statIfAny } from '../../base/files/disk.ts';
import type { FileEdit } from '../../base/files/tree.ts';
import { asItIs } from '../../base/files/unchanged.ts';
import { ACTION_COPY } from '../../model/inputs/action-copy.ts';
import type { Checkout } from '../../model/repository/select.ts';
import { isHeld, removeCopy, updateCopy } from './action-copy.ts';
import { actionInUse, COPIED_ACTION, requireAction } from './action-steps.ts';
import { fromTop, type GitLayout } from './git-layout.ts';
import { matrixGap } from './matrix.ts';
import { combined, type FilePlan, keeping, NOTHING, noting } from './plan.ts';
import { addWorkflow } from './workflow-add.ts';
import { updateWorkflow } from './workflow-update.ts';
import { textOf } from './workflow-yaml.ts';
import { requireWorkflow, WORKFLOW_FOLDER, workflowNames, workflowPath } from './workflows.ts';

export interface PipelineRequest {
  readonly layout: GitLayout;
  /** The workflows to add. Those that are there are updated, unless this and `action` are empty. */
  readonly workflows: readonly string[];
  /** `OWNER/REPOSITORY@REF`, or the path of the copy. */
  readonly action?: string;
  /** The topologies on real machines. */
  readonly targets: readonly string[];
  /** The one among them that is being written now. */
  readonly newTarget?: string;
}

export async function planPipelines(
  checkout: Checkout,
  request: PipelineRequest,
): Promise<FilePlan> {
  const { layout, workflows, targets } = request;
  const asked = request.action === undefined ? undefined : requireAction(request.action);
  for (const name of workflows) requireWorkflow(name);
  const files = new Map(
    workflowNames().map((name) => [name, asItIs(checkout.root, workflowPath(layout, name))]),
  );
  if (workflows.length === 0 && !asked) return gapsIn(checkout, [...files.values()], targets);

  const action = asked ?? actionInUse([...files.values()].map(textOf)) ?? COPIED_ACTION;
  const isCopyHeld = await isHeld(checkout.root, fromTop(layout, ACTION_COPY));
  const update = { ...request, action, asked, isCopyHeld };
  const plans = [...files].map(([name, file]) => {
    if (file.content) return updateWorkflow(checkout, name, file, update);
    if (!workflows.includes(name)) return NOTHING;
    if (lstatIfAny(join(checkout.root, file.path))) return keeping(file.path);
    return addWorkflow(name, file, files, update);
  });
  const plan = combined(plans);
  // The copy comes first, so that a kill leaves no workflow without it.
  return combined([await planCopy(checkout, layout, plan.edits, asked), plan]);
}

/** Every workflow of the repository, the user's own too. */
export function allWorkflows(root: string, layout: Pick<GitLayout, 'folder'>): FileEdit[] {
  const folder = fromTop(layout, WORKFLOW_FOLDER);
  const names = statIfAny(join(root, folder))?.isDirectory() ? readdirSync(join(root, folder)) : [];
  return names.sort().map((name) => asItIs(root, `${folder}/${name}`));
}

export function usesCopy(workflow: FileEdit): boolean {
  return new RegExp(`uses: *["']?[.$]/${ACTION_COPY}(?![\\w-])`).test(textOf(workflow));
}

async function planCopy(
  { root }: Checkout,
  layout: GitLayout,
  edits: readonly FileEdit[],
  asked: string | undefined,
): Promise<FilePlan> {
  const folder = fromTop(layout, ACTION_COPY);
  const after = new Map([...allWorkflows(root, layout), ...edits].map((file) => [file.path, file]));
  if (asked !== COPIED_ACTION && ![...after.values()].some(usesCopy)) {
    return asked ? removeCopy(root, folder) : NOTHING;
  }
  const advice = `Git ignores ${folder}, which the workflows need. Add it with "git add --force".`;
  const plan = await updateCopy(root, folder);
  return layout.ignoresCopy && plan.edits.length > 0 ? combined([plan, noting(advice)]) : plan;
}

function gapsIn(
  checkout: Checkout,
  files: readonly FileEdit[],
  targets: readonly string[],
): FilePlan {
  const gaps = files.flatMap((file) => matrixGap(checkout, file.path, textOf(file), targets) ?? []);
  return noting(...gaps.map(({ problem, remedy }) => `${problem} ${remedy}`));
}
