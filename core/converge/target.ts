import { listOf } from '../base/text.ts';
import type { Config } from '../model/config/config.ts';
import type { Repository } from '../model/repository/repository.ts';
import type { Checkout } from '../model/repository/select.ts';
import { stepsOf } from '../model/steps/graph.ts';
import type { Step } from '../model/steps/step.ts';
import { fingerprint } from '../model/topology/fingerprint.ts';
import type { Topology } from '../model/topology/topology.ts';
import { projectBench } from '../systems/lima/bench.ts';
import { standIns } from '../systems/lima/stand-ins.ts';

/** What a run or a preview acts on. */
export interface Target {
  /** The repository, as an absolute path. */
  readonly root: string;
  readonly config: Config;
  /** What the steps' inputs are read from. */
  readonly repository: Repository;
  readonly topology: Topology;
  /** All of its steps, each after what it needs. */
  readonly steps: readonly Step[];
  /** The declared topology's fingerprint, even on a bench. */
  readonly fingerprint: string;
  /** On a bench, the name of the topology that was projected. */
  readonly benchOf?: string;
  /** How it differs from the declared topology, in sentences: what a bench leaves out, for one. */
  readonly omissions: readonly string[];
}

/** The target for a valid topology. With `bench`, it is the topology's projection on Lima. */
export function targetOf(checkout: Checkout, topology: Topology, { bench = false } = {}): Target {
  const { root, config } = checkout;
  const common = { root, config, repository: checkout, fingerprint: fingerprint(topology) };
  if (!bench) {
    return { ...common, topology, steps: stepsOf(topology, config.catalog), omissions: [] };
  }
  const { skipped, dropped, ...projection } = projectBench(topology, config.catalog);
  const omissions = [
    ...skipped.map(({ name, reason }) => `The bench skips ${name}: ${reason}`),
    ...projection.steps
      .filter(({ run, idempotent }) => run && idempotent)
      .map(({ name }) => `The bench cannot tell whether ${name} is idempotent: it runs a script.`),
    ...standIns(topology.network),
    ...(dropped.length > 0 ? [`The bench drops the variables ${listOf(dropped)}.`] : []),
  ];
  return { ...common, ...projection, benchOf: topology.name, omissions };
}
