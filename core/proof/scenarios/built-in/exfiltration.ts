import { type ObjectOf, refTo } from '../../../systems/kubernetes/kinds.ts';
import { needsPolicies } from '../needs.ts';
import { fail } from '../outcome.ts';
import type { Scenario } from '../scenario.ts';
import { BE_REFUSED, clientSucceeds, deployWebServer, FETCH_PAGE } from '../web-server.ts';

const ALLOWED = { allowed: 'true' } as const;

/** It selects the clients alone, so nothing but their egress can stop a request. */
const EGRESS_POLICY = {
  podSelector: { matchExpressions: [{ key: 'app', operator: 'DoesNotExist' }] },
  policyTypes: ['Egress'],
  egress: [{ to: [{ podSelector: { matchLabels: ALLOWED } }] }],
} as const;

export const EXFILTRATION: Scenario = {
  id: 'exfiltration',
  type: 'security',
  description: 'An egress policy keeps a pod from all but the destination that it allows',
  offensive: true,
  addedLater: true,
  skipReason: needsPolicies,
  async play(stage) {
    await stage.open();
    const web = await deployWebServer(stage, 2);
    // The second server stands for the outside, so nothing leaves the cluster.
    const [inside, outside] = await web.serving('two servers to start');
    if (!inside || !outside) return fail('a server is missing');
    await stage.cluster.patch(refTo('Pod', inside), { metadata: { labels: ALLOWED } });
    const passes = (name: string, script: string, server: ObjectOf<'Pod'>): Promise<boolean> =>
      clientSucceeds(stage, name, script, server, web.page);

    if (!(await passes('before', FETCH_PAGE, outside))) {
      fail('a pod cannot reach the outside server even with no policy');
    }
    const policy = await stage.create({
      kind: 'NetworkPolicy',
      metadata: { name: 'egress' },
      spec: EGRESS_POLICY,
    });
    if (!(await passes('leak', BE_REFUSED, outside))) {
      fail('a pod still reaches a server that its egress policy does not allow');
    }
    if (!(await passes('allowed', FETCH_PAGE, inside))) {
      fail('the egress policy also blocks the server that it allows');
    }
    await stage.remove(policy);
    if (!(await passes('after', FETCH_PAGE, outside))) {
      fail('traffic did not come back once the policy was gone');
    }
    return 'under an egress policy, a pod reached the allowed server and not the other';
  },
};
