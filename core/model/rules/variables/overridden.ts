// Ansible prefers the variable files beside a playbook to the inventory, which is where a topology's
// values go. Such a file silently wins over what the topology declares.

import type { Problem } from '../../../base/findings/finding.ts';
import { type Group, groupBy } from '../../../base/lists.ts';
import { listOf } from '../../../base/text.ts';
import { type Path, type Value, type Variables, valueAt } from '../../../base/yaml/value.ts';
import type { Config } from '../../config/config.ts';
import { variableGroupsOf } from '../../resolve/groups.ts';
import type { VariableFile } from '../../resolve/installer-context.ts';
import { canonicalJson } from '../../topology/fingerprint.ts';
import type { Declaration } from '../../topology/schema.ts';
import type { Node, Topology } from '../../topology/topology.ts';

/** A value that the inventory gives, and where the topology's file has it. */
export interface DeclaredValue {
  readonly value: Value;
  readonly path: Path;
}

export interface OverrideInput {
  readonly topology: Topology;
  readonly declared: Declaration;
  readonly config: Config;
  /** What every host gets. */
  readonly shared: ReadonlyMap<string, DeclaredValue>;
}

/** The variable files that one playbook reads. */
export interface PlaybookView {
  readonly files: readonly VariableFile[];
  /** A step's own variables, which no file overrides. */
  readonly extra: Variables;
  /** The hosts of the step's limit. */
  readonly only?: ReadonlySet<string>;
}

interface Host {
  readonly name: string;
  readonly groups: ReadonlySet<string>;
  /** Its host variables, which only `host_vars` and a play override. */
  readonly own: Variables;
  readonly node?: Node;
}

interface Override {
  readonly variable: string;
  readonly file: string;
  readonly path: Path;
  readonly host: string;
}

const CONTROL_MACHINE: Host = {
  name: 'localhost',
  groups: new Set(['all', 'control_host']),
  // The inventory sets these for the control machine, so a topology's values never reach it.
  own: { ansible_connection: null, ansible_python_interpreter: null },
};

/** One warning for each declared value and each file that gives playbooks another in its place. */
export function overriddenVariables(
  input: OverrideInput,
  views: readonly PlaybookView[],
): Problem[] {
  const hosts = [
    ...input.topology.nodes.map((node) => hostOf(node, input.config)),
    CONTROL_MACHINE,
  ];
  const overrides = views.flatMap((view) => [...overridesIn(view, hosts, input)]);
  const alike = groupBy(overrides, ({ path, variable, file }) => [
    JSON.stringify([path, variable, file]),
  ]);
  return [...alike.values()].map(problemOf);
}

function* overridesIn(
  view: PlaybookView,
  hosts: readonly Host[],
  input: OverrideInput,
): Iterable<Override> {
  for (const variable of contested(input, hosts, view)) {
    for (const host of hosts.filter(({ name }) => view.only?.has(name) ?? true)) {
      const file = winningFile(variable, host, view.files);
      const declared = file && declaredValue(variable, host, input);
      if (declared && !isSame(declared.value, file.vars[variable])) {
        yield { variable, file: file.path, path: declared.path, host: host.name };
      }
    }
  }
}

/** It quotes neither value, since either may be a secret. */
function problemOf(alike: Group<Override>): Problem {
  const [first] = alike;
  const hosts = listOf([...new Set(alike.map(({ host }) => host))], 'and', 4);
  const problem = `${first.file} gives ${first.variable} another value on ${hosts}, and playbooks go by that file.`;
  const message = `${problem} Remove it there, or give both the same value.`;
  return { rule: 'overridden-variable', path: first.path, message };
}

function hostOf(node: Node, config: Config): Host {
  const { name, ansible_host, retire, vars } = node;
  const groups = retire ? ['retiring'] : ['cloud', ...variableGroupsOf(node, config)];
  const own = ansible_host === undefined ? vars : { ansible_host, ...vars };
  return { name, groups: new Set(['all', ...groups]), own, node };
}

/** The variables that are both declared and in a file. */
function contested(
  { shared }: OverrideInput,
  hosts: readonly Host[],
  { files, extra }: PlaybookView,
): string[] {
  const isDeclared = (name: string): boolean =>
    shared.has(name) || hosts.some(({ own }) => Object.hasOwn(own, name));
  const names = new Set(files.flatMap(({ vars }) => Object.keys(vars)));
  return [...names].filter((name) => !Object.hasOwn(extra, name) && isDeclared(name));
}

function winningFile(
  variable: string,
  { name, groups, own }: Host,
  files: readonly VariableFile[],
): VariableFile | undefined {
  const setting = files.filter(({ vars }) => Object.hasOwn(vars, variable));
  const ofGroups = setting
    .filter(({ kind, owner }) => kind === 'group' && groups.has(owner))
    .sort((left, right) => depthOf(left) - depthOf(right) || compareOwners(left, right));
  return [
    ...(Object.hasOwn(own, variable) ? [] : ofGroups),
    ...setting.filter(({ kind, owner }) => kind === 'host' && owner === name),
    ...setting.filter(
      ({ kind, owner }) => kind === 'play' && (owner === name || groups.has(owner)),
    ),
  ].at(-1);
}

/** A child group wins over its parent. `control` and `workers` are children of `cloud`. */
function depthOf({ owner }: VariableFile): number {
  if (owner === 'all') return 0;
  return owner === 'control' || owner === 'workers' ? 2 : 1;
}

/** Among groups of one depth, the last name wins. */
function compareOwners(left: VariableFile, right: VariableFile): number {
  return Number(left.owner > right.owner) - Number(left.owner < right.owner);
}

function declaredValue(
  variable: string,
  { node, own, groups }: Host,
  { declared, shared }: OverrideInput,
): DeclaredValue | undefined {
  if (!Object.hasOwn(own, variable)) return shared.get(variable);
  if (!node) return undefined;
  const index = declared.nodes?.findIndex((each) => each?.name === node.name) ?? -1;
  const places = [
    ['nodes', index, 'vars', variable],
    ...Object.keys(declared.group_vars ?? {})
      .filter((group) => groups.has(group))
      .map((group) => ['group_vars', group, variable])
      .reverse(),
    ['nodes', index, variable],
  ];
  const path = places.find((place) => valueAt(declared, place) !== undefined) ?? ['nodes'];
  return { value: own[variable] ?? null, path };
}

/** A number counts as the text that spells it, as it does in a template. */
function isSame(left: Value, right: Value | undefined): boolean {
  const spelt = (value: Value | undefined): string =>
    canonicalJson(typeof value === 'number' ? String(value) : value);
  return spelt(left) === spelt(right);
}
