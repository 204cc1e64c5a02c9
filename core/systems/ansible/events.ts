import * as z from 'zod/mini';

export const HOST_OUTCOMES = [
  'ok',
  'changed',
  'skipped',
  'retrying',
  'ignored',
  'failed',
  'unreachable',
] as const;

export type HostOutcome = (typeof HOST_OUTCOMES)[number];

/** What ansible/callback_plugins/cadastre_events.py writes. */
const Event = z.discriminatedUnion('event', [
  z.object({ event: z.literal('task'), task: z.string() }),
  z.object({
    event: z.literal('result'),
    task: z.string(),
    host: z.string(),
    outcome: z.enum(HOST_OUTCOMES),
    message: z.nullish(z.string()),
  }),
  /** A file that a task would change, in check mode. */
  z.object({ event: z.literal('file'), host: z.string(), path: z.string() }),
  z.object({
    event: z.literal('no-hosts'),
    play: z.string(),
    pattern: z.string(),
    /** Those of the tasks that it would have run. */
    tags: z.optional(z.array(z.string())),
  }),
  z.object({
    event: z.literal('recap'),
    changed: z.int().check(z.nonnegative()),
    failed: z.array(z.string()),
    published: z.record(z.string(), z.json()),
    /** Those of the tasks in the plays that had a host, even if their `when` was false. */
    tags: z.optional(z.array(z.string())),
  }),
  /** A line that was none of the above. */
  z.object({ event: z.literal('garbled') }),
]);

export type AnsibleEvent = z.output<typeof Event>;

/** Reads one line of the event stream. It never throws. */
export function readEvent(line: string): AnsibleEvent {
  try {
    return Event.parse(JSON.parse(line));
  } catch {
    return { event: 'garbled' };
  }
}
