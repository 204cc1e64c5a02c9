import { once } from 'node:events';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { createInterface } from 'node:readline';
import { execa } from 'execa';
import { parse } from 'yaml';
import { packageFile } from '../../core/package-files.ts';
import type { FakeGitHub } from './github/github.ts';
import type { Permissions } from './github/model.ts';

export const BOT = packageFile('dist/cadastre-bot.js');

export const MANIFEST: { default_permissions: Permissions; default_events: string[] } = parse(
  readFileSync(packageFile('app.yml'), 'utf8'),
);

export type LogLine = Record<string, unknown>;

export interface BotOptions {
  /** The content of its configuration file. */
  config: object;
  env?: Record<string, string>;
  /** Another copy's bundle. */
  program?: string;
}

export function appEnvironment(github: FakeGitHub): Record<string, string> {
  return {
    APP_ID: String(github.app.id),
    PRIVATE_KEY: github.app.privateKey,
    WEBHOOK_SECRET: github.webhooks.secret,
    GITHUB_API_URL: github.url,
    GITHUB_SERVER_URL: github.url,
  };
}

/** Lays out what the Dockerfile copies into the image, and returns its folder. */
export function imageIn(folder: string): string {
  const image = join(folder, 'image');
  const copies = readFileSync(packageFile('Dockerfile'), 'utf8').matchAll(/\/source\/(\S+)/g);
  for (const [, path = ''] of copies) {
    cpSync(packageFile(path), join(image, basename(path)), { recursive: true });
  }
  return image;
}

function launch(folder: string, { config, env, program = BOT }: BotOptions) {
  const file = join(folder, `${crypto.randomUUID()}.yaml`);
  writeFileSync(file, JSON.stringify(config));
  const options = {
    env: { HOME: folder, PORT: '0', ...env },
    extendEnv: false,
    reject: false,
    all: true,
  } as const;
  return execa(process.execPath, [program, '--config', file], options);
}

/** The built bot, as a process of its own on loopback. */
export class BotProcess {
  readonly log: LogLine[] = [];
  url = '';
  readonly #child: ReturnType<typeof launch>;
  readonly #lines: ReturnType<typeof createInterface>;

  constructor(folder: string, options: BotOptions) {
    this.#child = launch(folder, options);
    this.#lines = createInterface(this.#child.stdout).setMaxListeners(0);
    this.#lines.on('line', (line) => this.log.push(JSON.parse(line)));
  }

  get webhookUrl(): string {
    return `${this.url}/api/github/webhooks`;
  }

  async started(): Promise<this> {
    this.url = String((await this.logged({ msg: 'Listening' })).url);
    return this;
  }

  matching(fields: LogLine): LogLine[] {
    return this.log.filter((line) =>
      Object.entries(fields).every(([name, value]) => line[name] === value),
    );
  }

  /** Waits for the `nth` line that has these fields. */
  async logged(fields: LogLine, nth = 1): Promise<LogLine> {
    const exited = this.#child.then(({ all }) => `The bot exited:\n${all}`);
    for (;;) {
      const line = this.matching(fields)[nth - 1];
      if (line) return line;
      const next = await Promise.race([once(this.#lines, 'line'), exited]);
      if (typeof next === 'string') throw new Error(next);
    }
  }

  async stop(signal: 'SIGTERM' | 'SIGKILL' = 'SIGTERM') {
    this.#child.kill(signal);
    const { exitCode, all } = await this.#child;
    return { exitCode, output: all };
  }
}

export function startBot(github: FakeGitHub, options: BotOptions): Promise<BotProcess> {
  return new BotProcess(github.folder, {
    ...options,
    env: { ...appEnvironment(github), ...options.env },
  }).started();
}
