import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import type { Site } from './site.ts';

const REQUEST = 'var/tmp/reboot-request';

/** systemd would stop keepalived too, which hands the virtual address over. */
const SHUTDOWN = `#!/bin/sh
[ "$1" = -r ] || exit 1
systemctl stop keepalived
touch /${REQUEST}
`;

/**
 * The hosts share this machine's kernel, so none of them is left to reboot itself. Each gets a
 * `shutdown` that only asks, and this cuts its power and restores it.
 */
export class Reboots {
  /** The hosts that have asked, in order. */
  readonly asked: string[] = [];
  /** These stay off once they have asked. */
  readonly failing = new Set<string>();
  readonly #site: Site;
  #watchers: Promise<void>[] = [];
  #isWatching = true;

  constructor(site: Site) {
    this.#site = site;
  }

  async watch(...names: string[]) {
    for (const name of names) {
      await this.#site
        .host(name)
        .sh('rm /sbin/shutdown; cat >/sbin/shutdown; chmod +x /sbin/shutdown', SHUTDOWN);
    }
    this.#watchers = names.map((name) => this.#serve(name));
  }

  async stop() {
    this.#isWatching = false;
    await Promise.all(this.#watchers);
  }

  async #serve(name: string) {
    const host = this.#site.host(name);
    const request = join(this.#site.folder, 'hosts', name, 'upper', REQUEST);
    while (this.#isWatching) {
      await setTimeout(500);
      if (!existsSync(request)) continue;
      await host.sh(`rm /${REQUEST}`);
      this.asked.push(name);
      await host.powerOff();
      if (!this.failing.has(name)) await host.powerOn();
    }
  }
}
