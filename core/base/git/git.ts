import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Environment } from '../environment.ts';
import { CadastreError, codeOf } from '../errors.ts';
import { statIfAny } from '../files/disk.ts';

export interface GitResult {
  readonly exitCode: number;
  readonly stdout: Buffer;
  readonly stderr: string;
}

export interface GitOptions {
  readonly input?: string | Uint8Array;
  readonly env?: Environment;
}

/**
 * Runs git in one folder. It uses Node's own `spawn`, since loading execa would take longer than
 * most commands do.
 */
export class Git {
  readonly folder: string;
  readonly #env: Environment;

  constructor(folder: string, env: Environment) {
    this.folder = folder;
    this.#env = { ...env, GIT_TERMINAL_PROMPT: '0', GIT_OPTIONAL_LOCKS: '0', LC_ALL: 'C' };
  }

  /** Returns a failure instead of throwing it. */
  attempt(args: readonly string[], { input, env }: GitOptions = {}): Promise<GitResult> {
    return new Promise((resolve, reject) => {
      const child = spawn('git', args, { cwd: this.folder, env: { ...this.#env, ...env } });
      const stdout: Buffer[] = [];
      const stderr: Buffer[] = [];
      child.stdout.on('data', (chunk: Buffer) => stdout.push(chunk));
      child.stderr.on('data', (chunk: Buffer) => stderr.push(chunk));
      // Git may exit before it reads its input; its exit code then tells why.
      child.stdin.on('error', () => {}).end(input);
      child.on('error', (error) =>
        reject(codeOf(error) === 'ENOENT' ? notStarted(this.folder) : error),
      );
      child.on('close', (exitCode) =>
        resolve({
          exitCode: exitCode ?? 128,
          stdout: Buffer.concat(stdout),
          stderr: Buffer.concat(stderr).toString(),
        }),
      );
    });
  }

  async bytes(args: readonly string[], options?: GitOptions): Promise<Buffer> {
    const result = await this.attempt(args, options);
    if (result.exitCode === 0) return result.stdout;
    throw failure(this.folder, args, result);
  }

  /** The output, less its final newline. */
  async text(args: readonly string[], options?: GitOptions): Promise<string> {
    return (await this.bytes(args, options)).toString().replace(/\n$/, '');
  }

  /** The trimmed output. It is empty where git has no answer, fails, or is not installed. */
  async answer(args: readonly string[]): Promise<string> {
    return (await this.text(args).catch(() => '')).trim();
  }

  /** The fields of a command's `-z` output. */
  async fields(args: readonly string[], options?: GitOptions): Promise<string[]> {
    return (await this.bytes(args, options)).toString().split('\0').slice(0, -1);
  }

  /** Git in another folder, relative to this one. */
  in(folder: string): Git {
    return new Git(join(this.folder, folder), this.#env);
  }

  /** Git at the top of the repository, and this folder's path from there. */
  async place(): Promise<{ top: Git; folder: string }> {
    if (existsSync(join(this.folder, '.git'))) return { top: this, folder: '' };
    const [top = '', prefix = ''] = (
      await this.text(['rev-parse', '--show-toplevel', '--show-prefix'])
    ).split('\n');
    return { top: new Git(top, this.#env), folder: prefix.replace(/\/$/, '') };
  }

  /** The commit that a ref names, if any. */
  async commitOf(ref: string): Promise<string | undefined> {
    const { exitCode, stdout } = await this.attempt([
      'rev-parse',
      '--verify',
      '-q',
      '--end-of-options',
      `${ref}^{commit}`,
    ]);
    return exitCode === 0 ? stdout.toString().trim() : undefined;
  }

  /** Whether git failed for want of a repository. It says the same of one that has lost HEAD. */
  isOutsideRepository({ stderr }: GitResult): boolean {
    return stderr.includes('not a git repository') && !isInClone(this.folder);
  }

  /** The commits of the refs that match, by full name. A folder in no repository has none. */
  async refs(patterns: readonly string[]): Promise<Map<string, string>> {
    const args = ['for-each-ref', '--format=%(refname) %(objectname)', ...patterns];
    const result = await this.attempt(args).catch((error: unknown) => {
      if (isInClone(this.folder)) throw error;
    });
    if (!result || this.isOutsideRepository(result)) return new Map();
    // Git only warns of a ref that is damaged, and leaves it out.
    if (result.exitCode !== 0 || result.stderr.includes('broken ref')) {
      throw failure(this.folder, args, result);
    }
    const lines = result.stdout.toString().matchAll(/^(\S+) (\w+)$/gm);
    return new Map(Array.from(lines, ([, name = '', commit = '']) => [name, commit]));
  }

  /**
   * Whether `later` is `earlier` or a descendant of it. False if either commit is missing from this
   * clone.
   */
  async isAncestor(earlier: string, later: string): Promise<boolean> {
    return (
      (await this.attempt(['merge-base', '--is-ancestor', '--end-of-options', earlier, later]))
        .exitCode === 0
    );
  }

  /** Those of the paths that git ignores; none outside a repository. */
  async ignored(paths: readonly string[]): Promise<Set<string>> {
    const input = paths.map((path) => `${path}\0`).join('');
    const result = await this.attempt(['check-ignore', '-z', '--stdin'], { input }).catch(
      () => undefined,
    );
    return new Set(result?.stdout.toString().split('\0').slice(0, -1));
  }
}

/** Like Git, it looks no further than the folder's file system. */
function isInClone(folder: string): boolean {
  const marker = join(folder, '.git');
  if (statIfAny(marker)?.isFile() || existsSync(join(marker, 'objects'))) return true;
  const parent = dirname(folder);
  const [inner, outer] = [folder, parent].map((path) => statIfAny(path)?.dev);
  return parent !== folder && inner === outer && isInClone(parent);
}

function failure(folder: string, args: readonly string[], { stderr }: GitResult): CadastreError {
  return new CadastreError(
    `git ${args[0]} failed: ${stderr.trim().replace(/(?<=\w)$/, '.')}`,
    `Check the repository in ${folder}.`,
  );
}

/** The system gives one error for a missing program and a missing folder. */
function notStarted(folder: string): CadastreError {
  if (!existsSync(folder)) {
    return new CadastreError(`There is no folder ${folder}.`, 'Give that of your repository.');
  }
  return new CadastreError('git is not on PATH.', 'Install git 2.38 or later.');
}
