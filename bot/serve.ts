import { setTimeout as sleep } from 'node:timers/promises';
import { Probot } from 'probot';
import type { Environment } from '../core/base/environment.ts';
import { cadastreVersion } from '../core/package-files.ts';
import type { BotConfig } from './config.ts';
import { listen } from './events.ts';
import { failureFields } from './failure.ts';
import { type Route, serveRoutes } from './http.ts';
import { Impacts } from './impacts.ts';
import { Installations } from './installations.ts';
import { AppOctokit } from './octokit.ts';
import { Passes } from './passes.ts';
import { Requests } from './requests.ts';
import { type BotSettings, WEBHOOK_PATH } from './settings.ts';

/**
 * Less than the ten seconds that Docker waits. It is only a courtesy, because any write can safely
 * be interrupted.
 */
const GRACE_MS = 8_000;

/** Runs the bot until `stopRequested` resolves. */
export async function serve(
  settings: BotSettings,
  config: BotConfig,
  env: Environment,
  stopRequested: Promise<unknown>,
): Promise<void> {
  const { appId, privateKey, webhookSecret: secret, apiUrl: baseUrl, logLevel } = settings;
  const logging = { logLevel, logFormat: 'json', logLevelInString: true } as const;
  const probot = await new Probot({
    appId,
    privateKey,
    secret,
    baseUrl,
    Octokit: AppOctokit,
    ...logging,
  }).ready();
  const { log } = probot;
  const installations = new Installations(probot, baseUrl, env);
  const passes = new Passes(installations, log);
  const impacts = new Impacts(installations, log);
  const workers = { passes, impacts };
  const requests = new Requests(installations, workers, log);
  listen(probot, config, workers, requests);

  const version = cadastreVersion();
  const repositories = config.repositories.size;
  // A failing repository is no reason to restart the process, so the status stays 200.
  const health: Route = (_request, response) =>
    response
      .writeHead(200, { 'content-type': 'application/json' })
      .end(JSON.stringify({ status: 'ok', version, repositories, failing: passes.failing }));
  const webhooks = await probot.getNodeMiddleware({ path: WEBHOOK_PATH });
  const routes = new Map<string, Route>([
    ['/healthz', health],
    [WEBHOOK_PATH, (request, response) => webhooks(request, response)],
  ]);
  const { server, url } = await serveRoutes(settings, routes, (error) =>
    log.error(failureFields(error), 'Bad request'),
  );
  log.info({ url, version, repositories }, 'Listening');

  const requestAll = (): void => {
    for (const served of config.repositories.values()) {
      void passes.request(served);
      void impacts.request(served);
    }
  };
  requestAll();
  const schedule = setInterval(requestAll, config.intervalSeconds * 1000);

  await stopRequested;
  log.info('Stopping');
  clearInterval(schedule);
  server.close();
  const drained = Promise.all([passes.stop(), impacts.stop(), requests.drained()]);
  await Promise.race([drained, sleep(GRACE_MS)]);
  log.info('Stopped');
}
