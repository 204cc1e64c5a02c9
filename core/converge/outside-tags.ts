// Tags that are chosen outside the repository make Ansible pass over tasks, and no digest sees them.
import { accessSync, constants, readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Environment } from '../base/environment.ts';
import { distinct } from '../base/lists.ts';
import type { Step } from '../model/steps/step.ts';
import { playbooksFor } from '../model/steps/work.ts';
import { EVERY_TASK } from '../systems/ansible/playbook.ts';
import { findAnsibleConfig } from '../systems/ansible/settings.ts';

/** The key in the `[tags]` of an ansible.cfg that each variable overrides. */
const CONFIG_KEYS = { ANSIBLE_RUN_TAGS: 'run', ANSIBLE_SKIP_TAGS: 'skip' };

/** The exported variables and the operator's own files that choose among the tasks of some steps. */
export function outsideTags(
  root: string,
  steps: readonly Step[],
  action: 'make' | 'destroy',
  env: Environment,
): string[] {
  const sources = steps.flatMap((step) =>
    [...playbooksFor(step, action), ...(action === 'make' && step.run ? [step.run] : [])].flatMap(
      (program) => tagSources(step, outsideConfig(root, resolve(root, program), env), env),
    ),
  );
  return distinct(sources);
}

function tagSources(step: Step, config: string | undefined, env: Environment): string[] {
  return Object.entries(CONFIG_KEYS).flatMap(([variable, key]) => {
    if (step.env?.[variable] !== undefined) return [];
    const source = env[variable] === undefined ? config : variable;
    const tags = env[variable] ?? (config && configuredTags(config, key));
    return source && tags && tags !== EVERY_TASK[variable] ? [source] : [];
  });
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
  return config === own ? undefined : config;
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

function configuredTags(config: string, key: string): string | undefined {
  const sections = readFileSync(config, 'utf8').split(/^[ \t]*(?=\[)/m);
  const tags = sections.find((section) => section.startsWith('[tags]')) ?? '';
  // A value may start on the next line, indented.
  return new RegExp(`^[ \\t]*${key}[ \\t]*[=:](?:\\s*\\n[ \\t])?([^;\\r\\n]*)`, 'im')
    .exec(tags)?.[1]
    ?.trim();
}
