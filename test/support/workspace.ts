import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { execa, execaSync, type Options } from 'execa';
import { onTestFinished } from 'vitest';
import { packageFile } from '../../core/package-files.ts';
import { LOOPBACK_ONLY } from './loopback.ts';

export const CLI = packageFile('dist/cadastre.cjs');

type Contents = Record<string, string | Uint8Array | null>;

/**
 * A scratch repository with its own home and state folder, in which tests act as an operator would.
 */
export class Workspace {
  readonly scratch = realpathSync(mkdtempSync(join(tmpdir(), 'cadastre-')));
  readonly root = join(this.scratch, 'repo');
  readonly home = join(this.scratch, 'state');
  /**
   * Nothing of the developer's own reaches a test: no kubeconfig, token, proxy or Git
   * configuration.
   */
  readonly env: Record<string, string | undefined> = {
    PATH: process.env.PATH,
    LANG: 'C.UTF-8',
    HOME: this.scratch,
    CADASTRE_HOME: this.home,
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_AUTHOR_NAME: 'test',
    GIT_AUTHOR_EMAIL: 'test@example.invalid',
    GIT_COMMITTER_NAME: 'test',
    GIT_COMMITTER_EMAIL: 'test@example.invalid',
  };

  constructor(files: Contents = {}) {
    mkdirSync(this.root);
    this.write(files);
  }

  path(path: string) {
    return join(this.root, path);
  }

  /** Writes files, and deletes those given as null. */
  write(files: Contents) {
    for (const [path, content] of Object.entries(files)) {
      if (content === null) {
        rmSync(this.path(path), { recursive: true });
      } else {
        mkdirSync(dirname(this.path(path)), { recursive: true });
        writeFileSync(this.path(path), content);
      }
    }
  }

  read(path: string) {
    return readFileSync(this.path(path), 'utf8');
  }

  has(path: string) {
    return existsSync(this.path(path));
  }

  git(...args: string[]) {
    return execaSync('git', args, { cwd: this.root, env: this.env, extendEnv: false }).stdout;
  }

  /** Writes and commits everything, making the repository on first use. Returns the commit. */
  commit(files: Contents = {}, message = 'Change the cluster') {
    if (!this.has('.git')) this.git('init', '--quiet', '--initial-branch=main');
    this.write(files);
    this.git('add', '--all');
    this.git('commit', '--quiet', '--allow-empty', '--message', message);
    return this.git('rev-parse', 'HEAD');
  }

  /** The command line that starts a program here. */
  command(program: string, args: string[]): [string, string[]] {
    return [program, args];
  }

  /** Runs any program here. A failure is a result, not an exception. */
  run(program: string, args: string[], options: Options = {}) {
    const env = { ...this.env, ...options.env };
    return execa(...this.command(program, args), {
      cwd: this.root,
      reject: false,
      extendEnv: false,
      ...options,
      env,
    });
  }

  cadastre(...args: string[]) {
    const env = args.includes('review') ? LOOPBACK_ONLY : {};
    return this.run(process.execPath, [CLI, ...args], { env });
  }

  /** Runs a command with `--json` and returns what it printed. */
  async json(...args: string[]) {
    const { stdout, stderr } = await this.cadastre(...args, '--json');
    if (!stdout) throw new Error(`cadastre ${args.join(' ')} printed no JSON: ${stderr}`);
    return JSON.parse(String(stdout));
  }

  remove() {
    rmSync(this.scratch, { recursive: true, force: true });
  }
}

/** A workspace that is removed when the current test ends. */
export function workspace(files: Contents = {}) {
  const created = new Workspace(files);
  onTestFinished(() => created.remove());
  return created;
}
