import fc from 'fast-check';
import { expect, it } from 'vitest';
import { compareVersions } from '../../../../core/model/versions/compare.ts';

const version = fc
  .tuple(
    fc.constantFrom('', 'v'),
    fc.array(fc.constantFrom('0', '1', '2', '9', '10', '34'), { minLength: 1, maxLength: 3 }),
    fc.constantFrom('', '', '', '-rc.1', '+k3s1'),
  )
  .map(([prefix, numbers, suffix]) => prefix + numbers.join('.') + suffix);

it('orders versions as a numeric collation does', () => {
  const { compare } = new Intl.Collator('en', { numeric: true });
  fc.assert(
    fc.property(version, version, (left, right) => {
      expect(compareVersions(left, right)).toBe(
        compare(left.replace('v', ''), right.replace('v', '')),
      );
    }),
    { seed: 7, numRuns: 1000 },
  );
});
