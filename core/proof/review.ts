import { type Finding, finding } from '../base/findings/finding.ts';
import { listOf } from '../base/text.ts';
import type { Repository } from '../model/repository/repository.ts';
import { fingerprint } from '../model/topology/fingerprint.ts';
import type { Topology } from '../model/topology/topology.ts';
import { same } from '../review/differences.ts';
import type { BaseAndHead } from '../review/pairs.ts';
import type { Review } from '../review/result.ts';
import { withFindings } from '../review/review.ts';
import type { RunRecord } from '../runs/record.ts';
import type { DroppedScenario } from './dropped-scenarios.ts';
import { describeFreshness, type Freshness, failsCheck, freshnessOf } from './freshness.ts';
import { benchInputs, playbooksDigest } from './playbooks.ts';

export interface ReviewedProof extends Freshness {
  /** How long each step took on the last bench that ran it. */
  readonly steps: readonly { readonly name: string; readonly seconds: number }[];
}

export interface ProvenReview extends Review {
  readonly proofs: readonly ReviewedProof[];
}

/**
 * Adds the proofs of the changed topologies to a review. The policy comes from the base, and
 * `readRuns` must not read the head, so a change can neither lift the requirement nor bring its own
 * proof. `readRuns` is called only when needed. If it returns undefined, the runs could not be read
 * and are not reported on.
 */
export async function withProofs(
  review: Review,
  versions: BaseAndHead,
  readRuns: () => Promise<readonly RunRecord[] | undefined>,
  now: Date,
): Promise<ProvenReview> {
  const { base, head } = versions;
  const policy = base.config.proof;
  const due = policy.required ? await dueForProof(versions) : [];
  const changed = review.topologies
    .filter((each) => each.risk !== 'none' && each.fingerprint)
    .map(({ name }) => name);
  const entries = [...new Set([...changed, ...due])].flatMap(
    (name) => head.topologies.get(name) ?? [],
  );
  const runs = entries.length > 0 ? await readRuns() : undefined;
  if (!runs) return { ...review, proofs: [] };
  const proofs: ReviewedProof[] = [];
  const findings: Finding[] = [];
  for (const { name, file, topology } of entries) {
    if (!topology) continue;
    const dropped = await droppedBy(versions, topology);
    const freshness = await freshnessOf(head, topology, {
      runs,
      policy,
      now,
      scenarios: dropped.filter(({ optional }) => !optional).map(({ id }) => id),
      // An older proof would match although it never ran this change.
      requireInputs: (await benchChange(versions, topology)) === 'inputs',
    });
    const steps = review.topologies.find((each) => each.name === name)?.steps ?? [];
    proofs.push({
      ...freshness,
      steps: steps.flatMap((step) => timeOf(step.name, freshness, runs)),
    });
    if (!due.includes(name) || !failsCheck(freshness)) continue;
    const problem = `${name} needs a bench proof, and is ${describeFreshness(freshness)}.`;
    findings.push(finding('proof-required', file, `${problem} ${remedyFor(dropped)}`));
  }
  return { ...withFindings(review, findings), proofs };
}

/** The topologies, examples aside, whose bench runs differently after the change. */
export async function dueForProof(versions: BaseAndHead): Promise<string[]> {
  const due: string[] = [];
  for (const { name, example, topology } of versions.head.topologies.values()) {
    if (example || !topology) continue;
    const change = await benchChange(versions, topology);
    if (change || (await droppedBy(versions, topology)).length > 0) due.push(name);
  }
  return due;
}

/** What a change alters on a topology's bench. `inputs` means that nothing else shows it. */
async function benchChange(
  { base, head }: BaseAndHead,
  topology: Topology,
): Promise<'topology' | 'playbooks' | 'inputs' | undefined> {
  const entry = base.topologies.get(topology.name);
  const before = entry?.example ? undefined : entry?.topology;
  if (!before || fingerprint(before) !== fingerprint(topology)) return 'topology';
  const differs = async (
    read: (repository: Repository, topology: Topology) => Promise<unknown>,
  ): Promise<boolean> => !same(await read(base, before), await read(head, topology));
  if (await differs(playbooksDigest)) return 'playbooks';
  return (await differs(benchInputs)) ? 'inputs' : undefined;
}

/** The scenarios bring the Kubernetes client with them, which few reviews need to load. */
async function droppedBy(
  { base, head }: BaseAndHead,
  topology: Topology,
): Promise<DroppedScenario[]> {
  if (base.config.proof.scenarios.length === 0) return [];
  return (await import('./dropped-scenarios.ts')).droppedScenarios(
    base.config,
    head.config,
    topology,
  );
}

function remedyFor(dropped: readonly DroppedScenario[]): string {
  const lost = dropped.filter(({ playable }) => !playable).map(({ id }) => id);
  if (lost.length > 0) {
    return `The base requires ${listOf(lost)}, which this change leaves no way to play. First merge a change that only takes that out of proof.scenarios.`;
  }
  const how =
    dropped.length > 0 ? "with this pull request's number, and a branch" : 'from a branch';
  return `Comment "/cadastre prove" or dispatch the prove workflow, ${how} that is up to date.`;
}

/**
 * A step's duration comes from the proof itself, else the topology's last proof, else any bench.
 * Another topology may already have run a new layer.
 */
function timeOf(
  name: string,
  { run, topology }: Freshness,
  runs: readonly RunRecord[],
): ReviewedProof['steps'] {
  const passedIn = ({ steps }: RunRecord) =>
    steps.find((step) => step.name === name && step.status === 'passed');
  const benches = runs.filter(
    (each) => (each.command === 'prove' || each.legacy) && passedIn(each),
  );
  const source =
    benches.find(({ id }) => id === run) ??
    benches.findLast((each) => (each.bench_of ?? each.topology) === topology) ??
    benches.at(-1);
  const seconds = source && passedIn(source)?.seconds;
  return seconds === undefined ? [] : [{ name, seconds }];
}
