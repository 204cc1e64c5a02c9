import type { Colors } from 'picocolors/types.js';
import type { Finding } from '../core/base/findings/finding.ts';
import { listOf } from '../core/base/text.ts';
import type { ClusterStatus } from '../core/drift/fleet.ts';
import { driftAtAGlance, healthAtAGlance } from '../core/drift/glance.ts';
import { describeFreshness, type Freshness } from '../core/proof/freshness.ts';
import type { Convergence } from '../core/runs/convergence.ts';
import { reservationsOf } from '../core/runs/wording.ts';
import { findingLines, paragraphs, sectionLines, tableLines } from './format.ts';

type FleetRow = ClusterStatus & { readonly convergence?: Convergence; readonly proof?: Freshness };

const MOST_SUBJECTS = 3;
const LIMITS = 'The hosts were not looked at. For details, run "cadastre status NAME".';

/** One line for each topology, and under the table what its cells leave out. */
export function fleetReport(
  rows: readonly FleetRow[],
  findings: readonly Finding[],
  palette: Colors,
): string {
  const notes = (part: 'unknown' | 'unwatched'): string[] =>
    rows.flatMap((row) => {
      if ('problem' in row) return part === 'unknown' ? [`${row.name}: ${row.problem}`] : [];
      const subjects = row[part].map(({ subject }) => subject);
      return subjects.length > 0 ? [`${row.name}: ${listOf(subjects, 'and', MOST_SUBJECTS)}`] : [];
    });
  return paragraphs([
    tableLines([['TOPOLOGY', 'VERSION', 'RUNS', 'DRIFT', 'HEALTH', 'PROOF'], ...rows.map(cellsOf)]),
    [
      ...sectionLines('Unknown:', notes('unknown'), palette),
      ...sectionLines('Not watched:', notes('unwatched'), palette),
      ...sectionLines('Reservations:', rows.flatMap(reservationLines), palette),
      ...findingLines(findings, palette),
    ],
    [LIMITS],
  ]);
}

function reservationLines({ name, convergence, proof }: FleetRow): string[] {
  const sentences = [
    ...(convergence ? reservationsOf(convergence) : []),
    ...(proof?.failed ? [`${describeFreshness(proof)}.`] : []),
  ];
  return sentences.map((sentence) => `${name}: ${sentence}`);
}

function cellsOf(row: FleetRow): string[] {
  const read = 'problem' in row ? undefined : row;
  return [
    row.name,
    read?.version ?? 'unknown',
    row.convergence?.state ?? '-',
    read ? driftAtAGlance(read) : 'unknown',
    read ? healthAtAGlance(read) : 'unknown',
    row.proof?.state ?? '-',
  ];
}
