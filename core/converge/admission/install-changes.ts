import { Files } from '../../base/files/files.ts';
import { commitTree } from '../../base/git/trees.ts';
import { type SharedReader, sharedReader } from '../../model/repository/shared-files.ts';
import { loadTopologyFile } from '../../model/repository/topology-file.ts';
import { namesOf, retiringNodes } from '../../model/topology/nodes.ts';
import { type Change, change, highestRisk, type Risk, worstFirst } from '../../review/change.ts';
import { lastConverged } from '../../runs/convergence.ts';
import { appliedSteps, hasRestored, type RunRecord } from '../../runs/record.ts';
import type { Candidate } from './candidate.ts';
import { changesSinceAttempt, changesSinceRun } from './run-changes.ts';

/** What an install changes, against the last run that converged its topology. */
export interface InstallChanges {
  /** The commit of that run. Undefined where there has been none. */
  readonly commit?: string;
  /** In its place, the commit of the last run that got as far as a cluster. */
  readonly begun?: string;
  /** Whether later runs, which did not converge, have applied some steps. */
  readonly attempted?: boolean;
  readonly risk: Risk;
  readonly changes: readonly Change[];
  /** The nodes that were marked `retire`, and then deleted, with no run in between. */
  readonly unretired: readonly string[];
}

/**
 * Installs that all failed late, or asked for some steps, have converged nothing and still made a
 * cluster to protect.
 */
export function baselinesOf(
  runs: readonly RunRecord[],
  name: string,
): { converged?: RunRecord; begun?: RunRecord } {
  const placed = runs.filter((run) => run.commit && !run.legacy);
  const converged = lastConverged(placed, name);
  return converged ? { converged } : { begun: placed.findLast(ranBootstrap) };
}

/**
 * The runs after the baseline that began a step, and whose work may still be in the cluster. Of
 * those that applied the same, only the last.
 */
export function attemptsSince(
  runs: readonly RunRecord[],
  baseline: RunRecord | undefined,
): RunRecord[] {
  const attempts = runs
    .slice(baseline ? runs.indexOf(baseline) + 1 : 0)
    .filter((run) => run.commit && !run.legacy && appliedSteps(run).length > 0);
  const keyOf = (run: RunRecord): string =>
    JSON.stringify([run.commit, run.fingerprint, run.inputs, run.edited, appliedSteps(run)]);
  return [...new Map(attempts.map((run) => [keyOf(run), run])).values()];
}

/** `runs` are the topology's own, oldest first. */
export async function changesSince(
  head: Candidate,
  runs: readonly RunRecord[],
): Promise<InstallChanges> {
  const { converged, begun } = baselinesOf(runs, head.entry.name);
  const baseline = converged ?? begun;
  const commit = baseline?.commit;
  const all = baseline ? await changesSinceRun(head, baseline) : [];
  const attempts = attemptsSince(runs, baseline);
  for (const attempt of attempts) {
    const found = await changesSinceAttempt(head, attempt);
    const known = new Set(all.map(({ message }) => message));
    all.push(...found.filter(({ message }) => !known.has(message)));
  }
  const later = baseline ? runs.slice(runs.indexOf(baseline) + 1) : [];
  const restore = later.findLast(hasRestored);
  if (restore) {
    const problem = `Run ${restore.id} restored the cluster from a backup`;
    all.push(change('unknown-baseline', `${problem}, so what this install changes is unknown.`));
  }
  // A run of some steps may have retired a node since.
  const retired = new Set(later.filter(ranBootstrap).flatMap(({ retiring = [] }) => retiring));
  const changes = all.map((found) =>
    found.rule === 'node-deleted' && found.node && retired.has(found.node)
      ? change(
          'retired-node-deleted',
          `The entry of the retired node ${found.node} is deleted.`,
          found.node,
        )
      : found,
  );
  const deleted = changes.flatMap(({ rule, node }) =>
    rule === 'node-deleted' && node ? [node] : [],
  );
  const marked = commit && deleted.length > 0 ? await markedRetiring(head, commit) : [];
  return {
    commit: converged?.commit,
    begun: begun?.commit,
    attempted: attempts.length > 0,
    risk: highestRisk(changes),
    changes: worstFirst(changes),
    unretired: deleted.filter((name) => marked.includes(name)),
  };
}

/** Retiring is part of `bootstrap`. */
function ranBootstrap({ command, asked, steps }: RunRecord): boolean {
  return (
    command === 'up' &&
    !asked.check &&
    steps.some(({ name, status }) => name === 'bootstrap' && status === 'passed')
  );
}

async function markedRetiring(
  { git, commit, repository, entry }: Candidate,
  baseline: string,
): Promise<string[]> {
  const commits = await git.text([
    'rev-list',
    '--full-history',
    `${baseline}..${commit}`,
    '--',
    entry.file,
  ]);
  const names: string[] = [];
  for (const each of commits.match(/\w+/g) ?? []) {
    const { exitCode, stdout } = await git.attempt(['cat-file', 'blob', `${each}:./${entry.file}`]);
    if (exitCode !== 0) continue;
    const readShared: SharedReader = async (path) =>
      sharedReader(new Files(await commitTree(git, each)))(path);
    const { draft } = await loadTopologyFile(entry.file, stdout, repository.config, readShared);
    names.push(...(draft ? namesOf(retiringNodes(draft)) : []));
  }
  return names;
}
