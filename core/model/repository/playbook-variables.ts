// The variables that playbooks get with any inventory: those beside them, and their plays' own.

import { posix } from 'node:path';
import type { Files } from '../../base/files/files.ts';
import { isMapping } from '../../base/yaml/value.ts';
import type { Config } from '../config/config.ts';
import type { PlaybookVariables, VariableFile } from '../resolve/installer-context.ts';
import { playbooksFor } from '../steps/work.ts';
import type { Topology } from '../topology/topology.ts';
import { asAnsibleReads, orNone, readValue } from './ansible-files.ts';
import { findPlaybooks, type Playbook, readPlaybook } from './playbooks.ts';

const KINDS = ['group', 'host'] as const;
const VARIABLE_FILE = /(?:^|\/)[^./][^/]*\.(?:ya?ml|json)$|(?:^|\/)[^./]+(?<!~)$/;

/** Reads them for each topology that another installer builds. `names` are all the topologies'. */
export function playbookVariablesReader(
  files: Files,
  config: Config,
  names: readonly string[],
): (topology: Topology) => Promise<PlaybookVariables> {
  let searched: Promise<Playbook[]> | undefined;

  async function playbooksOf({ name, kubernetes }: Topology): Promise<Playbook[]> {
    if (kubernetes.installer === 'kubeadm') {
      const paths = playbooksFor(config.catalog.steps.get('bootstrap') ?? {}, 'make');
      return Promise.all(
        paths.map(
          async (path) => (await readPlaybook(files, config, path)) ?? { path, variables: [] },
        ),
      );
    }
    searched ??= findPlaybooks(files, config);
    // A folder or a file that is named after another topology is for that cluster.
    const isOurs = (path: string): boolean =>
      path
        .replace(/\.ya?ml$/, '')
        .split('/')
        .every((part) => part === name || !names.includes(part));
    return (await searched)
      .filter(({ path }) => isOurs(posix.dirname(path)))
      .map(({ path, variables }) => ({
        path,
        variables: variables.filter((file) => isOurs(path) && isOurs(file.path)),
      }));
  }

  return async (topology) => {
    const playbooks = await playbooksOf(topology);
    const folders = new Set(playbooks.map(({ path }) => posix.dirname(path)));
    const read = [...folders].map((folder) => viewsIn(files, folder, playbooks));
    return Object.fromEntries((await Promise.all(read)).flat());
  };
}

async function viewsIn(
  files: Files,
  folder: string,
  playbooks: readonly Playbook[],
): Promise<[string, VariableFile[]][]> {
  const beside = await variableFiles(files, folder);
  const own = playbooks
    .filter(({ path, variables }) => posix.dirname(path) === folder && variables.length > 0)
    .map(({ path, variables }): [string, VariableFile[]] => [path, [...beside, ...variables]]);
  return beside.length + own.length > 0 ? [[folder, beside], ...own] : [];
}

/** The files of `group_vars` and `host_vars` in a folder of playbooks. */
export async function variableFiles(files: Files, folder: string): Promise<VariableFile[]> {
  const read = KINDS.map(async (kind) => {
    const home = posix.join(folder, `${kind}_vars`);
    const paths = await orNone(files.walk(home));
    return Promise.all(paths.map((path) => variableFile(files, kind, home, path)));
  });
  return (await Promise.all(read)).flat(2);
}

/** None for a file that is encrypted as a whole, or is no mapping. */
async function variableFile(
  files: Files,
  kind: VariableFile['kind'],
  home: string,
  path: string,
): Promise<VariableFile[]> {
  const [first = '', ...rest] = posix.relative(home, path).split('/');
  // A host's name may have dots, so only the files in a folder are told by their extension.
  if (rest.length > 0 && !VARIABLE_FILE.test(path)) return [];
  const owner = rest.length > 0 ? first : first.replace(/\.(?:ya?ml|json)$/, '');
  const value = await readValue(files, path);
  return isMapping(value) ? [{ path, kind, owner, vars: asAnsibleReads(value) }] : [];
}
