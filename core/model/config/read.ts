import { readSchema } from '../../base/fields/read.ts';
import { variableWarnings } from '../../base/fields/variables.ts';
import { DEFAULT_TOPOLOGIES } from '../../base/files/glob.ts';
import { type Expression, findExpressions } from '../../base/findings/expressions.ts';
import { type Finding, findingsIn, type Problem } from '../../base/findings/finding.ts';
import { findSecrets, secretProblem } from '../../base/findings/secrets.ts';
import { quote } from '../../base/text.ts';
import type { Locator } from '../../base/yaml/locator.ts';
import { parseYaml } from '../../base/yaml/parse.ts';
import { isMapping, type Path, valueAt } from '../../base/yaml/value.ts';
import { stepCatalog } from '../steps/catalog.ts';
import { findCycle } from '../steps/graph.ts';
import { TOPOLOGY_KEYS } from '../topology/schema.ts';
import { CONFIG_FILE, type Config } from './config.ts';
import { type ConfigDeclaration, configSchema } from './schema.ts';
import { stepProblems } from './step-rules.ts';

export interface ConfigReading {
  /** If there are errors, this holds the parts that could be read. */
  readonly config: Config;
  readonly declared: ConfigDeclaration;
  readonly findings: readonly Finding[];
  readonly secrets: readonly string[];
  readonly expressions: readonly Expression[];
  readonly locator?: Locator;
}

/** Reads cadastre.yaml. With no file, everything has its default. */
export function readConfig(bytes: Uint8Array | undefined): ConfigReading {
  if (!bytes) {
    return { config: withDefaults({}), declared: {}, findings: [], secrets: [], expressions: [] };
  }
  const document = parseYaml(bytes);
  const data = withoutAnchorSections(document.value ?? {});
  const { value: declared = {}, problems } = readSchema(configSchema, data);
  const config = withDefaults(declared);
  const paths = variablePaths(declared);
  const environments = Object.keys(declared.steps ?? {}).map((name) => ['steps', name, 'env']);
  const secrets = [...paths, ...environments].flatMap((path) =>
    findSecrets(valueAt(data, path), path),
  );
  // A step that lost a field to a mistake would also be reported for lacking it.
  const graphProblems = stepProblems(declared, config.catalog).filter(
    ({ rule, path }) =>
      rule !== 'invalid-step' || !problems.some((problem) => problem.path[1] === path[1]),
  );
  const findings = findingsIn(CONFIG_FILE, document, [
    ...problems,
    ...graphProblems,
    ...clashes(declared),
    ...installCycles(config),
    ...secrets.map(secretProblem),
    ...paths.flatMap((path) => variableWarnings(valueAt(data, path), path, document.locator)),
  ]);
  return {
    config,
    declared,
    findings,
    secrets: secrets.map(({ text }) => text),
    expressions: findExpressions(data, paths),
    locator: document.locator,
  };
}

function withDefaults(declared: ConfigDeclaration): Config {
  return {
    topologies: declared.topologies ?? DEFAULT_TOPOLOGIES,
    generated: declared.generated ?? 'generated',
    registry: declared.registry ?? 'drifts.yaml',
    history: declared.history?.length ? declared.history : ['runs'],
    extraKeys: declared.extra_keys ?? [],
    artifacts: (declared.artifacts ?? []).flatMap((own) =>
      own ? [{ ...own, vars: own.vars ?? {} }] : [],
    ),
    groups: declared.groups ?? {},
    installers: Object.entries(declared.installers ?? {}).map(([name, own]) => ({ ...own, name })),
    catalog: stepCatalog(declared.steps, declared.aliases),
    vars: (declared.vars ?? []).flatMap((rule) =>
      rule ? [{ when: rule.when ?? {}, set: rule.set }] : [],
    ),
    scenarios: (declared.scenarios ?? []).filter((scenario) => scenario !== undefined),
    proof: {
      required: declared.proof?.required ?? false,
      maxAgeDays: declared.proof?.max_age_days ?? 30,
      scenarios: declared.proof?.scenarios ?? [],
      limits: new Map(Object.entries(declared.proof?.limits ?? {})),
    },
    installs: new Map(
      Object.entries(declared.installs ?? {}).map(([name, install]) => [
        name,
        {
          checkImpact: install.check_impact ?? false,
          onMerge: install.on_merge ?? false,
          after: install.after ?? [],
        },
      ]),
    ),
  };
}

/** Keys that start with `x-` are a place for anchors. */
function withoutAnchorSections(data: unknown): unknown {
  return isMapping(data)
    ? Object.fromEntries(Object.entries(data).filter(([key]) => !key.startsWith('x-')))
    : data;
}

/** Where the file holds variables. */
function variablePaths({ vars = [], artifacts = [], steps = {} }: ConfigDeclaration): Path[] {
  return [
    ...vars.map((_rule, index) => ['vars', index, 'set']),
    ...artifacts.map((_artifact, index) => ['artifacts', index, 'vars']),
    ...Object.keys(steps).flatMap((name) => [
      ['steps', name, 'vars'],
      ['steps', name, 'chart', 'values'],
    ]),
  ];
}

function clashes({ generated, extra_keys = [], scenarios = [] }: ConfigDeclaration): Problem[] {
  const problems: Problem[] = [];
  if (generated === '.') {
    problems.push({
      rule: 'invalid-value',
      path: ['generated'],
      message: 'Generated files need a folder of their own. Name one.',
    });
  }
  for (const [index, key] of extra_keys.entries()) {
    const message = `${quote(key)} is one of Cadastre's own sections. Remove it from extra_keys.`;
    if (TOPOLOGY_KEYS.includes(key)) {
      problems.push({ rule: 'reserved-name', path: ['extra_keys', index], message });
    }
  }
  for (const [index, scenario] of scenarios.entries()) {
    if (!scenario || scenarios.findIndex((other) => other?.id === scenario.id) === index) continue;
    const message = `Two scenarios have the id ${quote(scenario.id)}. Rename one.`;
    problems.push({ rule: 'duplicate-key', path: ['scenarios', index, 'id'], message });
  }
  return problems;
}

function installCycles({ installs }: Config): Problem[] {
  const chain = findCycle(new Map([...installs].map(([name, { after }]) => [name, after])));
  if (!chain?.[0]) return [];
  const message = `These installs wait for each other: ${chain.join(' → ')}. Remove one "after".`;
  return [{ rule: 'install-cycle', path: ['installs', chain[0], 'after'], message, atKey: true }];
}
