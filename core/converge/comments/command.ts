import type { Site } from '../../drift/proposals/state.ts';
import type { CommandSyntax, CommentRequest } from '../../systems/github/invocation.ts';

/** A comment command that needs GitHub alone, so that both the bot and a workflow can answer it. */
export interface RepositoryCommand extends CommandSyntax {
  /**
   * Returns the answer, in Markdown. The author is known to have write access. The message of a
   * `CadastreError` becomes the answer too.
   */
  perform(request: CommentRequest, site: Site): Promise<string>;
}
