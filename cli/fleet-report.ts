import type { Colors } from 'picocolors/types.js';
import type { Finding } from '../core/base/findings/finding.ts';
import { count, listOf } from '../core/base/text.ts';
import type { ClusterStatus, ReadStatus } from '../core/drift/fleet.ts';
import { isDrift } from '../core/drift/item.ts';
import type { Freshness } from '../core/proof/freshness.ts';
import type { Convergence } from '../core/runs/convergence.ts';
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
      ...findingLines(findings, palette),
    ],
    [LIMITS],
  ]);
}

function cellsOf(row: FleetRow): string[] {
  const read = 'problem' in row ? undefined : row;
  return [
    row.name,
    read?.version ?? 'unknown',
    row.convergence?.state ?? '-',
    read ? driftCell(read) : 'unknown',
    read ? healthCell(read) : 'unknown',
    row.proof?.state ?? '-',
  ];
}

function driftCell({ verdict, items }: ReadStatus): string {
  const differences = items.filter(isDrift).length;
  const words = { clean: 'none', unknown: 'unknown', drift: count(differences, 'difference') };
  const pending = items.length - differences;
  return words[verdict] + (pending > 0 ? `, ${pending} pending` : '');
}

/** What could not be read may be unhealthy too. */
function healthCell({ health, unknown }: ReadStatus): string {
  if (health.length > 0) return count(health.length, 'problem');
  return unknown.length > 0 ? 'unknown' : 'ok';
}
