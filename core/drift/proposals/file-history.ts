import { posix } from 'node:path';
import {
  type CachedRemote,
  commitsAhead,
  commitsTouching,
  fileAt,
  PAGE,
  pullsThatLanded,
  renamedFrom,
} from '../../systems/github/objects.ts';
import { type FileHistory, type FileVersion, MOST_VERSIONS } from '../history.ts';
import { DIGEST_TRAILER } from '../landed.ts';
import { BRANCH_PREFIX } from './state.ts';

/** The history that GitHub has of the files under `folder`, from a commit back, through renames. */
export function remoteHistory(
  remote: CachedRemote,
  commit: string,
  folder: string = '',
): FileHistory {
  return async function* versions(file, from = commit) {
    let left = MOST_VERSIONS;
    for await (const version of throughRenames(remote, from, posix.join(folder, file))) {
      yield {
        ...version,
        file: posix.relative(`/${folder}`, `/${version.file}`),
        follows: async (other) => (await commitsAhead(remote, version.commit, other))?.length === 0,
      };
      if (--left === 0) return;
    }
  };
}

async function* throughRenames(
  remote: CachedRemote,
  from: string,
  path: string,
): AsyncGenerator<Omit<FileVersion, 'follows'>> {
  let oldest: string | undefined;
  for await (const { commit, isDraft } of log(remote, from, path)) {
    const bytes = await fileAt(remote, commit, path);
    // The log of a file's former path starts with the commit that moved it away.
    if (!bytes && commit === from) continue;
    // Any other deletion ended an earlier file of the same name.
    if (!bytes) break;
    oldest = commit;
    if (!isDraft) yield { commit, file: path, bytes };
  }
  const former = oldest && (await renamedFrom(remote, oldest, path));
  if (oldest && former) yield* throughRenames(remote, oldest, former);
}

/**
 * Of the commits that one proposal landed, all but the last are drafts. What only a draft declares
 * was taken out of the branch, and never accepted.
 */
async function* log(
  remote: CachedRemote,
  from: string,
  path: string,
): AsyncGenerator<{ commit: string; isDraft: boolean }> {
  const proposals = new Set<number>();
  for (let page = 1; ; page++) {
    const commits = await commitsTouching(remote, from, path, page);
    const oldestOwn = commits.findLastIndex(({ message }) => message.includes(DIGEST_TRAILER));
    for (const [age, { sha }] of commits.entries()) {
      const pulls = age <= oldestOwn ? await pullsThatLanded(remote, sha) : [];
      const proposal = pulls.find(({ branch }) => branch.startsWith(BRANCH_PREFIX))?.number;
      yield { commit: sha, isDraft: proposal !== undefined && proposals.has(proposal) };
      if (proposal !== undefined) proposals.add(proposal);
    }
    if (commits.length < PAGE) return;
  }
}
