import { createColors } from 'picocolors';
import { expect, it } from 'vitest';
import { fleetReport } from '../../../cli/fleet-report.ts';
import { CadastreError } from '../../../core/base/errors.ts';
import { readFleet } from '../../../core/drift/fleet.ts';
import { gitHistory } from '../../../core/drift/history.ts';
import { openCheckout } from '../../../core/model/repository/select.ts';
import type { Freshness } from '../../../core/proof/freshness.ts';
import { connect } from '../../../core/systems/kubernetes/cluster.ts';
import { recordFiles, run } from '../../action/pipelines/site.ts';
import { KUBERNETES, useCluster } from '../../support/kubernetes/index.ts';
import { describeWith } from '../../support/requirements.ts';
import { workspace } from '../../support/workspace.ts';
import { FILE, PROD } from './fixtures.ts';
import { siteOn } from './site.ts';

describeWith([...KUBERNETES, 'git'], 'the status of every cluster', () => {
  const k8s = useCluster();

  it('gives each topology its line, and leaves examples alone', async () => {
    const record = run({ fingerprint: 'v1:older' });
    const repo = await siteOn(k8s, {
      'topologies/broken.yaml': 'nodes: [',
      'topologies/lost.yaml': `${PROD}kubeconfig: nowhere.conf\n`,
      'topologies/other.yaml': PROD,
      'topologies/sample.example.yaml': PROD,
      [`runs/${record.id}.json`]: JSON.stringify(record),
    });
    const unknown = (name: string, problem: string) => ({
      name,
      verdict: 'unknown',
      problem: expect.stringContaining(problem),
    });
    expect(await repo.json('status', '--all')).toMatchObject({
      verdict: 'unknown',
      topologies: [
        unknown('broken', 'has 1 error'),
        unknown('lost', 'no kubeconfig'),
        unknown('other', 'prod'),
        { name: 'prod', verdict: 'clean', convergence: { state: 'behind' } },
      ],
    });
    await k8s.addNode('node2');
    const { stdout, exitCode } = await repo.cadastre('status', '--all');
    expect(stdout).toMatch(/^prod +1\.\d+\.\d+ +behind +1 difference +ok +never$/m);
    expect(stdout).toMatch(/^lost +unknown +- +unknown +unknown +never$/m);
    expect(stdout).toContain('lost: There is no kubeconfig at');
    expect(exitCode).toBe(1);
  });

  it('names a later run whose record cannot be read, for one topology too', async () => {
    const later = '29990101T000000Z-prod-up-0a1b';
    const repo = await siteOn(k8s, { ...recordFiles(run()), [`runs/${later}.json`]: '{' });
    expect(await repo.json('status', 'prod')).toMatchObject({ convergence: { unread: [later] } });
  });

  it('exits 0 only when all are clean, and by health on request', async () => {
    const repo = await siteOn(k8s);
    await k8s.addNode('node1', { address: '192.0.2.11', ready: false });
    const exitOf = async (...args: string[]) =>
      (await repo.cadastre('status', '--all', ...args)).exitCode;
    expect([await exitOf(), await exitOf('--health')]).toEqual([0, 1]);
    repo.write({ 'topologies/other.yaml': PROD });
    expect(await exitOf()).toBe(2);
  });

  it('is held up neither by clusters that never answer, nor by one that stalls', async () => {
    const names = Array.from({ length: 9 }, (_, index) => `dead${index}`);
    const repo = await siteOn(
      k8s,
      Object.fromEntries(names.map((name) => [`topologies/${name}.yaml`, PROD])),
    );
    const checkout = await openCheckout(repo.root);
    const [dead, stalling, sound] = await Promise.all([1, 2, 3].map(() => k8s.faultProxy()));
    dead.inject({ answer: 'hang' });
    stalling.inject({ match: /\/nodes/, answer: 'hang' });
    const sources = { history: gitHistory(repo.root, repo.env), runs: [] };

    const giveUp = new AbortController();
    const fleet = readFleet(checkout, checkout.topologyFiles, {
      ...sources,
      connect: ({ name }) =>
        name === 'prod'
          ? connect(sound.kubeconfig)
          : connect(dead.kubeconfig, { env: {}, signal: giveUp.signal }),
      timeouts: { contactMs: 600_000, readMs: 600_000 },
    });
    await expect.poll(() => sound.requests.join(), { timeout: 60_000 }).toContain('/nodes');
    giveUp.abort(new CadastreError('No answer.', 'Try again.'));
    expect((await fleet).map(({ verdict }) => verdict)).toEqual([
      ...names.map(() => 'unknown'),
      'clean',
    ]);

    const prod = checkout.topologyFiles.filter(({ file }) => file === FILE);
    const readThrough = ({ kubeconfig }, timeouts) =>
      readFleet(checkout, prod, { ...sources, connect: () => connect(kubeconfig), timeouts });
    expect(await readThrough(dead, { contactMs: 100, readMs: 600_000 })).toMatchObject([
      { verdict: 'unknown', problem: expect.stringContaining('0.1 s') },
    ]);
    expect(await readThrough(stalling, { contactMs: 60_000, readMs: 300 })).toMatchObject([
      { verdict: 'unknown', problem: expect.stringContaining('could not be read in 0.3 s') },
    ]);
  });
});

it('says under the table what "converged" and "proven" leave out', () => {
  const convergence = { topology: 'prod', state: 'converged', run: 'first' } as const;
  const proof = { state: 'proven', age_days: 0 } as Freshness;
  const row = { name: 'prod', file: FILE, verdict: 'unknown', problem: 'No.' } as const;
  const report = (more: object) => fleetReport([{ ...row, ...more }], [], createColors(false));
  expect(report({ convergence, proof })).not.toContain('Reservations');

  const text = report({
    convergence: { ...convergence, failed: { run: 'later', status: 'failed', steps: [] } },
    proof: { ...proof, failed: { run: 'again' } },
  });
  expect(text).toContain('prod: A later run, later, applied nothing else and failed.');
  expect(text).toContain('prod: proven today; the last attempt failed');
});

it.each([
  [['prod'], 'Leave out the name'],
  [['--deep'], 'cannot be used with'],
  [['--kubeconfig', 'x'], 'cannot be used with'],
  [[], 'other than examples'],
])('status --all %j is refused', async (args, message) => {
  const repo = workspace({ 'topologies/prod.example.yaml': PROD });
  const { stderr, exitCode } = await repo.cadastre('status', '--all', ...args);
  expect([stderr, exitCode]).toEqual([expect.stringContaining(message), 2]);
});
