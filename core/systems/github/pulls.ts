import type { Remote } from './api.ts';
import { PAGE } from './objects.ts';

export interface OpenPull {
  readonly number: number;
  readonly url: string;
  readonly head: string;
  readonly headBranch: string;
  readonly baseBranch: string;
  readonly isByBot: boolean;
  /** Present if the head is in a fork. `pushedAt` is the last push to any of its branches. */
  readonly fork?: { readonly pushedAt: string | undefined };
}

export async function openPulls({ github, repository }: Remote): Promise<OpenPull[]> {
  const query = { ...repository, state: 'open', per_page: PAGE } as const;
  const pulls = await github.paginate(github.rest.pulls.list, query);
  return pulls.map(({ number, html_url, head, base, user }) => ({
    number,
    url: html_url,
    head: head.sha,
    headBranch: head.ref,
    baseBranch: base.ref,
    isByBot: user?.type === 'Bot',
    // A fork that has been deleted has no repository.
    fork:
      head.repo?.id === base.repo.id ? undefined : { pushedAt: head.repo?.pushed_at ?? undefined },
  }));
}
