import { expect, it } from 'vitest';
import { describeWith } from '../../../../support/requirements.ts';
import { CONTROL_PLANE, compare, useControlPlane } from './compare.ts';

describeWith(CONTROL_PLANE, 'predictions against the real scheduler and eviction API', () => {
  const k8s = useControlPlane();

  // The scheduler breaks ties at random. These clusters end the same way wherever it puts the pods.
  it.each<[number, string[]]>([
    [38, []],
    [909, []],
    [76, ['pending']],
    [110, ['pending']],
    [1095, ['pending']],
    [660, ['stuck']],
    [1339, ['stuck']],
    [1087, ['unmanaged']],
  ])('cluster %i ends as predicted, with the failures %j', async (seed, failures) => {
    const result = failures.length > 0 ? 'predicted' : 'passed';
    expect(await compare(k8s, seed)).toMatchObject({ result, failures });
  });
});
