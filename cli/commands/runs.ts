import { CadastreError } from '../../core/base/errors.ts';
import { printable, quote } from '../../core/base/text.ts';
import { describeRequest, duration } from '../../core/converge/narration.ts';
import { type Checkout, findTopology, openCheckout } from '../../core/model/repository/select.ts';
import { namesOf } from '../../core/model/topology/nodes.ts';
import type { Topology } from '../../core/model/topology/topology.ts';
import {
  checkedTopologies,
  describeFreshness,
  type Freshness,
  failsCheck,
  watchedTopologies,
} from '../../core/proof/freshness.ts';
import type { ListedRun } from '../../core/runs/convergence.ts';
import type { History, RunRecord } from '../../core/runs/record.ts';
import { describeConvergence } from '../../core/runs/wording.ts';
import { paragraphs, tableLines } from '../format.ts';
import {
  markRunning,
  readConvergence,
  readFreshness,
  readRecords,
  runsOfTopology,
} from '../history.ts';
import { runLines } from '../run-report.ts';
import type { ExitCode, Shell } from '../shell.ts';

interface RunsFlags {
  readonly last?: number;
  readonly id?: string;
  readonly check?: boolean;
  readonly json?: boolean;
}

export async function runs(
  shell: Shell,
  name: string | undefined,
  options: RunsFlags,
): Promise<ExitCode> {
  const { last, id, check, json } = options;
  const checkout = await openCheckout(shell.cwd);
  const records = await readRecords(shell, checkout);
  const all = records.runs;
  const chosen = markRunning(shell, runsOfTopology(checkout, all, name))
    .filter((run) => id === undefined || run.id === id)
    .slice(last ? -last : 0);
  if (id !== undefined) return showOne(shell, id, chosen, records, options);

  const topologies = check
    ? checkedTopologies(checkout, name)
    : shownTopologies(checkout, name, chosen);
  // A topology that is broken or gone from the checkout may still have a cluster.
  const recorded = runsOfTopology(checkout, all, name).map(({ topology }) => topology);
  const names = new Set([...namesOf(topologies), ...recorded]);
  const [freshness, states] = await Promise.all([
    readFreshness(shell, checkout, topologies, all),
    readConvergence(shell, checkout, [...names], records),
  ]);
  const convergence = states.filter(
    ({ topology, state }) => state !== 'undone' || checkout.topologies.has(topology),
  );
  if (json) {
    shell.printJson({ runs: chosen, freshness, convergence });
  } else {
    // A repository that has never run a bench is not told that nothing is proven.
    const proofs =
      check || all.some(({ target_kind }) => target_kind === 'lima')
        ? freshness.map(freshnessLine)
        : [];
    const blocks = check
      ? [proofs]
      : [table(chosen, records), proofs, convergence.map(describeConvergence)];
    shell.print(printable(paragraphs(blocks)));
  }
  return check && freshness.some(failsCheck) ? 1 : 0;
}

function showOne(
  shell: Shell,
  id: string,
  found: readonly ListedRun[],
  { unread }: History,
  { json }: RunsFlags,
): ExitCode {
  if (found.length === 0) {
    throw unread?.includes(id)
      ? new CadastreError(`The record of ${id} cannot be read.`, 'Follow the warning above.')
      : new CadastreError(`There is no run ${quote(id)}.`, 'Run "cadastre runs" to list them.');
  }
  if (json) shell.printJson({ runs: found });
  else shell.print(printable(found.flatMap(runLines).join('\n')));
  return 0;
}

function shownTopologies(
  checkout: Checkout,
  name: string | undefined,
  found: readonly RunRecord[],
): Topology[] {
  if (name === undefined) {
    return watchedTopologies(checkout).flatMap(({ topology }) => topology ?? []);
  }
  const last = found.at(-1);
  const entry =
    checkout.topologies.get(name) ??
    (last ? checkout.topologies.get(last.bench_of ?? last.topology) : findTopology(checkout, name));
  return entry?.topology ? [entry.topology] : [];
}

function freshnessLine(freshness: Freshness): string {
  const leniency = freshness.blocking || freshness.state === 'proven' ? '' : ' (not blocking)';
  return `${freshness.topology}: ${describeFreshness(freshness)}${leniency}.`;
}

function table(all: readonly ListedRun[], { problems }: History): string[] {
  if (all.length === 0) {
    return [
      problems.length > 0 ? 'No run is among the records that can be read.' : 'No run is recorded.',
    ];
  }
  const rows = all.map((run) => [
    run.id,
    run.topology,
    describeRequest(run),
    run.running ? 'running' : `${run.status}${run.failure ? ` at ${run.failure.step}` : ''}`,
    run.seconds === undefined ? '' : duration(run.seconds),
    `${run.commit?.slice(0, 7) ?? ''}${run.dirty ? '-dirty' : ''}`,
  ]);
  return tableLines([['RUN', 'TOPOLOGY', 'ASKED', 'STATUS', 'TOOK', 'COMMIT'], ...rows]);
}
