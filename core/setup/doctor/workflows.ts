import { posix } from 'node:path';
import type { Environment } from '../../base/environment.ts';
import { CadastreError } from '../../base/errors.ts';
import { Git } from '../../base/git/git.ts';
import { listOf } from '../../base/text.ts';
import { ACTION_COPY } from '../../model/inputs/action-copy.ts';
import type { Checkout } from '../../model/repository/select.ts';
import { updateCopy } from '../scaffold/action-copy.ts';
import { actionSteps, UNSET_ACTION } from '../scaffold/action-steps.ts';
import { fromTop, gitLayoutOf } from '../scaffold/git-layout.ts';
import { matrixGap, realTargets } from '../scaffold/matrix.ts';
import { allWorkflows, usesCopy } from '../scaffold/pipelines.ts';
import { textOf } from '../scaffold/workflow-yaml.ts';
import { workflowNames, workflowPath } from '../scaffold/workflows.ts';
import { type Check, trouble } from './check.ts';

const RUN_INIT = 'Run "cadastre init --workflows review", and commit what it writes.';

/** Whether the workflows have an Action of this version, and watch every topology. */
export async function checkWorkflows(checkout: Checkout, env: Environment): Promise<Check[]> {
  const layout = await gitLayoutOf(new Git(checkout.root, env));
  const workflows = allWorkflows(checkout.root, layout);
  const unset = workflows
    .filter((file) => textOf(file).includes(UNSET_ACTION))
    .map(({ path }) => posix.basename(path));
  const shipped = workflowNames().map((name) => workflowPath(layout, name));
  const gaps = workflows
    .filter(({ path }) => shipped.includes(path))
    .filter((file) => actionSteps(textOf(file)).some(({ folder }) => folder === layout.folder))
    .flatMap((file) => matrixGap(checkout, file.path, textOf(file), realTargets(checkout)) ?? []);
  return [
    ...(unset.length > 0
      ? [warning(`The Action is not named in ${listOf(unset)}.`, RUN_INIT)]
      : []),
    ...(workflows.some(usesCopy) ? await checkCopy(checkout, fromTop(layout, ACTION_COPY)) : []),
    ...gaps.map(({ problem, remedy }) => warning(problem, remedy)),
  ];
}

async function checkCopy({ root }: Checkout, folder: string): Promise<Check[]> {
  const problem = `${folder} is not this version's Action.`;
  try {
    const { edits, notes } = await updateCopy(root, folder);
    return (edits.length > 0 ? [RUN_INIT] : notes).map((fix) => warning(problem, fix));
  } catch (error) {
    if (!(error instanceof CadastreError)) throw error;
    return [warning(problem, error.message)];
  }
}

function warning(problem: string, fix: string): Check {
  return trouble('workflows', false, problem, fix);
}
