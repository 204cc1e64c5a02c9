import { describe, expect, it } from 'vitest';
import { generate, loadTopology } from '../../../../core/library.ts';
import { openCheckout } from '../../../../core/model/repository/select.ts';
import { digest } from '../../../../core/model/topology/fingerprint.ts';
import { playbooksDigest } from '../../../../core/proof/playbooks.ts';
import { stack } from '../../../support/layers.ts';
import { workspace } from '../../../support/workspace.ts';

const stepsAround = (name: string) => `steps:
  first: {playbook: p/own.yaml, bench: true}
  ${name}: {playbook: p/own.yaml, bench: true}
  last: {playbook: p/own.yaml, bench: true}
  bootstrap: {playbook: p/own.yaml}
`;

describe('a layer that was added after the first release', () => {
  // The release 0.1.0 gave these values.
  it.each([
    {
      what: 'step',
      config: stepsAround('logs'),
      layers: ['first', 'logs', 'last'],
      fingerprint: 'v1:4f14200b78a115e19ca4a27f7688d64b93cb699c23ea37156aa3e7641fd5869a',
      playbooks: 'v1:79028b1f5c32df513ed5ccea545f131bc5d74e496dad360c62d1aa91d75689b6',
      generated: 'aaac97e14a4b500fd67424be150f5a1d4fd36ff4972931ecf46e814ad1cef1d1',
    },
    {
      what: 'alias',
      config: `${stepsAround('shipper')}aliases: {logs: [shipper]}\n`,
      layers: ['first', 'shipper', 'last'],
      fingerprint: 'v1:6ae1c70b79bbd3369b745027c6232958e3de2e3ddae9d93369c1f6fc5dd5d323',
      playbooks: 'v1:0a58e2002520aed2ca2400fbf34680b920d3996b5d38b489f380d0534bcd1bf5',
      generated: '3d0f0605a0835cb1a0b10f86e7963dae6611bd0c9eec19cbc3eb504550f308fb',
    },
  ])(
    "leaves a repository's $what of its name as it was",
    async ({ what: _what, config, ...released }) => {
      const { root } = workspace({
        'cadastre.yaml': config,
        'topology.yaml': 'layers: [logs, last, first]\n',
        'p/own.yaml': '[]\n',
      });
      const { topology, fingerprint } = await loadTopology(root);
      expect({
        layers: topology.layers,
        fingerprint,
        playbooks: await playbooksDigest(await openCheckout(root), topology),
        generated: digest(await generate(root)),
      }).toEqual(released);
    },
  );

  it.each(['tofu: infra', 'chart: {path: own, namespace: own}'])(
    'gives nothing to a step of its name with %s',
    (body) => {
      const own = (name: string) => stack(`layers: [${name}]`, `steps: {${name}: {${body}}}`);
      expect(own('logs').step('logs')).toEqual({ ...own('other').step('other'), name: 'logs' });
    },
  );

  it('takes settings from a step of its name that has nothing to run', () => {
    const { step } = stack('layers: [logs]', 'steps: {logs: {timeout: 900}}');
    expect(step('logs')).toMatchObject({
      builtIn: true,
      timeout: 900,
      needs: ['bootstrap', 'monitoring'],
    });
  });
});
