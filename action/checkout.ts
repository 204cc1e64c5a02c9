import { mkdirSync } from 'node:fs';
import { dirname, relative } from 'node:path';
import type { Environment } from '../core/base/environment.ts';
import { CadastreError, messageOf } from '../core/base/errors.ts';
import { statIfAny } from '../core/base/files/disk.ts';
import { Git } from '../core/base/git/git.ts';
import { ACTION_COPY } from '../core/model/inputs/action-copy.ts';

interface GitHubRemote {
  readonly workspace: string;
  readonly serverUrl: string;
  readonly fullName: string;
  readonly token: string | undefined;
}

/** How far back to look for a merge base, step by step. */
const DEEPER = ['--deepen=32', '--deepen=1024', '--unshallow'];
/** Git's message when GitHub answered but does not have the ref or commit. */
const ABSENT = /couldn't find remote ref|not our ref/;
const FETCH = [
  'fetch',
  '--quiet',
  '--no-tags',
  '--no-recurse-submodules',
  '--no-auto-gc',
  '--refmap=',
];

/**
 * The job's Git repository, which may be shallow and hold no credentials. Fetching moves no ref and
 * touches no file.
 */
export class JobCheckout {
  readonly git: Git;
  readonly #url: string;

  constructor(folder: string, env: Environment, origin: GitHubRemote) {
    this.git = new Git(folder, withSettings(env, settingsFor(origin)));
    this.#url = `${origin.serverUrl}/${origin.fullName}`;
  }

  /** Makes the folder, empty, if a sparse checkout has left it out. Git needs it to run in. */
  async restoreFolder(): Promise<void> {
    const { folder } = this.git;
    let parent = folder;
    while (!statIfAny(parent)) parent = dirname(parent);
    if (parent === folder || !statIfAny(parent)?.isDirectory()) return;
    const { stdout } = await this.git
      .in(relative(folder, parent))
      .attempt(['cat-file', '-t', `HEAD:./${relative(parent, folder)}`]);
    if (stdout.toString().trim() === 'tree') mkdirSync(folder, { recursive: true });
  }

  /** The commit that is checked out. */
  async head(): Promise<string> {
    const commit = await this.git.commitOf('HEAD');
    if (commit) return commit;
    throw new CadastreError(
      `There is no Git checkout in ${this.git.folder}.`,
      'Run actions/checkout before this step.',
    );
  }

  /**
   * A commit's true parents, which a shallow clone hides from `rev-parse`. None if it is not here.
   */
  async parentsOf(commit: string): Promise<string[]> {
    const { stdout } = await this.git.attempt(['cat-file', 'commit', commit]);
    const [header = ''] = stdout.toString().split('\n\n', 1);
    return header.match(/(?<=^parent )\w+$/gm) ?? [];
  }

  /** Fetches those of the commits that are not here. */
  async obtain(...commits: string[]): Promise<void> {
    const present = await Promise.all(commits.map((commit) => this.git.commitOf(commit)));
    const missing = commits.filter((_, index) => !present[index]);
    if (missing.length > 0) await this.#fetch(missing);
  }

  /** Fetches a ref, and returns the commit that it names on GitHub now. */
  async tipOf(ref: string): Promise<string> {
    await this.#fetch([ref]);
    return this.git.text(['rev-parse', '--verify', 'FETCH_HEAD^{commit}']);
  }

  /**
   * Like `tipOf`, for a ref that may not exist. Any other failure still throws, so that it is not
   * mistaken for a missing ref.
   */
  tipIfAny(ref: string): Promise<string | undefined> {
    return this.tipOf(ref).catch(unlessAbsent);
  }

  /** GitHub's refs that start with a prefix. Nothing is fetched. */
  async refsUnder(prefix: string): Promise<{ commit: string; ref: string }[]> {
    const listing = await this.#ask(['ls-remote'], [`${prefix}*`]);
    return [...listing.matchAll(/^(\w+)\t(.+)$/gm)]
      .map(([, commit = '', ref = '']) => ({ commit, ref }))
      .filter(({ ref }) => ref.startsWith(prefix));
  }

  /** Whether GitHub has a commit, which is then fetched. */
  async has(commit: string): Promise<boolean> {
    await this.obtain(commit).catch(unlessAbsent);
    return (await this.git.commitOf(commit)) !== undefined;
  }

  /**
   * Checks a commit out. Files that earlier steps added stay. So does the repository's copy of the
   * Action, since the runner reads it again for the post step.
   */
  async switchTo(commit: string): Promise<void> {
    const from = await this.head();
    if (commit === from) return;
    await this.git.bytes(['checkout', '--quiet', '--detach', commit]);
    if (await this.git.text(['ls-tree', '--full-tree', from, ACTION_COPY])) {
      await this.git.bytes(['restore', `--source=${from}`, '--', `:(top)${ACTION_COPY}`]);
    }
  }

  /** Moves a ref forward on GitHub. Returns git's complaint, if it did not move. */
  async push(commit: string, ref: string): Promise<string | undefined> {
    const { exitCode, stderr } = await this.git.attempt([
      'push',
      '--quiet',
      '--no-verify',
      '--',
      this.#url,
      `${commit}:${ref}`,
    ]);
    return exitCode === 0 ? undefined : stderr.trim() || `git exited ${exitCode}`;
  }

  /**
   * Fetches two commits with enough of their history for Git to find their merge base, if they have
   * one.
   */
  async connect(left: string, right: string): Promise<boolean> {
    await this.obtain(left, right);
    for (const depth of DEEPER) {
      if (!(await this.#isShallow()) || (await this.#forkIsKnown(left, right))) break;
      await this.#fetch([left, right], depth);
    }
    return (await this.git.attempt(['merge-base', left, right])).exitCode === 0;
  }

  /** A history that is cut short can hide the nearest common commit, and so yield an older one. */
  async #forkIsKnown(left: string, right: string): Promise<boolean> {
    return (await this.git.text(['rev-list', '--max-parents=0', `${left}...${right}`])) === '';
  }

  async #isShallow(): Promise<boolean> {
    return (await this.git.text(['rev-parse', '--is-shallow-repository'])) === 'true';
  }

  async #fetch(wanted: readonly string[], depth: string = '--depth=1'): Promise<void> {
    // Fetching with a depth would turn a full clone into a shallow one for the later steps.
    const options = (await this.#isShallow()) ? [...FETCH, depth] : FETCH;
    await this.#ask(options, wanted);
  }

  /** Runs a command that reads from GitHub, and returns its output. */
  async #ask(command: readonly string[], wanted: readonly string[]): Promise<string> {
    let complaint = '';
    // The remote may be an SSH address whose key is gone.
    for (const source of ['origin', this.#url]) {
      const { exitCode, stdout, stderr } = await this.git.attempt([
        ...command,
        '--',
        source,
        ...wanted,
      ]);
      if (exitCode === 0) return stdout.toString();
      complaint = stderr.trim();
      if (ABSENT.test(complaint)) break;
    }
    throw new CadastreError(
      `git could not fetch ${wanted.join(' and ')}: ${complaint}.`,
      'Give the job the permission "contents: read", or check out with "fetch-depth: 0".',
    );
  }
}

function unlessAbsent(error: unknown): undefined {
  if (ABSENT.test(messageOf(error))) return undefined;
  throw error;
}

type Setting = readonly [key: string, value: string];

function settingsFor({ workspace, serverUrl, token }: GitHubRemote): Setting[] {
  // In a container job the checkout belongs to another user.
  const trust: Setting = ['safe.directory', workspace];
  if (!token) return [trust];
  const header = `http.${new URL(serverUrl).origin}/.extraheader`;
  const credentials = Buffer.from(`x-access-token:${token}`).toString('base64');
  // The empty value drops the header that actions/checkout may have stored, since GitHub refuses
  // two.
  return [trust, [header, ''], [header, `Authorization: Basic ${credentials}`]];
}

/** Settings in the environment are neither stored nor shown in the list of processes. */
function withSettings(env: Environment, settings: readonly Setting[]): Environment {
  const first = Number(env.GIT_CONFIG_COUNT ?? 0);
  const variables = settings.flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${first + index}`, key],
    [`GIT_CONFIG_VALUE_${first + index}`, value],
  ]);
  return {
    ...env,
    ...Object.fromEntries(variables),
    GIT_CONFIG_COUNT: String(first + settings.length),
  };
}
