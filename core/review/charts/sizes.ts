import { quantityOf } from '../../model/topology/quantities.ts';

const PREFIXES = 'KMGTPE';

/** One spelling for equal sizes, so that `1024Mi` in place of `1Gi` is no change. */
export function standardSize(quantity: unknown): unknown {
  const bytes = quantityOf(quantity);
  const power = [...PREFIXES].findLastIndex((_prefix, at) => bytes % 1024 ** (at + 1) === 0) + 1;
  return bytes > 0 && power > 0 && String(quantity).endsWith('i')
    ? `${bytes / 1024 ** power}${PREFIXES[power - 1]}i`
    : quantity;
}
