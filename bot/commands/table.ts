import { REPOSITORY_COMMANDS } from '../../core/converge/comments/table.ts';
import { usageOf } from '../../core/systems/github/invocation.ts';
import type { CommentCommand } from './command.ts';
import { impact } from './impact.ts';
import { prove } from './prove.ts';
import { refresh } from './refresh.ts';
import { status } from './status.ts';

/** Every comment command, in the order in which the help lists them. */
export const COMMANDS: ReadonlyMap<string, CommentCommand> = new Map([
  ['refresh', refresh],
  ['prove', prove],
  ['impact', impact],
  ['status', status],
  ...REPOSITORY_COMMANDS,
]);

/** The answer to a command that is not understood. */
export const USAGE: string = usageOf(COMMANDS);
