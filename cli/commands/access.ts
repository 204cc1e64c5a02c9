import { printable } from '../../core/base/text.ts';
import { readAccess } from '../../core/converge/access/access.ts';
import { accessParagraphs } from '../access-report.ts';
import { paragraphs } from '../format.ts';
import { readOnly } from '../interrupt.ts';
import { showNotices } from '../progress.ts';
import type { ExitCode, Shell } from '../shell.ts';
import { openTarget, type TargetOptions, targetArguments } from '../target.ts';

interface AccessOptions extends TargetOptions {
  readonly showPasswords?: boolean;
}

export async function access(
  shell: Shell,
  name: string | undefined,
  options: AccessOptions,
): Promise<ExitCode> {
  const target = await openTarget(shell, name, options, 'reads');
  const session = { env: shell.env, kubeconfig: options.kubeconfig, onEvent: showNotices(shell) };
  const report = await readOnly(shell, (signal) =>
    readAccess(target, { passwords: options.showPasswords }, { ...session, signal }),
  );
  if (options.json) shell.printJson({ name: target.topology.name, ...report });
  else shell.print(printable(paragraphs(accessParagraphs(report, targetArguments(target)))));
  return report.services.some(({ login }) => login?.problem) ? 1 : 0;
}
