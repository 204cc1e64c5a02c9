// A failed install keeps one issue open for its topology, until a whole one passes.
import * as z from 'zod/mini';
import { CadastreError } from '../../core/base/errors.ts';
import { firstLines, markdownCode, markdownFence } from '../../core/base/markdown/escape.ts';
import { runMarkdown } from '../../core/proof/run-markdown.ts';
import { isConvergence, type RunRecord } from '../../core/runs/record.ts';
import { ranExactly, revisionOf } from '../../core/runs/revision.ts';
import { lacksPermission } from '../../core/systems/github/api.ts';
import {
  closeIssue,
  ensureIssue,
  openIssues,
  type StickyIssue,
} from '../../core/systems/github/sticky-issue.ts';
import type { Job } from '../job.ts';
import { orWarn } from '../report.ts';
import { runUrl } from '../running.ts';
import { eventBranch, openDefaultBranch } from './default-branch.ts';

const REPORT_LIMIT = 50_000;
const LONGEST_REFUSAL = 2000;

const FromBot = z.object({ sender: z.object({ type: z.literal('Bot') }) });

/** Like a comment, the issue leaves out what Ansible and the cluster said. */
export async function trackRun(job: Job, record: RunRecord): Promise<void> {
  const report = firstLines(runMarkdown(record, { withFailure: false }), REPORT_LIMIT);
  if (record.status !== 'passed') await keepOpen(job, record.topology, report);
  else if (isConvergence(record)) await close(job, record, report);
}

/** For an install that left no report. */
export async function trackStop(job: Job, name: string): Promise<void> {
  await keepOpen(job, name, `The install of ${markdownCode(name)} stopped early.${logLink(job)}\n`);
}

/** Only an install that no person started gets an issue, since nobody is watching it. */
export async function trackRefusal(job: Job, name: string, error: unknown): Promise<void> {
  if (!(await orWarn('No issue tracks this', () => isUnattended(job, name)))) return;
  if (!(error instanceof CadastreError)) return trackStop(job, name);
  const reason = markdownFence(error.message.slice(0, LONGEST_REFUSAL), 'text');
  const opening = `The install of ${markdownCode(name)} was refused.${logLink(job)}`;
  await keepOpen(job, name, `${opening}\n\n${reason}\n`);
}

/**
 * Whether `on_merge` may have started this install. One that a later merge has overtaken does not
 * count, since that merge starts its own.
 */
async function isUnattended(job: Job, name: string): Promise<boolean> {
  const { event, inputs, checkout } = job;
  if (event.name !== 'workflow_dispatch' || inputs.dryRun) return false;
  if (!FromBot.safeParse(event.payload).success) return false;
  const { commit, repository } = await openDefaultBranch(job);
  if (commit !== (await checkout.head())) return false;
  return repository.config.installs.get(name)?.onMerge ?? false;
}

async function keepOpen(job: Job, name: string, report: string): Promise<void> {
  const title = `The install of ${name}${job.folder && ` in ${job.folder}`} did not pass`;
  const text = `${report}\nThis issue closes when a whole install of ${markdownCode(name)} from the default branch passes.`;
  await orWarn('No issue tracks this failure, which needs the permission "issues: write"', () =>
    ensureIssue(stickyOf(job, name), title, text),
  );
}

async function close(job: Job, record: RunRecord, report: string): Promise<void> {
  await orWarn('The issue of an earlier failure may still be open', async () => {
    // A workflow that may not read issues has opened none.
    const numbers = await openIssues(stickyOf(job, record.topology)).catch((error: unknown) => {
      if (lacksPermission(error)) return [];
      throw error;
    });
    if (numbers.length === 0 || !(await isOfDefaultBranch(job, record))) return;
    for (const number of numbers) await closeIssue(job.remote, number, report);
  });
}

/** Another branch, or the rerun of an older install, may simply lack the change that failed. */
async function isOfDefaultBranch(job: Job, record: RunRecord): Promise<boolean> {
  const { name, repository } = await openDefaultBranch(job);
  if (eventBranch(job) === name && !job.event.isRerun) return true;
  const merged = await revisionOf(repository, record.topology);
  return merged !== undefined && ranExactly(record, merged);
}

function stickyOf({ remote, folder }: Job, name: string): StickyIssue {
  return { ...remote, key: ['install-failure', folder, name].filter(Boolean).join(':') };
}

function logLink(job: Job): string {
  const url = runUrl(job);
  return url ? ` See [the log](${url}).` : '';
}
