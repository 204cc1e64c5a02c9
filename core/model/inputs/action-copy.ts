/**
 * Where `init` puts the Action, from the top of the Git repository. It is Cadastre's own code, so
 * it is no file of a step.
 */
export const ACTION_COPY = '.github/actions/cadastre';

/** Whether a workflow step's `uses` leads to that copy. */
export function isActionCopy(uses: string): boolean {
  return [`./${ACTION_COPY}`, `$/${ACTION_COPY}`].includes(uses.replace(/\/$/, ''));
}
