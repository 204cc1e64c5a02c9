import { rmSync, symlinkSync } from 'node:fs';
import { expect, it } from 'vitest';
import { workspace } from '../../support/workspace.ts';
import { shared, topology } from '../converge/admission/fleet.ts';

it('refuses a review until a shared file that is linked from outside is moved in', async () => {
  const settings = (ntp: string) => shared(`vars: {ntp: ${ntp}}\n`).replace('[note]', '[]');
  const repo = workspace();
  repo.write({ 'k8s/topologies/prod.yaml': topology('p1'), 'shared/site.yaml': settings('a') });
  symlinkSync('../../shared', repo.path('k8s/topologies/shared'));
  repo.commit();
  const review = () => repo.cadastre('-C', 'k8s', 'review', '--base', 'main', '--offline');

  repo.write({ 'shared/site.yaml': settings('b') });
  expect(await review()).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('topologies/shared/site.yaml is behind a link'),
  });

  rmSync(repo.path('k8s/topologies/shared'));
  repo.write({ 'k8s/topologies/shared/site.yaml': settings('b') });
  expect((await review()).stdout).toContain('prod');
});
