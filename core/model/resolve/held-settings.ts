import { posix } from 'node:path';
import { forEachLeaf, Tagged, type Variables } from '../../base/yaml/value.ts';
import { knownGroup } from '../installers/groups.ts';
import { foldName, type InstallerSetting } from '../installers/installer.ts';
import { type StatedSetting, statedSettings } from '../installers/settings.ts';
import { type InstallerTable, installerTable, variablesFor } from '../installers/table.ts';
import type { Node, Topology } from '../topology/topology.ts';
import { variableGroupsOf } from './groups.ts';
import {
  type InstallerContext,
  installerContextOf,
  type VariableFile,
} from './installer-context.ts';
import { generatedSettings } from './setting-keys.ts';

/** A setting as one of the site's own variables holds it. */
export interface HeldSetting extends StatedSetting {
  /** The file beside the playbooks that sets the variable, if one does. */
  readonly file?: string;
  /** Differs whenever a variable that bears on the setting does. It may hold secrets. */
  readonly inputs: string;
}

/** One source of a node's variables. */
interface Source {
  readonly vars: Variables;
  /** The file beside the playbooks, if it is one. */
  readonly path?: string;
}

/** What is worked out once for each setting. */
interface Lookup {
  /** The variables that may hold the setting, and those on which they depend. */
  readonly names: readonly string[];
  readonly results: Map<string, readonly HeldSetting[]>;
}

const NONE: readonly HeldSetting[] = [];
const NO_CONTEXT: InstallerContext = {
  installers: [],
  groups: {},
  bootstrapVariables: {},
  playbookVariables: {},
  defaulted: [],
};

/** The settings that a topology's playbooks get from variables, by Ansible's precedence. */
export class HeldSettings {
  readonly table: InstallerTable;
  /** The folders and playbooks that have variables of their own. Each may see other values. */
  readonly views: readonly string[];
  readonly #topology: Topology;
  readonly #context: InstallerContext;
  readonly #generated: Source;
  /** Every mapping in which the site sets variables. */
  readonly #mappings: readonly Variables[];
  readonly #names: ReadonlySet<string>;
  /** Of the groups that the variable files are for, those that hold every node. */
  readonly #clusterGroups: ReadonlySet<string>;
  readonly #lookups = new Map<InstallerSetting, Lookup>();

  constructor(topology: Topology, fallback: InstallerContext = NO_CONTEXT) {
    const context = installerContextOf(topology) ?? fallback;
    const files = Object.values(context.playbookVariables).flat();
    this.#topology = topology;
    this.#context = context;
    this.#generated = { vars: generatedSettings(topology) };
    this.#mappings = [
      context.bootstrapVariables,
      ...[topology, ...topology.nodes, ...files].map(({ vars }) => vars),
    ];
    this.#names = new Set(this.#mappings.flatMap(Object.keys));
    this.views = Object.keys(context.playbookVariables);
    this.table = installerTable(context.installers, [
      ...this.#names,
      ...Object.keys(context.groups),
      ...topology.nodes.flatMap(({ groups }) => groups),
    ]);
    const owners = [...new Set(files.map(({ owner }) => owner))];
    this.#clusterGroups = new Set(
      owners.filter((owner) => knownGroup(this.table, owner)?.meaning === 'cluster'),
    );
  }

  /** Whether any variable may hold a setting. If not, no node needs to be asked. */
  mayHold(setting: InstallerSetting): boolean {
    return this.#lookup(setting).names.length > 0;
  }

  /** What one node's playbooks get, the most direct first. Nodes that are alike share one list. */
  on(
    node: Node,
    setting: InstallerSetting,
    view: string | undefined = this.views[0],
  ): readonly HeldSetting[] {
    const { names, results } = this.#lookup(setting);
    if (names.length === 0) return NONE;
    const sources = this.#sourcesOf(node, view);
    const winners = names.flatMap((name) => {
      const source = sources.findLast(({ vars }) => Object.hasOwn(vars, name));
      const isOwn = source !== this.#generated;
      return source ? [{ name, value: source.vars[name] ?? null, file: source.path, isOwn }] : [];
    });
    const key = JSON.stringify(winners);
    const known = results.get(key);
    if (known) return known;
    const vars = Object.fromEntries(winners.map(({ name, value }) => [name, value]));
    const held = statedSettings(this.table, setting, vars).flatMap((stated) => {
      const winner = winners.find(({ name }) => name === stated.variable);
      return winner?.isOwn ? [{ ...stated, file: winner.file, inputs: JSON.stringify(vars) }] : [];
    });
    results.set(key, held);
    return held;
  }

  /** Each different answer of `on`, with the first node that gives it. */
  everywhere(setting: InstallerSetting): Map<readonly HeldSetting[], Node> {
    const found = new Map<readonly HeldSetting[], Node>();
    if (!this.mayHold(setting)) return found;
    for (const view of this.views.length > 0 ? this.views : [undefined]) {
      for (const node of this.#topology.nodes) {
        const held = this.on(node, setting, view);
        if (!node.retire && !found.has(held)) found.set(held, node);
      }
    }
    return found;
  }

  /** The weakest first. The generated inventory gives a node its groups' variables as its own. */
  #sourcesOf(node: Node, view: string | undefined): Source[] {
    const files = this.#filesIn(view);
    const identity = {
      inventory_hostname: node.name,
      ansible_host: node.ansible_host ?? node.name,
    };
    return [
      this.#generated,
      this.#topology,
      ...this.#groupFiles(node, files),
      { vars: identity },
      node,
      ...files.filter(({ kind, owner }) => kind === 'host' && owner === node.name),
      ...files.filter(({ kind, owner }) => kind === 'play' && this.#isTarget(node, owner)),
      { vars: this.#context.bootstrapVariables },
    ];
  }

  /** A playbook that gives itself no setting sees what its folder does. */
  #filesIn(view = ''): readonly VariableFile[] {
    const { playbookVariables } = this.#context;
    const shared = /\.ya?ml$/.test(view) ? playbookVariables[posix.dirname(view)] : undefined;
    return playbookVariables[view] ?? shared ?? [];
  }

  #isTarget(node: Node, name: string): boolean {
    return name === node.name || this.#depthOf(name, node) > 0;
  }

  #groupFiles(node: Node, files: readonly VariableFile[]): VariableFile[] {
    const depthOf = ({ owner }: VariableFile): number => this.#depthOf(owner, node);
    return files
      .filter((file) => file.kind === 'group' && depthOf(file) > 0)
      .sort((left, right) => depthOf(left) - depthOf(right));
  }

  /**
   * Zero for a group that the node is not in. A group of the whole cluster has every node, since
   * Kubespray makes its own as it runs.
   */
  #depthOf(group: string, node: Node): number {
    if (group === 'all') return 1;
    if (group === 'cloud' || this.#clusterGroups.has(group)) return 2;
    return variableGroupsOf(node, this.#context).has(group) ? 3 : 0;
  }

  #lookup(setting: InstallerSetting): Lookup {
    const lookup = this.#lookups.get(setting) ?? {
      names: this.#namesFor(setting),
      results: new Map(),
    };
    this.#lookups.set(setting, lookup);
    return lookup;
  }

  /** A site may have hundreds of variables and thousands of nodes, so only these are merged. */
  #namesFor(setting: InstallerSetting): string[] {
    const spelt = (folded: readonly string[]): string[] =>
      [...this.#names].filter((name) => folded.includes(foldName(name)));
    const names = new Set(spelt(variablesFor(this.table, setting)));
    if (names.size === 0) return [];
    // The loop also visits the names that it adds.
    for (const name of names) {
      const values = this.#names.has(name) ? this.#mappings.map((vars) => vars[name]) : [];
      for (const word of wordsIn(values)) names.add(word);
    }
    const switches = this.table.all.flatMap(({ switches = {} }) => Object.values(switches));
    return [...new Set([...names, ...spelt(switches.map(foldName))])];
  }
}

/** A variable's name in a message. */
export function describeHolder({ place, file }: HeldSetting): string {
  return file === undefined ? place : `${place} in ${file}`;
}

function wordsIn(value: unknown): string[] {
  const texts = new Set<string>();
  forEachLeaf(value, [], (leaf) => {
    if (leaf instanceof Tagged && leaf.tag === '!jinja') texts.add(leaf.text);
  });
  return [...texts].flatMap((text) => text.match(/\w+/g) ?? []);
}
