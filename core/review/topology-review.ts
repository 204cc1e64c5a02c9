import { sameBytes } from '../base/files/files.ts';
import { type Finding, hasNewFinding, isError } from '../base/findings/finding.ts';
import { secretMask } from '../base/findings/secrets.ts';
import { count } from '../base/text.ts';
import { CONFIG_FILE } from '../model/config/config.ts';
import { checkIdentity, mismatchFinding } from '../model/repository/identity.ts';
import { asFinding, type Outputs, outputsOf } from '../model/repository/outputs.ts';
import type { Repository } from '../model/repository/repository.ts';
import { sameSources, sharedReader } from '../model/repository/shared-files.ts';
import { loadTopologyFile, type TopologyFile } from '../model/repository/topology-file.ts';
import { installerContextOf } from '../model/resolve/installer-context.ts';
import { stepsOf } from '../model/steps/graph.ts';
import { fingerprint } from '../model/topology/fingerprint.ts';
import { activeNodes, namesOf } from '../model/topology/nodes.ts';
import { repairChanges } from './broken-base.ts';
import { type Change, change, highestRisk, worstFirst } from './change.ts';
import { NO_CHART_CHANGES, reviewCharts } from './charts/review-charts.ts';
import { classifyChanges } from './classify.ts';
import { same } from './differences.ts';
import { newExpressionFindings } from './expressions.ts';
import { artifactChanges, generatedDiffs, keptFilesChanged, recipesChanged } from './generated.ts';
import { inputChanges } from './input-changes.ts';
import type { BaseAndHead, Pair, RenderOptions } from './pairs.ts';
import { clusterPicture } from './picture.ts';
import type { FileDiff, TopologyReview } from './result.ts';

export interface Reviewed {
  readonly review: TopologyReview;
  readonly findings: readonly Finding[];
}

/** A review that has yet to check the generated files that the repository keeps. */
export interface Compared extends Reviewed {
  readonly outputs?: Outputs;
}

/** A topology on one side of the change. */
interface TopologyState {
  readonly exists: boolean;
  readonly outputs: Outputs | undefined;
  readonly findings: readonly Finding[];
  readonly secrets: readonly string[];
}

/** Reviews one topology, or gives undefined where the change does not reach it. */
export async function reviewTopology(
  versions: BaseAndHead,
  pair: Pair,
  options: RenderOptions,
): Promise<Reviewed | undefined> {
  const compared = await compareTopology(versions, pair, options);
  return compared && withKeptFiles(versions.head, compared);
}

/** The first part of `reviewTopology`, which may render templates and charts. */
export async function compareTopology(
  versions: BaseAndHead,
  { before, after }: Pair,
  options: RenderOptions,
): Promise<Compared | undefined> {
  if (!after) return isTrusted(versions.head) ? deleted(before) : undefined;

  const { base, head } = versions;
  const [old, now] = await Promise.all([stateOf(base, before), stateOf(head, after)]);
  const templates =
    old.outputs && now.outputs
      ? await artifactChanges([base, old.outputs], [head, now.outputs])
      : [];
  const inputs = await inputChangesOf(versions, before, after);
  const secrets = [...old.secrets, ...now.secrets];
  const charts =
    before && isTrusted(head)
      ? await reviewCharts({ versions, before, after, inputs, secrets }, options)
      : NO_CHART_CHANGES;
  const changes = worstFirst([
    ...(await changesTo(versions, before, after, now.outputs)),
    ...inputs,
    ...charts.changes,
    ...templates,
  ]);
  const diffs = [
    ...charts.diffs,
    ...diffsBetween(old, now, [...secrets, ...(charts.secrets ?? [])]),
  ];
  const reached =
    changes.length + diffs.length + charts.findings.length > 0 ||
    isEdited(before, after) ||
    hasNewFinding(old.findings, now.findings) ||
    (now.outputs !== undefined && (await keptFilesChanged(versions, after.name)));
  if (!reached) return undefined;

  const expressions = newExpressionFindings(
    before?.expressions ?? [],
    after.expressions,
    after.file,
    after.locator,
  );
  const review: TopologyReview = {
    name: after.name,
    file: after.file,
    status: before ? 'changed' : 'added',
    risk: highestRisk(changes),
    changes,
    ...outlook(versions, before, after, changes),
    diffs,
  };
  return {
    review,
    findings: [...now.findings, ...charts.findings, ...expressions],
    outputs: now.outputs,
  };
}

/** A quick test that renders no template and no chart. Where it says no, nothing else is needed. */
export async function mayReach(versions: BaseAndHead, { before, after }: Pair): Promise<boolean> {
  if (
    !before ||
    !after ||
    isEdited(before, after) ||
    hasNewFinding(before.findings, after.findings)
  ) {
    return true;
  }
  const { base, head } = versions;
  if (isTrusted(base) !== isTrusted(head) || !same(before.draft, after.draft)) return true;
  const contextIn = ({ draft }: TopologyFile): unknown => draft && installerContextOf(draft);
  if (!same(contextIn(before), contextIn(after))) return true;
  const stepsIn = ({ config }: Repository): unknown =>
    after.draft && stepsOf(after.draft, config.catalog);
  if (base.config !== head.config && !same(stepsIn(base), stepsIn(head))) return true;
  const [inputs, ...generation] = await Promise.all([
    inputChangesOf(versions, before, after),
    recipesChanged(versions, after.name),
    keptFilesChanged(versions, after.name),
  ]);
  return inputs.length > 0 || generation.includes(true);
}

async function inputChangesOf(
  versions: BaseAndHead,
  before: TopologyFile | undefined,
  after: TopologyFile,
): Promise<Change[]> {
  return before?.draft && after.draft && isTrusted(versions.head)
    ? inputChanges(versions, before.draft, after.draft)
    : [];
}

async function stateOf(
  repository: Repository,
  entry: TopologyFile | undefined,
): Promise<TopologyState> {
  const outputs =
    entry?.topology && isTrusted(repository)
      ? await outputsOf(repository, entry.topology)
      : undefined;
  return {
    exists: entry !== undefined,
    outputs,
    findings: [...(entry?.findings ?? []), ...(outputs?.findings ?? [])],
    secrets: [...repository.configReading.secrets, ...(entry?.secrets ?? [])],
  };
}

/**
 * None where either side fails to generate: a diff against nothing would show every line as
 * changed.
 */
function diffsBetween(
  old: TopologyState,
  now: TopologyState,
  secrets: readonly string[],
): FileDiff[] {
  if (now.outputs?.findings.length !== 0 || (old.exists && !old.outputs)) return [];
  return generatedDiffs(old.outputs, now.outputs, secretMask(secrets));
}

/**
 * With an error in cadastre.yaml, defaults stand in for what it meant, and a comparison would
 * mislead.
 */
function isTrusted({ findings }: Repository): boolean {
  return !findings.some((found) => found.file === CONFIG_FILE && isError(found));
}

/** An edit to a shared file counts unless it is known to leave this topology as it was. */
function isEdited(before: TopologyFile | undefined, after: TopologyFile): boolean {
  if (before?.file !== after.file || !sameBytes(before.bytes, after.bytes)) return true;
  return !sameSources(before, after) && !(after.draft && same(before.draft, after.draft));
}

function deleted({ name, file, example }: TopologyFile): Reviewed {
  const problem = `The topology ${name} is deleted or renamed. Its cluster keeps running, and nothing describes it.`;
  const found = example
    ? change('bookkeeping', `The example ${file} is deleted.`)
    : change('topology-deleted', `${problem} Run "cadastre down" first.`);
  return {
    review: {
      name,
      file,
      status: 'deleted',
      risk: found.risk,
      changes: [found],
      steps: [],
      diffs: [],
    },
    findings: [],
  };
}

async function changesTo(
  { base, head }: BaseAndHead,
  before: TopologyFile | undefined,
  { name, file, draft, declared }: TopologyFile,
  outputs: Outputs | undefined,
): Promise<Change[]> {
  if (!draft || !isTrusted(head)) return [];
  const after = { topology: draft, config: head.config };
  if (before?.draft) return classifyChanges({ topology: before.draft, config: base.config }, after);
  // If cadastre.yaml is broken, it may be the reason why the file is missing or has errors.
  const bytes = await base.files.read(before?.file ?? file).catch(asFinding(file));
  const isUnreadable = (found: Finding): boolean =>
    found.rule === 'unreadable-file' && found.file === file;
  const isNew = isTrusted(base) ? !base.findings.some(isUnreadable) : bytes === undefined;
  if (!before && isNew) {
    const nodes = count(activeNodes(draft).length, 'node');
    return [
      change(
        'topology-added',
        `The topology ${name} is new: ${nodes} on terrain ${draft.catalog.terrain}.`,
      ),
    ];
  }
  const reread =
    bytes instanceof Uint8Array && !isTrusted(base)
      ? await loadTopologyFile(file, bytes, head.config, sharedReader(base.files))
      : before;
  return repairChanges(base, reread, { ...after, declared, outputs });
}

function outlook(
  { base, head }: BaseAndHead,
  before: TopologyFile | undefined,
  { topology }: TopologyFile,
  changes: readonly Change[],
): Pick<TopologyReview, 'fingerprint' | 'steps' | 'picture'> {
  if (!topology || !isTrusted(head)) return { steps: [] };
  const known = new Set(before?.draft && namesOf(stepsOf(before.draft, base.config.catalog)));
  return {
    fingerprint: fingerprint(topology),
    steps: stepsOf(topology, head.config.catalog).map(({ name }) => ({
      name,
      added: !known.has(name),
    })),
    picture: clusterPicture(before?.draft, topology, changes),
  };
}

/** The second part of `reviewTopology`, which only reads files. */
export async function withKeptFiles(
  head: Repository,
  { review, findings, outputs }: Compared,
): Promise<Reviewed> {
  if (!outputs) return { review, findings };
  const checked = await checkIdentity(head, outputs).catch(asFinding(outputs.folder));
  if ('rule' in checked) return { review, findings: [...findings, checked] };
  const { diffs, ...summary } = review;
  const identity = {
    compared: checked.compared,
    mismatches: checked.mismatches.map(({ path, kind }) => ({ path, kind })),
  };
  const stale = checked.mismatches.map((mismatch) => mismatchFinding(mismatch, review.name));
  return { review: { ...summary, identity, diffs }, findings: [...findings, ...stale] };
}
