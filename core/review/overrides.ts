import { plainVersion, SETTING_VARIABLES } from '../topology/setting-variables.ts';
import type { Node, Topology } from '../topology/topology.ts';
import { valueAt } from '../yaml/value.ts';
import type { Difference } from './differences.ts';

export interface Override extends Difference {
  readonly variable: string;
}

/** The settings that change for a repository's own playbooks, which read them from a node's variables. */
export function overrides(before: Topology, after: Topology): Override[] {
  const earlier = new Map(before.nodes.map((node) => [node.name, node]));
  return Object.entries(SETTING_VARIABLES).flatMap(([key, variables]) =>
    variables.flatMap((variable, index) => {
      const isGenerated = index === 0;
      const valueOn = (topology: Topology, node: Node): unknown => {
        const value = node.vars[variable] ?? topology.vars[variable];
        if (value === undefined) return isGenerated ? valueAt(topology, key.split('.')) : undefined;
        return key === 'kubernetes.version' && typeof value === 'string' ? plainVersion(value) : value;
      };
      return after.nodes.flatMap((node): Override[] => {
        const was = earlier.get(node.name);
        if (!was) return [];
        const [old, now] = [valueOn(before, was), valueOn(after, node)];
        // An expression has no value here, and another installer's default is unknown.
        const areKnown = [old, now].every((value) => typeof value !== 'object' && (isGenerated || value !== undefined));
        return areKnown && String(old) !== String(now) ? [{ key, variable, before: old, after: now }] : [];
      });
    }),
  );
}
