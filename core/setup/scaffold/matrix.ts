// The workflows that read clusters list the topologies, since each needs a kubeconfig on the runner.
import { isError } from '../../base/findings/finding.ts';
import { listOf } from '../../base/text.ts';
import type { Edit } from '../../base/yaml/splice/edit.ts';
import { valueAt } from '../../base/yaml/value.ts';
import { yamlString } from '../../base/yaml/write.ts';
import type { Repository } from '../../model/repository/repository.ts';
import { namesOf } from '../../model/topology/nodes.ts';
import { editWorkflow, jobsOf } from './workflow-yaml.ts';

export interface MatrixGap {
  readonly problem: string;
  readonly remedy: string;
}

interface Matrix {
  readonly path: readonly string[];
  readonly names: readonly string[];
}

const MATRIX = ['strategy', 'matrix', 'topology'];

/** The topologies on real machines. */
export function realTargets({ topologies }: Repository): string[] {
  return namesOf(
    [...topologies.values()].filter(
      ({ example, topology }) => !example && topology?.target_kind === 'prod',
    ),
  );
}

/** What a workflow should list: the topologies that it lists and that exist, then the targets. */
export function wantedMatrix(
  { topologies, findings }: Repository,
  text: string,
  targets: readonly string[],
): string[] {
  const listed = matricesIn(text).flatMap(({ names }) => names);
  // An error outside the topologies can hide some of them.
  const mayHide = findings.some(isError);
  const existing = listed.filter(
    (name) => mayHide || topologies.has(name) || targets.includes(name),
  );
  return [...new Set([...existing, ...targets])];
}

export function withTopology(file: string, text: string, name: string): string {
  const edits = matricesIn(text)
    .filter(({ names }) => !names.includes(name))
    .map(({ path }): Edit => ({ op: 'insert', path, value: name }));
  return editWorkflow(file, text, edits);
}

/** The targets that a workflow's matrix lacks. */
export function unlisted(text: string, targets: readonly string[]): string[] {
  const matrices = matricesIn(text);
  const listed = matrices.flatMap(({ names }) => names);
  return matrices.length > 0 ? targets.filter((name) => !listed.includes(name)) : [];
}

export function matrixGap(
  repository: Repository,
  file: string,
  text: string,
  targets: readonly string[],
): MatrixGap | undefined {
  const missing = unlisted(text, targets);
  if (missing.length === 0) return undefined;
  const wanted = wantedMatrix(repository, text, targets).map(yamlString);
  return {
    problem: `${file} does not watch ${listOf(missing)}.`,
    remedy: `Set its matrix to topology: [${wanted.join(', ')}], and give the runner a kubeconfig for each.`,
  };
}

function matricesIn(text: string): Matrix[] {
  return jobsOf(text).flatMap(([name, job]) => {
    const names = valueAt(job, MATRIX);
    return Array.isArray(names)
      ? [{ path: ['jobs', name, ...MATRIX], names: names.map(String) }]
      : [];
  });
}
