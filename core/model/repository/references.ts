import type { Files } from '../../base/files/files.ts';
import { UnreadableFile } from '../../base/files/tree.ts';
import { type Finding, type Problem, place } from '../../base/findings/finding.ts';
import { nearName, quote, suggest } from '../../base/text.ts';
import type { Path } from '../../base/yaml/value.ts';
import { CONFIG_FILE } from '../config/config.ts';
import type { ConfigReading } from '../config/read.ts';
import { sizeFindings } from '../generate/size.ts';
import { sourceFiles } from './shared-files.ts';
import type { TopologyFile } from './topology-file.ts';

/** What is wrong with the files and topologies that cadastre.yaml names or matches. */
export async function referenceFindings(
  files: Files,
  reading: ConfigReading,
  topologies: readonly TopologyFile[],
): Promise<Finding[]> {
  const { locator } = reading;
  const tooLarge = topologies.flatMap(({ topology, file }) =>
    topology ? sizeFindings(topology, file) : [],
  );
  if (!locator) return tooLarge;
  const problems = [
    ...(await missingFiles(files, reading)),
    ...artifactProblems(reading, topologies),
    ...limitProblems(reading, topologies),
    ...installProblems(reading, topologies),
    ...installOrderProblems(reading, topologies),
  ];
  return [...tooLarge, ...problems.map((problem) => place(problem, CONFIG_FILE, locator))];
}

async function missingFiles(
  files: Files,
  { declared: { steps = {}, scenarios = [] } }: ConfigReading,
): Promise<Problem[]> {
  const named: (readonly [string | undefined, Path])[] = [
    ...Object.entries(steps).flatMap(([name, step]) => [
      ...(['playbook', 'run', 'read', 'destroy', 'tofu'] as const).flatMap((key) =>
        placedPaths(step[key], ['steps', name, key]),
      ),
      [step.chart?.path, ['steps', name, 'chart', 'path']] as const,
    ]),
    ...scenarios.map((scenario, index) => [scenario?.run, ['scenarios', index, 'run']] as const),
  ];
  const checks = named.map(async ([file, path]): Promise<Problem[]> => {
    if (file === undefined || (await exists(files, file))) return [];
    const message = `${quote(file)} is not in the repository, and a run that needs it will be refused. Add it, or correct the path.`;
    return [{ rule: 'missing-playbook', path, message }];
  });
  return (await Promise.all(checks)).flat();
}

function placedPaths(
  value: string | readonly string[] | true | undefined,
  path: Path,
): (readonly [string, Path])[] {
  if (typeof value === 'object') return value.map((file, index) => [file, [...path, index]]);
  return typeof value === 'string' ? [[value, path]] : [];
}

async function exists(files: Files, path: string): Promise<boolean> {
  try {
    return (await files.resolve(path)).kind !== undefined;
  } catch (error) {
    if (error instanceof UnreadableFile) return false;
    throw error;
  }
}

function limitProblems({ config }: ConfigReading, topologies: readonly TopologyFile[]): Problem[] {
  const names = topologies.map(({ name }) => name);
  return [...config.proof.limits.keys()]
    .filter((name) => !names.includes(name))
    .map((name) => {
      const message = `There is no topology ${quote(name)}, so this limit has no effect. ${suggest(name, names)}`;
      return { rule: 'unknown-topology', path: ['proof', 'limits', name], message, atKey: true };
    });
}

function installProblems(
  { config }: ConfigReading,
  topologies: readonly TopologyFile[],
): Problem[] {
  const names = topologies.map(({ name }) => name);
  return [...config.installs.keys()]
    .filter((name) => !names.includes(name))
    .map((name) => {
      const message = `There is no topology ${quote(name)}, so this entry has no effect. ${suggest(name, names)}`;
      return { rule: 'unknown-topology', path: ['installs', name], message, atKey: true };
    });
}

function* installOrderProblems(
  { config }: ConfigReading,
  topologies: readonly TopologyFile[],
): Iterable<Problem> {
  const names = topologies.filter(({ example }) => !example).map(({ name }) => name);
  for (const [name, { after }] of config.installs) {
    for (const [index, earlier] of after.entries()) {
      if (names.includes(earlier)) continue;
      const message = `There is no topology ${quote(earlier)}, so every install of ${name} is refused. ${suggest(earlier, names)}`;
      yield { rule: 'unknown-topology', path: ['installs', name, 'after', index], message };
    }
  }
}

function* artifactProblems(
  { declared, config }: ConfigReading,
  topologies: readonly TopologyFile[],
): Iterable<Problem> {
  const names = topologies.map(({ name }) => name);
  const inputs = [
    CONFIG_FILE,
    'topology.yaml',
    config.registry,
    ...topologies.flatMap(sourceFiles),
  ];
  const taken = new Set([...inputs, ...config.artifacts.map(({ template }) => template)]);
  for (const [index, artifact] of (declared.artifacts ?? []).entries()) {
    if (!artifact) continue;
    if (!names.includes(artifact.topology)) {
      const near = nearName(artifact.topology, names);
      const remedy = near
        ? `Did you mean ${quote(near)}?`
        : 'Correct the name, or remove the artifact.';
      const message = `There is no topology ${quote(artifact.topology)}, so this artifact is not checked. ${remedy}`;
      yield { rule: 'unknown-topology', path: ['artifacts', index, 'topology'], message };
    }
    if (
      taken.has(artifact.output) ||
      artifact.output === '.' ||
      artifact.output.startsWith('.github/workflows/')
    ) {
      const message = `${quote(artifact.output)} is an input, a workflow or another artifact's output. Write to a file of its own.`;
      yield { rule: 'invalid-artifact', path: ['artifacts', index, 'output'], message };
    }
    taken.add(artifact.output);
  }
}
