import * as z from 'zod/mini';
import { CadastreError } from '../../core/base/errors.ts';
import { commitTree } from '../../core/base/git/trees.ts';
import { quote } from '../../core/base/text.ts';
import {
  admitToProd,
  type ProdRequest,
  requireIdentical,
} from '../../core/converge/admission/admission.ts';
import type { Candidate } from '../../core/converge/admission/candidate.ts';
import { openRepository } from '../../core/model/repository/repository.ts';
import { sourceFiles } from '../../core/model/repository/shared-files.ts';
import type { RunRecord } from '../../core/runs/record.ts';
import type { Job } from '../job.ts';

const Dispatch = z.object({
  ref: z.optional(z.string()),
  inputs: z.nullish(z.object({ topology: z.optional(z.unknown()) })),
  sender: z.optional(z.object({ type: z.optional(z.string()) })),
  repository: z.optional(z.object({ default_branch: z.optional(z.string()) })),
});

/** Returns the topology that was asked for. */
export function requireDispatch({ event, inputs }: Job): string {
  if (event.name !== 'workflow_dispatch') {
    throw new CadastreError(
      `An install or a removal is a person's decision, so it never starts on ${event.name}.`,
      'Start it by workflow_dispatch. To install on merge, set installs.NAME.on_merge.',
    );
  }
  if (inputs.topology) return inputs.topology;
  throw new CadastreError('The input topology is empty.', 'Name the topology.');
}

/**
 * Whether `on_merge` may have started this install. One that a later merge has overtaken does not
 * count, since that merge starts its own.
 */
export async function isUnattended(job: Job, name: string): Promise<boolean> {
  const { event, inputs, checkout } = job;
  if (event.name !== 'workflow_dispatch' || inputs.dryRun) return false;
  if (Dispatch.parse(event.payload).sender?.type !== 'Bot') return false;
  const { commit } = await defaultBranchOf(job);
  if (commit !== (await checkout.head())) return false;
  const { config } = await openRepository(await commitTree(checkout.git, commit));
  return config.installs.get(name)?.onMerge ?? false;
}

/** On any other commit, a layer could pass for dropped while the merged topology has it. */
export async function requireDefaultHead(job: Job, commit: string): Promise<void> {
  const branch = await defaultBranchOf(job);
  if (commit === branch.commit) return;
  throw new CadastreError(
    `A layer is removed only from the head of ${branch.name}, and this is ${commit.slice(0, 7)}.`,
    `Start the workflow again from ${branch.name}.`,
  );
}

/** A branch cannot slip past the guards by calling a prod target a bench. */
export async function isProd(
  job: Job,
  { repository, entry }: Candidate,
  converged: RunRecord | undefined,
): Promise<boolean> {
  if ([entry.topology, converged].some((each) => each?.target_kind === 'prod')) return true;
  const { commit } = await defaultBranchOf(job);
  const merged = await openRepository(await commitTree(job.checkout.git, commit), repository);
  return merged.topologies.get(entry.name)?.draft?.target_kind === 'prod';
}

export async function guardProd(job: Job, { repository, entry, commit }: Candidate): Promise<void> {
  const { checkout, inputs } = job;
  const dispatch = Dispatch.parse(job.event.payload);
  // The workflow names its environment and its concurrency group after what was typed, spaces
  // included.
  const typed = String(dispatch.inputs?.topology);
  if (typed.trim() === inputs.topology && typed !== entry.name) {
    throw new CadastreError(
      `${quote(typed)} leads to a prod target, and is not its name.`,
      `Give its name, ${entry.name}.`,
    );
  }
  const inCommit = await Promise.all(
    sourceFiles(entry).map((file) => checkout.git.attempt(['cat-file', '-e', `HEAD:./${file}`])),
  );
  admitToProd({
    entry,
    commit,
    confirm: inputs.confirm,
    branch: dispatch.ref?.replace(/^refs\/heads\//, ''),
    defaultBranch: await defaultBranchOf(job),
    edited: await checkout.git.fields(['diff', '--name-only', '--no-ext-diff', '-z', 'HEAD']),
    tracked: inCommit.every(({ exitCode }) => exitCode === 0),
  });
  await requireIdentical(repository, entry);
}

/**
 * Fetches the history between an earlier run's commit and this one. False where there is none to
 * fetch.
 */
export async function reach(
  { checkout }: Job,
  commit: string,
  earlier: string | undefined,
): Promise<boolean> {
  if (!earlier || earlier === commit || !(await checkout.has(earlier))) return false;
  return checkout.connect(earlier, commit);
}

export async function refuseOlder(
  job: Job,
  commit: string,
  converged: RunRecord | undefined,
): Promise<void> {
  const last = converged?.commit;
  if (
    !last ||
    !(await reach(job, commit, last)) ||
    !(await job.checkout.git.isAncestor(commit, last))
  ) {
    return;
  }
  throw new CadastreError(
    `${commit.slice(0, 7)} is older than ${last.slice(0, 7)}, at which ${converged.topology} was last converged.`,
    'To go back, merge a revert and install that.',
  );
}

/** The default branch and its current commit, which is fetched from GitHub. */
export async function defaultBranchOf(job: Job): Promise<ProdRequest['defaultBranch']> {
  const stated = Dispatch.parse(job.event.payload).repository?.default_branch;
  const name =
    stated ?? (await job.remote.github.rest.repos.get(job.remote.repository)).data.default_branch;
  return { name, commit: await job.checkout.tipOf(`refs/heads/${name}`) };
}
