import { sameBytes } from '../base/files/files.ts';
import type { Tree } from '../base/files/tree.ts';
import { type Finding, hasNewFinding, isError, sortFindings } from '../base/findings/finding.ts';
import { CONFIG_FILE } from '../model/config/config.ts';
import { orphanFindings } from '../model/repository/identity.ts';
import { asFinding } from '../model/repository/outputs.ts';
import { ownsItsName } from '../model/repository/regenerate.ts';
import { openRepository, type Repository } from '../model/repository/repository.ts';
import { sameSources } from '../model/repository/shared-files.ts';
import { digest } from '../model/topology/fingerprint.ts';
import { highestRisk, worstFirst } from './change.ts';
import { requireCoverage } from './coverage.ts';
import { newExpressionFindings } from './expressions.ts';
import { pairTopologies, type RenderOptions } from './pairs.ts';
import type { Review, TopologyReview } from './result.ts';
import { type Compared, compareTopology, mayReach, withKeptFiles } from './topology-review.ts';

export interface ReviewRequest extends RenderOptions {
  readonly base: Tree;
  /** The base with the change applied: for a pull request, the merge result. */
  readonly head: Tree;
  readonly allowDestructive?: boolean;
}

/** Reviews a change. It executes nothing from either tree, and follows no link out of one. */
export async function reviewChange(request: ReviewRequest): Promise<Review> {
  const base = await openRepository(request.base);
  const review = await reviewRepositories(base, await openRepository(request.head, base), request);
  return request.allowDestructive ? allowDestructive(review) : review;
}

export async function reviewRepositories(
  base: Repository,
  head: Repository,
  options: RenderOptions = {},
): Promise<Review> {
  const versions = { base, head };
  await requireCoverage(versions);
  const pairs = pairTopologies(base, head);
  // These run together so that their reads share git processes. Renderings then run in turn.
  const reached = await Promise.all(pairs.map((pair) => mayReach(versions, pair)));
  const compared: Compared[] = [];
  for (const pair of pairs.filter((_pair, index) => reached[index])) {
    const result = await compareTopology(versions, pair, options);
    if (result) compared.push(result);
  }
  const reviewed = await Promise.all(compared.map((each) => withKeptFiles(head, each)));
  const spare = head.topologyFiles.filter(
    (entry) => !ownsItsName(head, entry) && !isUnchanged(base, entry),
  );
  const touched =
    reviewed.length + spare.length > 0 ||
    !sameBytes(base.configBytes, head.configBytes) ||
    hasNewFinding(base.findings, head.findings) ||
    // An old mistake that hides every topology must not pass for a change that reaches none.
    (head.topologyFiles.length === 0 && head.findings.some(isError));
  const findings = [...reviewed, ...spare].flatMap((part) => part.findings);
  const topologies = worstFirst(reviewed.map(({ review }) => review));
  return judged({
    risk: highestRisk(topologies),
    touched,
    destructive: destructiveOf(topologies),
    findings: touched ? sortFindings([...findings, ...(await repositoryFindings(base, head))]) : [],
    topologies,
  });
}

/** The same review, once a person has accepted its destructive changes. */
export function allowDestructive({ verdict: _verdict, ...review }: Review): Review {
  return judged({
    ...review,
    destructive: review.destructive && { ...review.destructive, allowed: true },
  });
}

/** The same review, with findings from elsewhere that count toward its verdict. */
export function withFindings(
  { verdict: _verdict, ...review }: Review,
  findings: readonly Finding[],
): Review {
  const touched = review.touched || findings.length > 0;
  return judged({ ...review, touched, findings: sortFindings([...review.findings, ...findings]) });
}

function judged(review: Omit<Review, 'verdict'>): Review {
  const fails = review.findings.some(isError) || review.destructive?.allowed === false;
  return { verdict: fails ? 'fail' : 'pass', ...review };
}

function destructiveOf(topologies: readonly TopologyReview[]): Review['destructive'] {
  const changes = topologies.flatMap(({ name, changes: all }) =>
    all
      .filter(({ risk }) => risk === 'destructive')
      .map(({ rule, message }) => `${name} ${rule} ${message}`),
  );
  return changes.length > 0 ? { digest: digest(changes.sort()), allowed: false } : undefined;
}

function isUnchanged(base: Repository, after: Repository['topologyFiles'][number]): boolean {
  const before = base.topologyFiles.find((entry) => entry.file === after.file);
  return before !== undefined && sameSources(before, after) && !ownsItsName(base, before);
}

async function repositoryFindings(base: Repository, head: Repository): Promise<Finding[]> {
  const { expressions, locator } = head.configReading;
  return [
    ...head.findings,
    ...(locator
      ? newExpressionFindings(base.configReading.expressions, expressions, CONFIG_FILE, locator)
      : []),
    ...[await orphanFindings(head).catch(asFinding(head.config.generated))].flat(),
  ];
}
