import { diskTree } from '../../base/files/disk.ts';
import { Files } from '../../base/files/files.ts';
import { snapshotOf } from '../../base/files/snapshot.ts';
import type { Git } from '../../base/git/git.ts';
import { IGNORED_ID } from '../../base/git/leaves.ts';
import { workTree, workTreeWithIgnored } from '../../base/git/trees.ts';
import { cadastreVersion, packageFile } from '../../package-files.ts';
import { sharedMetadataDevice } from '../steps/layers/rook.ts';
import type { Step } from '../steps/step.ts';
import { usesBuiltInPlaybooks } from '../steps/work.ts';
import { digest } from '../topology/fingerprint.ts';
import type { Topology } from '../topology/topology.ts';
import type { InputSource } from './step-files.ts';
import { stepFiles } from './step-files.ts';

/**
 * What one step is run with, besides the topology's fingerprint. Each part is a digest, so that a
 * record can hold it and a later reader can say which part has changed.
 */
export interface InputDigests {
  /** The step as cadastre.yaml defines it, with its variables and the inventory's groups. */
  readonly definition: string;
  /** The repository's files that it reads. */
  readonly files: string;
  /** Cadastre's own playbooks and pins, where the step uses them. */
  readonly cadastre?: string;
}

const DIGEST_LENGTH = 16;

let ownDigest: Promise<string> | undefined;

/** The inputs of some steps of a topology, by the step's name. Give a checkout `asCommitted`. */
export async function inputDigests(
  repository: InputSource,
  topology: Topology,
  steps: readonly Step[],
): Promise<Record<string, InputDigests>> {
  const groups = Object.entries(repository.config.groups).map(([name, roles]) => [
    name,
    roles.toSorted(),
  ]);
  const digests = steps.map(
    async (step): Promise<[string, InputDigests]> => [
      step.name,
      {
        definition: shortDigest([
          { ...step, needs: step.needs.toSorted() },
          Object.fromEntries(groups),
          // A declared metadata device and an implied one have one fingerprint, and differ for Rook.
          step.name === 'ceph' ? sharedMetadataDevice(topology) : undefined,
        ]),
        files: shortDigest([...(await stepFiles(repository, topology, step))]),
        cadastre: usesBuiltInPlaybooks(step) ? await cadastreDigest() : undefined,
      },
    ],
  );
  return Object.fromEntries(await Promise.all(digests));
}

/** A checkout without the files that Git ignores, so that it has the digests of its commit. */
export async function asCommitted<T extends InputSource>(checkout: T, git: Git): Promise<T> {
  const tree = await workTree(git).catch(() => undefined);
  return tree ? { ...checkout, files: new Files(tree) } : checkout;
}

/** What some steps may read among the files that Git ignores. No digest covers these. */
export async function ignoredInputs(
  checkout: InputSource,
  git: Git,
  topology: Topology,
  steps: readonly Step[],
): Promise<string[]> {
  const tree = await workTreeWithIgnored(git).catch(() => undefined);
  if (!tree) return [];
  const repository = { ...checkout, files: new Files(tree) };
  const read = await Promise.all(steps.map((step) => stepFiles(repository, topology, step)));
  const ignored = read.flatMap((files) => [...files].filter(([, id]) => id === IGNORED_ID));
  return [...new Set(ignored.map(([path]) => path))].sort();
}

function shortDigest(value: unknown): string {
  return digest(value).slice(0, DIGEST_LENGTH);
}

/** The version stands for the pins and the built-in values, which are code. */
function cadastreDigest(): Promise<string> {
  ownDigest ??= snapshotOf(diskTree(packageFile('ansible'))).then(async ({ kinds, idOf }) => {
    const paths = [...kinds.keys()]
      .filter((path) => !/(?:^|\/)(?:__pycache__|\.)/.test(path))
      .sort();
    return shortDigest([cadastreVersion(), paths, await Promise.all(paths.map(idOf))]);
  });
  return ownDigest;
}
