import { expect, it, onTestFinished } from 'vitest';
import { ownBootId, readBoots } from '../../../../core/converge/reboot/boots.ts';
import { Session } from '../../../../core/converge/session.ts';
import { targetOf } from '../../../../core/converge/target.ts';
import {
  chooseTopology,
  openCheckout,
  requireValid,
} from '../../../../core/model/repository/select.ts';
import { describeWith } from '../../../support/requirements.ts';
import { ANSIBLE, site, UNREACHABLE } from '../site.ts';

describeWith(ANSIBLE, "a host's boot", () => {
  it.runIf(process.platform === 'linux')('is read, or else is unknown', async () => {
    const nodes = [
      { name: 'cp1', roles: ['control'] },
      { name: 'node1', roles: ['worker'], vars: UNREACHABLE },
    ];
    const repo = site({}, { nodes });
    const checkout = await openCheckout(repo.root);
    const { topology } = requireValid(checkout, chooseTopology(checkout, 'site'));
    const session = new Session(targetOf(checkout, topology), { env: repo.env });
    onTestFinished(() => session.close());
    expect(Object.fromEntries(await readBoots(session, ['cp1', 'node1']))).toMatchObject({
      cp1: { state: 'known', value: { id: await ownBootId() } },
      node1: { state: 'unknown', reason: expect.stringContaining('ssh') },
    });
  });
});
