import { expect, it } from 'vitest';
import { packageFile } from '../../../core/package-files.ts';
import { ACT, isolated } from '../../support/act.ts';
import { KUBERNETES } from '../../support/kubernetes/index.ts';
import { describeWith } from '../../support/requirements.ts';

describeWith([...ACT, ...KUBERNETES, 'ansible-playbook'], 'the shipped workflows under act', () => {
  it('carry a change through review, proof, merge, dispatch and the record', {
    timeout: 900_000,
  }, async () => {
    const seen = await isolated(packageFile('test/action/pipelines/flow-under-act.ts'));
    const { commit, merged, unproven, stale, proof, proven, install, fresh } = seen;

    expect(unproven.comment, unproven.log).toMatch(
      /Fail: 1 bench proof needed.*Bench proof:\*\* ⚪ never proven/s,
    );
    expect(unproven.exitCode).toBe(1);
    expect(stale.log).toContain('prod: never proven');
    expect(stale.exitCode).toBe(1);

    expect(proof.exitCode, proof.log).toBe(0);
    expect(seen.statuses).toMatchObject([
      { context: 'Cadastre proof (prod)', sha: commit, state: 'pending' },
      { context: 'Cadastre proof (prod)', sha: commit, state: 'success' },
    ]);
    expect(seen.checks).toEqual([]);
    expect(seen.vms).toEqual([]);
    expect(seen.reruns).toHaveLength(1);
    expect(proven.comment, proven.log).toMatch(
      /✅ proven today .* Its steps last took: `bootstrap` .*, `note` /,
    );
    expect(proven.exitCode).toBe(0);

    expect(install.exitCode, install.log).toBe(0);
    expect(seen.deployments).toMatchObject([
      {
        sha: merged,
        environment: 'prod',
        statuses: [{ state: 'in_progress' }, { state: 'success' }],
      },
    ]);
    expect(seen.comments[1]).toMatch(/Install of prod passed.*This change is converged/s);
    expect(seen.records).toMatchObject([
      { command: 'prove', bench_of: 'prod', commit, status: 'passed', dirty: false },
      {
        command: 'up',
        topology: 'prod',
        commit: merged,
        whole: true,
        fingerprint: seen.records[0].fingerprint,
      },
    ]);
    expect(seen.main).toBe(merged);
    expect(fresh.exitCode, fresh.log).toBe(0);
  });
});
