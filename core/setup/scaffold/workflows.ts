// The workflows that ship with Cadastre. Each file in templates/workflows is one.
import { readdirSync, readFileSync } from 'node:fs';
import { CadastreError } from '../../base/errors.ts';
import { foldLineEnds, quote, suggest } from '../../base/text.ts';
import { yamlString } from '../../base/yaml/write.ts';
import { packageFile } from '../../package-files.ts';
import { fromTop, type GitLayout } from './git-layout.ts';
import { stamped } from './unedited.ts';
import { inFolder, withAction } from './with-action.ts';

export const WORKFLOW_FOLDER = '.github/workflows';

export interface WorkflowSettings extends Pick<GitLayout, 'branch' | 'folder'> {
  /** As a step's `uses` names it. */
  readonly action: string;
  /** For the workflows that list topologies. */
  readonly topologies: readonly string[];
}

const TEMPLATES = 'templates/workflows';

export function workflowNames(): string[] {
  return readdirSync(packageFile(TEMPLATES))
    .filter((file) => file.endsWith('.yaml'))
    .map((file) => file.replace(/\.yaml$/, ''))
    .sort();
}

export function requireWorkflow(name: string): void {
  const names = workflowNames();
  if (!names.includes(name)) {
    throw new CadastreError(`There is no workflow ${quote(name)}.`, suggest(name, names));
  }
}

/** GitHub reads workflows only at the top of a repository. */
export function workflowPath(layout: Pick<GitLayout, 'folder'>, name: string): string {
  return fromTop(layout, `${WORKFLOW_FOLDER}/cadastre-${name}.yaml`);
}

/** A workflow, made to fit a repository. */
export function workflowText(name: string, settings: WorkflowSettings): string {
  const { action, branch, folder, topologies } = settings;
  const path = workflowPath(settings, name);
  const template = foldLineEnds(readFileSync(packageFile(`${TEMPLATES}/${name}.yaml`), 'utf8'));
  const names = (topologies.length > 0 ? topologies : ['prod']).map(yamlString);
  const text = template
    .replaceAll('branches: [main]', () => `branches: [${yamlString(branch)}]`)
    .replace(/(?<=^ *topology: )\[prod\]/gm, `[${names.join(', ')}]`);
  return stamped(withAction(path, inFolder(path, text, folder), action));
}
