import { isError, sortFindings } from '../../core/findings/finding.ts';
import { outputsOf } from '../../core/repository/outputs.ts';
import { ownsItsName } from '../../core/repository/regenerate.ts';
import { findTopologies, openCheckout } from '../../core/repository/select.ts';
import { count } from '../../core/text.ts';
import { findingLines, paletteOf, tally } from '../format.ts';
import type { ExitCode, Shell } from '../shell.ts';

export async function validate(
  shell: Shell,
  names: readonly string[],
  { json }: { json?: boolean },
): Promise<ExitCode> {
  const checkout = await openCheckout(shell.cwd);
  const entries = findTopologies(checkout, names);
  const found = [...checkout.findings, ...entries.flatMap((entry) => entry.findings)];
  for (const entry of entries) {
    const hasTemplates = checkout.config.artifacts.some(({ topology }) => topology === entry.name);
    if (entry.topology && hasTemplates && ownsItsName(checkout, entry)) {
      found.push(...(await outputsOf(checkout, entry.topology)).findings);
    }
  }
  const findings = sortFindings(found);
  const valid = !findings.some(isError);
  if (json) {
    shell.printJson({ valid, topologies: entries.map(({ name, file }) => ({ name, file })), findings });
  } else {
    const summary = `${count(entries.length, 'topology', 'topologies')} checked: ${tally(findings)}.`;
    shell.print([...findingLines(findings, paletteOf(shell)), summary].join('\n'));
  }
  return valid ? 0 : 1;
}
