import { listOf } from '../../base/text.ts';
import type { Repository } from '../../model/repository/repository.ts';
import { cadastreVersion } from '../../package-files.ts';
import { type Change, change } from '../../review/change.ts';
import { maskedChanges } from '../../review/masked.ts';
import { reviewTopology } from '../../review/topology-review.ts';
import { appliedSteps, type RunRecord } from '../../runs/record.ts';
import {
  type Revision,
  repositoryAt,
  revisionChanges,
  revisionOf,
  revisionOfRun,
} from '../../runs/revision.ts';
import type { Candidate } from './candidate.ts';

/** How many commits are searched for the edits that a run was made with. */
const MOST_SEARCHED = 50;

/** What installing a commit changes, against what one run applied. */
export async function changesSinceRun(head: Candidate, run: RunRecord): Promise<Change[]> {
  const { git, repository, entry, rendering } = head;
  const at = run.commit?.slice(0, 7);
  const committed = await repositoryAt(git, run.commit, repository);
  if (!committed) return unknown(`The last installed commit, ${at}, is gone from the repository`);
  const base = run.dirty ? await withEditsOf(head, run, committed) : committed;
  if (!base) return unknown(`Run ${run.id} was made with edits to ${at} that no commit has`);
  const before = base.topologies.get(entry.name);
  if (!before?.draft) {
    return unknown(`${entry.name} cannot be read at ${at}, where it was last installed`);
  }
  const versions = { base, head: repository };
  const reviewed = await reviewTopology(versions, { before, after: entry }, rendering);
  const changes = maskedChanges(reviewed?.review.changes ?? [], versions);
  const namesRelease = changes.some(({ rule }) => rule === 'cadastre-release');
  return [...changes, ...(namesRelease ? [] : await releaseChanges(head, run)), ...doubtsOf(run)];
}

/**
 * The same for a run that did not converge, which can have applied only the steps that it began.
 * The nodes are the work of `bootstrap`.
 */
export async function changesSinceAttempt(head: Candidate, run: RunRecord): Promise<Change[]> {
  const steps = appliedSteps(run);
  const mayHaveApplied = ({ step, node }: Change): boolean => {
    const owner = step ?? (node && 'bootstrap');
    return owner === undefined || steps.includes(owner);
  };
  return (await changesSinceRun(head, run)).filter(mayHaveApplied);
}

function unknown(problem: string): Change[] {
  return [change('unknown-baseline', `${problem}, so what this install changes is unknown.`)];
}

/** The version that a run from an edited checkout applied, if it has been committed since. */
async function withEditsOf(
  { git, commit, repository, entry }: Candidate,
  run: RunRecord,
  committed: Repository,
): Promise<Repository | undefined> {
  const isWhatRan = async (version: Repository): Promise<boolean> => {
    const revision = await revisionOf(version, entry.name);
    return revision !== undefined && isSameButForRelease(run, revision);
  };
  if (await isWhatRan(committed)) return committed;
  const since = await git.text(['rev-list', '--reverse', `${run.commit}..${commit}`]);
  for (const each of since.match(/\w+/g)?.slice(0, MOST_SEARCHED) ?? []) {
    const version = await repositoryAt(git, each, repository);
    if (version && (await isWhatRan(version))) return version;
  }
  return (await isWhatRan(repository)) ? repository : undefined;
}

function isSameButForRelease(run: RunRecord, revision: Revision): boolean {
  return revisionChanges(run, revision).every(({ what }) => what === 'cadastre');
}

/** A tag such as `v1` moves with no change to the workflows, so only the record shows it. */
async function releaseChanges({ git, repository }: Candidate, run: RunRecord): Promise<Change[]> {
  const [applied, wanted] = await Promise.all([
    revisionOfRun(run, (commit) => repositoryAt(git, commit, repository)),
    revisionOf(repository, run.topology),
  ]);
  const steps = (wanted ? revisionChanges(applied, wanted) : []).flatMap(({ what, step }) =>
    what === 'cadastre' && step && applied.inputs?.[step]?.cadastre ? [step] : [],
  );
  if (steps.length === 0) return [];
  const release = run.version === cadastreVersion() ? 'another build' : `release ${run.version}`;
  const problem = `The last run used ${release} of Cadastre, and this is ${cadastreVersion()}.`;
  return [
    change('cadastre-release', `${problem} Its playbooks and pins may change ${listOf(steps)}.`),
  ];
}

function doubtsOf({ id, dirty, inputs, edited = [] }: RunRecord): Change[] {
  if (dirty && !inputs) {
    const problem = `Run ${id} was made with uncommitted edits, and its record does not say to which files.`;
    return [change('step-files', `${problem} Any step may change.`)];
  }
  return edited.map((step) => ({
    ...change('step-files', `The files of ${step} were edited during run ${id}, so it may change.`),
    step,
  }));
}
