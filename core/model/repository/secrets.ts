import { credentialsIn, findSecrets } from '../../base/findings/secrets.ts';
import type { Step } from '../steps/step.ts';
import type { Topology } from '../topology/topology.ts';
import type { Repository } from './repository.ts';
import type { TopologyFile } from './topology-file.ts';

/** The plain-text secrets of cadastre.yaml and of some topologies: by default, all of them. */
export function repositorySecrets(
  repository: Repository,
  entries: readonly TopologyFile[] = repository.topologyFiles,
): string[] {
  return [repository.configReading, ...entries].flatMap(({ secrets, declared }) => [
    ...secrets,
    ...credentialsIn(declared),
  ]);
}

/** The plain-text secrets that running some steps of a topology can bring to light. */
export function runSecrets(topology: Topology, steps: readonly Step[]): string[] {
  const variables = [
    topology.vars,
    topology.nodes.map(({ vars }) => vars),
    steps.map((step) => [step.vars, step.chart?.values, step.env]),
  ];
  return [
    ...findSecrets(variables, []).map(({ text }) => text),
    ...credentialsIn([{ ...topology, vars: undefined, nodes: undefined }, steps]),
  ];
}
