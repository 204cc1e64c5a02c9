import { posix } from 'node:path';
import { CadastreError } from '../base/errors.ts';
import type { Git } from '../base/git/git.ts';
import { listOf } from '../base/text.ts';
import type { Repository } from '../model/repository/repository.ts';
import { expandAliases } from '../model/steps/catalog.ts';
import { stepsOf, withDependents, withNeeds } from '../model/steps/graph.ts';
import { defaultReleasesOf } from '../model/steps/releases.ts';
import type { Step } from '../model/steps/step.ts';
import { playbooksFor } from '../model/steps/work.ts';
import { digest } from '../model/topology/fingerprint.ts';
import { namesOf } from '../model/topology/nodes.ts';
import type { Topology } from '../model/topology/topology.ts';
import { openMerged } from '../runs/default-branch.ts';
import type { RunRecord } from '../runs/record.ts';
import { withFormerFiles } from './former-files.ts';
import { type FormerVersion, formerVersion } from './former-version.ts';
import type { Target } from './target.ts';

/** Where the past of a dropped layer is read from. */
export interface DroppedSources {
  readonly git: Git;
  /** Oldest first. */
  readonly runs: readonly RunRecord[];
  /** An empty folder that outlives the run, for playbooks that only Git still has. */
  readonly scratch: string;
}

/**
 * The target with the steps that `down --from` needs to remove a layer that the topology no longer
 * has. It is the same target if the topology has the layer, or if nothing shows that it ever did.
 */
export async function withDroppedLayer(
  target: Target,
  from: string,
  sources: DroppedSources,
): Promise<Target> {
  const { topology, config, steps } = target;
  const declared = namesOf(steps);
  const expanded = expandAliases(config.catalog, [from], topology.storage.backend);
  if (target.benchOf || expanded.some((name) => declared.includes(name))) return target;
  const asked = expanded.length > 0 ? expanded : [from];
  const former = await formerVersion(target, asked, sources.git, sources.runs);
  if (!former) return target;

  const gone = former.steps.filter(
    ({ name, kind }) => kind === 'layer' && !declared.includes(name),
  );
  const known = [...declared, ...namesOf(gone)];
  const dropped = gone.map((step) => ({
    ...withPresentUndoer(target, step),
    needs: step.needs.filter((need) => known.includes(need)),
  }));
  const removed = withDependents(dropped, asked);
  requireUnshared(target, removed);
  const merged = await openMerged(target.repository, sources.git);
  requireUnneeded(target, removed, merged.repository);
  const used = withNeeds(dropped, namesOf(removed));
  return {
    ...target,
    topology: withFormerVariables(topology, former),
    steps: [...steps, ...(await withFormerFiles(target.root, used, former.commit, sources))],
    omissions: [
      `${topology.name} has dropped ${listOf(namesOf(removed))}. What to remove is taken from ${former.source}.`,
      ...(merged.standIn
        ? ['This clone does not know the default branch, so what is needed there was not checked.']
        : []),
    ],
  };
}

/** A `destroy` playbook may have been written only once the layer was to go. */
function withPresentUndoer({ config }: Target, step: Step): Step {
  const present = config.catalog.steps.get(step.name) ?? {};
  const { destroy = step.destroy, read = step.read } = present;
  const isShared = present.destroy === true || present.read === true;
  return { ...step, destroy, read, playbook: isShared ? present.playbook : step.playbook };
}

/** A layer's variables may have gone with it. How to reach the hosts is never taken from the past. */
function withFormerVariables(topology: Topology, former: FormerVersion): Topology {
  const kept = Object.entries(former.topology.vars).filter(([name]) => !/^ansible_/.test(name));
  return { ...topology, vars: { ...Object.fromEntries(kept), ...topology.vars } };
}

/** A step that was renamed has left its release, its objects or its playbook to the new one. */
function requireUnshared({ topology, steps }: Target, removed: readonly Step[]): void {
  for (const step of removed) {
    const own = holdingsOf(topology, step);
    for (const other of steps) {
      const shared = isSameUndoer(step, other)
        ? `what ${listOf(playbooksFor(step, 'destroy'))} removes`
        : holdingsOf(topology, other).find((holding) => own.includes(holding));
      if (!shared) continue;
      throw new CadastreError(
        `Removing ${step.name} would remove ${shared}, which now belongs to ${other.name}.`,
        `If ${step.name} was renamed, there is nothing to remove. Nothing was undone.`,
      );
    }
  }
}

function holdingsOf(topology: Topology, step: Step): string[] {
  const releases = defaultReleasesOf(topology, step) ?? [];
  return [
    ...releases.map(({ name, namespace }) => `the release ${namespace}/${name}`),
    ...step.signals.map(({ kind, namespace, name }) =>
      [kind, namespace, name].filter(Boolean).join('/'),
    ),
    ...(step.tofu ? [`the resources of ${posix.join(step.tofu, '/')}`] : []),
  ];
}

/** Steps with signals of their own may share a playbook that tells them apart by name. */
function isSameUndoer(step: Step, other: Step): boolean {
  const undoerOf = (each: Step): string =>
    digest([
      playbooksFor(each, 'destroy'),
      each.destroy === true && each.tags,
      each.limit,
      each.env,
      each.vars,
      each.signals,
    ]);
  return step.destroy !== undefined && undoerOf(step) === undoerOf(other);
}

/** The checkout may be older than the default branch, or hold an edit that is not merged. */
function requireUnneeded({ topology }: Target, removed: readonly Step[], merged: Repository): void {
  const draft = merged.topologies.get(topology.name)?.draft;
  const names = namesOf(removed);
  const steps = draft ? stepsOf(draft, merged.config.catalog) : [];
  const needing = namesOf(withDependents(steps, names)).filter((name) => !names.includes(name));
  if (needing.length === 0) return;
  throw new CadastreError(
    `On the default branch, ${listOf(names)} is still needed by ${listOf(needing)}.`,
    'Merge the change that drops it, or update this checkout. Nothing was undone.',
  );
}
