import type { RepositoryCommand } from './command.ts';
import { generate } from './generate.ts';
import { install } from './install.ts';

/** The comment commands that both the bot and a workflow answer. */
export const REPOSITORY_COMMANDS: ReadonlyMap<string, RepositoryCommand> = new Map([
  ['install', install],
  ['generate', generate],
]);
