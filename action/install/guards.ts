import * as z from 'zod/mini';
import { CadastreError } from '../../core/errors.ts';
import type { RunRecord } from '../../core/history/record.ts';
import { admitToProd, requireIdentical } from '../../core/install/admission.ts';
import type { Checkout, ValidTopologyFile } from '../../core/repository/select.ts';
import { quote } from '../../core/text.ts';
import type { Job } from '../job.ts';

const Dispatch = z.object({
  ref: z.optional(z.string()),
  inputs: z.nullish(z.object({ topology: z.optional(z.unknown()) })),
  repository: z.optional(z.object({ default_branch: z.optional(z.string()) })),
});

/** Returns the topology that was asked for. */
export function requireDispatch({ event, inputs }: Job): string {
  if (event.name !== 'workflow_dispatch') {
    throw new CadastreError(
      `An install is a person's decision, so it never starts on ${event.name}.`,
      'Start it by workflow_dispatch.',
    );
  }
  if (inputs.topology) return inputs.topology;
  throw new CadastreError('The input topology is empty.', 'Name the topology to install.');
}

export async function guardProd(
  job: Job,
  repository: Checkout,
  entry: ValidTopologyFile,
  commit: string,
): Promise<void> {
  const { checkout, inputs } = job;
  const dispatch = Dispatch.parse(job.event.payload);
  // The workflow names its environment and its concurrency group after what was typed, and a path would get others.
  if (dispatch.inputs?.topology === inputs.topology && inputs.topology !== entry.name) {
    throw new CadastreError(
      `${quote(inputs.topology ?? '')} is a path to a prod target.`,
      `Give its name, ${entry.name}.`,
    );
  }
  const name = dispatch.repository?.default_branch ?? (await defaultBranchOf(job));
  admitToProd({
    entry,
    commit,
    confirm: inputs.confirm,
    branch: dispatch.ref?.replace(/^refs\/heads\//, ''),
    defaultBranch: { name, commit: await checkout.tipOf(`refs/heads/${name}`) },
    edited: await checkout.git.fields(['diff', '--name-only', '--no-ext-diff', '-z', 'HEAD']),
    tracked: (await checkout.git.attempt(['cat-file', '-e', `HEAD:./${entry.file}`])).exitCode === 0,
  });
  await requireIdentical(repository, entry);
}

/** Fetches the history between the two commits, and refuses to go back along it. */
export async function refuseOlder({ checkout }: Job, commit: string, converged: RunRecord | undefined): Promise<void> {
  const last = converged?.commit;
  if (!last || last === commit || !(await checkout.has(last))) return;
  await checkout.connect(last, commit);
  if (!(await checkout.git.isAncestor(commit, last))) return;
  throw new CadastreError(
    `${commit.slice(0, 7)} is older than ${last.slice(0, 7)}, at which ${converged.topology} was last converged.`,
    'To go back, merge a revert and install that.',
  );
}

async function defaultBranchOf({ remote: { github, repository } }: Job): Promise<string> {
  return (await github.rest.repos.get(repository)).data.default_branch;
}
