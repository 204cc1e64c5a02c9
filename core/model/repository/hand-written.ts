// An artifact carries no mark of Cadastre's, since its template decides every byte. Whether the file
// in its place is an earlier rendering or someone's work is told from its lines and its uses.

import { sameBytes } from '../../base/files/files.ts';
import { type Finding, finding } from '../../base/findings/finding.ts';
import { decodeText } from '../../base/yaml/encoding.ts';
import { forEachLeaf } from '../../base/yaml/value.ts';
import { type Artifact, CONFIG_FILE } from '../config/config.ts';
import type { GeneratedFile } from '../generate/built-in.ts';
import { stepsOf } from '../steps/graph.ts';
import { programsOf } from '../steps/work.ts';
import type { Repository } from './repository.ts';

/** What people write and tools read, although no step names it. */
const CONVENTIONAL = /^(?:README[^/]*|LICEN[CS]E[^/]*|ansible\.cfg|\.git[^/]+(?:\/.*)?)$/i;
const TEMPLATE_CODE = /\{[{%#].*?[}%#]\}/;
const SAYS_NOTHING = /^(?:---|[[\]{},-]*)$/;

/** The repository as it was when its artifacts were last written, as far as that is known. */
export interface Earlier {
  readonly repository: Repository;
  readonly artifacts: readonly GeneratedFile[];
}

export function handWrittenFinding({ template, output }: Artifact): Finding {
  const problem = `${output} holds lines that this template did not write, and they would be lost.`;
  const remedy = 'Give the template another output, or delete that file if it is not needed.';
  return finding('invalid-artifact', template, `${problem} ${remedy}`);
}

/**
 * Whether an artifact would take a line from what cadastre.yaml names as a program or an input. Two
 * playbooks always look alike, so here one line is enough.
 */
export async function replacesNamedInput(
  repository: Repository,
  artifact: Artifact,
  text: string,
): Promise<boolean> {
  const { files } = repository;
  const { path } = await files.resolve(artifact.output);
  const named = namedInputs(repository);
  if (!named.has(path) && !named.has(artifact.output)) return false;
  const actual = await files.read(path);
  return actual !== undefined && (await foreignShare(repository, artifact, text, actual)) > 0;
}

/** Whether the file that an artifact would replace is someone's work. */
export async function isHandWritten(
  repository: Repository,
  artifact: Artifact,
  { text, actual }: { readonly text: string; readonly actual: Uint8Array },
  readEarlier: () => Promise<Earlier>,
): Promise<boolean> {
  if ((await foreignShare(repository, artifact, text, actual)) <= 0.5) return false;
  const earlier = await readEarlier();
  const { output } = artifact;
  const rendered = earlier.artifacts.find(({ path }) => path === output);
  if (rendered && sameBytes(Buffer.from(rendered.text), actual)) return false;
  const isNew = !earlier.repository.config.artifacts.some((each) => each.output === output);
  const { path } = await repository.files.resolve(output);
  return isNew || CONVENTIONAL.test(path) || (await isRead(repository, path));
}

function namedInputs({ config, configReading, topologyPaths }: Repository): Set<unknown> {
  const named = new Set<unknown>([CONFIG_FILE, config.registry]);
  const steps = Object.values(configReading.declared.steps ?? {});
  const places = [
    steps.map(programsOf),
    config.scenarios.map(({ run }) => run),
    config.artifacts.map(({ template }) => template),
    topologyPaths,
  ];
  forEachLeaf(places, [], (path) => named.add(path));
  return named;
}

/** Whether a step or a template reads a file, or it is a record of runs. */
async function isRead(repository: Repository, path: string): Promise<boolean> {
  const { config, files, topologies } = repository;
  if (config.history.some((place) => `${path}/`.startsWith(`${place}/`))) return true;
  const { stepFiles } = await import('../inputs/step-files.ts');
  const { templateSources } = await import('../generate/template.ts');
  for (const { template } of config.artifacts) {
    const names = [...(await templateSources(files, template)).keys()];
    if (names.some((name) => `/${path}`.endsWith(`/${name}`))) return true;
  }
  for (const topology of [...topologies.values()].flatMap(({ draft }) => draft ?? [])) {
    for (const step of stepsOf(topology, config.catalog)) {
      if ((await stepFiles(repository, topology, step)).has(path)) return true;
    }
  }
  return false;
}

/** The share of a file's lines that are neither in the new text nor of the template's making. */
async function foreignShare(
  { files }: Repository,
  { template }: Artifact,
  text: string,
  actual: Uint8Array,
): Promise<number> {
  const { templateSources } = await import('../generate/template.ts');
  const sources = [...(await templateSources(files, template)).values()].flatMap(linesOf);
  const patterns = sources
    .map((line) => line.split(TEMPLATE_CODE))
    .filter((parts) => /\w/.test(parts.join('')));
  const kept = new Set(linesOf(text));
  const lines = linesOf(decodeText(actual).text);
  const foreign = lines.filter(
    (line) => !kept.has(line) && !patterns.some((parts) => fits(line, parts)),
  );
  return foreign.length / Math.max(1, lines.length);
}

/** Whether a line is the literal parts of a template's line, with anything between them. */
function fits(line: string, [first = '', ...rest]: readonly string[]): boolean {
  if (rest.length === 0) return line === first;
  let at = first.length;
  for (const part of rest) {
    const found = line.indexOf(part, at);
    if (found < 0) return false;
    at = found + part.length;
  }
  return line.startsWith(first) && line.endsWith(rest.at(-1) ?? '');
}

function linesOf(text: string): string[] {
  return text
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => !SAYS_NOTHING.test(line));
}
