import { isAbsolute, resolve } from 'node:path';
import { CadastreError } from '../../base/errors.ts';
import {
  checkoutTree,
  lstatIfAny,
  pathInside,
  readDiskFile,
  statIfAny,
} from '../../base/files/disk.ts';
import { leadsOut } from '../../base/files/files.ts';
import { type Finding, fixFirst, isError } from '../../base/findings/finding.ts';
import { distinct, ifAny } from '../../base/lists.ts';
import { count, listOf, quote, suggest } from '../../base/text.ts';
import { ACTIVE_FILE } from '../config/config.ts';
import { sizeFindings } from '../generate/size.ts';
import { namesOf } from '../topology/nodes.ts';
import type { Topology } from '../topology/topology.ts';
import { errorsOf, openRepository, type Repository, sharedPathsOf } from './repository.ts';
import {
  keepUnreadable,
  parsedFile,
  type SharedFile,
  sourceFiles,
  unreadPaths,
} from './shared-files.ts';
import { checkTopologyFile, parseTopologyFile, type TopologyFile } from './topology-file.ts';

/** A repository on this machine, where a topology can also be given by its path. */
export interface Checkout extends Repository {
  /** Absolute. */
  readonly root: string;
}

export interface ValidTopologyFile extends TopologyFile {
  readonly topology: Topology;
}

const FALLBACK = 'socle';

export async function openCheckout(root: string): Promise<Checkout> {
  return { ...(await openRepository(checkoutTree(root))), root };
}

/**
 * The topology of a name or a path. A path may lie outside the repository, and `file` is then as
 * given.
 */
export function findTopology(checkout: Checkout, nameOrPath: string): TopologyFile {
  const named = checkout.topologies.get(nameOrPath);
  if (named) return named;
  const path = resolve(checkout.root, nameOrPath);
  if (statIfAny(path)?.isFile()) {
    const file = pathInside(checkout.root, path) ?? nameOrPath;
    const known = checkout.topologyFiles.find((entry) => entry.file === file);
    if (known) return known;
    const users = namesOf(topologiesExtending(checkout, nameOrPath));
    if (users.length === 0) return readUnlisted(checkout, file, readDiskFile(path));
    throw new CadastreError(
      `${file} holds shared settings, and describes no cluster.`,
      `Name a topology that extends it: ${listOf(users, 'or')}.`,
    );
  }
  requireWhole(checkout.findings.filter(isError));
  if (checkout.topologies.size === 0) throw noTopology(checkout);
  throw new CadastreError(
    `There is no topology or file ${quote(nameOrPath)}.`,
    suggest(nameOrPath, [...checkout.topologies.keys()]),
  );
}

/**
 * The given topologies, else all of them, with the examples that are only validated. A shared file
 * stands for the topologies that extend it.
 */
export function findTopologies(
  checkout: Checkout,
  namesOrPaths: readonly string[],
): TopologyFile[] {
  if (namesOrPaths.length > 0) {
    const found = namesOrPaths.flatMap(
      (each) => ifAny(topologiesExtending(checkout, each)) ?? findTopology(checkout, each),
    );
    return distinct(found);
  }
  if (checkout.topologyFiles.length === 0 && !checkout.findings.some(isError)) {
    throw noTopology(checkout);
  }
  return [...checkout.topologyFiles];
}

/**
 * The given topology, else the active one, else the only one. A command that only reads passes
 * `onFallback`, and is then given `socle` where there are several.
 */
export function chooseTopology(
  checkout: Checkout,
  nameOrPath?: string,
  onFallback?: (notice: string) => void,
): TopologyFile {
  if (nameOrPath !== undefined) return findTopology(checkout, nameOrPath);
  if (checkout.active) return checkout.active;
  if (isDanglingLink(checkout)) {
    throw new CadastreError(
      `${ACTIVE_FILE} is a link that leads nowhere.`,
      'Run "cadastre use NAME", or remove it.',
    );
  }
  const [first, second] = checkout.topologies.values();
  // If a topology could not be read, the one that remains is not really the only one.
  requireWhole(
    checkout.findings.filter((found) =>
      first ? found.rule === 'unreadable-file' : isError(found),
    ),
  );
  if (!first) throw noTopology(checkout);
  if (!second) return first;
  const fallback = onFallback && checkout.topologies.get(FALLBACK);
  if (!fallback) {
    const names = listOf([...checkout.topologies.keys()], 'or');
    throw new CadastreError(
      'There are several topologies and none is active.',
      `Name one (${names}), or run "cadastre use NAME".`,
    );
  }
  onFallback(`No topology is active, so this is ${FALLBACK}.`);
  return fallback;
}

/** Refuses a topology that has errors, or whose cadastre.yaml has. */
export function requireValid(repository: Repository, entry: TopologyFile): ValidTopologyFile {
  const tooLarge = entry.topology ? sizeFindings(entry.topology, entry.file) : [];
  const errors = [...errorsOf(repository, entry), ...tooLarge];
  if (entry.topology && errors.length === 0) return { ...entry, topology: entry.topology };
  throw new CadastreError(`${entry.name} has ${count(errors.length, 'error')}.`, fixFirst(errors));
}

/** None unless the path is that of a shared file. */
function topologiesExtending(checkout: Checkout, nameOrPath: string): TopologyFile[] {
  const { root, topologies, topologyFiles } = checkout;
  const path = resolve(root, nameOrPath);
  const file = !topologies.has(nameOrPath) && statIfAny(path) && pathInside(root, path);
  if (!file || !sharedPathsOf(checkout).includes(file)) return [];
  return topologyFiles.filter((entry) => sourceFiles(entry).includes(file));
}

/** Reads a topology that `topologies` does not match. */
function readUnlisted({ root, config }: Checkout, file: string, bytes: Uint8Array): TopologyFile {
  const own = parseTopologyFile(file, bytes);
  const shared = new Map<string, SharedFile>();
  for (;;) {
    const paths = unreadPaths(own, shared, config);
    if (paths.length === 0) return checkTopologyFile(own, config, { shared });
    for (const path of paths) shared.set(path, readSharedFromDisk(root, path));
  }
}

function readSharedFromDisk(root: string, path: string): SharedFile {
  const onDisk = resolve(root, path);
  if (!statIfAny(onDisk)?.isFile()) return undefined;
  const file = isAbsolute(path) ? undefined : pathInside(root, onDisk);
  try {
    return file === undefined ? leadsOut(path) : parsedFile(file, readDiskFile(onDisk));
  } catch (error) {
    return keepUnreadable(error);
  }
}

/**
 * A file that cannot be read, or a mistake in cadastre.yaml, may hide the topology that is meant.
 */
function requireWhole(errors: readonly Finding[]): void {
  if (errors.length > 0) {
    throw new CadastreError('Not every topology could be found.', fixFirst(errors));
  }
}

function isDanglingLink({ root }: Checkout): boolean {
  return lstatIfAny(resolve(root, ACTIVE_FILE))?.isSymbolicLink() === true;
}

function noTopology({ root, config }: Checkout): CadastreError {
  return new CadastreError(
    `There is no topology in ${root}: nothing matches ${listOf([ACTIVE_FILE, ...config.topologies], 'or')}.`,
    'Run "cadastre init" to write one, or give -C the folder of your repository.',
  );
}
