import { duration } from '../converge/narration.ts';
import { markdownCode, markdownText } from '../review/escape.ts';
import { describeFreshness } from './freshness.ts';
import type { ReviewedProof } from './review.ts';

const ICONS = { proven: '✅', stale: '⏳', never: '⚪' } as const;

/** The `topologyNotes` of `reviewMarkdown`. */
export function proofNotes(proofs: readonly ReviewedProof[]): Map<string, string> {
  return new Map(
    proofs.map((proof) => {
      const run = proof.run ? ` (${markdownCode(proof.run)})` : '';
      const times = proof.steps.map(({ name, seconds }) => `${markdownCode(name)} ${duration(seconds)}`).join(', ');
      const state = `**Bench proof:** ${ICONS[proof.state]} ${markdownText(describeFreshness(proof))}${run}.`;
      return [proof.topology, times ? `${state} Its steps last took: ${times}.` : state];
    }),
  );
}
