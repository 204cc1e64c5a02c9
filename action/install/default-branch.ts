// The default branch as it is on GitHub now, which may be past the job's own commit.
import * as z from 'zod/mini';
import { commitTree } from '../../core/base/git/trees.ts';
import type { MergedHead } from '../../core/converge/admission/standing.ts';
import { openRepository, type Repository } from '../../core/model/repository/repository.ts';
import type { Job } from '../job.ts';

export interface DefaultBranch {
  readonly name: string;
  readonly commit: string;
}

const Payload = z.object({
  ref: z.optional(z.string()),
  repository: z.optional(z.object({ default_branch: z.optional(z.string()) })),
});

export async function defaultBranchOf(job: Job): Promise<DefaultBranch> {
  const stated = Payload.parse(job.event.payload).repository?.default_branch;
  const name =
    stated ?? (await job.remote.github.rest.repos.get(job.remote.repository)).data.default_branch;
  return { name, commit: await job.checkout.tipOf(`refs/heads/${name}`) };
}

/** With its files. Those that `known` has are not parsed again. */
export async function openDefaultBranch(
  job: Job,
  known?: Repository,
): Promise<DefaultBranch & MergedHead> {
  const { git } = job.checkout;
  const branch = await defaultBranchOf(job);
  const repository = await openRepository(await commitTree(git, branch.commit), known);
  return { ...branch, git, repository };
}

/** The branch that was pushed or dispatched from, where the event says. */
export function eventBranch({ event }: Job): string | undefined {
  return Payload.parse(event.payload).ref?.replace(/^refs\/heads\//, '');
}
