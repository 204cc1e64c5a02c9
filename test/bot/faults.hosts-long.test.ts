import { beforeAll, expect, it, vi } from 'vitest';
import type { FaultKind } from '../support/github/faults.ts';
import { fakeGitHub } from '../support/github/index.ts';
import type { FakeRepository } from '../support/github/repository.ts';
import { KUBERNETES, useCluster } from '../support/kubernetes/index.ts';
import { describeWith } from '../support/requirements.ts';
import { asDeclared, createSite, declaring, type TestSite } from './site.ts';

const KINDS: readonly FaultKind[] = ['server-error', 'rate-limit', 'lost-reply'];

/** Returns the function that puts a repository back as it is now. */
function checkpoint(repo: FakeRepository): () => void {
  const threads = structuredClone(repo.issues.threads);
  const branches = new Map(repo.branches);
  return () => {
    repo.issues.threads.length = 0;
    for (const name of new Set([...branches.keys(), ...repo.branches.keys()])) {
      if (repo.branches.get(name) !== branches.get(name)) {
        repo.setRef(`refs/heads/${name}`, branches.get(name) ?? null);
      }
    }
    repo.issues.threads.push(...structuredClone(threads));
  };
}

/**
 * All that a person would see. A commit is told by its message, which holds the digest of its
 * change.
 */
function appearance({ repo }: TestSite) {
  return {
    threads: repo.issues.threads.map(({ title, body, state, labels, comments }) => {
      return { title, body, state, labels, comments: comments.map((comment) => comment.body) };
    }),
    branches: repo.git.run([
      'for-each-ref',
      '--format=%(refname) %(parent) %(contents)',
      'refs/heads',
    ]),
  };
}

/** Fails each call of a pass in each way. Returns the writes of a pass that nothing disturbs. */
async function failEachCall(site: TestSite): Promise<string[]> {
  const { github } = site.repo;
  const restore = checkpoint(site.repo);
  const before = appearance(site);
  github.requests.length = 0;
  await site.pass();
  const calls = github.requests.map(({ operation }) => operation);
  const writes = site.writes;
  const right = appearance(site);
  await site.pass();
  expect(site.writes).toEqual(writes);

  const repaired = new Set([JSON.stringify(before)]);
  for (const [after, call] of calls.entries()) {
    for (const kind of KINDS) {
      restore();
      github.faults.inject({ kind, after });
      github.requests.length = 0;
      await site.pass().catch(() => {});
      github.faults.clear();
      expect(github.requests[after]?.status, `${kind} at ${call}`).toBeOneOf([0, 403, 502]);
      // A pass knows nothing but what GitHub holds, so each state that a fault leaves needs
      // repairing once.
      const left = JSON.stringify(appearance(site));
      if (repaired.has(left)) continue;
      repaired.add(left);
      await site.pass();
      expect(appearance(site), `${kind} at call ${after}, ${call}`).toEqual(right);
    }
  }
  return writes;
}

vi.setConfig({ testTimeout: 900_000 });

describeWith([...KUBERNETES, 'git'], 'a pass whose calls to GitHub fail in turn', () => {
  const k8s = useCluster({ reset: false });
  beforeAll(() => asDeclared(k8s));

  it('is finished by the next when it opens a proposal', async () => {
    const site = await createSite(await fakeGitHub(), k8s, 'opens');
    await site.install('alpha');
    expect(await failEachCall(site)).toEqual([
      'git/create-tree',
      'git/create-commit',
      'git/create-ref',
      'pulls/create',
      'issues/add-labels',
    ]);
  });

  it('is finished by the next when it updates one and opens an issue', async () => {
    const site = await createSite(await fakeGitHub(), k8s, 'updates', declaring('gamma'));
    await site.install('alpha', 'gamma');
    await site.pass();
    await site.uninstall('gamma');
    await site.install('beta');
    expect((await failEachCall(site)).slice(2)).toEqual([
      'git/update-ref',
      'pulls/update',
      'issues/create',
    ]);
  });

  it('is finished by the next when it follows a refusal', async () => {
    const site = await createSite(await fakeGitHub(), k8s, 'refused');
    await site.install('alpha');
    await site.pass();
    site.repo.issues.close(site.open('refresh'));
    expect(await failEachCall(site)).toMatchObject({
      0: 'issues/create',
      4: 'pulls/create',
      length: 6,
    });
  });

  it('is finished by the next when it withdraws one', async () => {
    const site = await createSite(await fakeGitHub(), k8s, 'withdraws');
    await site.install('alpha');
    await site.pass();
    await site.uninstall('alpha');
    expect(await failEachCall(site)).toEqual([
      'issues/create-comment',
      'pulls/update',
      'git/delete-ref',
    ]);
  });
});
