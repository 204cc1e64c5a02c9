import { posix } from 'node:path';
import { snapshotOf } from '../base/files/snapshot.ts';
import { listOf } from '../base/text.ts';
import { stepFiles } from '../model/inputs/step-files.ts';
import type { Repository } from '../model/repository/repository.ts';
import { stepsOf } from '../model/steps/graph.ts';
import type { Step } from '../model/steps/step.ts';
import { usesBuiltInPlaybooks } from '../model/steps/work.ts';
import { namesOf } from '../model/topology/nodes.ts';
import type { Topology } from '../model/topology/topology.ts';
import { releaseMove } from './cadastre-release.ts';
import { type Change, change } from './change.ts';
import type { BaseAndHead } from './pairs.ts';

const MOST_NAMED = 8;

/** What a change does to a topology's steps through the files that they read, and through Cadastre. */
export async function inputChanges(
  versions: BaseAndHead,
  before: Topology,
  after: Topology,
): Promise<Change[]> {
  const { base, head } = versions;
  const old = new Map(stepsOf(before, base.config.catalog).map((step) => [step.name, step]));
  const steps = stepsOf(after, head.config.catalog);
  const changes = steps.map(async (step): Promise<Change[]> => {
    const earlier = old.get(step.name);
    // A new release changes nothing that runs, whereas a new playbook can do anything to the hosts.
    if (!earlier && usesBuiltInPlaybooks(step)) return [];
    const read = await Promise.all([
      stepFiles(head, after, step),
      earlier && stepFiles(base, before, earlier),
    ]);
    return fileChanges(
      versions,
      step,
      [...new Set(read.flatMap((files) => [...(files?.keys() ?? [])]))].sort(),
    );
  });
  const builtIn = steps.filter((step) => old.has(step.name) && usesBuiltInPlaybooks(step));
  return [...(await Promise.all(changes)).flat(), ...(await cadastreChanges(versions, builtIn))];
}

async function fileChanges(
  { base, head }: BaseAndHead,
  step: Step,
  paths: readonly string[],
): Promise<Change[]> {
  const compared = paths.map(async (path) => {
    const [old, now] = await Promise.all([idIn(base, path), idIn(head, path)]);
    if (old === now) return [];
    if (old === undefined) return [{ path, label: `${path} (new)` }];
    return [{ path, label: now === undefined ? `${path} (deleted)` : path }];
  });
  const changed = (await Promise.all(compared)).flat();
  if (changed.length === 0) return [];
  const named = listOf(
    changed.map(({ label }) => label),
    'and',
    MOST_NAMED,
  );
  const message = `The step ${step.name} reads ${changed.length === 1 ? 'a file that changes' : 'files that change'}: ${named}.`;
  return [
    { ...change('step-files', message), step: step.name, files: changed.map(({ path }) => path) },
  ];
}

async function idIn({ files }: Repository, path: string): Promise<string | undefined> {
  const { folder, kinds, idOf } = await snapshotOf(files.tree);
  const fromTop = posix.join(folder, path);
  return kinds.has(fromTop) ? idOf(fromTop) : undefined;
}

async function cadastreChanges(versions: BaseAndHead, builtIn: readonly Step[]): Promise<Change[]> {
  const move = builtIn.length > 0 ? await releaseMove(versions) : undefined;
  if (!move) return [];
  const problem = `The workflows move Cadastre from ${move.from} to ${move.to}.`;
  return [
    change(
      'cadastre-release',
      `${problem} Its playbooks and pins may change ${listOf(namesOf(builtIn))}.`,
    ),
  ];
}
