import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CadastreError } from '../../base/errors.ts';
import { inScratch } from '../../base/files/scratch.ts';
import { generateKey } from '../backup/age.ts';
import { openArchive } from '../backup/archive.ts';
import { backUp } from '../backup/backup.ts';
import { type Operation, operate, playBuiltIn } from '../operation.ts';
import type { RunResult } from '../procedure.ts';
import type { SessionOptions } from '../session.ts';
import type { Target } from '../target.ts';
import { restore } from './restore.ts';

const LOSS: Operation = {
  command: 'restore',
  steps: ['wipe'],
  needsCluster: true,
  prepare: async (run) => async (step) => {
    await run.lock.suspend(() => playBuiltIn(run, step, 'lose-control-plane'));
    return undefined;
  },
};

/**
 * Backs a bench up, wipes its control nodes and restores it. `afterBackup` does what the restore is
 * to undo. Neither the archive nor the runs' records are kept.
 */
export function drill(
  bench: Target,
  given: SessionOptions,
  afterBackup: () => Promise<unknown>,
): Promise<void> {
  return inScratch('drill', async (folder) => {
    const options = { ...given, records: folder };
    const output = join(folder, 'bench.tar.gz.age');
    const { identity, recipient } = await generateKey();
    requirePassed('backup', await backUp(bench, { output, recipients: [recipient] }, options));
    const archive = await openArchive(readFileSync(output), [identity], 'The archive');
    await afterBackup();
    requirePassed('wipe', await operate(bench, LOSS, options));
    requirePassed('restore', await restore(bench, archive, options));
  });
}

function requirePassed(part: string, { record, log }: RunResult): void {
  if (record.status === 'passed') return;
  const reason = record.failure?.message ?? 'It was interrupted.';
  throw new CadastreError(`The ${part} did not pass: ${reason}`, `See ${log}.`);
}
