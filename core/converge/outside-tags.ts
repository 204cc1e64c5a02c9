// Tags that are chosen outside the repository make Ansible pass over tasks, and no digest sees them.
import { accessSync, constants, readFileSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Environment } from '../base/environment.ts';
import { distinct } from '../base/lists.ts';
import type { Step } from '../model/steps/step.ts';
import { programsOf } from '../model/steps/work.ts';
import { findAnsibleConfig } from '../systems/ansible/settings.ts';

/** An empty list skips nothing, but as the tags to run it selects no task. */
const VARIABLES = [
  { name: 'ANSIBLE_RUN_TAGS', key: 'run', harmless: ['all'] },
  { name: 'ANSIBLE_SKIP_TAGS', key: 'skip', harmless: ['never', ''] },
];

/** The exported variables and the operator's own files that choose among the tasks of some steps. */
export function outsideTags(root: string, steps: readonly Step[], env: Environment): string[] {
  const sources = steps.flatMap((step) =>
    programsOf(step).flatMap((program) =>
      tagSources(step, outsideConfig(root, resolve(root, program), env), env),
    ),
  );
  return distinct(sources);
}

function tagSources(step: Step, config: string | undefined, env: Environment): string[] {
  return VARIABLES.flatMap(({ name, key, harmless }) => {
    if (step.env?.[name] !== undefined) return [];
    const exported = env[name];
    if (exported !== undefined) return harmless.includes(exported) ? [] : [name];
    return config && setsTags(config, key) ? [nameOf(config, env)] : [];
  });
}

/** Records are committed, and need not name the operator's home. */
function nameOf(config: string, env: Environment): string {
  return env.HOME && config.startsWith(`${env.HOME}/`)
    ? `~${config.slice(env.HOME.length)}`
    : config;
}

/** The ansible.cfg that Ansible takes, unless that is the repository's own. */
function outsideConfig(root: string, program: string, env: Environment): string | undefined {
  const own = findAnsibleConfig(root, program, {});
  const chosen = findAnsibleConfig(root, program, env);
  const config = [
    ...(chosen ? [chosen, join(chosen, 'ansible.cfg')] : []),
    join(root, 'ansible.cfg'),
    join(env.HOME ?? homedir(), '.ansible.cfg'),
    '/etc/ansible/ansible.cfg',
  ].find(isReadableFile);
  return config && own && realpathSync(config) === realpathSync(own) ? undefined : config;
}

/** Ansible passes over a file that only root may read. */
function isReadableFile(file: string): boolean {
  try {
    accessSync(file, constants.R_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

/** Any value counts, since Ansible also reads one from the next lines and from `[DEFAULT]`. */
function setsTags(config: string, key: string): boolean {
  const text = readFileSync(config, 'utf8');
  return text.includes('[tags]') && new RegExp(`^[ \\t]*${key}[ \\t]*[=:]`, 'im').test(text);
}
