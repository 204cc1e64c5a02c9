import type { Logger, Probot } from 'probot';
import type { Environment } from '../core/base/environment.ts';
import { CadastreError } from '../core/base/errors.ts';
import type { Site } from '../core/drift/proposals/state.ts';
import { type GitHub, statusOf, unlessMissing } from '../core/systems/github/api.ts';
import { connectGitHub } from '../core/systems/github/client.ts';
import { ObjectCache } from '../core/systems/github/objects.ts';
import type { Served } from './config.ts';

interface InstallationClient {
  readonly github: GitHub;
  readonly login: string;
  readonly renewAt: number;
}

/**
 * A token lasts an hour. Renewing it sooner leaves time for a pass that starts with an old token to
 * finish.
 */
const RENEW_AFTER_MS = 45 * 60_000;

/** Gives each repository a client whose token reaches that repository and no other. */
export class Installations {
  readonly #probot: Probot;
  readonly #apiUrl: string;
  readonly #env: Environment;
  readonly #sessions = new Map<Served, InstallationClient>();
  readonly #caches = new Map<Served, ObjectCache>();

  constructor(probot: Probot, apiUrl: string, env: Environment) {
    this.#probot = probot;
    this.#apiUrl = apiUrl;
    this.#env = env;
  }

  async siteOf(served: Served, log: Logger): Promise<Site> {
    const kept = this.#sessions.get(served);
    const session = kept && kept.renewAt > Date.now() ? kept : await this.#signIn(served, log);
    const cache = this.#caches.get(served) ?? new ObjectCache();
    this.#sessions.set(served, session);
    this.#caches.set(served, cache);
    return {
      github: session.github,
      login: session.login,
      repository: served.repository,
      folder: served.folder,
      env: this.#env,
      cache,
    };
  }

  /**
   * Call this after a failure, because the App may have been reinstalled or given more permissions.
   */
  signOut(served: Served): void {
    this.#sessions.delete(served);
  }

  async #signIn({ fullName, repository }: Served, log: Logger): Promise<InstallationClient> {
    const { apps } = (await this.#probot.auth()).rest;
    const found = await unlessMissing(apps.getRepoInstallation({ ...repository })).catch(
      (cause: unknown) => {
        if (statusOf(cause) !== 401) throw cause;
        const remedy = "Check APP_ID, the private key and this machine's clock.";
        throw new CadastreError("GitHub refuses the App's credentials.", remedy, { cause });
      },
    );
    if (!found) {
      throw new CadastreError(
        `The App is not installed on ${fullName}.`,
        'Install it, or check the name.',
      );
    }
    const { id, app_slug: slug } = found.data;
    const { data } = await apps
      .createInstallationAccessToken({ installation_id: id, repositories: [repository.repo] })
      .catch((cause: unknown) => {
        // GitHub redirects a request for a former name, but gives no token for one.
        if (statusOf(cause) !== 422) throw cause;
        const remedy = "If it was renamed, give the bot's configuration its new name.";
        throw new CadastreError(`GitHub gives the App no token for ${fullName}.`, remedy, {
          cause,
        });
      });
    const github = connectGitHub({
      token: data.token,
      apiUrl: this.#apiUrl,
      pace: `installation-${id}`,
      onWait: (seconds) => log.warn({ seconds }, "Waiting for GitHub's rate limit"),
    });
    return { github, login: `${slug}[bot]`, renewAt: Date.now() + RENEW_AFTER_MS };
  }
}
