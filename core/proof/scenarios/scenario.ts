import type { ScriptScenario } from '../../model/config/config.ts';
import type { StepCatalog } from '../../model/steps/catalog.ts';
import type { Topology } from '../../model/topology/topology.ts';
import type { Stage } from './stage.ts';

export type ScenarioType = ScriptScenario['type'];

/** One thing that a cluster should be seen to do. */
export interface Scenario {
  readonly id: string;
  readonly type: ScenarioType;
  readonly description: string;
  /** Like chaos, it is refused on a prod target. */
  readonly offensive?: boolean;
  /** Neither its type nor `all` chooses it. */
  readonly onlyById?: boolean;
  /**
   * The first release did not have it. So that what passed then still does, a type or `all` passes
   * over it where it does not apply, and asks no stored proof to have played it.
   */
  readonly addedLater?: boolean;
  /** The path of a repository's script. */
  readonly script?: string;
  readonly timeoutMs?: number;
  /** Why it does not apply to a topology, if it does not. */
  skipReason?(topology: Topology): string | undefined;
  /** Returns what was seen. To fail or skip, it calls `fail` or `skip`. */
  play(stage: Stage): Promise<string>;
}

/** A scenario that applies or not by what cadastre.yaml makes of the steps. */
export interface StepScenario extends Omit<Scenario, 'skipReason'> {
  skipReason?(topology: Topology, catalog: StepCatalog): string | undefined;
}
