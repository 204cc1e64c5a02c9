import { afterAll, beforeAll } from 'vitest';
import { Operator } from './operator.ts';
import { Site } from './site.ts';

/** Boots the named hosts for the current suite, and returns an operator at their site. */
export function useSite(...hosts: string[]) {
  const operator = new Operator(new Site());
  beforeAll(() => operator.site.start(...hosts));
  afterAll(async () => {
    await operator.site.stop();
    operator.remove();
  });
  return operator;
}
