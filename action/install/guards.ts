import * as z from 'zod/mini';
import { CadastreError } from '../../core/base/errors.ts';
import { quote } from '../../core/base/text.ts';
import { admitToProd, requireIdentical } from '../../core/converge/admission/admission.ts';
import type { Candidate } from '../../core/converge/admission/candidate.ts';
import { sourceFiles } from '../../core/model/repository/shared-files.ts';
import type { RunRecord } from '../../core/runs/record.ts';
import type { Job } from '../job.ts';
import { defaultBranchOf, eventBranch, openDefaultBranch } from './default-branch.ts';
import { reach } from './history.ts';

const Dispatch = z.object({
  inputs: z.nullish(z.object({ topology: z.optional(z.unknown()) })),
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
  const { repository: merged } = await openDefaultBranch(job, repository);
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
    branch: eventBranch(job),
    defaultBranch: await defaultBranchOf(job),
    edited: await checkout.git.fields(['diff', '--name-only', '--no-ext-diff', '-z', 'HEAD']),
    tracked: inCommit.every(({ exitCode }) => exitCode === 0),
  });
  await requireIdentical(repository, entry);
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
