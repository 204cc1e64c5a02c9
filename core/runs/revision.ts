import type { Git } from '../base/git/git.ts';
import { commitTree } from '../base/git/trees.ts';
import { type InputDigests, inputDigests } from '../model/inputs/digests.ts';
import { errorsOf, openRepository, type Repository } from '../model/repository/repository.ts';
import { stepsOf } from '../model/steps/graph.ts';
import { fingerprint } from '../model/topology/fingerprint.ts';
import type { Topology } from '../model/topology/topology.ts';
import { cadastreVersion } from '../package-files.ts';
import type { RunRecord } from './record.ts';

/** All that `up` acts on, for one version of a topology. */
export interface Revision {
  readonly fingerprint: string | null;
  /** By step. Undefined where they are unknown. */
  readonly inputs?: Readonly<Record<string, InputDigests>>;
}

export type InputPart = keyof InputDigests;

/** One way in which two revisions differ. */
export interface RevisionChange {
  readonly what: 'topology' | 'added' | 'dropped' | InputPart;
  readonly step?: string;
}

/** What a run was made with, and the parts of that which its record cannot vouch for. */
export interface RunRevision extends Revision {
  readonly unverified: readonly InputPart[];
}

/** The repository at a commit. Undefined where that commit cannot be had. */
export type OpenCommit = (commit: string | undefined) => Promise<Repository | undefined>;

const PARTS: readonly InputPart[] = ['definition', 'files', 'cadastre'];

/** Undefined where the topology is not there, or has errors. */
export function validTopology(repository: Repository, name: string): Topology | undefined {
  const entry = repository.topologies.get(name);
  return entry && errorsOf(repository, entry).length === 0 ? entry.topology : undefined;
}

/** Undefined where the topology is not there, or has errors. Give a checkout `asCommitted`. */
export async function revisionOf(
  repository: Repository,
  name: string,
): Promise<Required<Revision> | undefined> {
  const topology = validTopology(repository, name);
  return topology && revisionIn(repository, topology);
}

/** As `revisionOf`, for a topology that is at hand. */
export async function revisionIn(
  repository: Repository,
  topology: Topology,
): Promise<Required<Revision>> {
  const steps = stepsOf(topology, repository.config.catalog);
  return {
    fingerprint: fingerprint(topology),
    inputs: await inputDigests(repository, topology, steps),
  };
}

/** The repository at a commit, if this clone has it. Files that `known` has are not parsed again. */
export async function repositoryAt(
  git: Git,
  commit: string | undefined,
  known: Repository,
): Promise<Repository | undefined> {
  const found = commit && (await git.commitOf(commit).catch(() => undefined));
  return found ? openRepository(await commitTree(git, found), known) : undefined;
}

/** An older record has no inputs, so they are worked out from its commit. */
export async function revisionOfRun(run: RunRecord, open: OpenCommit): Promise<RunRevision> {
  const { fingerprint, inputs } = run;
  if (inputs) return { fingerprint, inputs, unverified: [] };
  const repository = await open(run.commit);
  const committed = repository && (await revisionOf(repository, run.topology));
  if (!committed) return { fingerprint, unverified: PARTS };
  const otherRelease = run.version === cadastreVersion() ? undefined : run.version;
  const steps = Object.entries(committed.inputs).map(([name, digests]): [string, InputDigests] => [
    name,
    { ...digests, cadastre: digests.cadastre && (otherRelease ?? digests.cadastre) },
  ]);
  const usesCadastre = steps.some(([, { cadastre }]) => cadastre !== undefined);
  return {
    fingerprint,
    inputs: Object.fromEntries(steps),
    unverified: PARTS.filter((part) => (part === 'cadastre' ? usesCadastre : run.dirty)),
  };
}

/** Steps are compared only where both sides know their inputs. */
export function revisionChanges(before: Revision, after: Revision): RevisionChange[] {
  const topology: RevisionChange[] =
    before.fingerprint === after.fingerprint ? [] : [{ what: 'topology' }];
  if (!before.inputs || !after.inputs) return topology;
  const old = new Map(Object.entries(before.inputs));
  const now = new Map(Object.entries(after.inputs));
  const steps = [...new Set([...now.keys(), ...old.keys()])].flatMap((step): RevisionChange[] => {
    if (!old.has(step)) return [{ what: 'added', step }];
    if (!now.has(step)) return [{ what: 'dropped', step }];
    return PARTS.filter((part) => old.get(step)?.[part] !== now.get(step)?.[part]).map((what) => ({
      what,
      step,
    }));
  });
  return [...topology, ...steps];
}

/** Whether a record shows that its run was made with exactly this revision. */
export function ranExactly(run: RunRecord, revision: Revision): boolean {
  return run.inputs !== undefined && !run.edited && revisionChanges(run, revision).length === 0;
}
