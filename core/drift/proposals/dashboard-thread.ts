import { decide } from './decide.ts';
import { wantedThread } from './desired.ts';
import { execute } from './execute.ts';
import type { PassOptions } from './reconcile.ts';
import type { Base, GitHubState, Site } from './state.ts';
import { REASONS } from './wording.ts';

const SLOT = { kind: 'dashboard' } as const;
const TITLE = 'Cadastre dashboard';

/** Makes the one dashboard issue say `text`. With no text, it is closed. */
export async function keepDashboard(
  site: Site,
  base: Base,
  state: GitHubState,
  text: string | undefined,
  { signal, onAction }: PassOptions,
): Promise<void> {
  const title = site.folder ? `${TITLE} (${site.folder})` : TITLE;
  const desired =
    text === undefined
      ? { slot: SLOT, reason: REASONS.unasked }
      : wantedThread(SLOT, [{ key: SLOT.kind }], { title, text });
  // The configuration decides whether there is one, so closing it by hand dismisses nothing.
  const threads = state.threads.filter((thread) => thread.state === 'open');
  const subject = { topology: '', folder: site.folder };
  for (const action of decide(subject, { ...state, threads }, [desired])) {
    signal?.throwIfAborted();
    await execute(site, base, action);
    onAction?.(subject.topology, action);
  }
}
