import type { Path } from '../../../base/yaml/value.ts';

/** A container of a release, and where the chart's values size it. `advise` goes by these. */
export interface Component {
  /** The name of its workload, without the number that tells one of many apart. */
  readonly workload: string;
  readonly container: string;
  readonly resources: Path;
  /** Given only where more replicas share the load. */
  readonly replicas?: Path;
  /** Given for a cache that grows into whatever memory it may have: the least MiB that it needs. */
  readonly leastCache?: number;
}

/** For the usual chart, in which `resources` stands in a section for each component. */
export function component(workload: string, container: string, ...section: string[]): Component {
  return { workload, container, resources: [...section, 'resources'] };
}

/** The same, where `replicas` stands beside it. */
export function scalable(workload: string, container: string, section: string): Component {
  return { ...component(workload, container, section), replicas: [section, 'replicas'] };
}
