// Plays the part of GitHub's runner for the built Action: the checkout, the environment, and the
// files that it reads back.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { execa } from 'execa';
import { packageFile } from '../../core/package-files.ts';
import type { GitHubEvent } from './github/model.ts';
import type { FakeRepository } from './github/repository.ts';
import { LOOPBACK_ONLY } from './loopback.ts';

export interface ActionRun {
  /** The last event of the repository unless told. */
  event?: Pick<GitHubEvent, 'name' | 'payload'>;
  /** A workflow's token with every permission unless told. */
  token?: string;
  inputs?: Record<string, string>;
  /** What to check out, where it is not the commit that the workflow runs on. */
  ref?: string;
  /** As for actions/checkout: 1 unless told, and 0 for all history. */
  depth?: number;
  /** As for actions/checkout: only these folders are on disk, and no other file is fetched. */
  sparse?: string[];
  persistCredentials?: boolean;
  env?: Record<string, string>;
  /** Another copy's launch.js, which may be in the workspace. */
  launcher?: string;
  /** An earlier step, which is given the checkout. */
  earlier?: (workspace: string) => void;
  /** Runs beside the step, and is given its process, which then leads a group. */
  during?: (pid: number) => Promise<void>;
}

export interface Annotation {
  severity: string;
  message: string;
  file?: string;
  line?: string;
  title?: string;
}

export interface ActionResult {
  exitCode: number | undefined;
  log: string;
  outputs: Record<string, string>;
  summary: string;
  annotations: Annotation[];
  workspace: string;
  /** The post step, which runs where the step left state behind. */
  post?: Pick<ActionResult, 'exitCode' | 'log'>;
}

/** `GITHUB_SHA` for an event. */
export function workflowCommit(
  repository: FakeRepository,
  { name, payload }: NonNullable<ActionRun['event']>,
): string {
  const fields = payload as {
    pull_request?: { merge_commit_sha: string };
    merge_group?: { head_sha: string };
    after?: string;
    deleted?: boolean;
    ref?: string;
  };
  const commits: Record<string, string | undefined> = {
    pull_request: fields.pull_request?.merge_commit_sha,
    merge_group: fields.merge_group?.head_sha,
    push: fields.deleted ? undefined : fields.after,
    workflow_dispatch: repository.branches.get(fields.ref?.replace('refs/heads/', '') ?? ''),
  };
  return commits[name] ?? repository.branches.get(repository.defaultBranch) ?? '';
}

export interface Runner {
  folder: string;
  workspace: string;
  eventFile: string;
  eventName: string;
  sha: string;
  env: Record<string, string | undefined>;
}

/**
 * A runner's folder with the event, and a checkout made over HTTP. It goes when the fake GitHub
 * stops.
 */
export async function prepareRunner(repository: FakeRepository, run: ActionRun): Promise<Runner> {
  const { github } = repository;
  const { event = repository.events.at(-1) ?? repository.lastEvent('push') } = run;
  const folder = join(github.folder, crypto.randomUUID());
  const workspace = join(folder, 'workspace');
  const eventFile = join(folder, 'event.json');
  const sha = workflowCommit(repository, event);
  const env = { PATH: process.env.PATH, HOME: folder, LANG: 'C.UTF-8', GIT_CONFIG_NOSYSTEM: '1' };
  mkdirSync(workspace, { recursive: true });
  writeFileSync(eventFile, JSON.stringify(event.payload));

  const git = (...args: string[]) => execa('git', args, { cwd: workspace, env, extendEnv: false });
  const key = `http.${github.url}/.extraheader`;
  const header = `AUTHORIZATION: basic ${btoa(`x-access-token:${github.token()}`)}`;
  const depth = run.depth === 0 ? [] : [`--depth=${run.depth ?? 1}`];
  await git('init');
  await git('remote', 'add', 'origin', repository.url);
  await git(
    '-c',
    `${key}=${header}`,
    'fetch',
    ...depth,
    ...(run.sparse ? ['--filter=blob:none'] : []),
    'origin',
    `${run.ref ?? sha}:refs/remotes/origin/job`,
  );
  if (run.sparse) await git('sparse-checkout', 'set', ...run.sparse);
  await git('-c', `${key}=${header}`, 'checkout', '--detach', 'origin/job');
  if (run.persistCredentials) await git('config', key, header);
  return { folder, workspace, eventFile, eventName: event.name, sha, env };
}

export async function runAction(
  repository: FakeRepository,
  run: ActionRun = {},
): Promise<ActionResult> {
  const { github } = repository;
  const { token = github.token() } = run;
  const {
    folder,
    workspace,
    eventFile,
    eventName,
    sha,
    env: base,
  } = await prepareRunner(repository, run);
  const launcher = resolve(workspace, run.launcher ?? packageFile('action/launch.js'));
  run.earlier?.(workspace);
  const files = {
    GITHUB_OUTPUT: join(folder, 'output'),
    GITHUB_STATE: join(folder, 'state'),
    GITHUB_STEP_SUMMARY: join(folder, 'summary.md'),
  };
  for (const file of Object.values(files)) writeFileSync(file, '');
  const inputs = Object.entries({ token, ...run.inputs }).map(([name, value]) => [
    `INPUT_${name.toUpperCase()}`,
    value,
  ]);
  const env = {
    ...base,
    ...LOOPBACK_ONLY,
    ...files,
    ...Object.fromEntries(inputs),
    GITHUB_API_URL: github.url,
    GITHUB_SERVER_URL: github.url,
    GITHUB_REPOSITORY: repository.fullName,
    GITHUB_EVENT_NAME: eventName,
    GITHUB_EVENT_PATH: eventFile,
    GITHUB_SHA: sha,
    GITHUB_WORKSPACE: workspace,
    RUNNER_TEMP: folder,
    RUNNER_TRACKING_ID: `github_${crypto.randomUUID()}`,
    ...run.env,
  };
  const options = { cwd: workspace, env, extendEnv: false, reject: false, all: true } as const;
  const step = execa(process.execPath, [launcher], {
    ...options,
    detached: run.during !== undefined,
  });
  const [{ exitCode, all: log }] = await Promise.all([step, run.during?.(step.pid ?? Number.NaN)]);
  const outputs = valuesIn(files.GITHUB_OUTPUT);
  const state = Object.entries(valuesIn(files.GITHUB_STATE)).filter(([, value]) => value);
  const postEnv = {
    ...env,
    ...Object.fromEntries(state.map(([name, value]) => [`STATE_${name}`, value])),
  };
  const post =
    state.length > 0
      ? await execa(process.execPath, [join(launcher, '../post.js')], { ...options, env: postEnv })
      : undefined;
  return {
    post: post && { exitCode: post.exitCode, log: post.all },
    exitCode,
    log,
    outputs,
    summary: readFileSync(files.GITHUB_STEP_SUMMARY, 'utf8'),
    annotations: annotationsIn(log),
    workspace,
  };
}

function valuesIn(file: string): Record<string, string> {
  const values = readFileSync(file, 'utf8').matchAll(/^(.+)<<(.+)\n([\s\S]*?)\n\2$/gm);
  return Object.fromEntries([...values].map(([, name, , value]) => [name, value]));
}

function annotationsIn(log: string): Annotation[] {
  return [...log.matchAll(/^::(error|warning|notice) ?(.*?)::(.*)$/gm)].map(
    ([, severity, properties = '', message]) => {
      const pairs = properties.split(',').filter(Boolean);
      return { ...Object.fromEntries(pairs.map((pair) => pair.split('='))), severity, message };
    },
  );
}
