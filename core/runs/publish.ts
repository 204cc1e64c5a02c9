import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CadastreError } from '../base/errors.ts';
import { inScratch } from '../base/files/scratch.ts';
import type { Git } from '../base/git/git.ts';
import { listOf } from '../base/text.ts';
import {
  BLOCKING_BRANCH,
  BRANCH_RECORDS,
  branchInTheWay,
  convergedCopy,
  RUNS_BRANCH,
} from './branch.ts';
import { isConvergence, oldestFirst, type RunRecord } from './record.ts';
import { recordFile } from './store.ts';

/** The data branch of a remote repository. */
export interface DataBranch {
  readonly git: Git;
  /** Fetches it, and returns its commit. Undefined before the first record. */
  tip(): Promise<string | undefined>;
  /** Whether the remote has another branch, to explain why a push failed. */
  has?(branch: string): Promise<boolean>;
  /** Never by force. Returns git's complaint, if the branch did not move. */
  push(commit: string): Promise<string | undefined>;
}

/** How often to try a push that fails although nobody else has moved the branch. */
const MOST_REFUSALS = 3;
const LONGEST_PAUSE_MS = 1000;

const NAME = 'github-actions[bot]';
const EMAIL = '41898282+github-actions[bot]@users.noreply.github.com';
const SIGNATURE = {
  GIT_AUTHOR_NAME: NAME,
  GIT_AUTHOR_EMAIL: EMAIL,
  GIT_COMMITTER_NAME: NAME,
  GIT_COMMITTER_EMAIL: EMAIL,
};

/**
 * Adds records to the data branch. A runner that loses a race builds on the winner's commit, so
 * none is lost.
 */
export async function publishRecords(
  branch: DataBranch,
  records: readonly RunRecord[],
): Promise<void> {
  let tip = await branch.tip();
  for (let refusals = 0; ; ) {
    const commit = await commitRecords(branch.git, tip, records);
    const complaint = commit && (await branch.push(commit));
    if (!complaint) return;
    if (!tip && (await branch.has?.(BLOCKING_BRANCH))) throw branchInTheWay(RUNS_BRANCH);
    await sleep(Math.random() * LONGEST_PAUSE_MS);
    const earlier = tip;
    tip = await branch.tip();
    if (tip === earlier && ++refusals === MOST_REFUSALS) {
      throw new CadastreError(
        `The run record could not be pushed to ${RUNS_BRANCH}: ${complaint}.`,
        'Give the job the permission "contents: write", and exempt that branch from rules that forbid it.',
      );
    }
  }
}

/**
 * Undefined where the branch holds them already. It uses an index of its own, so the checkout is
 * left alone.
 */
async function commitRecords(
  git: Git,
  tip: string | undefined,
  records: readonly RunRecord[],
): Promise<string | undefined> {
  return inScratch('index', async (scratch) => {
    const env = { ...SIGNATURE, GIT_INDEX_FILE: join(scratch, 'index') };
    const prefix = await git.text(['rev-parse', '--show-prefix']);
    let input = '';
    for (const [path, text] of await filesFor(git, tip, records)) {
      input += `100644 ${await git.text(['hash-object', '-w', '--stdin'], { input: text })}\t${prefix}${path}\0`;
    }
    await git.bytes(['read-tree', '--no-sparse-checkout', tip ?? '--empty'], { env });
    await git.bytes(['update-index', '-z', '--index-info'], { env, input });
    const tree = await git.text(['write-tree'], { env });
    if (tip && tree === (await git.text(['rev-parse', `${tip}^{tree}`]))) return undefined;
    const message = `Record ${listOf(records.map(({ id, status }) => `${id} (${status})`))}`;
    return git.text(
      ['commit-tree', '--no-gpg-sign', ...(tip ? ['-p', tip] : []), '-m', message, tree],
      { env },
    );
  });
}

async function filesFor(
  git: Git,
  tip: string | undefined,
  records: readonly RunRecord[],
): Promise<Map<string, string>> {
  const files = new Map<string, string>();
  for (const record of oldestFirst(records)) {
    const { name, text } = recordFile(record);
    files.set(`${BRANCH_RECORDS}/${name}`, text);
    const copy = convergedCopy(record.topology);
    if (isConvergence(record) && record.started >= (await startOf(git, tip, copy))) {
      files.set(copy, text);
    }
  }
  return files;
}

/**
 * The start time of the run in a file of the branch. If there is none, the empty string, which
 * sorts before any time.
 */
async function startOf(git: Git, tip: string | undefined, path: string): Promise<string> {
  const stored =
    tip && (await git.attempt(['cat-file', 'blob', `${tip}:./${path}`])).stdout.toString();
  return /"started": "([^"]+)"/.exec(stored ?? '')?.[1] ?? '';
}
