import type { Colors } from 'picocolors/types.js';
import { count, listOf, printable } from '../../core/base/text.ts';
import { type Drift, verdictOf } from '../../core/drift/compare.ts';
import {
  type LayerRow,
  type NodeRow,
  type SideBySide,
  sideBySide,
} from '../../core/drift/side-by-side.ts';
import { snapshotLines } from '../../core/drift/snapshots.ts';
import type { StepCatalog } from '../../core/model/steps/catalog.ts';
import { stepsOf } from '../../core/model/steps/graph.ts';
import type { Topology } from '../../core/model/topology/topology.ts';
import { describeConvergence } from '../../core/runs/wording.ts';
import { openTopology } from '../checkout.ts';
import { badNews, driftLines, inspect, VERDICT_EXIT_CODES } from '../drift.ts';
import { paletteOf, paragraphs, tableLines } from '../format.ts';
import { readConvergence } from '../history.ts';
import type { ExitCode, Shell } from '../shell.ts';

interface StatusFlags {
  readonly kubeconfig?: string;
  readonly json?: boolean;
  readonly health?: boolean;
  readonly deep?: boolean;
}

const MOST_NODE_ROWS = 50;
const MOST_UNWATCHED = 3;
const LAYER_STATES: Partial<Record<LayerRow['state'], string>> = {
  present: 'not ready',
  unseen: 'has no signal',
};

export async function status(
  shell: Shell,
  name: string | undefined,
  { kubeconfig, json, health, deep = false }: StatusFlags,
): Promise<ExitCode> {
  const { checkout, entry } = await openTopology(shell, name, 'reads');
  const { server, observation, records, ...drift } = await inspect(
    shell,
    checkout,
    entry,
    kubeconfig,
    { deep },
  );
  const rows = sideBySide(entry.topology, observation);
  const verdict = verdictOf(drift);
  const exitCode = health && drift.health.length > 0 ? 1 : VERDICT_EXIT_CODES[verdict];
  const [convergence] = await readConvergence(shell, checkout, [entry.name], records);
  if (json) {
    shell.printJson({
      name: entry.name,
      file: entry.file,
      server,
      verdict,
      deep,
      convergence,
      etcd_snapshots: observation.deep?.snapshots,
      ...drift,
      ...rows,
    });
    return exitCode;
  }
  const palette = paletteOf(shell);
  const title = palette.bold(printable(`${entry.name} (${entry.file}) at ${server}`));
  const converged = convergence ? [printable(describeConvergence(convergence))] : [];
  const skippedHosts = !deep && hasDeepChecks(entry.topology, checkout.config.catalog);
  const blocks = [
    [title],
    table(rows),
    driftLines(drift, palette),
    snapshotLines(observation.deep?.snapshots ?? []).map(printable),
    [...converged, conclusion(drift, skippedHosts, palette)],
  ];
  shell.print(paragraphs(blocks));
  return exitCode;
}

/** The last line. It gives good news only if all is well, and then names what was not looked at. */
function conclusion(drift: Drift, skippedHosts: boolean, palette: Colors): string {
  const sentences = badNews(drift, palette, 'Drift');
  if (sentences.length > 0) return sentences.join(' ');
  const subjects = drift.unwatched.map(({ subject }) => subject);
  const skipped = printable(listOf(subjects, 'and', MOST_UNWATCHED));
  const hosts = skippedHosts ? ' The hosts were not looked at: add --deep.' : '';
  return skipped
    ? palette.yellow(`No drift in what was looked at. Not watched: ${skipped}.${hosts}`)
    : `${palette.green('No drift.')}${hosts}`;
}

/** Whether --deep would look at more. */
function hasDeepChecks(topology: Topology, catalog: StepCatalog): boolean {
  return stepsOf(topology, catalog).some(
    ({ kind, read }) => read || kind === 'bootstrap' || kind === 'hardening',
  );
}

function table({ nodes, layers, settings }: SideBySide): string[] {
  const noteworthy =
    nodes.length > MOST_NODE_ROWS ? nodes.filter((node) => !isAsDeclared(node)) : nodes;
  const shown = noteworthy.slice(0, MOST_NODE_ROWS);
  const others = nodes.length - shown.length;
  return tableLines([
    ['', 'DECLARED', 'REAL'],
    ...shown.map(nodeCells),
    ...(others > 0
      ? [[count(others, 'other node'), '', shown.length < noteworthy.length ? '' : 'as declared']]
      : []),
    ...layers.map(layerCells),
    ...settings.map(({ name, declared, real }) => [name, declared ?? '-', real ?? 'unknown']),
  ]);
}

function isAsDeclared({ declared, real, state, retiring }: NodeRow): boolean {
  return (
    state === 'ready' &&
    !retiring &&
    declared?.filter((role) => role !== 'storage').join() === real?.join()
  );
}

function nodeCells({ name, declared, retiring, state, real }: NodeRow): string[] {
  const found = real ? real.join(', ') + (state === 'ready' ? '' : ' (not Ready)') : state;
  return [`node ${name}`, retiring ? 'retiring' : (declared?.join(', ') ?? '-'), found];
}

function layerCells({ name, declared, state, reason }: LayerRow): string[] {
  const detail = state === 'present' || state === 'partial' ? ` (${reason})` : '';
  return [`layer ${name}`, declared ? 'yes' : '-', (LAYER_STATES[state] ?? state) + detail];
}
