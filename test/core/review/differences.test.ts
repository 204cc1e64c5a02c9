import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Tagged } from '../../../core/base/yaml/value.ts';
import { canonicalJson } from '../../../core/model/topology/fingerprint.ts';
import { same } from '../../../core/review/differences.ts';

// Few values, so that equal pairs are common.
const leaf = fc.oneof(
  fc.constantFrom(undefined, null, 1, '1'),
  fc.constantFrom('!jinja', '!vault').map((tag) => new Tagged(tag, '1')),
);
const around = (inner: fc.Arbitrary<unknown>) =>
  fc.oneof(
    fc.array(inner, { maxLength: 1 }),
    fc.dictionary(fc.constantFrom('a', 'toString'), inner, { maxKeys: 2, noNullPrototype: true }),
  );
const data = around(fc.oneof(leaf, around(leaf)));

it('calls two values the same exactly when their canonical JSON is', () => {
  fc.assert(
    fc.property(data, data, (left, right) => {
      expect(same(left, right)).toBe(canonicalJson(left) === canonicalJson(right));
    }),
    { seed: 7, numRuns: 3000 },
  );
});
