// Finds a site's playbooks, and the settings that their plays give themselves.

import { posix } from 'node:path';
import type { Files } from '../../base/files/files.ts';
import { isMapping } from '../../base/yaml/value.ts';
import type { Config } from '../config/config.ts';
import { argumentOf } from '../inputs/ansible-syntax.ts';
import { foldName, INSTALLER_SETTINGS } from '../installers/installer.ts';
import { installerTable, variablesFor } from '../installers/table.ts';
import type { VariableFile } from '../resolve/installer-context.ts';
import { asAnsibleReads, orNone, readValue } from './ansible-files.ts';

export interface Playbook {
  readonly path: string;
  /** Its plays' `vars` and `vars_files`, the weakest first. */
  readonly variables: readonly VariableFile[];
}

type Play = Record<string, unknown>;

const DEEPEST = 3;
/** Folders with no playbooks, or with ones for other inventories, as Kubespray's contrib has. */
const SKIPPED =
  /^(?:\..*|node_modules|roles|(?:ansible_)?collections|(?:group|host)_vars|contrib|examples?|molecule|tests?|test-infra)$/;
const USUAL_FOLDER = /^(?:\.|ansible|playbooks?|plays)$/;
const BESIDE_PLAYBOOKS = /^(?:(?:group_|host_)?vars|roles|ansible\.cfg)$/;
const FROM_PLAYBOOK = /^\{\{\s*playbook_dir\s*\}\}\//;
const FROM_ROOT = /^\{\{\s*cadastre\.root\s*\}\}\//;
const PLAY_KEY = /^hosts$|(?:^|\.)import_playbook$/;

/** A repository may hold thousands of manifests, so only a likely folder's files are opened. */
export async function findPlaybooks(
  files: Files,
  config: Config,
  folder = '.',
  depth: number = DEEPEST,
): Promise<Playbook[]> {
  const entries = await orNone(files.list(folder));
  const paths = (wanted: (entry: (typeof entries)[number]) => boolean): string[] =>
    entries.filter(wanted).map(({ name }) => posix.join(folder, name));
  const isLikely =
    USUAL_FOLDER.test(posix.basename(folder)) ||
    entries.some(({ name }) => BESIDE_PLAYBOOKS.test(name));
  const own = paths(({ name }) => isLikely && /\.ya?ml$/.test(name)).map(
    async (path) => (await readPlaybook(files, config, path)) ?? [],
  );
  const inner = paths(({ name, kind }) => depth > 0 && kind === 'folder' && !SKIPPED.test(name))
    .filter((path) => path !== config.generated)
    .map((path) => findPlaybooks(files, config, path, depth - 1));
  return (await Promise.all([...own, ...inner])).flat();
}

/** Undefined for a file that is no playbook. It has no variables unless they hold a setting. */
export async function readPlaybook(
  files: Files,
  { installers }: Config,
  path: string,
): Promise<Playbook | undefined> {
  const plays = await playsIn(files, path);
  if (plays.length === 0) return undefined;
  const variables = (await Promise.all(plays.map((play) => variablesOf(files, path, play)))).flat();
  const table = installerTable(installers);
  const holders = new Set(INSTALLER_SETTINGS.flatMap((setting) => variablesFor(table, setting)));
  const names = variables.flatMap(({ vars }) => Object.keys(vars));
  return { path, variables: names.some((name) => holders.has(foldName(name))) ? variables : [] };
}

/** Each play of a playbook and of those that it imports, with all the variables that it gives itself. */
export async function playVariablesIn(files: Files, playbook: string): Promise<Playbook[]> {
  const paths = new Set([playbook]);
  const found: Playbook[] = [];
  // The loop also visits the playbooks that it adds.
  for (const path of paths) {
    for (const play of await playsIn(files, path)) {
      const imported = argumentOf(play, 'import_playbook');
      if (typeof imported !== 'string') {
        found.push({ path, variables: await variablesOf(files, path, play) });
      } else if (!posix.isAbsolute(imported)) {
        paths.add(posix.join(posix.dirname(path), imported));
      }
    }
  }
  return found;
}

async function playsIn(files: Files, path: string): Promise<Play[]> {
  const value = await readValue(files, path, /hosts|import_playbook/);
  return (Array.isArray(value) ? value : [])
    .filter(isMapping)
    .filter((play) => Object.keys(play).some((key) => PLAY_KEY.test(key)));
}

async function variablesOf(files: Files, playbook: string, play: Play): Promise<VariableFile[]> {
  const included = [play.vars_files]
    .flat()
    .map((entry) => includedFile(files, placesOf(entry, posix.dirname(playbook))));
  const sources = [{ path: playbook, value: play.vars }, ...(await Promise.all(included))];
  return sources.flatMap((source) => {
    if (!isMapping(source?.value)) return [];
    const { path } = source;
    const vars = asAnsibleReads(source.value);
    return targetsOf(play).map((owner): VariableFile => ({ path, kind: 'play', owner, vars }));
  });
}

/** An entry may be a list, of which the first file found counts. Ansible looks in `vars` first. */
function placesOf(entry: unknown, folder: string): string[] {
  return [entry]
    .flat()
    .filter((name) => typeof name === 'string')
    .filter((name) => !posix.isAbsolute(name))
    .flatMap((name) => {
      if (FROM_ROOT.test(name)) return name.replace(FROM_ROOT, '');
      const relative = name.replace(FROM_PLAYBOOK, '');
      return [posix.join(folder, 'vars', relative), posix.join(folder, relative)];
    });
}

async function includedFile(
  files: Files,
  places: readonly string[],
): Promise<{ path: string; value: unknown } | undefined> {
  for (const path of places) {
    const value = await readValue(files, path);
    if (value !== undefined) return { path, value };
  }
  return undefined;
}

/** The groups and hosts that a play names. An expression or a wildcard may stand for any. */
function targetsOf({ hosts = 'all' }: Play): string[] {
  const pattern = String(hosts);
  if (/[{*~]/.test(pattern)) return ['all'];
  return pattern
    .replace(/\[[^\]]*\]/g, '')
    .split(/[\s:,]+/)
    .filter((term) => /^\w/.test(term))
    .map((term) => (term === '127.0.0.1' ? 'localhost' : term));
}
