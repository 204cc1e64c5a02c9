// The warnings that take both a topology and the repository's own playbooks to find.
import { posix } from 'node:path';
import type { Files } from '../../base/files/files.ts';
import { type Finding, type Problem, place, sortFindings } from '../../base/findings/finding.ts';
import type { RuleId } from '../../base/findings/rules.ts';
import { valueAt } from '../../base/yaml/value.ts';
import type { Config } from '../config/config.ts';
import { limitedHosts, limitFault } from '../generate/host-pattern.ts';
import { derivedVariables, groupMembers } from '../generate/inventory.ts';
import { installerContextOf, type VariableFile } from '../resolve/installer-context.ts';
import { SETTING_KEYS } from '../resolve/setting-keys.ts';
import {
  type DeclaredValue,
  overriddenVariables,
  type PlaybookView,
} from '../rules/variables/overridden.ts';
import { stepsOf } from '../steps/graph.ts';
import type { Step } from '../steps/step.ts';
import { playbooksFor } from '../steps/work.ts';
import type { Topology } from '../topology/topology.ts';
import { variableFiles } from './playbook-variables.ts';
import { playVariablesIn } from './playbooks.ts';
import { forTopology, type TopologyFile } from './topology-file.ts';

const RULES: readonly RuleId[] = ['empty-limit', 'overridden-variable'];
/** Playbooks trust these to tell one cluster from another, whether or not the file has the key. */
const IDENTITY = ['stack_id', 'target_kind'];

/** The variable files that a playbook, and each one that it imports, is run with. */
type ViewReader = (playbook: string) => Promise<VariableFile[][]>;

/** Replaces these warnings in each topology, since the files behind them may have changed. */
export function withStepFindings(
  files: Files,
  config: Config,
  entries: readonly TopologyFile[],
): Promise<TopologyFile[]> {
  const readViews = viewReader(files);
  return Promise.all(
    entries.map(async (entry) => {
      const kept = entry.findings.filter(({ rule }) => !RULES.some((id) => id === rule));
      const found = await findingsOf(entry, config, readViews);
      const isSame = found.length === 0 && kept.length === entry.findings.length;
      return isSame ? entry : { ...entry, findings: sortFindings([...kept, ...found]) };
    }),
  );
}

async function findingsOf(
  entry: TopologyFile,
  config: Config,
  readViews: ViewReader,
): Promise<Finding[]> {
  const { draft: topology, declared, file, name, locator } = entry;
  if (!topology) return [];
  const steps = stepsOf(topology, config.catalog);
  const ofSteps = await Promise.all(
    steps.map((step) => viewsOf(step, topology, config, readViews)),
  );
  const views = withInstallerViews(topology, ofSteps.flat());
  const overridden =
    views.length === 0
      ? []
      : overriddenVariables(
          { topology, declared, config, shared: sharedValues(entry, topology, config) },
          views,
        );
  return [...emptyLimits(steps, topology, config), ...overridden]
    .filter(({ rule }) => !topology.waive.includes(rule))
    .map((problem) => forTopology(place(problem, file, locator), file, name));
}

function emptyLimits(steps: readonly Step[], topology: Topology, config: Config): Problem[] {
  return steps.flatMap(({ name, limit }) => {
    const fault = limit && limitFault(limit, groupMembers(topology, config));
    if (!fault) return [];
    const message = `"up" will be refused: steps.${name}.limit in cadastre.yaml ${fault.problem} ${fault.remedy}`;
    return [{ rule: 'empty-limit', path: ['layers'], message }];
  });
}

async function viewsOf(
  step: Step,
  topology: Topology,
  config: Config,
  readViews: ViewReader,
): Promise<PlaybookView[]> {
  const actions = ['make', 'read', 'destroy'] as const;
  const playbooks = new Set(actions.flatMap((action) => playbooksFor(step, action)));
  const only = step.limit && new Set(limitedHosts(step.limit, groupMembers(topology, config)));
  const views = await Promise.all([...playbooks].map(readViews));
  return views
    .flat()
    .filter((files) => files.length > 0)
    .map((files) => ({ files, extra: step.vars, only }));
}

/** An external installer's playbooks may be no step, and are run on the generated inventory too. */
function withInstallerViews(topology: Topology, ofSteps: readonly PlaybookView[]): PlaybookView[] {
  const isExternal = topology.kubernetes.installer === 'external';
  const found = isExternal ? installerContextOf(topology)?.playbookVariables : undefined;
  const seen = new Set(ofSteps.flatMap(({ files }) => files.map(({ path }) => path)));
  const others = Object.values(found ?? {}).filter((files) =>
    files.some(({ path }) => !seen.has(path)),
  );
  return [...ofSteps, ...others.map((files) => ({ files, extra: {} }))];
}

/** A default is not declared, so a file is free to replace it. */
function sharedValues(
  { declared, findings }: TopologyFile,
  topology: Topology,
  { extraKeys }: Config,
): Map<string, DeclaredValue> {
  const compared = findings.some(({ rule }) => rule === 'setting-mismatch')
    ? Object.values(SETTING_KEYS).map(({ variable }) => variable)
    : [];
  const values = new Map<string, DeclaredValue>();
  for (const { name, key, value } of derivedVariables(topology)) {
    const path = key.split('.');
    const isDeclared = IDENTITY.includes(name) || valueAt(declared, path) !== undefined;
    if (isDeclared && !compared.includes(name)) values.set(name, { value, path });
  }
  for (const [name, value] of Object.entries(topology.vars)) {
    const isSection = extraKeys.includes(name) && declared.vars?.[name] === undefined;
    values.set(name, { value, path: isSection ? [name] : ['vars', name] });
  }
  return values;
}

/** A fleet's topologies share their playbooks, so each is read once. */
function viewReader(files: Files): ViewReader {
  const beside = memoized((folder) => variableFiles(files, folder));
  return memoized(async (playbook) => {
    const plays = await playVariablesIn(files, playbook);
    return Promise.all(
      plays.map(async ({ path, variables }) => [
        ...(await beside(posix.dirname(path))),
        ...variables,
      ]),
    );
  });
}

function memoized<T>(read: (path: string) => T): (path: string) => T {
  const known = new Map<string, T>();
  return (path) => {
    const value = known.get(path) ?? read(path);
    known.set(path, value);
    return value;
  };
}
