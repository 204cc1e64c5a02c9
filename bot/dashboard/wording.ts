import { firstLines, markdownCellCode, markdownText } from '../../core/base/markdown/escape.ts';
import { driftAtAGlance, healthAtAGlance } from '../../core/drift/glance.ts';
import { outcomeLine, topologyItem } from '../../core/drift/proposals/summary.ts';
import { describeFreshness } from '../../core/proof/freshness.ts';
import { describeStanding } from '../../core/runs/wording.ts';
import { valueIn } from '../../core/systems/kubernetes/observation.ts';
import type { Overview, Row } from './overview.ts';

const COLUMNS = ['Topology', 'Version', 'Installs', 'Drift', 'Health', 'Proof', 'Proposals'];
/** Together, these keep a body within GitHub's 65,536 characters. */
const MOST_TABLE_CHARACTERS = 40_000;
const MOST_NOTE_CHARACTERS = 20_000;

/** It gives the day and not the time, so that a pass which finds nothing new writes nothing. */
export function dashboardText(overview: Overview): string {
  return [
    overviewText(overview),
    'I rewrite this issue when something changes, and once a day. If its date is older, I have stopped. ' +
      'Comment `/cadastre status` to make me look now.',
  ].join('\n\n');
}

export function overviewText({ rows, time }: Overview): string {
  const table = [COLUMNS, COLUMNS.map(() => '---'), ...rows.map(cellsOf)];
  const day = time.toISOString().slice(0, 'YYYY-MM-DD'.length);
  return [
    within(
      MOST_TABLE_CHARACTERS,
      table.map((cells) => `| ${cells.join(' | ')} |`),
    ),
    within(MOST_NOTE_CHARACTERS, rows.flatMap(notesOf)),
    `This is how it looked on ${day} (UTC). The hosts were not looked at.`,
  ].join('\n\n');
}

function within(characters: number, lines: readonly string[]): string {
  const whole = lines.join('\n');
  const shown = firstLines(whole, characters);
  return shown === whole
    ? whole
    : `${shown}\n\nThe rest does not fit. Run \`cadastre status --all\`.`;
}

function cellsOf({ name, outcome, convergence, proof }: Row): string[] {
  const read = outcome && 'survey' in outcome ? outcome : undefined;
  const seen = read?.survey.state === 'seen' ? read.survey : undefined;
  const unseen = outcome ? 'unknown' : 'not watched';
  const proposals = read?.open.filter(({ marker }) => marker.branch);
  return [
    markdownCellCode(name),
    markdownText((seen && valueIn(seen.observation.version)) ?? unseen),
    convergence?.state ?? 'never converged',
    seen ? driftAtAGlance(seen) : unseen,
    seen ? healthAtAGlance(seen) : unseen,
    // Proofs that are too old to count were not read, so "never" would claim too much.
    proof.state === 'never' ? 'not proven' : proof.state,
    proposals ? proposals.map(({ number }) => `#${number}`).join(' ') || 'none' : unseen,
  ];
}

function notesOf({ name, outcome, convergence, proof }: Row): string[] {
  const details = [
    convergence &&
      `Installs: ${'problem' in convergence ? convergence.problem : describeStanding(convergence)}`,
    proof.state === 'unknown' && `Proof: ${proof.problem}`,
    proof.state !== 'unknown' && proof.state !== 'never' && `Proof: ${describeFreshness(proof)}.`,
  ];
  return [
    outcome ? outcomeLine(outcome) : `${topologyItem(name)} I have no kubeconfig for it.`,
    ...details.flatMap((detail) => (detail ? [`  - ${markdownText(detail)}`] : [])),
  ];
}
