import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, posix, resolve } from 'node:path';
import type * as z from 'zod/mini';
import { CadastreError, codeOf } from '../core/base/errors.ts';
import { flag, integer, Refusal, textField } from '../core/base/fields/fields.ts';
import { readSchema } from '../core/base/fields/read.ts';
import { named, optional, section } from '../core/base/fields/structures.ts';
import { findingsIn, formatFinding, isError } from '../core/base/findings/finding.ts';
import { quote } from '../core/base/text.ts';
import { parseYaml } from '../core/base/yaml/parse.ts';
import type { Watched } from '../core/drift/proposals/survey.ts';
import { CONFIG_FILE } from '../core/model/config/config.ts';
import { repositoryPath } from '../core/model/config/schema.ts';
import { isTopologyName } from '../core/model/topology/names.ts';
import type { RepositoryName } from '../core/systems/github/api.ts';
import { existingFiles } from '../core/systems/kubernetes/api/kubeconfig-files.ts';

/** A repository that the bot serves. It ignores every other, wherever the App is installed. */
export interface Served {
  readonly fullName: string;
  readonly repository: RepositoryName;
  /** The folder that holds cadastre.yaml. Empty at the root. */
  readonly folder: string;
  readonly watched: readonly Watched[];
  readonly dashboard: boolean;
}

export interface BotConfig {
  readonly intervalSeconds: number;
  /** By full name in lower case, since GitHub ignores case. */
  readonly repositories: ReadonlyMap<string, Served>;
}

const SECONDS: Readonly<Record<string, number>> = { s: 1, m: 60, h: 3600, d: 86_400 };
const DEFAULT_INTERVAL = 15 * 60;
const LONGEST_INTERVAL = 7 * 86_400;

const servedSchema = section(() => ({
  folder: optional(repositoryPath(), 'The folder that holds cadastre.yaml.'),
  topologies: optional(
    named(checkTopologyName, kubeconfigPath(), ''),
    "Each topology's kubeconfig.",
  ),
  dashboard: optional(flag(), 'Whether to keep one issue that shows every topology.'),
}));

const schema = section(() => ({
  format: optional(integer(1, 1), 'The version of this format.'),
  interval: optional(textField({}, secondsOf), 'The time between two scheduled passes.'),
  repositories: named(checkRepositoryName, servedSchema, {}),
}));

/** Reads the bot's own file. Kubeconfigs are relative to it. */
export function readBotConfig(file: string): BotConfig {
  const document = parseYaml(readConfigFile(file));
  const { value, problems } = readSchema(schema, document.value ?? {});
  const errors = findingsIn(file, document, document.value === undefined ? [] : problems).filter(
    isError,
  );
  if (!value || errors.length > 0) {
    throw new CadastreError(
      `${file} cannot be used.`,
      `Fix it first:\n${errors.map(formatFinding).join('\n')}`,
    );
  }
  const repositories = new Map<string, Served>();
  for (const [written, declared] of Object.entries(value.repositories)) {
    // People copy the name from a clone URL. No repository's name ends in ".git".
    const fullName = written.replace(/\.git$/, '');
    const twin = repositories.get(fullName.toLowerCase());
    if (twin) {
      throw new CadastreError(`${file} lists both ${twin.fullName} and ${written}.`, 'Keep one.');
    }
    if (declared.dashboard && Object.keys(declared.topologies ?? {}).length === 0) {
      throw new CadastreError(
        `${file} asks for a dashboard of ${written}, and watches none of its clusters.`,
        'List them under "topologies".',
      );
    }
    repositories.set(fullName.toLowerCase(), served(fullName, declared, dirname(file)));
  }
  return { intervalSeconds: value.interval ?? DEFAULT_INTERVAL, repositories };
}

/** A line for each kubeconfig that is not there. It is no error, since each pass looks again. */
export function missingKubeconfigs({ repositories }: BotConfig): string[] {
  return [...repositories.values()].flatMap(({ fullName, watched }) =>
    watched
      .filter(({ kubeconfig }) => existingFiles(kubeconfig).length === 0)
      .map(
        ({ topology, kubeconfig }) =>
          `There is no kubeconfig at ${kubeconfig}, for ${topology} of ${fullName}.`,
      ),
  );
}

function served(
  fullName: string,
  { folder = '.', topologies = {}, dashboard = false }: z.infer<typeof servedSchema>,
  from: string,
): Served {
  const [owner = '', repo = ''] = fullName.split('/');
  const watched = Object.entries(topologies).map(([topology, path]) => ({
    topology,
    kubeconfig: path.startsWith('~/') ? resolve(homedir(), path.slice(2)) : resolve(from, path),
  }));
  const holder = posix.basename(folder) === CONFIG_FILE ? posix.dirname(folder) : folder;
  return {
    fullName,
    repository: { owner, repo },
    folder: holder === '.' ? '' : holder,
    watched,
    dashboard,
  };
}

function readConfigFile(file: string): Uint8Array {
  try {
    return readFileSync(file);
  } catch (error) {
    const remedy =
      'Write it, listing your repositories and their kubeconfigs, or name another with --config.';
    throw new CadastreError(`${file} cannot be read (${codeOf(error)}).`, remedy);
  }
}

function kubeconfigPath(): z.ZodMiniType<string> {
  return textField({}, (path) => path || new Refusal('has no kubeconfig. Give its path.'));
}

function secondsOf(typed: string): number | Refusal {
  const [, amount, unit = ''] =
    /^(\d+) ?(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:ours?)?|d(?:ays?)?)$/i.exec(typed) ?? [];
  const seconds = Number(amount) * (SECONDS[unit.charAt(0).toLowerCase()] ?? Number.NaN);
  if (seconds >= 1 && seconds <= LONGEST_INTERVAL) return seconds;
  return new Refusal(
    `cannot be ${quote(typed)}. Use a time from 1s to 7d, with its unit, such as 15m.`,
  );
}

function checkRepositoryName(name: string): Refusal | undefined {
  return /^[\w-]+\/[\w.-]+$/.test(name)
    ? undefined
    : new Refusal('is not a repository. Write it as OWNER/NAME.');
}

function checkTopologyName(name: string): Refusal | undefined {
  if (isTopologyName(name) && !/\.ya?ml$/.test(name)) return undefined;
  return new Refusal(
    'is not the name of a topology. Give its name, such as prod, and not its file.',
  );
}
