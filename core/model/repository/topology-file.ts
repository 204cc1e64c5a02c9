import { readSchema } from '../../base/fields/read.ts';
import { variables, variableWarnings } from '../../base/fields/variables.ts';
import { type Expression, findExpressions } from '../../base/findings/expressions.ts';
import {
  type Finding,
  findingsIn,
  isError,
  type Problem,
  place,
  sortFindings,
} from '../../base/findings/finding.ts';
import { findSecrets, secretProblem } from '../../base/findings/secrets.ts';
import { nearName } from '../../base/text.ts';
import type { Locator } from '../../base/yaml/locator.ts';
import { parseYaml, type YamlDocument } from '../../base/yaml/parse.ts';
import { isMapping, type Path, valueAt } from '../../base/yaml/value.ts';
import type { Config } from '../config/config.ts';
import { type PlaybookVariables, withPlaybookVariables } from '../resolve/installer-context.ts';
import { resolveTopology } from '../resolve/resolve.ts';
import { checkTopology } from '../rules/check.ts';
import { splitSections } from '../rules/sections.ts';
import { isExampleFile, nameFromFile } from '../topology/names.ts';
import { type Declaration, TOPOLOGY_KEYS, topologySchema } from '../topology/schema.ts';
import { MOST_NODES, type Topology } from '../topology/topology.ts';
import { inherit } from './inheritance.ts';
import {
  type ParsedFile,
  readSharedFiles,
  type SharedFiles,
  type SharedReader,
} from './shared-files.ts';

/** One topology file, read and checked. */
export interface TopologyFile {
  /** Its path in the repository, with links followed. */
  readonly file: string;
  readonly name: string;
  readonly example: boolean;
  /** Those of its own file. */
  readonly bytes: Uint8Array;
  readonly shared: SharedFiles;
  /** Less the warnings that it waives. */
  readonly findings: readonly Finding[];
  /** Present only when the file has no error. */
  readonly topology?: Topology;
  /**
   * Present when every value could be read, even if the cluster that they describe breaks a rule.
   */
  readonly draft?: Topology;
  /** What the file says, merged with those that it extends. */
  readonly declared: Declaration;
  /** The sections in which a value could not be read. Undefined if it is unknown which they are. */
  readonly damaged?: readonly string[];
  readonly locator: Locator;
  /** Its plain-text secrets, for reports to mask. */
  readonly secrets: readonly string[];
  readonly expressions: readonly Expression[];
}

const NODE_LIMIT = {
  key: 'nodes',
  most: MOST_NODES,
  message: 'The topology is over the limit of 10,000 nodes. Split it into several clusters.',
};

/** What a topology is read with, beside its own file. */
interface Surroundings {
  /** Without them, a file that has `extends` is in error. */
  readonly shared?: SharedFiles;
  readonly playbookVariables?: PlaybookVariables;
}

/** Reads a topology. Whatever is wrong with it is a finding, never an exception. */
export function readTopologyFile(
  file: string,
  bytes: Uint8Array,
  config: Config,
  surroundings: Surroundings = {},
): TopologyFile {
  return checkTopologyFile(parseTopologyFile(file, bytes), config, surroundings);
}

/** Reads a topology, and the shared files that it names. */
export async function loadTopologyFile(
  file: string,
  bytes: Uint8Array,
  config: Config,
  readShared: SharedReader,
): Promise<TopologyFile> {
  const own = parseTopologyFile(file, bytes);
  return checkTopologyFile(own, config, { shared: await readSharedFiles(readShared, own, config) });
}

export function parseTopologyFile(file: string, bytes: Uint8Array): ParsedFile {
  return { file, bytes, document: parseYaml(bytes, NODE_LIMIT) };
}

export function checkTopologyFile(
  own: ParsedFile,
  config: Config,
  { shared = new Map(), playbookVariables }: Surroundings,
): TopologyFile {
  const { file, bytes, document } = own;
  const basics = { file, bytes, shared, locator: document.locator, example: isExampleFile(file) };
  const obstacle = obstacleIn(document);
  if (obstacle || !isMapping(document.value)) {
    const findings = findingsIn(file, document, obstacle ? [obstacle] : []);
    return {
      ...basics,
      name: nameFromFile(file),
      findings,
      declared: {},
      secrets: [],
      expressions: [],
    };
  }

  const { merged, errors = [], warnings = [] } = inherit(own, shared, config) ?? {};
  const value = merged?.value ?? document.value;
  const locator = merged ?? document.locator;
  const sections = splitSections(value, config.extraKeys);
  const paths = variablePaths(value, Object.keys(sections.extras));
  const secrets = paths.flatMap((path) => findSecrets(valueAt(value, path), path));
  const { value: declared = {}, problems: refusedKeys } = readSchema(
    topologySchema,
    sections.known,
  );
  const { value: extras = {}, problems: refusedExtras } = readSchema(variables(), sections.extras);
  const refused = [
    ...sections.problems.filter(({ rule }) => rule === 'unknown-key'),
    ...refusedKeys,
    ...refusedExtras,
  ];
  const topology = withPlaybookVariables(
    resolveTopology(declared.name ?? nameFromFile(file), declared, config, extras),
    playbookVariables,
  );
  // Where a shared file is missing, the rules would judge defaults that stand in for it.
  const breaches =
    errors.length > 0
      ? []
      : checkTopology({ topology, declared, config, extras, locator, refused });
  const placed = (problem: Problem): Finding => place(problem, file, locator);
  const findings = sortFindings([
    ...findingsIn(file, document, []),
    ...errors,
    ...warnings,
    ...[...sections.problems, ...refused].map(placed),
    ...breaches.map(placed).map((found) => forTopology(found, file, topology.name)),
    ...secrets.map(secretProblem).map(placed),
    ...paths.flatMap((path) => variableWarnings(valueAt(value, path), path, locator)).map(placed),
  ]).filter((found) => isError(found) || !topology.waive.includes(found.rule));
  const isWhole = document.problems.length + errors.length === 0;

  return {
    ...basics,
    locator,
    name: topology.name,
    findings,
    topology: findings.some(isError) ? undefined : topology,
    draft: isWhole && refused.length === 0 ? topology : undefined,
    declared,
    damaged: isWhole ? sectionsOf(refused, config) : undefined,
    secrets: secrets.map(({ text }) => text),
    expressions: findExpressions(value, paths),
  };
}

/** A shared value may break a rule in one topology and not in the next. */
export function forTopology(found: Finding, file: string, name: string): Finding {
  return found.file === file ? found : { ...found, message: `For ${name}: ${found.message}` };
}

/** A key that is misplaced, not misspelt, may have been meant for any section. */
function sectionsOf(refused: readonly Problem[], { extraKeys }: Config): string[] | undefined {
  const keys = [...new Set(refused.map(({ path }) => String(path[0])))];
  const sections = keys.map((key) => nearName(key, [...TOPOLOGY_KEYS, ...extraKeys]));
  return sections.every((section) => section !== undefined) ? sections : undefined;
}

function obstacleIn({ value }: YamlDocument): Problem | undefined {
  if (value === undefined) return undefined;
  if (!isMapping(value)) {
    const problem =
      value === null ? 'The file is empty.' : 'The file is not a mapping of sections.';
    return {
      rule: 'invalid-value',
      path: [],
      message: `${problem} Start with "catalog:" and "nodes:", or run "cadastre init".`,
    };
  }
  const tooMany = Array.isArray(value.nodes) && value.nodes.length > MOST_NODES;
  return tooMany ? { rule: 'limit', path: ['nodes'], message: NODE_LIMIT.message } : undefined;
}

function variablePaths(data: Record<string, unknown>, extraKeys: readonly string[]): Path[] {
  const nodes: unknown[] = Array.isArray(data.nodes) ? data.nodes : [];
  const ofNodes = nodes.flatMap((node, index) =>
    isMapping(node) && node.vars ? [['nodes', index, 'vars']] : [],
  );
  return [
    ['vars'],
    ...Object.keys(isMapping(data.group_vars) ? data.group_vars : {}).map((group) => [
      'group_vars',
      group,
    ]),
    ...extraKeys.map((key) => [key]),
    ...ofNodes,
    ...(isMapping(data.nodes) ? [['nodes', 'vars']] : []),
  ];
}
