import { foldLineEnds, printable } from '../../core/base/text.ts';
import { adviseOn } from '../../core/proof/metrics/advice.ts';
import { adviceReport } from '../advice-report.ts';
import { openTopology } from '../checkout.ts';
import { coloredDiff, paletteOf } from '../format.ts';
import { readRevision, readRuns } from '../history.ts';
import type { ExitCode, Shell } from '../shell.ts';

export async function advise(
  shell: Shell,
  name: string | undefined,
  { json }: { json?: boolean },
): Promise<ExitCode> {
  const { checkout, entry } = await openTopology(shell, name, 'reads');
  const [runs, revision] = await Promise.all([
    readRuns(shell, checkout),
    readRevision(shell, checkout, entry.topology),
  ]);
  const advice = adviseOn(entry, checkout.config, runs, revision);
  if (json) {
    shell.printJson({ name: entry.name, file: entry.file, ...advice });
    return 0;
  }
  shell.print(printable(adviceReport(entry.name, advice)));
  if (advice.diff) {
    shell.print(`\n${coloredDiff(foldLineEnds(advice.diff).replace(/\n$/, ''), paletteOf(shell))}`);
  }
  return 0;
}
