// What `up` acts on, in pieces small enough to tell which of them two topologies have in common.
import { groupBy } from '../../base/lists.ts';
import { formatPath } from '../../base/yaml/value.ts';
import { CONFIG_FILE } from '../../model/config/config.ts';
import { stepFiles } from '../../model/inputs/step-files.ts';
import type { Repository } from '../../model/repository/repository.ts';
import type { ValidTopologyFile } from '../../model/repository/select.ts';
import { readSettings } from '../../model/repository/settings.ts';
import { stepsOf } from '../../model/steps/graph.ts';
import { digest } from '../../model/topology/fingerprint.ts';
import type { RunRecord } from '../../runs/record.ts';
import {
  type Revision,
  repositoryAt,
  revisionChanges,
  revisionOf,
  revisionOfRun,
} from '../../runs/revision.ts';
import type { Candidate } from './candidate.ts';

interface Input {
  readonly value: string;
  /** The file that it comes from. Undefined for a default. */
  readonly source: string | undefined;
}

/** By a name that people read, such as `the setting network.cni`. */
export type Inputs = ReadonlyMap<string, Input>;

/** The inputs of the topology that waits, and of the one that goes first, at one commit. */
export interface InputPair {
  readonly own: Inputs;
  readonly other: Inputs;
}

export const NO_INPUTS: Inputs = new Map();

/** The settings that the fingerprint leaves out, since no run applies them. */
const UNAPPLIED = ['name', 'kubeconfig', 'waive', 'catalog.status'];
const RELEASE = "Cadastre's own playbooks and pins";

/** Undefined where the topology is not there, or has errors. */
export async function inputsOf(repository: Repository, name: string): Promise<Inputs | undefined> {
  const entry = repository.topologies.get(name);
  const revision = await revisionOf(repository, name);
  if (!entry?.topology || !revision) return undefined;
  const { topology } = entry;
  const { catalog, groups } = repository.config;
  const inputs = settingInputs(repository, { ...entry, topology });
  for (const step of stepsOf(topology, catalog)) {
    // What a step needs depends on the topology's other layers.
    const value = digest([{ ...step, needs: [] }, groups]);
    inputs.set(`the step ${step.name}`, { value, source: CONFIG_FILE });
    for (const [path, id] of await stepFiles(repository, topology, step)) {
      inputs.set(`the file ${path}`, { value: id, source: path });
    }
  }
  return withRelease(inputs, revision);
}

/** What a run was made with. Undefined unless its record matches a commit that is still here. */
export async function inputsOfRun(
  { git, repository }: Candidate,
  run: RunRecord,
): Promise<Inputs | undefined> {
  const applied = await revisionOfRun(run, (commit) => repositoryAt(git, commit, repository));
  if (run.edited || applied.unverified.includes('files')) return undefined;
  async function inputsIfApplied(version: Repository | undefined): Promise<Inputs | undefined> {
    const revision = version && (await revisionOf(version, run.topology));
    // A record of some steps says nothing of the others.
    const isMatch =
      revision &&
      revisionChanges(applied, revision).every(
        ({ what }) => what === 'cadastre' || (what === 'added' && !run.whole),
      );
    return isMatch ? inputsOf(version, run.topology) : undefined;
  }
  const inputs =
    (await inputsIfApplied(repository)) ??
    (await inputsIfApplied(await repositoryAt(git, run.commit, repository)));
  if (!inputs) return undefined;
  if (!applied.unverified.includes('cadastre')) return withRelease(inputs, applied);
  return new Map([...inputs].filter(([name]) => name !== RELEASE));
}

/** Of some inputs, those that differ. Where one side is unknown, they all may. */
export function differing(
  names: readonly string[],
  left: Inputs | undefined,
  right: Inputs,
): string[] {
  return names.filter((name) => !left || left.get(name)?.value !== right.get(name)?.value);
}

/**
 * Whether a change to an input is one that both topologies have: they take it from one file, or
 * write the same value, or have both lost it from a file that they took it from.
 */
export function isShared(
  name: string,
  ownFile: string,
  now: InputPair,
  before: InputPair,
): boolean {
  const own = now.own.get(name);
  const other = now.other.get(name);
  if (own?.source && other?.source && (own.source === other.source || own.value === other.value)) {
    return true;
  }
  const former = before.own.get(name)?.source;
  const wasCommon = former !== undefined && former === before.other.get(name)?.source;
  return wasCommon && own?.source !== ownFile && ![own?.source, other?.source].includes(former);
}

function withRelease(inputs: Inputs, revision: Revision): Inputs {
  const value = Object.values(revision.inputs ?? {}).find(({ cadastre }) => cadastre)?.cadastre;
  return value ? new Map([...inputs, [RELEASE, { value, source: RELEASE }]]) : inputs;
}

/** Two clusters have different nodes, so of those only what a shared file gives them counts. */
function settingInputs(repository: Repository, entry: ValidTopologyFile): Map<string, Input> {
  const settings = groupBy(readSettings(repository, entry).values(), ({ names, setting }) => {
    if (UNAPPLIED.includes(setting.key)) return [];
    if (names[0] !== 'nodes') return [`the setting ${setting.key}`];
    const isInherited = setting.origin && setting.origin.file !== entry.file;
    return isInherited ? [`the nodes' ${formatPath(names.slice(2))}`] : [];
  });
  const inputs = [...settings].map(([name, alike]): [string, Input] => {
    const values = [...new Set(alike.map(({ exact }) => exact))].sort();
    return [name, { value: values.join(), source: alike[0].setting.origin?.file }];
  });
  return new Map(inputs);
}
