import { symlinkSync } from 'node:fs';
import { getOctokit } from '@actions/github';
import { expect, it } from 'vitest';
import { Git } from '../../../core/base/git/git.ts';
import { commitTree } from '../../../core/base/git/trees.ts';
import { changesSince } from '../../../core/converge/admission/install-changes.ts';
import { commitsBehind, fateOf } from '../../../core/converge/admission/merged-changes.ts';
import { applyRefresh } from '../../../core/drift/apply.ts';
import { findDrift } from '../../../core/drift/find.ts';
import { gitHistory } from '../../../core/drift/history.ts';
import { proposedItems } from '../../../core/drift/item.ts';
import { planRefresh } from '../../../core/drift/plan.ts';
import { remoteHistory } from '../../../core/drift/proposals/file-history.ts';
import { draftOf, topologyVersions } from '../../../core/drift/topology-history.ts';
import { openRepository } from '../../../core/model/repository/repository.ts';
import { findTopology, openCheckout, requireValid } from '../../../core/model/repository/select.ts';
import { freshnessOf } from '../../../core/proof/freshness.ts';
import { benchInputs, playbooksDigest } from '../../../core/proof/playbooks.ts';
import { reviewChange } from '../../../core/review/review.ts';
import { convergenceOf } from '../../../core/runs/convergence.ts';
import type { RunRecord } from '../../../core/runs/record.ts';
import { revisionOf } from '../../../core/runs/revision.ts';
import { ObjectCache } from '../../../core/systems/github/objects.ts';
import { proof, run } from '../../action/pipelines/site.ts';
import { fakeGitHub } from '../../support/github/index.ts';
import { memoryTree } from '../../support/model.ts';
import { describeWith } from '../../support/requirements.ts';
import { type Workspace, workspace } from '../../support/workspace.ts';
import { FILE, NOW, observation, PROD, type Seen } from './fixtures.ts';

const SITE = 'shared/site.yaml';
const OWN = `extends: ../shared/site.yaml\n${PROD}`;
const NODES = ['cp1', 'node1'];

async function opened(repo: Workspace) {
  const checkout = await openCheckout(repo.root);
  const entry = requireValid(checkout, findTopology(checkout, 'prod'));
  return { checkout, entry, git: new Git(repo.root, repo.env) };
}

async function look(repo: Workspace, seen: Seen, converged?: RunRecord) {
  const { checkout, entry } = await opened(repo);
  const history = gitHistory(repo.root, repo.env);
  const reading = observation({ nodes: NODES, ...seen });
  return (await findDrift(checkout, entry, reading, history, converged)).items;
}

async function recordRun(repo: Workspace): Promise<RunRecord> {
  const { checkout, entry } = await opened(repo);
  const commit = repo.git('rev-parse', 'HEAD');
  return run({ ...(await revisionOf(checkout, 'prod')), commit, layers: entry.topology.layers });
}

const version = (minor: number) => `kubernetes: {version: "1.${minor}"}\n`;

/** Each commit changes the version or nothing, by another way. The last one is 1.36. */
const STORY = [
  { [FILE]: PROD + version(30) },
  { [FILE]: `extends: ../old/a.yaml\n${PROD}`, 'old/a.yaml': `# The site\n${version(31)}` },
  { 'old/a.yaml': 'extends: b.yaml\n', 'old/b.yaml': version(32), [SITE]: 'vars: {unused: 1}\n' },
  { 'old/b.yaml': version(33) },
  { [SITE]: version(34) },
  { [FILE]: OWN, 'old/a.yaml': null, 'old/b.yaml': null },
  { [SITE]: version(35) },
  { [FILE]: `${OWN}# Ours\n` },
  { [SITE]: version(36) },
];
const TOLD = [8, 7, 6, 5, 3, 2, 1, 0];
const VERSIONS = ['1.36', '1.35', '1.35', '1.34', '1.33', '1.32', '1.31', '1.30'];

describeWith(['git'], 'the history of a topology that extends a file', () => {
  async function told(history, files = { [FILE]: OWN, [SITE]: version(36) }) {
    const { config, topologyFiles } = await openRepository(memoryTree(files));
    const [entry] = topologyFiles;
    const found = [];
    for await (const each of topologyVersions(entry, config, history)) {
      found.push([each.commit, draftOf(each, entry, config)?.kubernetes.version]);
    }
    return found;
  }
  const expected = (commits: string[]) => TOLD.map((at, age) => [commits[at], VERSIONS[age]]);

  it('follows the files that it extended at each commit', async () => {
    const repo = workspace();
    const commits = STORY.map((files) => {
      const commit = repo.commit(files);
      repo.git('clean', '-fdq');
      return commit;
    });
    expect(repo.has('old')).toBe(false);
    expect(await told(gitHistory(repo.root, repo.env))).toEqual(expected(commits));
  });

  it('is the same on GitHub', async () => {
    const github = await fakeGitHub();
    const repository = github.createRepository('example/infra', { 'README.md': '' });
    const commits = STORY.map((files) => repository.commit('main', files));
    const remote = {
      github: getOctokit(github.token(), { baseUrl: github.url }),
      repository: { owner: 'example', repo: 'infra' },
      cache: new ObjectCache(),
    };
    expect(await told(remoteHistory(remote, commits.at(-1)))).toEqual(expected(commits));
  });

  it('reads an old path from the folder that the topology was in', async () => {
    const repo = workspace();
    const first = repo.commit({ 'prod.yaml': OWN.replace('../', ''), [SITE]: version(35) });
    repo.commit({ 'prod.yaml': null, [FILE]: OWN, [SITE]: version(36) });
    expect((await told(gitHistory(repo.root, repo.env))).at(-1)).toEqual([first, '1.35']);
  });
});

describeWith(['git'], 'a change to only the shared file', () => {
  it('is pending until a run has applied it, and drift if it is undone after', async () => {
    const repo = workspace();
    repo.commit({ [FILE]: OWN, [SITE]: version(35) });
    const first = await recordRun(repo);
    repo.write({ [SITE]: version(36) });
    const seen = { version: '1.35.2', nodes: NODES };
    const pending = (text: string) => [
      { action: 'pending', message: expect.stringContaining(text) },
    ];
    expect(await look(repo, seen, first)).toMatchObject(pending('An uncommitted edit'));
    const commit = repo.commit();
    expect(await look(repo, seen, first)).toMatchObject(pending(commit.slice(0, 7)));
    expect(await look(repo, seen, await recordRun(repo))).toMatchObject([{ action: 'propose' }]);
  });

  it('is behind, unproven, and weighed by an install', async () => {
    const repo = workspace();
    const baseline = repo.commit({ [FILE]: OWN, [SITE]: '' });
    const runs = [await recordRun(repo)];
    const before = await opened(repo);
    const proven = proof({
      fingerprint: runs[0].fingerprint,
      inputs: await benchInputs(before.checkout, before.entry.topology),
      playbooks: await playbooksDigest(before.checkout, before.entry.topology),
    });
    async function standing() {
      const { checkout, entry, git } = await opened(repo);
      const evidence = { runs: [proven], policy: checkout.config.proof, now: new Date() };
      const [convergence] = await convergenceOf(checkout, git, { runs }, ['prod']);
      return [convergence.state, (await freshnessOf(checkout, entry.topology, evidence)).state];
    }
    repo.commit({ [SITE]: '# Nothing yet\n' });
    expect(await standing()).toEqual(['converged', 'proven']);
    const change = repo.commit({ [SITE]: 'network: {pod_subnet: 10.8.0.0/16}\n' });
    expect(await standing()).toEqual(['behind', 'never']);

    async function candidate() {
      const { checkout, entry, git } = await opened(repo);
      const commit = repo.git('rev-parse', 'HEAD');
      return { git, commit, repository: checkout, entry, rendering: {} };
    }
    expect((await changesSince(await candidate(), runs)).risk).toBe('destructive');
    expect(await commitsBehind(await candidate(), baseline, 5)).toEqual([change]);
    repo.commit({ [SITE]: 'network: {pod_subnet: 10.9.0.0/16}\n' });
    expect(await fateOf(await candidate(), [change])).toBe('replaced');
  });

  it('is not passed unseen where a submodule holds the file', async () => {
    const repo = workspace();
    repo.commit({ [FILE]: OWN });
    function pinned(digit: string) {
      repo.git('update-index', '--add', '--cacheinfo', `160000,${digit.repeat(40)},shared`);
      repo.git('commit', '--quiet', '--message', 'Pin the submodule');
      return commitTree(new Git(repo.root, repo.env), repo.git('rev-parse', 'HEAD'));
    }
    const review = reviewChange({ base: await pinned('a'), head: await pinned('b') });
    await expect(review).rejects.toThrow('a review cannot read a submodule');
  });

  it('does not hide from an install a node that was marked and never retired', async () => {
    const repo = workspace();
    repo.commit({ [FILE]: OWN, [SITE]: '' });
    const runs = [await recordRun(repo)];
    repo.commit({ [FILE]: OWN.replace('roles: [worker]', 'retire: true') });
    const commit = repo.commit({ [FILE]: OWN.replace(/ {2}- name: node1[\s\S]*?\.11\n/, '') });
    const { checkout, entry, git } = await opened(repo);
    const candidate = { git, commit, repository: checkout, entry, rendering: {} };
    expect((await changesSince(candidate, runs)).unretired).toEqual(['node1']);
  });
});

describeWith(['git'], 'a refresh', () => {
  const SHARED = `layers: [metrics-server]\n${version(35)}`;

  async function planned() {
    const repo = workspace();
    repo.commit({ [FILE]: OWN, [SITE]: SHARED });
    const layers = { 'metrics-server': 'ready', gitops: 'ready' } as const;
    const items = await look(repo, { version: '1.36.1', layers });
    const { checkout, entry, git } = await opened(repo);
    const plan = await planRefresh(checkout, entry, proposedItems(items, { prune: false }), NOW);
    if (plan.state !== 'ready') throw new Error(JSON.stringify([items, plan]));
    return { repo, apply: () => applyRefresh(checkout, entry, plan, git) };
  }

  it("overrides in the topology's own file, and writes an inherited list whole", async () => {
    const { repo, apply } = await planned();
    await apply();
    expect(repo.read(SITE)).toBe(SHARED);
    expect((await opened(repo)).entry.declared).toMatchObject({
      layers: ['metrics-server', 'gitops'],
      kubernetes: { version: expect.stringMatching(/^1\.36/) },
    });
  });

  it('writes nothing if the shared file has changed meanwhile', async () => {
    const { repo, apply } = await planned();
    repo.write({ [SITE]: version(35) });
    expect(await apply()).toBeUndefined();
    expect(repo.read(FILE)).toBe(OWN);
  });
});

describeWith(['git'], 'the commands', () => {
  const FILES = {
    'topologies/base.yaml': version(35),
    [FILE]: `extends: base.yaml\n${PROD}`,
    'elsewhere/lab.yaml': `extends: ../topologies/base.yaml\nlayers: [metrics]\n${PROD}`,
  };

  it('show where a value comes from, and how two topologies differ', async () => {
    const repo = workspace(FILES);
    const origins = await repo.cadastre('show', 'elsewhere/lab.yaml', '--origin');
    expect(origins.stdout).toMatch(/^kubernetes.version +topologies\/base.yaml:1 +"1.35"$/m);
    const against = await repo.cadastre('show', 'prod', '--against', 'elsewhere/lab.yaml');
    expect(against.stdout).toMatch(/^layers +- +\[metrics-server\]$/m);
    expect(against.stdout).not.toContain('kubernetes');
  });

  it('never take a shared file for a cluster, or write over it', async () => {
    const repo = workspace(FILES);
    const validated = await repo.json('validate', 'topologies/base.yaml');
    expect(validated.topologies).toEqual([{ name: 'prod', file: FILE }]);
    const refusals = [
      [['show', 'topologies/base.yaml'], 'Name a topology that extends it: prod.'],
      [['init', 'base', '--terrain', 'local', '--yes'], 'holds shared settings'],
      [['adopt', 'elsewhere', '-o', 'topologies/base.yaml', '--yes'], 'is read by this command'],
    ] as const;
    for (const [args, message] of refusals) {
      expect((await repo.cadastre(...args)).stderr).toContain(message);
    }
  });

  it('resolve a path from where a linked topology really is', async () => {
    const repo = workspace(FILES);
    symlinkSync(FILE, repo.path('topology.yaml'));
    expect((await repo.json('show')).extends).toEqual(['topologies/base.yaml']);
  });
});
