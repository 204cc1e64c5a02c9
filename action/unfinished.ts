import * as core from '@actions/core';
import * as z from 'zod/mini';

/** What a step has begun, for its post step to end if the runner kills it first. */
const Unfinished = z.object({
  command: z.enum(['prove', 'install']),
  /** The path of the topology's file. */
  file: z.string(),
  /** The id of the check run or the deployment that still says "in progress". */
  report: z.optional(z.number()),
});

export type Unfinished = z.output<typeof Unfinished>;

/** post.js reads this too. */
const KEY = 'unfinished';

export function noteUnfinished(work: Unfinished | undefined): void {
  core.saveState(KEY, work ? JSON.stringify(work) : '');
}

/** Defined only in a post step. */
export function leftUnfinished(): Unfinished | undefined {
  const state = core.getState(KEY);
  return state ? Unfinished.parse(JSON.parse(state)) : undefined;
}
