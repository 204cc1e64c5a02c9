import { dirname, posix, relative, resolve } from 'node:path';
import type { Environment } from '../base/environment.ts';
import { CadastreError } from '../base/errors.ts';
import { statIfAny } from '../base/files/disk.ts';
import { Git } from '../base/git/git.ts';
import { proposalDrafts } from './landed.ts';

/** A file as one commit left it. */
export interface FileVersion {
  readonly commit: string;
  /** Its path then. */
  readonly file: string;
  readonly bytes: Uint8Array;
  /** Whether this version was committed after another commit of the same history. */
  readonly follows: (commit: string) => Promise<boolean>;
}

/**
 * The committed versions of a repository's file, newest first. It is read lazily, and only when
 * there is drift. With `from` they start at that commit, and there are none if it is unknown.
 */
export type FileHistory = (file: string, from?: string) => AsyncIterable<FileVersion>;

/** How far back a history is read. */
export const MOST_VERSIONS = 200;

// The commit, then one raw diff line, of which the new blob, the status and the last path matter.
const LOG_ENTRY = /^([0-9a-f]+)\n+:\d+ \d+ [0-9a-f]+ ([0-9a-f]+) ([A-Z]).*\t(.+)/gm;

// With `diff.relative`, git would not see a file come from another folder.
const WHOLE_REPOSITORY = '--no-relative';
const RENAME = /R\d+\0([^\0]+)\0([^\0]+)\0/g;

/** The history that local git has, through renames. A file that no repository tracks has none. */
export function gitHistory(root: string, env: Environment, onShallow?: () => void): FileHistory {
  return async function* versions(file, from) {
    const path = resolve(root, file);
    const folder = nearestFolder(path);
    const git = new Git(folder, { ...env, GIT_LITERAL_PATHSPECS: '1' });
    const start = await (from === undefined ? headOf(git, onShallow) : git.commitOf(from));
    if (!start) return;
    const format = [
      '--format=%H',
      '--raw',
      '--root',
      '--no-abbrev',
      '--no-show-signature',
      '--no-color',
    ];
    const prefix = await git.text(['rev-parse', '--show-prefix']);
    const log = await git.text([
      'log',
      WHOLE_REPOSITORY,
      '--follow',
      // What a branch declared and took out again before it was merged was never wanted.
      '--first-parent',
      '--diff-merges=first-parent',
      `--max-count=${MOST_VERSIONS}`,
      ...format,
      start,
      '--',
      await committedPath(git, prefix, relative(folder, path)),
    ]);
    // Git quotes a path with unusual characters, which is then taken not to have moved.
    const pathOf = (logged: string): string =>
      logged.startsWith('"')
        ? file
        : relative(root, resolve(folder, relative(`/${prefix}`, `/${logged}`)));
    const entries = [...log.matchAll(LOG_ENTRY)];
    const commits = entries.map(([, commit = '']) => commit);
    const drafts = await proposalDrafts(git, commits);
    for (const [, commit = '', blob = '', status, logged = ''] of entries) {
      if (status !== 'D' && !drafts.has(commit)) {
        yield {
          commit,
          file: pathOf(logged),
          bytes: await git.bytes(['cat-file', 'blob', blob]),
          follows: (other) => git.isAncestor(other, commit),
        };
      }
      // Git would follow a copy into the file that it was made from, which is another cluster's.
      if (status === 'A' || status === 'C') return;
    }
  };
}

/** A file that is gone may have taken its folder with it. */
function nearestFolder(path: string): string {
  const folder = dirname(path);
  return statIfAny(folder)?.isDirectory() ? folder : nearestFolder(folder);
}

/** Where the last commit has a file of git's folder. That is elsewhere if a move is staged. */
async function committedPath(git: Git, folder: string, name: string): Promise<string> {
  const renames = await git.text([
    'diff',
    '--cached',
    WHOLE_REPOSITORY,
    '--find-renames',
    '--diff-filter=R',
    '--name-status',
    '-z',
  ]);
  for (const [, from, to] of renames.matchAll(RENAME)) {
    if (to === `${folder}${name}`) return posix.relative(`/${folder}`, `/${from}`);
  }
  return name;
}

async function headOf(git: Git, onShallow?: () => void): Promise<string | undefined> {
  const clone = await cloneKind(git);
  if (clone === 'shallow') onShallow?.();
  return clone === 'none' ? undefined : 'HEAD';
}

async function cloneKind(git: Git): Promise<'none' | 'shallow' | 'whole'> {
  const result = await git.attempt([
    'rev-parse',
    '--is-shallow-repository',
    '--verify',
    '-q',
    'HEAD',
  ]);
  if (result.exitCode === 0) {
    return result.stdout.toString().startsWith('true') ? 'shallow' : 'whole';
  }
  if (result.exitCode === 1 || git.isOutsideRepository(result)) return 'none';
  throw new CadastreError(
    `The history in ${git.folder} cannot be read: ${result.stderr.trim()}`,
    'Repair the repository: without it, a pending change would be taken for drift.',
  );
}
