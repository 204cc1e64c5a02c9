import type { Logger } from 'probot';
import { CadastreError } from '../core/base/errors.ts';
import { claimAnswer, failureAnswer } from '../core/converge/comments/answer.ts';
import type { Site } from '../core/drift/proposals/state.ts';
import { hasWriteAccess } from '../core/systems/github/access.ts';
import type { Request, Workers } from './commands/command.ts';
import { COMMANDS, USAGE } from './commands/table.ts';
import { failureFields } from './failure.ts';
import type { Installations } from './installations.ts';

/** Carries out commands and answers them, unless they have an answer already. */
export class Requests {
  readonly #installations: Installations;
  readonly #workers: Workers;
  readonly #log: Logger;
  readonly #underWay = new Map<number, Promise<void>>();

  constructor(installations: Installations, workers: Workers, log: Logger) {
    this.#installations = installations;
    this.#workers = workers;
    this.#log = log;
  }

  accept(request: Request): void {
    const { served, comment, author, name } = request;
    if (this.#underWay.has(comment)) return;
    const log = this.#log.child({
      repository: served.fullName,
      comment,
      author,
      command: name,
    });
    const handled = this.#handle(request, log).then(
      (result) => log.info({ result }, 'Command ended'),
      (error: unknown) => log.error({ result: 'failed', ...failureFields(error) }, 'Command ended'),
    );
    this.#underWay.set(
      comment,
      handled.finally(() => this.#underWay.delete(comment)),
    );
  }

  async drained(): Promise<void> {
    await Promise.all(this.#underWay.values());
  }

  async #handle(request: Request, log: Logger): Promise<'forbidden' | 'repeated' | 'answered'> {
    const site = await this.#installations.siteOf(request.served, log);
    if (!(await hasWriteAccess(site, request.author))) return 'forbidden';
    const answer = await claimAnswer(site, request);
    if (!answer) return 'repeated';
    const text = await this.#perform(site, request).catch((error: unknown) => {
      if (!(error instanceof CadastreError)) log.error(failureFields(error), 'The command failed');
      return failureAnswer(error);
    });
    await answer(text);
    return 'answered';
  }

  async #perform(site: Site, request: Request): Promise<string> {
    return COMMANDS.get(request.name)?.perform(request, site, this.#workers) ?? USAGE;
  }
}
