import type { Config } from '../model/config/config.ts';
import type { Topology } from '../model/topology/topology.ts';
import { projectBench } from '../systems/lima/bench.ts';
import { answersTo, scenarioCatalogue, whyNot } from './scenarios/catalogue.ts';
import type { Scenario } from './scenarios/scenario.ts';

/** A scenario that the base requires of every proof, and that the change no longer requires. */
export interface DroppedScenario {
  readonly id: string;
  /** False where the change also deletes it, or gives it needs that the topology does not meet. */
  readonly playable: boolean;
  /** A new proof plays it, but one that was stored before it existed still counts. */
  readonly optional: boolean;
}

/**
 * The scenarios that a change's proof must still play, so that a change cannot weaken its own
 * proof. `topology` is the changed one.
 */
export function droppedScenarios(
  base: Config,
  head: Config,
  topology: Topology,
): DroppedScenario[] {
  const bench = projectBench(topology, head.catalog).topology;
  const applying = (config: Config, words: readonly string[]): Scenario[] =>
    scenarioCatalogue(config).filter(
      (scenario) => words.some((word) => answersTo(scenario, word)) && !whyNot(scenario, bench),
    );
  const kept = applying(head, head.proof.scenarios).map(({ id }) => id);
  const available = applying(head, ['all']).map(({ id }) => id);
  const named = base.proof.scenarios.map((word) => word.toLowerCase());
  return applying(base, base.proof.scenarios)
    .filter(({ id }) => !kept.includes(id))
    .map(({ id, addedLater = false }) => {
      const playable = available.includes(id);
      return { id, playable, optional: addedLater && playable && !named.includes(id) };
    });
}
