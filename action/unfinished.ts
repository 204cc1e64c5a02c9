import * as core from '@actions/core';
import * as z from 'zod/mini';

/** Work that a step has begun. If the runner kills the step, its post step finishes the work. */
const Unfinished = z.object({
  command: z.enum(['prove', 'install', 'remove']),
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
