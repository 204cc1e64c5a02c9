// Points a workflow at the Action. It works on a template and on an edited workflow alike, and
// changes no line that it need not.
import { readFileSync } from 'node:fs';
import type { Edit } from '../../base/yaml/splice/edit.ts';
import { SpliceError } from '../../base/yaml/splice/splice.ts';
import { isMapping, valueAt } from '../../base/yaml/value.ts';
import { packageFile } from '../../package-files.ts';
import {
  type ActionStep,
  actionSteps,
  COPIED_ACTION,
  UNSET_COMMENT,
  usesOf,
} from './action-steps.ts';
import { dataOf, editWorkflow, insertStep } from './workflow-yaml.ts';

/** The id of the step in templates/steps that takes the copy from the base of a change. */
const BASE_COPY = 'base-copy';
/** With these inputs, a checkout may leave the copy out of the workspace's top. */
const PARTIAL_CHECKOUT = ['path', 'repository', 'sparse-checkout'];

/** Makes the steps that `picks` accepts use `action`, and gives their jobs what that needs. */
export function withAction(
  file: string,
  text: string,
  action: string,
  picks: (step: ActionStep) => boolean = () => true,
): string {
  const moving = actionSteps(text).filter((step) => step.uses !== action && picks(step));
  if (moving.length === 0) return text;
  const edits = moving.map((step) => setting(step, ['uses'], action));
  // The editor quotes a text to be safe, and an address never needs it.
  let result = editWorkflow(file, text.replace(UNSET_COMMENT, ''), edits).replaceAll(
    `uses: "${action}"`,
    `uses: ${action}`,
  );
  const firsts = moving.filter((step) => moving.find(({ job }) => job === step.job) === step);
  for (const step of firsts) {
    result = (action === COPIED_ACTION ? withCopy : withoutCopy)(file, result, step);
  }
  return result;
}

/** Gives each step of Cadastre a `working-directory`. */
export function inFolder(file: string, text: string, folder: string): string {
  const steps = folder === '' ? [] : actionSteps(text);
  const edits = steps.map((step) => setting(step, ['with', 'working-directory'], folder));
  return editWorkflow(file, text, edits);
}

/** The runner reads a copy from the workspace, so it must be there, and come from trusted code. */
function withCopy(file: string, text: string, step: ActionStep): string {
  const workflow = dataOf(text);
  const earlier = step.steps.slice(0, step.index);
  const checkouts = earlier.filter((each) => usesOf(each).startsWith('actions/checkout@'));
  const isGiven = (input: string): boolean =>
    checkouts.some((checkout) => valueAt(checkout, ['with', input]) !== undefined);
  if (PARTIAL_CHECKOUT.some(isGiven)) {
    throw new SpliceError(`${file} may not check the Action out.`, 'Edit it by hand.');
  }

  let result = text;
  if ((startsOnChanges(workflow) || isGiven('ref')) && !earlier.some(isBaseCopy)) {
    result = insertStep(file, result, step, stepText(BASE_COPY));
  }
  if (checkouts.length > 0) return result;
  result = insertStep(file, result, step, stepText('checkout'));
  const path = ['jobs', step.job, 'permissions'];
  const permissions = valueAt(workflow, path) ?? valueAt(workflow, ['permissions']);
  if (!isMapping(permissions) || permissions.contents !== undefined) return result;
  const edits = Object.entries({ ...permissions, contents: 'read' }).map(
    ([scope, value]): Edit => ({ op: 'set', path: [...path, scope], value }),
  );
  return editWorkflow(file, result, edits);
}

function withoutCopy(file: string, text: string, { job, steps }: ActionStep): string {
  const index = steps.findIndex(isBaseCopy);
  const edits: Edit[] = index < 0 ? [] : [{ op: 'remove', path: ['jobs', job, 'steps'], index }];
  return editWorkflow(file, text, edits);
}

/** On these events, a checkout holds code that nobody has merged. */
function startsOnChanges(workflow: unknown): boolean {
  // YAML 1.1 reads the key `on` as true.
  const triggers = valueAt(workflow, ['on']) ?? valueAt(workflow, ['true']);
  const events = isMapping(triggers) ? Object.keys(triggers) : [triggers].flat();
  return events.some((event) => /^(?:pull_request|merge_group)/.test(String(event)));
}

function isBaseCopy(step: unknown): boolean {
  return valueAt(step, ['id']) === BASE_COPY;
}

function stepText(name: string): string {
  return readFileSync(packageFile(`templates/steps/${name}.yaml`), 'utf8');
}

function setting({ job, index }: ActionStep, key: readonly string[], value: string): Edit {
  return { op: 'set', path: ['jobs', job, 'steps', index, ...key], value };
}
