import { resolve } from 'node:path';
import * as core from '@actions/core';
import { CadastreError, messageOf } from '../core/base/errors.ts';
import { markdownCode, markdownText } from '../core/base/markdown/escape.ts';
import { printable } from '../core/base/text.ts';
import { encrypterFor } from '../core/converge/backup/age.ts';
import { backUp, describeArchive } from '../core/converge/backup/backup.ts';
import { NO_VOLUME_DATA } from '../core/converge/backup/contents.ts';
import { targetOf } from '../core/converge/target.ts';
import {
  type Checkout,
  findTopologies,
  openCheckout,
  requireValid,
} from '../core/model/repository/select.ts';
import type { TopologyFile } from '../core/model/repository/topology-file.ts';
import { builtInBootstrap } from '../core/model/steps/work.ts';
import type { Job, Verdict } from './job.ts';
import { Outbox } from './records.ts';
import { writeSummary } from './report.ts';
import { log, runUrl, sessionOptions } from './running.ts';

interface Outcome {
  readonly name: string;
  readonly state: 'saved' | 'failed' | 'skipped';
  readonly message: string;
}

/** Only a person with write access can cause these events. */
const EVENTS = ['workflow_dispatch', 'schedule'];

/** The `backup` command. One topology's failure does not cost the others their backup. */
export async function backup(job: Job): Promise<Verdict> {
  const folder = admit(job);
  const checkout = await openCheckout(job.root);
  const named = job.inputs.topology?.match(/[^\s,]+/g) ?? [];
  const entries = findTopologies(checkout, named);
  const outcomes: Outcome[] = [];
  for (const entry of named.length > 0 ? entries : entries.filter(mayBeProd)) {
    const outcome = await backUpOne(job, checkout, entry, folder).catch(
      (error: unknown): Outcome => ({
        name: entry.name,
        state: 'failed',
        message: messageOf(error),
      }),
    );
    announce(outcome);
    outcomes.push(outcome);
  }
  if (outcomes.every(({ state }) => state === 'skipped')) {
    throw new CadastreError(
      'There is no prod topology that Cadastre installs, so nothing was backed up.',
      'Check the working-directory, or delete this workflow.',
    );
  }
  await writeSummary(summaryOf(outcomes));
  return outcomes.some(({ state }) => state === 'failed') ? 'fail' : 'pass';
}

/** Returns the folder for the archives. */
function admit({ event, inputs, root }: Job): string {
  if (!EVENTS.includes(event.name)) {
    throw new CadastreError(
      `A backup reads a cluster's keys, so it never starts on ${event.name}.`,
      'Start it on a schedule, or by workflow_dispatch.',
    );
  }
  if (inputs.dryRun) throw new CadastreError('A backup has no dry run.', 'Leave dry-run out.');
  if (inputs.recipients.length === 0) {
    throw new CadastreError(
      'The input recipients is empty.',
      'Set the variable CADASTRE_BACKUP_RECIPIENTS to one or more age public keys.',
    );
  }
  encrypterFor(inputs.recipients);
  if (inputs.output) return resolve(root, inputs.output);
  throw new CadastreError('The input output is empty.', 'Name a folder for the archives.');
}

/** A file with errors is kept, so that a typo fails the job and does not end its backups unseen. */
function mayBeProd({ example, topology }: TopologyFile): boolean {
  return !example && topology?.target_kind !== 'lima';
}

async function backUpOne(
  job: Job,
  checkout: Checkout,
  entry: TopologyFile,
  folder: string,
): Promise<Outcome> {
  const { name } = entry;
  const { topology, recipients, kubeconfig } = job.inputs;
  const target = targetOf(checkout, requireValid(checkout, entry).topology);
  if (!topology && !builtInBootstrap(target.steps)) {
    return { name, state: 'skipped', message: 'Another installer made it.' };
  }
  const time = new Date().toISOString().replace(/[-:]|\.\d+/g, '');
  const output = resolve(folder, `${name}-${time}.tar.gz.age`);
  const outbox = new Outbox(job, name);
  const options = { ...sessionOptions(job), kubeconfig, records: outbox.folder };
  const { record, archive } = await backUp(target, { output, recipients }, options);
  outbox.put({ ...record, url: runUrl(job) });
  await outbox.send();
  return archive
    ? { name, state: 'saved', message: describeArchive(archive) }
    : { name, state: 'failed', message: record.failure?.message ?? 'It was interrupted.' };
}

function announce({ name, state, message }: Outcome): void {
  const line = `${name} ${state}: ${message}`;
  if (state === 'failed') core.error(printable(line));
  else log([line]);
}

function summaryOf(outcomes: readonly Outcome[]): string {
  const items = outcomes.map(
    ({ name, state, message }) => `- ${markdownCode(name)} ${state}: ${markdownText(message)}`,
  );
  return `## Backups\n\n${items.join('\n')}\n\n${NO_VOLUME_DATA}\n`;
}
