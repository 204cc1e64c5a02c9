import { HeldSettings } from '../model/resolve/held-settings.ts';
import type { StepCatalog } from '../model/steps/catalog.ts';
import type { Topology } from '../model/topology/topology.ts';
import { type Observation, valueIn } from '../systems/kubernetes/observation.ts';
import { type NodePair, pairNodes } from '../systems/kubernetes/pairing.ts';
import type { UnknownPart } from './kinds/kind.ts';
import type { HandEdits } from './objects/edits.ts';
import type { NodeSnapshots } from './snapshots.ts';

/** All that was read of a topology's site. */
export interface SiteReading extends Observation {
  readonly handEdits: HandEdits;
  /** Only where playbooks may run: never in the hosted bot. */
  readonly deep?: HostReading;
}

/** What the hosts and the steps' `read` playbooks showed. `readDeep` in converge gives it. */
export interface HostReading {
  readonly hostFiles: readonly { readonly node: string; readonly path: string }[];
  readonly rebootRequired?: readonly string[];
  readonly goneSteps: readonly { readonly step: string; readonly reason: string }[];
  readonly snapshots?: readonly NodeSnapshots[];
  readonly unknown: readonly UnknownPart[];
  readonly unwatched: readonly UnknownPart[];
}

/** A topology and its cluster, with what every probe would otherwise work out again. */
export interface Comparison {
  readonly topology: Topology;
  readonly catalog: StepCatalog;
  readonly observation: SiteReading;
  readonly held: HeldSettings;
  /** Empty if the nodes could not be read. */
  readonly pairs: readonly NodePair[];
}

export function comparisonOf(
  topology: Topology,
  catalog: StepCatalog,
  observation: SiteReading,
): Comparison {
  const nodes = valueIn(observation.nodes);
  return {
    topology,
    catalog,
    observation,
    held: new HeldSettings(topology),
    pairs: nodes ? pairNodes(topology, nodes) : [],
  };
}
