// Finds the steps of a workflow that run Cadastre, and the address that they take it from.
import { CadastreError } from '../../base/errors.ts';
import { quote } from '../../base/text.ts';
import { valueAt } from '../../base/yaml/value.ts';
import { ACTION_COPY, isActionCopy } from '../../model/inputs/action-copy.ts';
import { jobsOf } from './workflow-yaml.ts';

/** What the templates have in place of the Action's address. */
export const UNSET_ACTION = `OWNER/cadastre@${'0'.repeat(40)}`;
/** The comment that goes with it. */
export const UNSET_COMMENT = /^ *# Replace OWNER.*\r?\n/gm;
export const COPIED_ACTION = `./${ACTION_COPY}`;

export interface ActionStep {
  readonly job: string;
  readonly index: number;
  readonly uses: string;
  /** Its `working-directory`, which is usually empty. */
  readonly folder: string;
  /** All the steps of its job. */
  readonly steps: readonly unknown[];
}

const ADDRESS = /^[\w-][\w.-]*\/[\w./-]+@[\w./-]+$/;

/** An `--action` as workflows name it. */
export function requireAction(action: string): string {
  if ([ACTION_COPY, COPIED_ACTION].includes(action.replace(/\/$/, ''))) return COPIED_ACTION;
  if (ADDRESS.test(action)) return action;
  throw new CadastreError(
    `${quote(action)} does not name an Action.`,
    `Give OWNER/REPOSITORY@REF with the commit or tag of a release, or ${COPIED_ACTION} for a copy in this repository.`,
  );
}

/** The first address among some workflows that another one can use too. */
export function actionInUse(texts: readonly string[]): string | undefined {
  return texts
    .flatMap((text) => actionSteps(text))
    .map(({ uses }) => uses)
    .find((uses) => uses === COPIED_ACTION || (uses !== UNSET_ACTION && ADDRESS.test(uses)));
}

export function actionSteps(text: string): ActionStep[] {
  const all = jobsOf(text).flatMap(([job, definition]) => {
    const steps = valueAt(definition, ['steps']);
    return Array.isArray(steps) ? steps.map((_step, index) => stepAt(job, steps, index)) : [];
  });
  const named = all.filter(({ uses }) => isActionCopy(uses) || /\/cadastre@/i.test(uses));
  if (named.length > 0) return named;
  // A fork may have any name. With several actions, there is no telling which is Cadastre.
  const others = all.filter(({ uses }) => ADDRESS.test(uses) && !uses.startsWith('actions/'));
  const isOnly = new Set(others.map(({ uses }) => uses)).size === 1;
  return isOnly && others.every(looksLikeCadastre) ? others : [];
}

export function usesOf(step: unknown): string {
  return String(valueAt(step, ['uses']) ?? '');
}

function stepAt(job: string, steps: readonly unknown[], index: number): ActionStep {
  const step = steps[index];
  const directory = String(valueAt(step, ['with', 'working-directory']) ?? '');
  const folder = directory.replace(/^\.(?:\/|$)|\/$/g, '');
  return { job, index, steps, folder, uses: usesOf(step) };
}

/** An action that only sets a tool up has a step after it, and no `command`. */
function looksLikeCadastre({ steps, index }: ActionStep): boolean {
  return index === steps.length - 1 || valueAt(steps[index], ['with', 'command']) !== undefined;
}
