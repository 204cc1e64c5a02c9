// Runs workflow files under the real act. It looks for a public address as it starts, so it runs
// where there is none.
import { cpSync, mkdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { execa } from 'execa';
import { packageFile } from '../../core/package-files.ts';
import { findProgram } from '../../scripts/tools.ts';
import { type ActionRun, prepareRunner } from './action.ts';
import type { FakeRepository } from './github/repository.ts';

/** What `describeWith` must find for these to work. */
export const ACT = ['act', 'node24', 'unshare', 'ip', 'root'];

const RELEASE = [
  'action.yml',
  'action/launch.js',
  'action/post.js',
  'package.json',
  'dist',
  'templates',
  'ansible',
];

/**
 * Runs a script, which starts its own fake GitHub, in a network namespace with only loopback.
 * Returns the JSON it prints.
 */
export async function isolated(script: string, ...args: string[]): Promise<unknown> {
  const inside = [
    'sh',
    '-c',
    'ip link set lo up && exec "$@"',
    'sh',
    process.execPath,
    '--import',
    'tsx',
    script,
    ...args,
  ];
  const { stdout } = await execa('unshare', ['--net', ...inside], { cwd: packageFile('') });
  return JSON.parse(stdout);
}

export interface WorkflowRun extends Pick<ActionRun, 'event' | 'token' | 'ref' | 'depth'> {
  /** More arguments for act. */
  args?: string[];
}

/**
 * Only for a script under `isolated`. The workflow's `OWNER/cadastre` is a copy of what a release
 * tag holds. A relative `workflow` is a file or a folder of the repository.
 */
export async function runWorkflow(
  repository: FakeRepository,
  workflow: string,
  run: WorkflowRun = {},
): Promise<{ exitCode: number | undefined; log: string }> {
  if (Object.keys(networkInterfaces()).join() !== 'lo') {
    throw new Error('act runs only in a script under isolated().');
  }
  const { github } = repository;
  const { folder, workspace, eventFile, eventName, env } = await prepareRunner(repository, run);
  const bin = join(folder, 'bin');
  // act takes the `node` on PATH, whatever action.yml asks for.
  mkdirSync(bin);
  symlinkSync(findProgram('node24') ?? '', join(bin, 'node'));

  const options = [
    ['--workflows', workflow],
    ['--eventpath', eventFile],
    ['--platform', 'ubuntu-latest=-self-hosted', '--platform', 'self-hosted=-self-hosted'],
    releaseOptions(resolve(workspace, workflow), join(folder, 'release')),
    ['--action-offline-mode', '--no-cache-server'],
    ['--cache-server-addr', '127.0.0.1', '--artifact-server-addr', '127.0.0.1'],
    ['--container-daemon-socket', '-'],
    ['--secret', `GITHUB_TOKEN=${run.token ?? github.token()}`],
    ['--env', `GITHUB_REPOSITORY=${repository.fullName}`],
    ['--env', `GITHUB_API_URL=${github.url}`, '--env', `GITHUB_SERVER_URL=${github.url}`],
  ];
  const { exitCode, all: log } = await execa(
    'act',
    [eventName, ...options.flat(), ...(run.args ?? [])],
    {
      cwd: workspace,
      env: { ...env, PATH: [bin, env.PATH].join(delimiter), ACT_DISABLE_VERSION_CHECK: '1' },
      extendEnv: false,
      reject: false,
      all: true,
    },
  );
  return { exitCode, log };
}

/** Nothing for a workflow that takes the Action from its own repository. */
function releaseOptions(workflow: string, release: string): string[] {
  const text = statSync(workflow).isFile() ? readFileSync(workflow, 'utf8') : '';
  const [cadastre] = /OWNER\/cadastre@\w+/.exec(text) ?? [];
  if (!cadastre) return [];
  for (const path of RELEASE) cpSync(packageFile(path), join(release, path), { recursive: true });
  return ['--local-repository', `${cadastre}=${release}`];
}
