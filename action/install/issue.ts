// A failed install keeps one issue open for its topology, until a whole one passes.
import { CadastreError } from '../../core/base/errors.ts';
import { firstLines, markdownCode, markdownFence } from '../../core/base/markdown/escape.ts';
import { runMarkdown } from '../../core/proof/run-markdown.ts';
import { isConvergence, type RunRecord } from '../../core/runs/record.ts';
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

const REPORT_LIMIT = 50_000;
const LONGEST_REFUSAL = 2000;

/** Like a comment, the issue leaves out what Ansible and the cluster said. */
export async function trackRun(job: Job, record: RunRecord): Promise<void> {
  const report = firstLines(runMarkdown(record, { withFailure: false }), REPORT_LIMIT);
  if (record.status !== 'passed') await keepOpen(job, record.topology, report);
  else if (isConvergence(record)) await close(job, record.topology, report);
}

/** For an install that left no report. */
export async function trackStop(job: Job, name: string): Promise<void> {
  await keepOpen(job, name, `The install of ${markdownCode(name)} stopped early.${logLink(job)}\n`);
}

/** For an install that no person started, and that nobody is therefore watching. */
export async function trackRefusal(job: Job, name: string, error: unknown): Promise<void> {
  if (!(error instanceof CadastreError)) return trackStop(job, name);
  const reason = markdownFence(error.message.slice(0, LONGEST_REFUSAL), 'text');
  const opening = `The install of ${markdownCode(name)} was refused.${logLink(job)}`;
  await keepOpen(job, name, `${opening}\n\n${reason}\n`);
}

async function keepOpen(job: Job, name: string, report: string): Promise<void> {
  const title = `The install of ${name}${job.folder && ` in ${job.folder}`} did not pass`;
  const text = `${report}\nThis issue closes when a whole install of ${markdownCode(name)} passes.`;
  await orWarn('No issue tracks this failure, which needs the permission "issues: write"', () =>
    ensureIssue(stickyOf(job, name), title, text),
  );
}

async function close(job: Job, name: string, report: string): Promise<void> {
  await orWarn('The issue of an earlier failure may still be open', async () => {
    // A workflow that may not read issues has opened none.
    const numbers = await openIssues(stickyOf(job, name)).catch((error: unknown) => {
      if (lacksPermission(error)) return [];
      throw error;
    });
    for (const number of numbers) await closeIssue(job.remote, number, report);
  });
}

function stickyOf({ remote, folder }: Job, name: string): StickyIssue {
  return { ...remote, key: ['install-failure', folder, name].filter(Boolean).join(':') };
}

function logLink(job: Job): string {
  const url = runUrl(job);
  return url ? ` See [the log](${url}).` : '';
}
