import { isDeepStrictEqual } from 'node:util';
import { Files, sameBytes } from '../../base/files/files.ts';
import { glob } from '../../base/files/glob.ts';
import { type Tree, UnreadableFile } from '../../base/files/tree.ts';
import {
  type Finding,
  finding,
  isError,
  place,
  sortFindings,
} from '../../base/findings/finding.ts';
import { quote } from '../../base/text.ts';
import { ACTIVE_FILE, CONFIG_FILE, type Config } from '../config/config.ts';
import { type ConfigReading, readConfig } from '../config/read.ts';
import { installerContextOf } from '../resolve/installer-context.ts';
import { configVariableProblems } from '../rules/variables/in-config.ts';
import { namesOf } from '../topology/nodes.ts';
import { ownKeysIn } from './inheritance.ts';
import { playbookVariablesReader } from './playbook-variables.ts';
import { referenceFindings } from './references.ts';
import { withoutSharedAddresses, withSharedAddresses } from './shared-addresses.ts';
import {
  parsedFiles,
  type SharedReader,
  sameSources,
  sharedReader,
  sourceFiles,
} from './shared-files.ts';
import { withStepFindings } from './step-findings.ts';
import { loadTopologyFile, readTopologyFile, type TopologyFile } from './topology-file.ts';

/** One version of a repository, read and checked. */
export interface Repository {
  readonly files: Files;
  readonly config: Config;
  readonly configReading: ConfigReading;
  readonly configBytes: Uint8Array | undefined;
  /** What is wrong outside the topologies. With an error here, no topology can be trusted. */
  readonly findings: readonly Finding[];
  /** Every topology file, for validation. */
  readonly topologyFiles: readonly TopologyFile[];
  /** The paths of those files, and of the shared files that they extend. */
  readonly topologyPaths: readonly string[];
  /** The file that owns each name: `x.yaml` before `x.example.yaml`. */
  readonly topologies: ReadonlyMap<string, TopologyFile>;
  /** What `topology.yaml` is, or leads to. */
  readonly active: TopologyFile | undefined;
}

/**
 * Reads cadastre.yaml and every topology. Files that are the same in `previous` are not read twice,
 * and an address that two topologies share is reported in the one that has changed since then.
 */
export async function openRepository(tree: Tree, previous?: Repository): Promise<Repository> {
  const files = new Files(tree);
  const unreadable: Finding[] = [];
  const attempt = <T>(file: string, reading: Promise<T>): Promise<T | undefined> =>
    reading.catch((error: unknown) => {
      if (!(error instanceof UnreadableFile)) throw error;
      unreadable.push(finding('unreadable-file', file, error.message));
      return undefined;
    });

  const configBytes = await attempt(CONFIG_FILE, files.read(CONFIG_FILE));
  const reusable = previous && sameBytes(previous.configBytes, configBytes) ? previous : undefined;
  const configReading = reusable?.configReading ?? readConfig(configBytes);
  const { config } = configReading;

  const listed = (await attempt(CONFIG_FILE, glob(files, config.topologies))) ?? [];
  const paths = [
    ACTIVE_FILE,
    ...listed.filter((path) => path !== CONFIG_FILE && path !== config.registry),
  ];
  const places = await Promise.all(paths.map((path) => attempt(path, files.resolve(path))));
  const distinct = [
    ...new Set(places.flatMap((found) => (found?.kind === 'file' ? [found.path] : []))),
  ].sort();
  const readShared = sharedReader(files);
  const earlier = new Map(reusable?.topologyFiles.map((entry) => [entry.file, entry]));
  const read = await Promise.all(
    distinct.map(async (file) => {
      const bytes = await attempt(file, tree.read(file));
      if (!bytes) return [];
      const known = earlier.get(file);
      return known && !isDuplicate(known) && (await isCurrent(known, bytes, readShared))
        ? [withoutSharedAddresses(known)]
        : [await loadTopologyFile(file, bytes, config, readShared)];
    }),
  );
  const entries = withoutSharedFiles(read.flat(), places[0]?.path);
  const checked = await withStepFindings(
    files,
    config,
    await besidePlaybooks(files, config, entries),
  );
  const { topologyFiles, topologies } = assignNames(
    withSharedAddresses(checked, previous?.topologyFiles),
  );
  const references = await referenceFindings(files, configReading, topologyFiles);
  return {
    files,
    config,
    configReading,
    configBytes,
    findings: sortFindings([
      ...unreadable,
      ...configReading.findings,
      ...references,
      ...variableFindings(configReading, topologyFiles),
    ]),
    topologyFiles,
    topologyPaths: [...new Set(topologyFiles.flatMap(sourceFiles))],
    topologies,
    active: topologyFiles.find(({ file }) => file === places[0]?.path),
  };
}

/** The files that topologies extend, and that are not topologies themselves. */
export function sharedPathsOf({ topologyFiles, topologyPaths }: Repository): string[] {
  const own = new Set(topologyFiles.map(({ file }) => file));
  return topologyPaths.filter((path) => !own.has(path));
}

/** The errors that keep a topology from being used: its own, and the repository's. */
export function errorsOf(repository: Repository, { findings }: TopologyFile): Finding[] {
  return [...repository.findings.filter(({ file }) => file === CONFIG_FILE), ...findings].filter(
    isError,
  );
}

async function isCurrent(
  known: TopologyFile,
  bytes: Uint8Array,
  readShared: SharedReader,
): Promise<boolean> {
  const shared = await Promise.all(
    [...known.shared.keys()].map(async (path) => [path, await readShared(path)] as const),
  );
  return sameSources(known, { file: known.file, bytes, shared: new Map(shared) });
}

/**
 * A file that a topology extends is no topology itself, although `topologies` matches it. One that
 * is active, or has a cluster's own keys, stays: extending it must not make a cluster vanish.
 */
function withoutSharedFiles(
  entries: readonly TopologyFile[],
  active: string | undefined,
): TopologyFile[] {
  const extendedBy = (some: readonly TopologyFile[]): Set<string> =>
    new Set(
      some
        .flatMap(({ shared }) => parsedFiles(shared))
        .filter((shared) => shared.file !== active && ownKeysIn(shared).length === 0)
        .map(({ file }) => file),
    );
  const extended = extendedBy(entries);
  // Files that extend only each other stay too, so that their cycle is reported.
  const hidden = extendedBy(entries.filter(({ file }) => !extended.has(file)));
  return entries.filter(({ file }) => !hidden.has(file));
}

/** Reads again each topology whose playbooks have other variable files than it was read with. */
function besidePlaybooks(
  files: Files,
  config: Config,
  entries: readonly TopologyFile[],
): Promise<TopologyFile[]> {
  const readFor = playbookVariablesReader(files, config, namesOf(entries));
  return Promise.all(
    entries.map(async (entry) => {
      const context = entry.draft && installerContextOf(entry.draft);
      if (!entry.draft || !context || entry.example) return entry;
      const found = await readFor(entry.draft);
      return isDeepStrictEqual(found, context.playbookVariables)
        ? entry
        : readTopologyFile(entry.file, entry.bytes, config, {
            shared: entry.shared,
            playbookVariables: found,
          });
    }),
  );
}

function variableFindings(
  { declared, config, locator }: ConfigReading,
  entries: readonly TopologyFile[],
): Finding[] {
  if (!locator) return [];
  const topologies = entries.flatMap(({ draft }) => draft ?? []);
  return configVariableProblems(declared, config, topologies).map((problem) =>
    place(problem, CONFIG_FILE, locator),
  );
}

function assignNames(
  read: readonly TopologyFile[],
): Pick<Repository, 'topologyFiles' | 'topologies'> {
  const owners = new Map<string, TopologyFile>();
  const realFirst = read.toSorted((left, right) => Number(left.example) - Number(right.example));
  const checked = realFirst.map((entry): TopologyFile => {
    // Names that differ only by case would share a folder on macOS.
    const owner = owners.get(entry.name.toLowerCase());
    if (!owner) owners.set(entry.name.toLowerCase(), entry);
    if (!owner || owner.example !== entry.example) return entry;
    const message = `The name ${quote(entry.name)} already belongs to ${owner.file}. Give one of them another "name".`;
    const clash = finding(
      'duplicate-topology',
      entry.file,
      message,
      entry.locator.position(['name']),
    );
    return { ...entry, topology: undefined, findings: sortFindings([...entry.findings, clash]) };
  });
  const byFile = (left: TopologyFile, right: TopologyFile): number =>
    left.file < right.file ? -1 : 1;
  return {
    topologyFiles: checked.sort(byFile),
    topologies: new Map([...owners.values()].sort(byFile).map((entry) => [entry.name, entry])),
  };
}

function isDuplicate({ findings }: TopologyFile): boolean {
  return findings.some(({ rule }) => rule === 'duplicate-topology');
}
