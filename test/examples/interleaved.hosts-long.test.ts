import { once } from 'node:events';
import { cpSync } from 'node:fs';
import type { AddressInfo } from 'node:net';
import { expect, it, onTestFinished } from 'vitest';
import { packageFile } from '../../core/package-files.ts';
import { Cloud, ORDER, serve } from '../../examples/interleaved/api.js';
import { describeWith } from '../support/requirements.ts';
import { workspace } from '../support/workspace.ts';

const STEPS = ['org', 'datacentre', 'gateway', 'org-ips', 'gateway-snat', 'bootstrap'];

/**
 * The worst failure for a tool with no state: the change goes through, and the caller is told that
 * it did not.
 */
class UnreliableCloud extends Cloud {
  lying = true;

  override carryOut(method: string, kind: string, body: object) {
    const outcome = super.carryOut(method, kind, body);
    return this.lying ? { status: 'lost' } : outcome;
  }
}

it('has an API that answers with tasks, and refuses calls out of order', async () => {
  const cloud = new Cloud();
  expect(cloud.answer('PUT', '/orgs/demo', {})).toEqual([202, { task: 0 }]);
  expect(cloud.answer('GET', '/tasks/0')).toMatchObject([200, { status: 'running' }]);
  await expect.poll(() => cloud.changes).toEqual(['create org']);
  expect(cloud.answer('PUT', '/orgs/org-1/addresses', {})).toEqual([
    409,
    { error: 'gateway must come first' },
  ]);
  cloud.carryOut('PUT', 'datacentre', {});
  expect(cloud.answer('DELETE', '/orgs/demo')).toEqual([
    409,
    { error: 'datacentre still uses it' },
  ]);
});

describeWith(['ansible-playbook'], 'the interleaved example', () => {
  it('resumes after a failure at each step, updates, and comes down in reverse', {
    timeout: 900_000,
  }, async () => {
    const cloud = new UnreliableCloud();
    const server = serve(cloud, 0);
    onTestFinished(() => void server.close());
    await once(server, 'listening');
    const repo = workspace();
    cpSync(packageFile('examples/interleaved'), repo.root, { recursive: true });
    const edit = (from: string, to: string) =>
      repo.write({ 'topologies/demo.yaml': repo.read('topologies/demo.yaml').replace(from, to) });
    edit('8750', String((server.address() as AddressInfo).port));

    for (const step of STEPS) {
      expect((await repo.json('up', '--missing', '--yes')).failure).toMatchObject({
        step,
        task: 'Wait for the task',
      });
    }
    expect(cloud.changes.splice(0)).toEqual(ORDER.map((kind) => `create ${kind}`));
    expect(cloud.resources.get('snat').ip_space).toBe(cloud.resources.get('addresses').id);

    cloud.lying = false;
    edit('cloud_ip_count: 3', 'cloud_ip_count: 5');
    const { status, steps } = await repo.json('up', '--yes');
    expect([status, steps.map(({ changed }) => changed)]).toEqual(['passed', [0, 0, 0, 1, 0, 0]]);
    expect([cloud.changes.splice(0), cloud.resources.get('addresses').count]).toEqual([
      ['update addresses'],
      5,
    ]);

    expect(await repo.json('down', '--yes', '--confirm', 'demo')).toMatchObject({
      status: 'passed',
    });
    expect(cloud.changes.splice(0)).toEqual(ORDER.toReversed().map((kind) => `delete ${kind}`));

    expect((await repo.json('preview', '--to', 'datacentre')).steps).toMatchObject([
      { state: 'absent' },
      { state: 'absent' },
    ]);
    expect(await repo.json('up', '--yes', '--to', 'datacentre')).toMatchObject({
      status: 'passed',
    });
    expect(cloud.changes).toEqual(['create org', 'create datacentre']);
  });
});
