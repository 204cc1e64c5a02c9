import { resolve } from 'node:path';
import { CadastreError } from '../../core/base/errors.ts';
import { statIfAny } from '../../core/base/files/disk.ts';
import { backUp, describeArchive } from '../../core/converge/backup/backup.ts';
import { NO_VOLUME_DATA } from '../../core/converge/backup/contents.ts';
import type { Target } from '../../core/converge/target.ts';
import { mayReplace, outputFile } from '../output-file.ts';
import { report } from '../perform.ts';
import { withProgress } from '../progress.ts';
import type { ExitCode, Shell } from '../shell.ts';
import { openTarget, type TargetOptions } from '../target.ts';

interface BackupFlags extends TargetOptions {
  readonly output: string;
  readonly recipient: readonly string[];
  readonly yes?: boolean;
}

const ANOTHER = 'Give -o a new file, such as prod.tar.gz.age';

export async function backup(
  shell: Shell,
  name: string | undefined,
  options: BackupFlags,
): Promise<ExitCode> {
  const target = await openTarget(shell, name, options, 'reads');
  const output = await archivePath(shell, target, options);
  const request = { output, recipients: options.recipient };
  const { archive, ...result } = await withProgress(shell, (run) =>
    backUp(target, request, { ...run, env: shell.env, kubeconfig: options.kubeconfig }),
  );
  return report(shell, result, options, async () => ({
    lines: archive && [describeArchive(archive), NO_VOLUME_DATA],
    json: { archive },
  }));
}

async function archivePath(
  shell: Shell,
  { repository }: Target,
  { output, yes }: BackupFlags,
): Promise<string> {
  const path = resolve(shell.cwd, output);
  if (!outputFile(shell, output, repository.topologyPaths) || statIfAny(path)?.isFile() === false) {
    throw new CadastreError(`${output} is not a file.`, `${ANOTHER}.`);
  }
  if (await mayReplace(shell, output, yes, `${ANOTHER}, or pass --yes to replace it.`)) return path;
  throw new CadastreError('Declined.', 'Nothing was changed.');
}
