import { compareRefs } from '../../core/git/compare.ts';
import { Git } from '../../core/git/git.ts';
import { reviewChange } from '../../core/review/review.ts';
import { paletteOf } from '../format.ts';
import { reviewReport } from '../review-report.ts';
import type { ExitCode, Shell } from '../shell.ts';

interface Options {
  readonly base: string;
  readonly head?: string;
  readonly allowDestructive?: boolean;
  readonly json?: boolean;
  readonly markdown?: boolean;
}

export async function review(shell: Shell, options: Options): Promise<ExitCode> {
  const trees = await compareRefs(new Git(shell.cwd, shell.env), options.base, options.head);
  const result = await reviewChange({ ...trees, allowDestructive: options.allowDestructive });
  if (options.json) {
    shell.printJson(result);
  } else if (options.markdown) {
    const { reviewMarkdown } = await import('../../core/review/markdown.ts');
    shell.print(reviewMarkdown(result).trimEnd());
  } else {
    shell.print(reviewReport(result, paletteOf(shell)));
  }
  return result.verdict === 'pass' ? 0 : 1;
}
