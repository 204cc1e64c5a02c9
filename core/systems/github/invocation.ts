// The grammar of comment commands, which the bot and the Action share.
import { isTopologyName } from '../../model/topology/names.ts';

/** What the first line of a comment asks for: `/cadastre NAME [--FLAG...] [TOPOLOGY]`. */
export interface Invocation {
  /** The name of a command in the table, or `help`. */
  readonly name: string;
  readonly topology: string | undefined;
  /** In lower case, and without their hyphens. */
  readonly flags: readonly string[];
  /** The word after `--confirm`, which is the one flag that takes a value. */
  readonly confirm?: string;
}

/** An invocation, with where and when it was written. */
export interface CommentRequest extends Invocation {
  /** The comment's id. */
  readonly comment: number;
  /** GitHub's own time for the comment. */
  readonly askedAt: string;
  readonly issue: number;
  readonly onPull: boolean;
  readonly defaultBranch: string;
}

export interface CommandSyntax {
  /** The flags that it takes, without their hyphens. */
  readonly flags: readonly string[];
  /** A line of Markdown for each way to use it. */
  readonly usage: readonly string[];
}

type CommandTable = ReadonlyMap<string, CommandSyntax>;

const HELP: Invocation = { name: 'help', topology: undefined, flags: [] };
/** Phones turn two hyphens into a dash. */
const FLAG = /^(?:--|[–—])/;

/** The command on a comment's first line. A command that is quoted or further down is ignored. */
export function parseInvocation(body: string, commands: CommandTable): Invocation | undefined {
  const [line = ''] = body.trim().split('\n', 1);
  const [prefix = '', verb = '', ...words] = line.trim().split(/\s+/);
  if (prefix.toLowerCase() !== '/cadastre') return undefined;

  const name = verb.toLowerCase();
  const command = commands.get(name);
  const flags = words.flatMap((word) => flagIn(word) ?? []);
  const confirmAt = words.findIndex((_word, index) => flagIn(words[index - 1]) === 'confirm');
  const [topology, ...extra] = words.filter(
    (word, index) => !FLAG.test(word) && index !== confirmAt,
  );
  if (!command || !flags.every((flag) => command.flags.includes(flag))) return HELP;
  if (extra.length > 0 || (topology !== undefined && !isTopologyName(topology))) return HELP;
  return { name, topology, flags, confirm: words[confirmAt] };
}

/** The answer to a command that is not understood. */
export function usageOf(commands: CommandTable): string {
  const lines = [...commands.values()].flatMap(({ usage }) => usage.map((line) => `- ${line}`));
  return ['Start a comment with one of these:', '', ...lines].join('\n');
}

function flagIn(word: string | undefined): string | undefined {
  return word && FLAG.test(word) ? word.replace(FLAG, '').toLowerCase() : undefined;
}
