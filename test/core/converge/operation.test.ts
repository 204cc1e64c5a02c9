import { expect, it, onTestFinished } from 'vitest';
import { Git } from '../../../core/base/git/git.ts';
import { type Operation, operate } from '../../../core/converge/operation.ts';
import type { StepTaker } from '../../../core/converge/run.ts';
import { targetOf } from '../../../core/converge/target.ts';
import {
  chooseTopology,
  openCheckout,
  requireValid,
} from '../../../core/model/repository/select.ts';
import { knownHistory } from '../../../core/runs/branch.ts';
import { connect } from '../../../core/systems/kubernetes/cluster.ts';
import { takeLease } from '../../../core/systems/kubernetes/lease.ts';
import { KUBERNETES, useCluster } from '../../support/kubernetes/index.ts';
import { describeWith } from '../../support/requirements.ts';
import type { Workspace } from '../../support/workspace.ts';
import { ANSIBLE, site } from './site.ts';

const LEASE = {
  apiVersion: 'coordination.k8s.io/v1',
  kind: 'Lease',
  namespace: 'kube-system',
  name: 'cadastre',
};

async function run(repo: Workspace, fields: Partial<Operation>) {
  const checkout = await openCheckout(repo.root);
  const { topology } = requireValid(checkout, chooseTopology(checkout, 'site'));
  const operation: Operation = {
    command: 'backup',
    steps: ['one', 'two', 'three'],
    needsCluster: true,
    prepare: () => Promise.reject(new Error('It got past the guards.')),
    ...fields,
  };
  return (await operate(targetOf(checkout, topology), operation, { env: repo.env })).record;
}

describeWith([...ANSIBLE, ...KUBERNETES], 'an operation', () => {
  const cluster = useCluster();
  const shop = () => site({}, { kubeconfig: cluster.kubeconfig });
  const leaseSpec = async () => ((await cluster.api.get(LEASE)) as { spec: object }).spec;

  it.each([true, false])("refuses another's cluster (needsCluster: %s)", async (needsCluster) => {
    await cluster.mark('other');
    await expect(run(shop(), { needsCluster })).rejects.toThrow('"other"');
  });

  it('refuses a cluster that another run has locked', async () => {
    await cluster.mark('site');
    const lease = await takeLease(await connect(cluster.kubeconfig, { env: {} }), {
      holder: 'bob@desk',
      onLost: () => {},
    });
    onTestFinished(() => lease.release());
    await expect(run(shop(), {})).rejects.toThrow('lock in the cluster: bob@desk');
  });

  it('holds the lock, stops at a failure, and keeps its record apart', async () => {
    await cluster.mark('site');
    const repo = shop();
    const take: StepTaker = async ({ name }) => {
      expect(await leaseSpec()).toMatchObject({
        holderIdentity: expect.stringContaining('backup'),
      });
      if (name === 'two') throw new Error('No.');
      return undefined;
    };
    const record = await run(repo, { prepare: async () => take });
    expect(record.steps.map(({ status }) => status)).toEqual(['passed', 'failed', 'not-run']);
    expect(await leaseSpec()).toEqual({});
    expect(repo.has(`runs/operations/${record.id}.json`)).toBe(true);
    const history = await knownHistory(await openCheckout(repo.root), new Git(repo.root, repo.env));
    expect(history).toEqual({ runs: [record], problems: [] });
  });

  it('can run where there is no cluster, and is never a whole run', async () => {
    const take: StepTaker = async () => undefined;
    const record = await run(site({}), { needsCluster: false, prepare: async () => take });
    expect(record).toMatchObject({ status: 'passed', whole: false });
  });
});
