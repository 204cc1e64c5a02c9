import { stepsOf } from '../model/steps/graph.ts';
import { endpointName } from '../model/steps/installer.ts';
import type { Step } from '../model/steps/step.ts';
import { builtInBootstrap } from '../model/steps/work.ts';
import type { Topology } from '../model/topology/topology.ts';

import type { Side } from './pairs.ts';

/** The step of that name, if the topology runs it. */
export function stepNamed({ topology, config }: Side, name: string): Step | undefined {
  return stepsOf(topology, config.catalog).find((step) => step.name === name);
}

/** Whether Cadastre's own playbooks install Kubernetes, so that their defaults and refusals hold. */
export function usesBuiltInInstaller({ topology, config }: Side): boolean {
  return builtInBootstrap(stepsOf(topology, config.catalog)) !== undefined;
}

/** The topology with what the built-in installer takes for the settings that are left out. */
export function withInstallerDefaults(side: Side): Topology {
  const { topology } = side;
  if (!usesBuiltInInstaller(side)) return topology;
  // The version gets no default: a cluster keeps whichever one it was installed with.
  const { network } = topology;
  return { ...topology, network: { ...network, control_plane_endpoint: endpointName(network) } };
}
