import { mkdirSync, rmSync } from 'node:fs';
import { expect, it } from 'vitest';
import { Git } from '../../../core/base/git/git.ts';
import { openCheckout } from '../../../core/model/repository/select.ts';
import { openMerged } from '../../../core/runs/default-branch.ts';
import { revisionOf } from '../../../core/runs/revision.ts';
import { FILE, PROD, recordFiles, run } from '../../action/pipelines/site.ts';
import { workspace } from '../../support/workspace.ts';

/** Three commits in a row, the first checked out with no branch. */
function cloneWith(refs: Record<string, number | string>) {
  const repo = workspace();
  const commits = ['a', 'b', 'c'].map((ntp) =>
    repo.commit({ [FILE]: `kubernetes: {installer: external}\n${PROD}vars: {ntp: ${ntp}}\n` }),
  );
  repo.git('switch', '--quiet', '--detach', commits[0]);
  repo.git('branch', '--quiet', '-D', 'main');
  for (const [name, to] of Object.entries(refs)) {
    const [kind, remote] = name.split('/');
    if (kind === 'remotes') repo.git('config', `remote.${remote}.url`, repo.scratch);
    if (typeof to === 'string') repo.git('symbolic-ref', `refs/${name}`, `refs/${to}`);
    else repo.git('update-ref', `refs/${name}`, commits[to]);
  }
  return { repo, commits };
}

const STATED = { 'remotes/origin/HEAD': 'remotes/origin/live' };

it.each<[Record<string, number | string>, number, string?]>([
  [{}, 0],
  [{ 'heads/trunk': 1 }, 1],
  [{ 'heads/main': 1, 'remotes/origin/main': 2 }, 2],
  [{ 'heads/main': 2, 'remotes/origin/main': 1 }, 2],
  [{ ...STATED, 'remotes/origin/live': 1, 'remotes/origin/main': 2 }, 1],
  [{ ...STATED, 'heads/main': 1, 'remotes/origin/trunk': 2 }, 2],
  [{ 'heads/main': 1, 'remotes/upstream/main': 2 }, 2],
  [{ 'remotes/fork/main': 2, 'remotes/origin/main': 1 }, 1],
  [{ 'heads/main': 1, 'remotes/origin/live': 2 }, 1, 'main'],
  [{ 'remotes/origin/live': 2 }, 0, 'HEAD'],
])('with the refs %j, commit %i is the merged one', async (refs, index, standIn) => {
  const { repo, commits } = cloneWith(refs);
  const merged = await openMerged(await openCheckout(repo.root), new Git(repo.root, repo.env));
  expect([merged.commit, merged.standIn]).toEqual([commits[index], standIn]);
});

it('goes by the remote that main tracks, whatever other branch is damaged', async () => {
  const { repo, commits } = cloneWith({ 'remotes/origin/main': 1, 'remotes/upstream/main': 2 });
  repo.git('config', 'branch.main.remote', 'upstream');
  repo.write({ '.git/refs/heads/old-feature': '' });
  const merged = await openMerged(await openCheckout(repo.root), new Git(repo.root, repo.env));
  expect(merged.commit).toBe(commits[2]);
});

it('takes a folder under an empty .git for no clone', async () => {
  const repo = workspace();
  rmSync(repo.path('.git'), { recursive: true, force: true });
  mkdirSync(repo.path('.git'));
  expect(await new Git(repo.root, repo.env).refs([])).toEqual(new Map());
});

it('says what stands in for the default branch, beside "converged"', async () => {
  const { repo, commits } = cloneWith({});
  repo.git('remote', 'add', 'origin', repo.scratch);
  const revision = await revisionOf(await openCheckout(repo.root), 'prod');
  repo.write(recordFiles(run({ ...revision, commit: commits[0] })));
  expect((await repo.cadastre('runs')).stdout).toMatch(/prod: converged.*\n.*HEAD stands in/);
});
