import type { Git } from '../base/git/git.ts';
import { CONFIG_FILE } from '../model/config/config.ts';
import type { Repository } from '../model/repository/repository.ts';
import { sourceFiles } from '../model/repository/shared-files.ts';
import { isLaterLayer } from '../model/steps/built-in.ts';
import { runsBuiltIn } from '../model/steps/catalog.ts';
import { stepsOf } from '../model/steps/graph.ts';
import type { Step } from '../model/steps/step.ts';
import type { Topology } from '../model/topology/topology.ts';
import { appliedSteps, type RunRecord } from '../runs/record.ts';
import { repositoryAt } from '../runs/revision.ts';
import type { Target } from './target.ts';

/** A topology as it was while it still had a layer. */
export interface FormerVersion {
  readonly topology: Topology;
  readonly steps: readonly Step[];
  readonly commit?: string;
  /** Such as `commit 1a2b3c4`. */
  readonly source: string;
}

const MOST_COMMITS = 200;

/**
 * The version that had one of these layers. The last run that installed one tells best what is in
 * the cluster, and Git's history is the next best.
 */
export async function formerVersion(
  target: Target,
  layers: readonly string[],
  git: Git,
  runs: readonly RunRecord[],
): Promise<FormerVersion | undefined> {
  const run = runs.findLast(
    (each) =>
      each.topology === target.topology.name &&
      appliedSteps(each).some((name) => layers.includes(name)),
  );
  for await (const { commit, repository } of pastVersions(target, git, run?.commit)) {
    const topology = repository.topologies.get(target.topology.name)?.draft;
    if (!topology?.layers.some((name) => layers.includes(name))) continue;
    const steps = stepsOf(topology, repository.config.catalog).map((step) =>
      asInstalled(step, run),
    );
    return { topology, steps, commit, source: `commit ${commit.slice(0, 7)}` };
  }
  return run && recordedVersion(target, layers, run);
}

/**
 * The repository at `first`, at the last commit, and before each edit of the topology or of
 * cadastre.yaml. Each version says which files made the topology then.
 */
async function* pastVersions(
  { repository: checkout, topology }: Target,
  git: Git,
  first: string | undefined,
): AsyncIterable<{ readonly commit: string; readonly repository: Repository }> {
  const installed = await repositoryAt(git, first, checkout);
  if (first && installed) yield { commit: first, repository: installed };

  let entry = checkout.topologies.get(topology.name);
  let commit = await git.commitOf('HEAD').catch(() => undefined);
  for (let visited = 0; commit && visited <= MOST_COMMITS; visited++) {
    const repository = await repositoryAt(git, commit, checkout);
    if (repository) yield { commit, repository };
    entry = repository?.topologies.get(topology.name) ?? entry;
    commit = await beforeLastEdit(git, commit, [...(entry ? sourceFiles(entry) : []), CONFIG_FILE]);
  }
}

async function beforeLastEdit(
  git: Git,
  commit: string,
  files: readonly string[],
): Promise<string | undefined> {
  const format = ['--first-parent', '--no-show-signature', '--format=%P'];
  const parents = await git.text(['log', ...format, '-1', commit, '--', ...files]);
  return /^\w+/.exec(parents)?.[0];
}

/** Without Git, a layer is known only if cadastre.yaml still defines it or it was a chart. */
function recordedVersion(
  { topology, config }: Target,
  layers: readonly string[],
  run: RunRecord,
): FormerVersion | undefined {
  // A chart that was recorded under a later layer's name was the repository's own.
  const isDefined = (name: string): boolean =>
    config.catalog.steps.has(name) && !(isLaterLayer(name) && runsBuiltIn(config.catalog, name));
  const charts = Object.entries(run.charts ?? {})
    .filter(([name]) => !isDefined(name))
    .map(([name, chart]) => [name, { chart }] as const);
  const catalog = { ...config.catalog, steps: new Map([...config.catalog.steps, ...charts]) };
  const former = { ...topology, layers: run.layers };
  const steps = stepsOf(former, catalog).map((step) => asInstalled(step, run));
  if (!steps.some(({ name }) => layers.includes(name))) return undefined;
  return { topology: former, steps, source: `run ${run.id}` };
}

/** A run from an edited checkout may have put a chart elsewhere than its commit says. */
function asInstalled(step: Step, run: RunRecord | undefined): Step {
  const place = step.chart && run?.charts?.[step.name];
  return place ? { ...step, chart: { ...step.chart, release: undefined, ...place } } : step;
}
