import { needsPolicies } from '../needs.ts';
import { fail } from '../outcome.ts';
import type { Scenario } from '../scenario.ts';
import { BE_REFUSED, clientSucceeds, deployWebServer, FETCH_PAGE } from '../web-server.ts';

export const DEFAULT_DENY: Scenario = {
  id: 'default-deny',
  type: 'security',
  description: 'A default-deny NetworkPolicy blocks traffic between pods',
  skipReason: needsPolicies,
  async play(stage) {
    await stage.open();
    const web = await deployWebServer(stage, 1);
    const [server] = await web.serving('a server to start');
    const passes = (name: string, script: string): Promise<boolean> =>
      clientSucceeds(stage, name, script, server, web.page);

    if (!(await passes('before', FETCH_PAGE))) {
      fail('one pod cannot reach another even with no policy');
    }
    const spec = { podSelector: {}, policyTypes: ['Ingress'] };
    const policy = await stage.create({
      kind: 'NetworkPolicy',
      metadata: { name: 'default-deny' },
      spec,
    });
    if (!(await passes('during', BE_REFUSED))) {
      fail('a pod still reaches another under a default-deny policy');
    }
    await stage.remove(policy);
    if (!(await passes('after', FETCH_PAGE))) {
      fail('traffic did not come back once the policy was gone');
    }
    return 'traffic between two pods stopped under the policy, and came back without it';
  },
};
