import { install } from '../admission/install-request.ts';
import type { RepositoryCommand } from './command.ts';
import { generate } from './generate.ts';

/** The comment commands that both the bot and a workflow answer. */
export const REPOSITORY_COMMANDS: ReadonlyMap<string, RepositoryCommand> = new Map([
  ['install', install],
  ['generate', generate],
]);
