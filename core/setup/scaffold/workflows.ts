import { readdirSync, readFileSync } from 'node:fs';
import { CadastreError } from '../../base/errors.ts';
import { listOf, quote, suggest } from '../../base/text.ts';
import { parseYaml } from '../../base/yaml/parse.ts';
import { valueAt } from '../../base/yaml/value.ts';
import { yamlString } from '../../base/yaml/write.ts';
import type { GeneratedFile } from '../../model/generate/built-in.ts';
import type { Repository } from '../../model/repository/repository.ts';
import { namesOf } from '../../model/topology/nodes.ts';
import { packageFile } from '../../package-files.ts';

export const WORKFLOW_FOLDER = '.github/workflows';
/** What the templates have in place of the Action's address, which only the user knows. */
export const UNSET_ACTION = `OWNER/cadastre@${'0'.repeat(40)}`;

export interface WorkflowSettings {
  /** `OWNER/REPOSITORY@REF`. */
  readonly action?: string;
  /** The repository's default branch. */
  readonly branch: string;
  /** The topologies on real machines. The workflows that read clusters list them. */
  readonly targets: readonly string[];
}

export interface MatrixGap {
  readonly problem: string;
  readonly remedy: string;
}

/**
 * The workflows that list topologies, since each needs a kubeconfig on the runner, and what they
 * watch for. Each has a job of its own name.
 */
const WATCHERS: Readonly<Record<string, string>> = {
  refresh: 'drift',
  impact: 'the impact of pull requests',
};

const ACTION = /^[\w.-]+\/[\w./-]+@[\w./-]+$/;
const TEMPLATES = 'templates/workflows';

export function workflowNames(): string[] {
  return readdirSync(packageFile(TEMPLATES))
    .filter((file) => file.endsWith('.yaml'))
    .map((file) => file.replace(/\.yaml$/, ''))
    .sort();
}

/** One of the workflows that ship with Cadastre, made to fit a repository. */
export function workflowFile(
  name: string,
  { action, branch, targets }: WorkflowSettings,
): GeneratedFile {
  const names = workflowNames();
  if (!names.includes(name)) {
    throw new CadastreError(`There is no workflow ${quote(name)}.`, suggest(name, names));
  }
  const template = readFileSync(packageFile(`${TEMPLATES}/${name}.yaml`), 'utf8');
  const topologies = (targets.length > 0 ? targets : ['prod']).map(yamlString);
  const text = template
    .replaceAll('branches: [main]', () => `branches: [${yamlString(branch)}]`)
    .replace(/(?<=^ *topology: )\[prod\]/gm, `[${topologies.join(', ')}]`);
  return { path: workflowPath(name), text: action ? withAction(text, action) : text };
}

function workflowPath(name: string): string {
  return `${WORKFLOW_FOLDER}/cadastre-${name}.yaml`;
}

/** The topologies on real machines. */
export function realTargets({ topologies }: Repository): string[] {
  return namesOf(
    [...topologies.values()].filter(
      ({ example, topology }) => !example && topology?.target_kind === 'prod',
    ),
  );
}

/** What the workflows that list topologies lack. */
export async function matrixGaps(
  repository: Repository,
  targets: readonly string[],
): Promise<MatrixGap[]> {
  const gaps = Object.keys(WATCHERS).map((workflow) => matrixGap(repository, targets, workflow));
  return (await Promise.all(gaps)).filter((gap) => gap !== undefined);
}

async function matrixGap(
  { files, topologies }: Repository,
  targets: readonly string[],
  workflow: string,
): Promise<MatrixGap | undefined> {
  const path = workflowPath(workflow);
  const bytes = await files.read(path);
  const listed =
    bytes && valueAt(parseYaml(bytes).value, ['jobs', workflow, 'strategy', 'matrix', 'topology']);
  if (!Array.isArray(listed)) return undefined;
  const missing = targets.filter((name) => !listed.includes(name));
  if (missing.length === 0) return undefined;
  const wanted = [
    ...listed.map(String).filter((name) => topologies.has(name) || targets.includes(name)),
    ...missing,
  ];
  return {
    problem: `${path} does not watch ${listOf(missing)} for ${WATCHERS[workflow]}.`,
    remedy: `Set its matrix to topology: [${wanted.map(yamlString).join(', ')}], and give the runner a kubeconfig for each.`,
  };
}

/** The Action that the repository's workflows already take Cadastre from. */
export async function actionInUse({ files }: Repository): Promise<string | undefined> {
  for (const name of workflowNames()) {
    const bytes = await files.read(workflowPath(name)).catch(() => undefined);
    const used =
      Buffer.from(bytes ?? [])
        .toString()
        .match(/(?<=^[ -]*uses: )\S+/gm) ?? [];
    const [only, ...more] = new Set(used.filter((action) => !action.startsWith('actions/')));
    // With several actions, some added by a person, there is no telling which is Cadastre.
    if (only && more.length === 0 && only !== UNSET_ACTION && ACTION.test(only)) return only;
  }
  return undefined;
}

function withAction(text: string, action: string): string {
  if (!ACTION.test(action)) {
    const remedy =
      'Give OWNER/REPOSITORY@REF: where you take Cadastre from, and the commit or tag of a release.';
    throw new CadastreError(`${quote(action)} does not name an Action.`, remedy);
  }
  return text.replace(/^ *# Replace OWNER.*\n/gm, '').replaceAll(UNSET_ACTION, action);
}
