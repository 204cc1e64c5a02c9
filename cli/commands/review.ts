import { setFlagsFromString } from 'node:v8';
import { compareRefs } from '../../core/base/git/compare.ts';
import { Git } from '../../core/base/git/git.ts';
import { reviewWithProofs } from '../../core/proof/review-change.ts';
import { paletteOf } from '../format.ts';
import { readRuns } from '../history.ts';
import { reviewReport } from '../review-report.ts';
import type { ExitCode, Shell } from '../shell.ts';

interface ReviewFlags {
  readonly base: string;
  readonly head?: string;
  readonly allowDestructive?: boolean;
  readonly offline?: boolean;
  readonly json?: boolean;
  readonly markdown?: boolean;
}

export async function review(shell: Shell, options: ReviewFlags): Promise<ExitCode> {
  // A review of a large fleet ends before the compiler's inlining repays the time that it takes.
  setFlagsFromString('--no-turbo-inlining');
  const trees = await compareRefs(new Git(shell.cwd, shell.env), options.base, options.head);
  const result = await reviewWithProofs(
    {
      ...trees,
      allowDestructive: options.allowDestructive,
      offline: options.offline,
      env: shell.env,
    },
    (base) => readRuns(shell, base),
  );
  if (options.json) {
    shell.printJson(result);
  } else if (options.markdown) {
    const { proofNotes } = await import('../../core/proof/notes.ts');
    const { reviewMarkdown } = await import('../../core/review/markdown.ts');
    shell.print(reviewMarkdown(result, { topologyNotes: proofNotes(result.proofs) }).trimEnd());
  } else {
    shell.print(reviewReport(result, paletteOf(shell)));
  }
  return result.verdict === 'pass' ? 0 : 1;
}
