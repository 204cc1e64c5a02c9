import { firstLines, markdownCode } from '../../core/base/markdown/escape.ts';
import type { Candidate } from '../../core/converge/admission/candidate.ts';
import type { EditFate } from '../../core/converge/admission/edit-fate.ts';
import { commitsBehind, fateOf } from '../../core/converge/admission/merged-changes.ts';
import { runMarkdown } from '../../core/proof/run-markdown.ts';
import { isConvergence, type RunRecord } from '../../core/runs/record.ts';
import { ranExactly, repositoryAt, revisionOf } from '../../core/runs/revision.ts';
import { WORKFLOW_LOGIN } from '../../core/systems/github/api.ts';
import {
  COMMENT_LIMIT,
  findComment,
  writeComment,
} from '../../core/systems/github/sticky-comment.ts';
import type { Job } from '../job.ts';
import { orWarn } from '../report.ts';

const MOST_COMMITS = 50;
const MOST_FAILURES = 10;
const REPORT_LIMIT = COMMENT_LIMIT - 8000;

const CONVERGED = 'This change is converged.';
const NOT_CONVERGED = '**This change is merged but not converged.**';
const UNDONE: Readonly<Record<Exclude<EditFate, 'kept'>, string>> = {
  reverted: '**This change was reverted.**',
  replaced: '**A later change replaced all or part of this one.**',
};

/** The heading of a report on an install that did not pass, and the line that it later becomes. */
const FAILED_HEADING = /^#+ .*?(Install of .* (?:failed at .*|was interrupted))$/m;
const EARLIER_FAILURE = /^- Earlier: .*$/gm;

/**
 * Each pull request that changed one of the topology's inputs since the last converged commit keeps
 * one comment for the topology.
 */
export async function tellPullRequests(
  job: Job,
  candidate: Candidate,
  baseline: string | undefined,
  record: RunRecord,
): Promise<void> {
  const { github, repository } = job.remote;
  const key = ['install', job.folder, record.topology].filter(Boolean).join(':');
  const report = firstLines(runMarkdown(record, { withFailure: false }), REPORT_LIMIT);
  await orWarn('The merged pull request was not told', async () => {
    const verdict = (await converges(candidate, record)) ? CONVERGED : NOT_CONVERGED;
    for (const [issue, commits] of await pullRequestsBehind(job, candidate, baseline)) {
      const sticky = { github, repository, issue, key, author: WORKFLOW_LOGIN };
      const [posted, fate] = await Promise.all([findComment(sticky), fateOf(candidate, commits)]);
      const earlier = posted?.text ?? '';
      // This run did not install the change, so the report on the one that tried to stays.
      const parts =
        fate === 'kept'
          ? [report, failuresIn(earlier), verdict]
          : [withoutVerdict(earlier) || untried(record), UNDONE[fate]];
      await writeComment(sticky, posted, parts.filter(Boolean).join('\n\n'));
    }
  });
}

/** A bench runner may install from a checkout that an earlier step has edited. */
async function converges(
  { git, commit, repository }: Candidate,
  record: RunRecord,
): Promise<boolean> {
  const committed = await repositoryAt(git, commit, repository);
  const revision = committed && (await revisionOf(committed, record.topology));
  return isConvergence(record) && revision !== undefined && ranExactly(record, revision);
}

/** Each merged pull request's commits, newest first, by its number. */
async function pullRequestsBehind(
  { remote: { github, repository } }: Job,
  candidate: Candidate,
  baseline: string | undefined,
): Promise<Map<number, string[]>> {
  const commits = new Map<number, string[]>();
  for (const commit_sha of await commitsBehind(candidate, baseline, MOST_COMMITS)) {
    const { data } = await github.rest.repos.listPullRequestsAssociatedWithCommit({
      ...repository,
      commit_sha,
    });
    for (const { number } of data.filter(({ merged_at }) => merged_at)) {
      commits.set(number, [...(commits.get(number) ?? []), commit_sha]);
    }
  }
  return commits;
}

/** The failed installs that a comment tells of, one to a line. */
function failuresIn(comment: string): string {
  const heading = FAILED_HEADING.exec(comment)?.[1];
  const link = /\[[^\]\n]*\]\(https?:[^)\s]+\)/.exec(comment)?.[0];
  const latest = heading ? [`- Earlier: ${heading}.${link ? ` ${link}` : ''}`] : [];
  return [...(comment.match(EARLIER_FAILURE) ?? []), ...latest].slice(-MOST_FAILURES).join('\n');
}

function withoutVerdict(comment: string): string {
  const verdict = [CONVERGED, NOT_CONVERGED, ...Object.values(UNDONE)].find((each) =>
    comment.endsWith(each),
  );
  return comment.slice(0, verdict ? -verdict.length : undefined).trim();
}

function untried({ topology }: RunRecord): string {
  return `The install of ${markdownCode(topology)} does not have this change as it was merged.`;
}
