import { isFoundation, type StepCatalog } from '../model/steps/catalog.ts';
import type { Step } from '../model/steps/step.ts';
import type { Topology } from '../model/topology/topology.ts';
import { comparisonOf, type SiteReading } from './comparison.ts';
import { type HealthProblem, healthOf, uncheckedHealth } from './health.ts';
import { type DriftItem, isDrift } from './item.ts';
import type { UnknownPart } from './kinds/kind.ts';
import { DRIFT_PROBES } from './kinds/table.ts';

export interface Drift {
  readonly items: readonly DriftItem[];
  /**
   * What could not be read. Unless this is empty, a missing item does not mean that its drift is
   * gone.
   */
  readonly unknown: readonly UnknownPart[];
  /** What was not looked at, such as for lack of a right. It changes no verdict. */
  readonly unwatched: readonly UnknownPart[];
  readonly health: readonly HealthProblem[];
  /** The hosts that ask for a reboot, where the hosts were looked at. It changes no verdict. */
  readonly reboot_required?: readonly string[];
}

export type DriftVerdict = 'clean' | 'drift' | 'unknown';

export function verdictOf({ items, unknown }: Drift): DriftVerdict {
  if (items.some(isDrift)) return 'drift';
  return unknown.length > 0 ? 'unknown' : 'clean';
}

/**
 * What to give `observe`: every layer that a repository knows, since an undeclared one is drift
 * too.
 */
export function watchedSteps({ steps }: StepCatalog): Pick<Step, 'name' | 'signals'>[] {
  return [...steps].flatMap(([name, { signal = [] }]) =>
    isFoundation(name) ? [] : [{ name, signals: signal }],
  );
}

/**
 * How a cluster differs from its topology. What is unknown gives no item. `findDrift` adds what
 * history explains.
 */
export function compareWithCluster(
  topology: Topology,
  catalog: StepCatalog,
  observation: SiteReading,
): Drift {
  const comparison = comparisonOf(topology, catalog, observation);
  return {
    items: DRIFT_PROBES.flatMap((probe) => probe.compare(comparison)),
    unknown: DRIFT_PROBES.flatMap((probe) => probe.unknown(observation)),
    unwatched: [
      ...DRIFT_PROBES.flatMap((probe) => probe.unwatched?.(comparison) ?? []),
      ...uncheckedHealth(observation),
    ],
    health: healthOf(comparison, new Date()),
    reboot_required: observation.deep?.rebootRequired,
  };
}
