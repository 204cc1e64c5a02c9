import { describe, expect, it } from 'vitest';
import { comparisonOf } from '../../../core/drift/comparison.ts';
import { healthOf } from '../../../core/drift/health.ts';
import { readConfig } from '../../../core/model/config/read.ts';
import { known, type Observation } from '../../../core/systems/kubernetes/observation.ts';
import { resolved } from '../../support/model.ts';
import { NOW, node, observation, PROD, type Seen } from './fixtures.ts';

const HOUR = 3_600_000;

function problems(text: string, seen: Seen, more: Partial<Observation> = {}) {
  return healthOf(
    comparisonOf(
      resolved(text),
      readConfig(undefined).config.catalog,
      observation({ ...seen, more }),
    ),
    NOW,
  );
}
const kinds = (...args: Parameters<typeof problems>) =>
  problems(...args).map(({ kind, subject }) => `${kind}:${subject}`);

describe('nodes', () => {
  const nodes = ['cp1', node('node1', { ready: false, cordon: {} })];

  it('are ill when NotReady or cordoned', () => {
    expect(kinds(PROD, { nodes })).toEqual(['node-not-ready:node1', 'node-cordoned:node1']);
  });

  it.each(['maintenance', 'retire'])('are expected to be so under %s', (key) => {
    expect(kinds(PROD.replace('roles: [worker]', `${key}: true`), { nodes })).toEqual([]);
  });
});

it('counts a declared layer that is not ready, and no other', () => {
  const layers = { 'metrics-server': 'present', gitops: 'present' } as const;
  expect(kinds(`${PROD}layers: [metrics]\n`, { layers })).toEqual([
    'layer-not-ready:metrics-server',
  ]);
});

it.each([
  ['1.34', '1.34.1', undefined],
  ['1.34.3', '1.34.1', /1\.34\.3\.$/],
  ['1.34', '1.31.0', /1\.34\.3\.$/],
  ['1.34', '1.30.9', /does not support/],
  ['1.34', '1.35.0', /does not support/],
])('judges, where %s is declared, a kubelet at %s', (declared, version, expected) => {
  const found = problems(
    `${PROD}kubernetes: {version: "${declared}"}\n`,
    { nodes: ['cp1', node('node1', { version })] },
    { version: known('1.34.3') },
  );
  expect(found.map(({ message }) => message)).toEqual(
    expected ? [expect.stringMatching(expected)] : [],
  );
});

it.each([
  ['server', 7000, 61 * 24, false],
  ['server', 7000, 59 * 24, true],
  ['server', 1, 1, true],
  ['client', 8000, 48, true],
  ['client', 1, 7, false],
] as const)('judges a %s certificate, %i hours old with %i left', (holder, age, left, isIll) => {
  const notBefore = new Date(NOW.getTime() - age * HOUR);
  const notAfter = new Date(NOW.getTime() + left * HOUR);
  expect(kinds(PROD, {}, { certificates: known([{ holder, notBefore, notAfter }]) })).toEqual(
    isIll ? [`certificate:${holder}`] : [],
  );
});
