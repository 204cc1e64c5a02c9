import type { Colors } from 'picocolors/types.js';
import { count } from '../core/base/text.ts';
import type { Drift } from '../core/drift/compare.ts';
import type { HostReading, SiteReading } from '../core/drift/comparison.ts';
import { findDrift } from '../core/drift/find.ts';
import { type FileHistory, gitHistory } from '../core/drift/history.ts';
import { type DriftItem, isDrift } from '../core/drift/item.ts';
import type { UnknownPart } from '../core/drift/kinds/kind.ts';
import { readCluster } from '../core/drift/reading.ts';
import type { Checkout, ValidTopologyFile } from '../core/model/repository/select.ts';
import { standingRun } from '../core/runs/convergence.ts';
import type { History } from '../core/runs/record.ts';
import { openCluster } from '../core/systems/kubernetes/identity.ts';
import { sectionLines } from './format.ts';
import { readRecords } from './history.ts';
import { interruptible } from './interrupt.ts';
import type { Shell } from './shell.ts';

const SHALLOW =
  'This clone is shallow, so a pending change may show as drift. Run "git fetch --unshallow".';

export const VERDICT_EXIT_CODES = { clean: 0, drift: 1, unknown: 2 } as const;

export interface Inspection extends Drift {
  readonly server: string;
  readonly observation: SiteReading;
  readonly records: History;
}

/** Reads a topology's own cluster and compares the two: what `status` and `refresh` share. */
export async function inspect(
  shell: Shell,
  checkout: Checkout,
  entry: ValidTopologyFile,
  kubeconfig: string | undefined,
  { deep = false } = {},
): Promise<Inspection> {
  const { topology } = entry;
  const cluster = await openCluster(topology, {
    option: kubeconfig,
    cwd: shell.cwd,
    env: shell.env,
  });
  // Read the runs before the cluster. Otherwise, what a run installs in between would look as if it
  // had been removed.
  const records = await readRecords(shell, checkout);
  const observation = {
    ...(await readCluster(cluster, topology, checkout.config.catalog)),
    deep: deep ? await readHosts(shell, checkout, entry, kubeconfig) : undefined,
  };
  const history = historyOf(shell, checkout);
  const drift = await findDrift(
    checkout,
    entry,
    observation,
    history,
    standingRun(records.runs, entry.name),
  );
  return { server: cluster.server, observation, records, ...drift };
}

/** The checkout's history. A shallow one is noted once, however many files are asked for. */
export function historyOf(shell: Shell, { root }: Checkout): FileHistory {
  let noted = false;
  return gitHistory(root, shell.env, () => {
    if (!noted) shell.note(SHALLOW);
    noted = true;
  });
}

async function readHosts(
  shell: Shell,
  checkout: Checkout,
  { topology }: ValidTopologyFile,
  kubeconfig: string | undefined,
): Promise<HostReading> {
  // A plain `status` should not pay for loading all that runs playbooks.
  const { readDeep } = await import('../core/converge/deep.ts');
  const { targetOf } = await import('../core/converge/target.ts');
  return interruptible(shell, (signal) =>
    readDeep(targetOf(checkout, topology), { env: shell.env, kubeconfig, signal }),
  );
}

/** Each difference and each unknown, under headings that say what is done about them. */
export function driftLines(
  { items, unknown, unwatched, health, reboot_required = [] }: Drift,
  palette: Colors,
  { prune = false } = {},
): string[] {
  const messages = (action: DriftItem['action']): string[] =>
    items.filter((item) => item.action === action).map(({ message }) => message);
  const section = (heading: string, lines: readonly string[]): string[] =>
    sectionLines(heading, lines, palette);
  return [
    ...section('A refresh brings in:', messages('propose')),
    ...section(
      prune ? 'A refresh removes:' : 'A refresh removes, only with --prune:',
      messages('prune'),
    ),
    ...section('Only reported:', messages('report')),
    ...section('Pending, and no drift:', messages('pending')),
    ...section(
      'Not healthy:',
      health.map(({ message }) => message),
    ),
    ...section('These hosts ask for a reboot:', reboot_required),
    ...section('Unknown:', unknown.map(describePart)),
    ...section('Not watched:', unwatched.map(describePart)),
  ];
}

/** The sentences that keep a last line from reassuring. `label` introduces the differences. */
export function badNews(
  { items, unknown, health }: Drift,
  palette: Colors,
  label: 'Drift' | 'Still drift',
): string[] {
  const differences = items.filter(isDrift).length;
  return [
    differences > 0 && palette.yellow(`${label}: ${count(differences, 'difference')}.`),
    health.length > 0 && palette.red(`Not healthy: ${count(health.length, 'problem')}.`),
    unknown.length > 0 &&
      palette.red('Part of the cluster could not be read, so drift is unknown.'),
  ].filter((sentence) => sentence !== false);
}

function describePart({ subject, reason }: UnknownPart): string {
  return `${subject}: ${reason}`;
}
