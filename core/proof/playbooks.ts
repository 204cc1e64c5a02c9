import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import { diskTree } from '../base/files/disk.ts';
import { Files } from '../base/files/files.ts';
import { UnreadableFile } from '../base/files/tree.ts';
import { ACTIVE_FILE, CONFIG_FILE } from '../model/config/config.ts';
import { type InputDigests, inputDigests } from '../model/inputs/digests.ts';
import type { Repository } from '../model/repository/repository.ts';
import type { Step } from '../model/steps/step.ts';
import { programsOf, usesBuiltInPlaybooks } from '../model/steps/work.ts';
import { digest } from '../model/topology/fingerprint.ts';
import type { Topology } from '../model/topology/topology.ts';
import { cadastreVersion, packageFile } from '../package-files.ts';
import { projectBench } from '../systems/lima/bench.ts';

/** What Ansible finds from the repository's root, wherever a playbook is. */
const SHARED = ['ansible.cfg', 'roles'];
const NEVER_RUN = /^\.|^__pycache__$|\.md$/;

let builtInDigest: Promise<string> | undefined;

/**
 * A digest of what a bench of the topology runs: its steps as they are defined, and the files
 * behind them. Nothing is executed. What a playbook includes cannot be known without running it, so
 * its whole folder counts.
 */
export async function playbooksDigest(repository: Repository, topology: Topology): Promise<string> {
  const { steps } = projectBench(topology, repository.config.catalog);
  const places = steps.flatMap(placesOf);
  const builtIn = steps.filter((step) => step.kind !== 'vms' && usesBuiltInPlaybooks(step));
  const parts = {
    steps: Object.fromEntries(
      steps.map((step) => [step.name, { ...step, needs: step.needs.toSorted() }]),
    ),
    own: await filesDigest(
      repository.files,
      places.length > 0 ? [...places, ...SHARED] : [],
      dataTest(repository),
    ),
    builtIn: builtIn.length > 0 ? await builtInFiles() : undefined,
    // A release pins the charts of the built-in layers.
    release: builtIn.some((step) => step.kind === 'layer' && step.builtIn)
      ? cadastreVersion()
      : undefined,
    scenarios: await requiredScenarios(repository),
  };
  return `v1:${digest(parts)}`;
}

/** The inputs of the steps that a bench of the topology runs. */
export function benchInputs(
  repository: Repository,
  topology: Topology,
): Promise<Record<string, InputDigests>> {
  const bench = projectBench(topology, repository.config.catalog);
  return inputDigests(repository, bench.topology, bench.steps);
}

/**
 * The required scenarios are part of the digest, so adding one or changing its script makes earlier
 * proofs stale.
 */
async function requiredScenarios({ config, files }: Repository): Promise<object | undefined> {
  const words = config.proof.scenarios.map((word) => word.toLowerCase()).toSorted();
  if (words.length === 0) return undefined;
  const scripts = config.scenarios
    .filter(({ id, type }) => [id.toLowerCase(), type, 'all'].some((name) => words.includes(name)))
    .map(({ run }) => run);
  return { words, scripts: await filesDigest(files, scripts, () => false) };
}

function placesOf(step: Step): string[] {
  const folders = programsOf(step).map((file) => posix.dirname(file));
  return [...folders, step.tofu, step.chart?.path].filter((place) => place !== undefined);
}

/** Cadastre's own files may share a folder with playbooks, and are left out of the digest. */
function dataTest({ config, topologyPaths }: Repository): (path: string) => boolean {
  const { generated, registry, history, artifacts } = config;
  const outputs = artifacts.map(({ output }) => output);
  const places = [
    CONFIG_FILE,
    ACTIVE_FILE,
    generated,
    registry,
    ...history,
    ...outputs,
    ...topologyPaths,
  ];
  return (path) => places.some((place) => path === place || path.startsWith(`${place}/`));
}

function builtInFiles(): Promise<string> {
  builtInDigest ??= filesDigest(new Files(diskTree(packageFile('ansible'))), ['.'], () => false);
  return builtInDigest;
}

async function filesDigest(
  files: Files,
  places: readonly string[],
  isData: (path: string) => boolean,
): Promise<string> {
  const pending = new Set(places);
  const found = new Set<string>();
  for (const path of pending) {
    const place = await files.resolve(path).catch(unlessOutside);
    if (place?.kind === 'file') found.add(place.path);
    if (place?.kind !== 'folder') continue;
    for (const { name } of await files.list(place.path)) {
      const inner = posix.join(place.path, name);
      if (!NEVER_RUN.test(name) && !isData(inner)) pending.add(inner);
    }
  }
  const hashes = [...found].map(async (path) => [
    path,
    createHash('sha256')
      .update(await files.tree.read(path))
      .digest('hex'),
  ]);
  return digest(Object.fromEntries(await Promise.all(hashes)));
}

/** A link that leaves the repository is not followed. */
function unlessOutside(error: unknown): undefined {
  if (error instanceof UnreadableFile) return undefined;
  throw error;
}
