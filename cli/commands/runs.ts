import { isLocked } from '../../core/converge/lock.ts';
import { describeRequest, duration } from '../../core/converge/narration.ts';
import { CadastreError } from '../../core/errors.ts';
import type { RunRecord } from '../../core/history/record.ts';
import { readHistory } from '../../core/history/store.ts';
import { cadastreHome } from '../../core/home.ts';
import { type Checkout, findTopology, openCheckout } from '../../core/repository/select.ts';
import { printable, quote } from '../../core/text.ts';
import { tableLines } from '../format.ts';
import { runLines } from '../run-report.ts';
import type { ExitCode, Shell } from '../shell.ts';

interface Options {
  readonly last?: number;
  readonly id?: string;
  readonly json?: boolean;
}

type Listed = RunRecord & { readonly running?: true };

export async function runs(shell: Shell, name: string | undefined, { last, id, json }: Options): Promise<ExitCode> {
  const checkout = await openCheckout(shell.cwd);
  const history = await readHistory(checkout.files, checkout.config);
  for (const problem of history.problems) shell.note(printable(`warning: ${problem}`));
  const chosen = markRunning(shell, ofTopology(checkout, history.runs, name))
    .filter((run) => id === undefined || run.id === id)
    .slice(last ? -last : 0);
  if (id !== undefined && chosen.length === 0) {
    throw new CadastreError(`There is no run ${quote(id)}.`, 'Run "cadastre runs" to list them.');
  }
  if (json) shell.printJson({ runs: chosen });
  else shell.print(printable((id === undefined ? table(chosen) : chosen.flatMap(runLines)).join('\n')));
  return 0;
}

/** A history outlives its topologies, so a name in it is enough. */
function ofTopology(checkout: Checkout, all: readonly RunRecord[], asked: string | undefined): readonly RunRecord[] {
  if (asked === undefined) return all;
  const named = (name: string): RunRecord[] => all.filter((run) => run.topology === name || run.bench_of === name);
  return named(asked).length > 0 ? named(asked) : named(findTopology(checkout, asked).name);
}

/** A record looks the same while its run lasts and after it was killed. The lock tells which. */
function markRunning(shell: Shell, all: readonly RunRecord[]): Listed[] {
  const latest = new Map(all.map((run) => [run.topology, run]));
  const isRunning = (run: RunRecord): boolean =>
    !run.finished && latest.get(run.topology) === run && isLocked(cadastreHome(shell.env), run.topology);
  return all.map((run) => (isRunning(run) ? { ...run, running: true } : run));
}

function table(all: readonly Listed[]): string[] {
  if (all.length === 0) return ['No run is recorded.'];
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
