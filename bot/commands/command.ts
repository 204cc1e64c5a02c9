import { CadastreError } from '../../core/base/errors.ts';
import { quote, suggest } from '../../core/base/text.ts';
import type { Site } from '../../core/drift/proposals/state.ts';
import type { CommandSyntax, CommentRequest } from '../../core/systems/github/invocation.ts';
import type { Served } from '../config.ts';
import type { Impacts } from '../impacts.ts';
import type { Passes } from '../passes.ts';

/** A command, as a person's comment gave it. */
export interface Request extends CommentRequest {
  readonly served: Served;
  readonly author: string;
}

/** The parts of the bot that a command can set to work. */
export interface Workers {
  readonly passes: Passes;
  readonly impacts: Impacts;
}

export interface CommentCommand extends CommandSyntax {
  /**
   * Returns the answer, in Markdown. The author is known to have write access. The message of a
   * `CadastreError` becomes the answer too.
   */
  perform(request: Request, site: Site, workers: Workers): Promise<string>;
}

/** The watched topology that a request names, or else all of them. */
export function chosenTopologies({ served, topology }: Request): string[] {
  const names = served.watched.map((watched) => watched.topology);
  if (names.length === 0) {
    throw new CadastreError(
      'I watch no cluster of this repository.',
      "Add one to the bot's configuration.",
    );
  }
  if (topology === undefined) return names;
  if (names.includes(topology)) return [topology];
  throw new CadastreError(`I watch no topology ${quote(topology)}.`, suggest(topology, names));
}
