import { createHash } from 'node:crypto';

const MODULUS = 2 ** 31 - 1;

/** Numbers from 0 up to 1, the same for the same seed. It is Lehmer's generator. */
export function seededRandom(seed: number): () => number {
  // Neighbouring seeds must not start with related numbers.
  let state =
    (createHash('sha256').update(String(seed)).digest().readUInt32BE() % (MODULUS - 1)) + 1;
  return () => {
    state = (state * 48_271) % MODULUS;
    return state / MODULUS;
  };
}
