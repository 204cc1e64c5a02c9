import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Environment } from '../../base/environment.ts';
import { statIfAny } from '../../base/files/disk.ts';
import { type OutputStream, type Program, runProcess } from '../../base/process/run.ts';
import { writeYaml } from '../../base/yaml/write.ts';
import type { Config } from '../../model/config/config.ts';
import { matchesControlMachine, matchHosts } from '../../model/generate/host-pattern.ts';
import {
  groupMembers,
  groupVariables,
  inventoryOf,
  LOCAL_PYTHON,
} from '../../model/generate/inventory.ts';
import type { Topology } from '../../model/topology/topology.ts';
import { packageFile } from '../../package-files.ts';
import { type AnsibleEvent, readEvent } from './events.ts';
import { ansibleEnvironment, findAnsibleConfig } from './settings.ts';
import { isDecisive, type PlaybookResult, verdictOf } from './verdict.ts';

export interface PlaybookRun {
  /** Absolute, like the other paths. */
  readonly playbook: string;
  /** Another playbook, whose ansible.cfg this one is to use. */
  readonly configuredLike?: string;
  readonly root: string;
  /** A private folder, in which the inventory and the variables lie while the playbook runs. */
  readonly work: string;
  readonly topology: Topology;
  readonly config: Pick<Config, 'groups'>;
  readonly vars: Readonly<Record<string, unknown>>;
  readonly env: Environment;
  readonly check?: boolean;
  /** Lets a pattern match nothing. The result's `coverage` tells whether any play reached a host. */
  readonly emptyPlays?: boolean;
  readonly tags?: readonly string[];
  /** The only hosts that a play may run on. A play that has none of them is no failure. */
  readonly only?: readonly string[];
  /** The nodes that no play may run on. A play that they leave with no host is no failure. */
  readonly without?: readonly string[];
  /** Gives up sooner on a host that does not answer, unless the site has settings of its own. */
  readonly hasty?: boolean;
  readonly signal?: AbortSignal;
  readonly onEvent: (event: AnsibleEvent) => void;
  readonly onOutput: (line: string) => void;
}

/** What is known of a playbook once Ansible has exited. */
interface Ending {
  readonly events: readonly AnsibleEvent[];
  readonly reachedHost: boolean;
  readonly exitCode: number;
  readonly errorOutput: string;
}

export const ANSIBLE: Program = {
  name: 'ansible-playbook',
  remedy: 'Install ansible-core, for example with "pipx install ansible-core".',
};
/**
 * Settings for the built-in playbooks, used when there is no ansible.cfg. Ansible's default SSH
 * arguments turn on compression, which slows copies.
 */
export const BUILT_IN_DEFAULTS: Environment = {
  ANSIBLE_PIPELINING: 'true',
  ANSIBLE_FORKS: '20',
  ANSIBLE_SSH_ARGS: '-o ControlMaster=auto -o ControlPersist=120s -o ServerAliveInterval=15',
};
/**
 * The built-in playbooks that begin with survey.yaml, and the variables with no prefix that they
 * set.
 */
const SURVEYING = [
  'bootstrap',
  'reset',
  'hardening',
  'fetch-kubeconfig',
  'backup',
  'restore',
  'lose-control-plane',
];
export const SURVEY_VARIABLES: ReadonlySet<string> = new Set([
  'actions',
  'declared',
  'etcdctl',
  'host',
  'item',
  'kubectl',
  'local_kubectl',
  'newline',
  'plan',
  'problems',
  'purpose',
  'survey_cause',
  'survey_renewed',
  'survey_stopped',
  'survey_woke',
  'surveyed',
  'surveyed_sudo',
  'surveys',
]);
const HASTY_DEFAULTS: Environment = { ...BUILT_IN_DEFAULTS, ANSIBLE_TIMEOUT: '5' };
/** The tags that a site chooses for its own playbooks must not skip a guard's tasks. */
const EVERY_TASK: Environment = { ANSIBLE_RUN_TAGS: 'all', ANSIBLE_SKIP_TAGS: 'never' };
const ERROR_LINES_KEPT = 60;

export function builtInPlaybook(name: string): string {
  return packageFile(`ansible/playbooks/${name}.yaml`);
}

export function isBuiltIn(playbook: string): boolean {
  return playbook.startsWith(packageFile('ansible/playbooks/'));
}

/** Runs one playbook on an inventory generated for it. A failure is a result; an abort rejects. */
export async function runPlaybook(run: PlaybookRun): Promise<PlaybookResult> {
  const folder = mkdtempSync(join(run.work, 'ansible-'));
  const events: AnsibleEvent[] = [];
  const errorLines: string[] = [];
  let reachedHost = false;
  const onLine = (line: string, source: OutputStream): void => {
    if (source === 'channel') {
      const event = readEvent(line);
      if (isDecisive(event)) events.push(event);
      reachedHost ||= event.event === 'result';
      run.onEvent(event);
      return;
    }
    if (source === 'stderr' && errorLines.push(line) > ERROR_LINES_KEPT) errorLines.shift();
    run.onOutput(line);
  };
  try {
    const args = [
      ...writeInputs(folder, run),
      ...(run.tags ? [`--tags=${run.tags.join()}`] : []),
      ...(run.check ? ['--check'] : []),
      run.playbook,
    ];
    const options = {
      cwd: run.root,
      env: environmentOf(run),
      signal: run.signal,
      channel: true,
      onLine,
    };
    const exitCode = await runProcess(ANSIBLE, args, options);
    return resultOf(run, { events, reachedHost, exitCode, errorOutput: errorLines.join('\n') });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

function resultOf(run: PlaybookRun, ending: Ending): PlaybookResult {
  const { events, reachedHost, exitCode, errorOutput } = ending;
  const others = events.filter(({ event }) => event !== 'no-hosts');
  const hostless = events.filter((event) => event.event === 'no-hosts');
  const leftOut = hostless.filter(({ pattern }) => isLeftOut(pattern, run));
  const empty = hostless.filter(
    (play) => !leftOut.includes(play) && !isOutsideLimit(play.pattern, run),
  );
  const strict = verdictOf([...others, ...empty], exitCode, errorOutput);
  const recaps = events.filter((event) => event.event === 'recap');
  const coverage = {
    reachesHost: reachedHost || leftOut.length > 0,
    tags: [...recaps, ...leftOut].flatMap(({ tags = [] }) => tags),
    emptyPlay: strict.failure,
  };
  return { ...(run.emptyPlays ? verdictOf(others, exitCode, errorOutput) : strict), coverage };
}

/** Whether a play reached no host only because the run left its nodes out. */
function isLeftOut(pattern: string, { topology, config, only, without }: PlaybookRun): boolean {
  const hosts = matchHosts(pattern, groupMembers(topology, config));
  return hosts.some((host) => without?.includes(host) && (only?.includes(host) ?? true));
}

/** Whether a play that reached no host would have had one without `only`. */
function isOutsideLimit(pattern: string, { topology, config, only }: PlaybookRun): boolean {
  if (!only) return false;
  return (
    matchesControlMachine(pattern) || matchHosts(pattern, groupMembers(topology, config)).length > 0
  );
}

/** Writes the topology's inventory with its variables beside it, and returns the inventory's path. */
export function writeInventory(
  folder: string,
  topology: Topology,
  config: Pick<Config, 'groups'>,
): string {
  mkdirSync(join(folder, 'group_vars'));
  writeInput(join(folder, 'group_vars/all.yaml'), groupVariables(topology));
  // As a group's variable it gives way to a site's own group_vars/control_host, and to nothing else.
  writeInput(join(folder, 'group_vars/control_host.yaml'), LOCAL_PYTHON);
  return writeInput(join(folder, 'inventory.yaml'), inventoryOf(topology, config, {}));
}

function writeInput(path: string, data: unknown): string {
  writeFileSync(path, writeYaml(data, 'ansible'));
  return path;
}

function writeInputs(folder: string, run: PlaybookRun): string[] {
  const { topology, config } = run;
  return [
    `--inventory=${writeInventory(folder, topology, config)}`,
    `--extra-vars=@${writeInput(join(folder, 'vars.yaml'), extraVariables(run))}`,
    ...limitArguments(run),
  ];
}

function limitArguments({ only, without = [] }: PlaybookRun): string[] {
  if (!only && without.length === 0) return [];
  // `all` keeps the control machine, and any host that a task adds.
  const terms = [...(only ?? ['all']), ...without.map((host) => `!${host}`)];
  return [`--limit=${terms.join()}`];
}

/**
 * An extra variable overrides every fact, so an output named `host` or `plan` must not reach a
 * built-in playbook.
 */
function extraVariables({ playbook, vars }: PlaybookRun): PlaybookRun['vars'] {
  // reboot.yaml has no survey, and sets `kubectl` itself.
  if (![...SURVEYING, 'reboot'].map(builtInPlaybook).includes(playbook)) return vars;
  return Object.fromEntries(Object.entries(vars).filter(([name]) => !SURVEY_VARIABLES.has(name)));
}

function environmentOf(run: PlaybookRun): Environment {
  const { playbook, configuredLike = playbook, root, topology } = run;
  const builtIn = isBuiltIn(playbook);
  const env = builtIn ? withoutHelmTarget(run.env) : run.env;
  const config = findAnsibleConfig(root, configuredLike, env);
  return {
    ...(builtIn &&
      !config &&
      !statIfAny(join(env.HOME ?? homedir(), '.ansible.cfg')) &&
      (run.hasty ? HASTY_DEFAULTS : BUILT_IN_DEFAULTS)),
    ...ansibleEnvironment(env, config, topology.catalog.terrain !== 'local'),
    ...(run.emptyPlays && { ANSIBLE_HOST_PATTERN_MISMATCH: 'warning' }),
    ...(builtIn && { ...EVERY_TASK, ANSIBLE_ROLES_PATH: packageFile('ansible/roles') }),
  };
}

/**
 * Drops the variables that override the kubeconfig, since they could send Helm to another cluster
 * or another store of releases.
 */
export function withoutHelmTarget(env: Environment): Environment {
  return Object.fromEntries(
    Object.entries(env).filter(([name]) => !/^HELM_(?:KUBE|DRIVER)/.test(name)),
  );
}
