import { join, resolve } from 'node:path';
import { CadastreError } from '../base/errors.ts';
import { statIfAny } from '../base/files/disk.ts';
import type { Git } from '../base/git/git.ts';
import type { Step } from '../model/steps/step.ts';
import { playbooksFor } from '../model/steps/work.ts';

/**
 * Points the steps whose `destroy` or `read` playbook has been deleted at a copy of the commit that
 * had it, which is made in `scratch`.
 */
export async function withFormerFiles(
  root: string,
  steps: readonly Step[],
  commit: string | undefined,
  { git, scratch }: { readonly git: Git; readonly scratch: string },
): Promise<readonly Step[]> {
  if (!commit) return steps;
  const isDeleted = (path: string | undefined): path is string =>
    path !== undefined && !statIfAny(resolve(root, path));
  for (const { name, tofu } of steps) {
    // A copy would have no state, and OpenTofu would find nothing to destroy.
    if (!isDeleted(tofu)) continue;
    throw new CadastreError(
      `The step ${name} ran OpenTofu in ${tofu}, which has been deleted.`,
      `Bring it back with "git restore --source ${commit.slice(0, 7)} ${tofu}", with its state if that was kept there.`,
    );
  }
  const used = steps.flatMap((step) => [playbooksFor(step, 'destroy'), playbooksFor(step, 'read')]);
  if (!used.flat().some(isDeleted)) return steps;
  const copy = await copyOf(git, commit, scratch);
  const placed = (path: string): string =>
    isDeleted(path) && statIfAny(resolve(copy, path)) ? resolve(copy, path) : path;
  return steps.map((step) => ({
    ...step,
    playbook: step.playbook && playbooksFor(step, 'make').map(placed),
    read: typeof step.read === 'string' ? placed(step.read) : step.read,
    destroy: typeof step.destroy === 'string' ? placed(step.destroy) : step.destroy,
  }));
}

/** Returns the copy's folder of cadastre.yaml. An index of its own leaves the checkout alone. */
async function copyOf(git: Git, commit: string, scratch: string): Promise<string> {
  const { top, folder } = await git.place();
  const env = { GIT_INDEX_FILE: join(scratch, 'index') };
  const tree = join(scratch, 'tree');
  await top.bytes(['read-tree', '--no-sparse-checkout', commit], { env });
  await top.bytes(['checkout-index', '--all', `--prefix=${tree}/`], { env });
  return join(tree, folder);
}
