import { distinct, type Group, groupBy } from '../../base/lists.ts';
import { formatPath, type Path, valueAt } from '../../base/yaml/value.ts';
import type { ValidTopologyFile } from '../../model/repository/select.ts';
import { type AppliedRelease, appliedReleasesOf } from '../../model/steps/applied-releases.ts';
import type { StepCatalog } from '../../model/steps/catalog.ts';
import { stepsOf } from '../../model/steps/graph.ts';
import type { Component } from '../../model/steps/layers/component.ts';
import type { Step } from '../../model/steps/step.ts';
import { namesOf } from '../../model/topology/nodes.ts';
import type { Topology } from '../../model/topology/topology.ts';
import type { RunRecord } from '../../runs/record.ts';
import { type Revision, revisionChanges } from '../../runs/revision.ts';
import {
  byContainer,
  mebibytesIn,
  millicoresIn,
} from '../../systems/kubernetes/container-usage.ts';
import { isObstructed, type Placement, placementOf } from './components.ts';
import {
  type ContainerEvidence,
  containerName,
  evidenceFrom,
  isShortOfMemory,
  type Measurement,
  type Setting,
  settingsOf,
  wantedSettings,
} from './container-sizing.ts';
import { FEWEST_RUNS } from './sizing.ts';

/** One value of a chart to change. */
export interface ValueProposal {
  readonly layer: string;
  readonly setting: Setting;
  /** The containers that take it from that value. */
  readonly containers: readonly string[];
  /** In the topology's file. Undefined where only a person can make the edit. */
  readonly path?: Path;
  readonly from: number | string | null;
  readonly to: number | string;
}

export interface LayerAdvice {
  readonly evidence: readonly ContainerEvidence[];
  readonly proposals: readonly ValueProposal[];
  /** The layers with charts, of which nothing was judged, and such containers of the others. */
  readonly unjudged: readonly string[];
  /** The containers that were killed for want of memory, and are not among the evidence. */
  readonly killed: readonly string[];
}

interface Container extends Placement {
  readonly name: string;
  /** Undefined where it cannot be judged yet. */
  readonly evidence: ContainerEvidence | undefined;
  readonly wasKilled: boolean;
}

/** What one container needs of one setting. */
interface Need {
  readonly release: AppliedRelease;
  readonly container: string;
  readonly setting: Setting;
  /** In the release's values. */
  readonly path: Path | undefined;
  readonly has: number | undefined;
  /** Undefined where that could not be judged. */
  readonly wants: number | undefined;
}

interface Unit {
  read(value: unknown): number | undefined;
  write(amount: number): number | string;
}

const MEMORY: Unit = {
  read: mebibytesIn,
  write: (amount) => (amount % 1024 === 0 ? `${amount / 1024}Gi` : `${amount}Mi`),
};
const UNITS: ReadonlyMap<Setting, Unit> = new Map<Setting, Unit>([
  ['requests.cpu', { read: millicoresIn, write: (amount) => `${amount}m` }],
  ['requests.memory', MEMORY],
  ['limits.memory', MEMORY],
  ['replicas', { read: (value) => Number(value) || undefined, write: (amount) => amount }],
]);

/** How the containers of a topology's layers should be sized, going by its recorded runs. */
export function adviseOnLayers(
  entry: ValidTopologyFile,
  catalog: StepCatalog,
  history: readonly RunRecord[],
  revision: Revision,
): LayerAdvice {
  const { topology } = entry;
  const layers = stepsOf(topology, catalog).filter(({ kind }) => kind === 'layer');
  const releases = layers.flatMap((step) => appliedReleasesOf(topology, step));
  const stepOf = ({ step }: AppliedRelease): Step | undefined =>
    layers.find(({ name }) => name === step);
  const isOwn = (release: AppliedRelease): boolean => stepOf(release)?.chart !== undefined;
  const runs = measuredRuns(topology, history);
  const found = measurementsOf(runs)
    .flatMap((each) => assess(each, releases, isOwn))
    .map((container) => {
      const { release } = container;
      const isOutdated = isOwn(release) && hasChanged(release.step, runs, revision);
      return isOutdated ? { ...container, evidence: undefined } : container;
    });
  const waiting = found.filter(({ evidence }) => !evidence);
  const sharing = groupBy(found.flatMap(needsOf), ({ release, path, container, setting }) => [
    path ? formatPath([release.name, ...path]) : `${container} ${setting}`,
  ]);
  const seen = new Set(found.flatMap(({ evidence, release }) => (evidence ? release.step : [])));
  return {
    evidence: found.flatMap(({ evidence }) => evidence ?? []),
    proposals: [...sharing.values()].flatMap((group) =>
      proposalFor(group, isEditable(entry, stepOf(group[0].release))),
    ),
    unjudged: distinct([
      ...releases.map(({ step }) => step).filter((name) => !seen.has(name)),
      ...waiting.filter(({ release }) => seen.has(release.step)).map(({ name }) => name),
    ]),
    killed: namesOf(waiting.filter(({ wasKilled }) => wasKilled)),
  };
}

/** A bench idles, so it says nothing of a real cluster's load. A run that failed still counts. */
function measuredRuns({ name, target_kind }: Topology, runs: readonly RunRecord[]): RunRecord[] {
  return runs
    .filter(({ command, usage }) => command !== 'down' && usage?.containers)
    .filter((run) => (run.bench_of ?? run.topology) === name && run.target_kind === target_kind);
}

/**
 * Whether a step may now give other sizes than those that were measured. A chart of one's own can
 * take them from any value or template.
 */
function hasChanged(step: string, runs: readonly RunRecord[], revision: Revision): boolean {
  const applied = runs.findLast(({ inputs, asked }) => inputs?.[step] && !asked.check);
  const changes = applied ? revisionChanges(applied, revision) : [];
  return changes.some((change) => change.what !== 'cadastre' && (change.step ?? step) === step);
}

/** Those of each container that the last runs still found. */
function measurementsOf(runs: readonly RunRecord[]): Group<Measurement>[] {
  const rounds = runs.map(({ id, usage }) =>
    (usage?.containers ?? []).map((each) => ({ ...each, run: id })),
  );
  const recent = new Set(rounds.slice(-FEWEST_RUNS).flat());
  return byContainer(rounds.flat(), (each) => each).filter((measurements) =>
    measurements.some((each) => recent.has(each)),
  );
}

function assess(
  measurements: Group<Measurement>,
  releases: readonly AppliedRelease[],
  isOwn: (release: AppliedRelease) => boolean,
): Container[] {
  const evidence = evidenceFrom(measurements);
  const given = evidence ?? measurements.at(-1) ?? measurements[0];
  const wasKilled = isShortOfMemory(measurements);
  const placement = placementOf({ ...given, oom_killed: wasKilled }, releases, isOwn);
  if (!placement) return [];
  const isJudged = evidence && canJudge(evidence, placement);
  return [
    {
      ...placement,
      name: containerName(given),
      wasKilled,
      evidence: isJudged ? evidence : undefined,
    },
  ];
}

/** Values that have changed since the last run must be measured before they are judged. */
function canJudge(evidence: ContainerEvidence, { release, component }: Placement): boolean {
  if (!component) return true;
  if (isObstructed(release, component.resources)) return false;
  const had = settingsOf(evidence);
  return [...UNITS].every(([setting, { read }]) => {
    const path = pathOf(setting, component);
    const declared = path && read(valueAt(release.values, path));
    return declared === undefined || declared === had[setting];
  });
}

function needsOf({ name, release, component, evidence }: Container): Need[] {
  const had = evidence && settingsOf(evidence);
  const wanted = evidence && wantedSettings(evidence, component);
  return [...UNITS.keys()].map((setting) => ({
    release,
    container: name,
    setting,
    path: component && pathOf(setting, component),
    has: had?.[setting],
    wants: wanted?.[setting],
  }));
}

function pathOf(setting: Setting, { resources, replicas }: Component): Path | undefined {
  return setting === 'replicas' ? replicas : [...resources, ...setting.split('.')];
}

/** Containers that share a value, such as Ceph's OSDs, get the most that any of them needs. */
function proposalFor(group: Group<Need>, editable: boolean): ValueProposal[] {
  const judged = group.find(({ wants }) => wants !== undefined);
  if (!judged) return [];
  const { release, setting, path, has } = judged;
  // A container that was not judged may need all that it has.
  const wants = Math.max(...group.map((need) => need.wants ?? has ?? 0));
  const write = UNITS.get(setting)?.write ?? String;
  if (wants === has) return [];
  const canEdit = path && editable && !isObstructed(release, path);
  return [
    {
      layer: release.step,
      setting,
      containers: group.map(({ container }) => container),
      path: canEdit ? ['vars', 'layer_values', release.name, ...path] : undefined,
      from: has === undefined ? null : write(has),
      to: write(wants),
    },
  ];
}

/** A topology's `layer_values` replaces that of cadastre.yaml whole, and a step's replaces both. */
function isEditable({ topology, declared }: ValidTopologyFile, step: Step | undefined): boolean {
  const wouldReplace =
    declared.vars?.layer_values === undefined && topology.vars.layer_values !== undefined;
  return !wouldReplace && step?.vars.layer_values === undefined;
}
