import { distinct, type Group, groupBy } from '../../base/lists.ts';
import { formatPath, type Path, valueAt } from '../../base/yaml/value.ts';
import type { ValidTopologyFile } from '../../model/repository/select.ts';
import { type AppliedRelease, appliedReleasesOf } from '../../model/steps/applied-releases.ts';
import type { StepCatalog } from '../../model/steps/catalog.ts';
import { stepsOf } from '../../model/steps/graph.ts';
import type { Component } from '../../model/steps/layers/component.ts';
import type { Step } from '../../model/steps/step.ts';
import type { Topology } from '../../model/topology/topology.ts';
import type { RunRecord } from '../../runs/record.ts';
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
  type Measurement,
  type Setting,
  settingsOf,
  wantedSettings,
} from './container-sizing.ts';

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
  /** The layers with charts, of which nothing was judged. */
  readonly unjudged: readonly string[];
}

/** What one container needs of one setting. */
interface Need {
  readonly release: AppliedRelease;
  readonly container: string;
  readonly setting: Setting;
  /** In the release's values. */
  readonly path: Path | undefined;
  readonly has: number | undefined;
  readonly wants: number;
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
): LayerAdvice {
  const { topology } = entry;
  const layers = stepsOf(topology, catalog).filter(({ kind }) => kind === 'layer');
  const releases = layers.flatMap((step) => appliedReleasesOf(topology, step));
  const stepOf = ({ step }: AppliedRelease): Step | undefined =>
    layers.find(({ name }) => name === step);
  const judged = measurementsOf(topology, history).flatMap((measurements) => {
    const evidence = evidenceFrom(measurements);
    const placement =
      evidence && placementOf(evidence, releases, (each) => stepOf(each)?.chart !== undefined);
    if (!evidence || !placement || !canJudge(evidence, placement)) return [];
    return [{ evidence, placement }];
  });
  const needs = judged.flatMap(({ evidence, placement }) => needsOf(evidence, placement));
  const sharing = groupBy(needs, ({ release, path, container, setting }) => [
    path ? formatPath([release.name, ...path]) : `${container} ${setting}`,
  ]);
  const seen = new Set(judged.map(({ placement }) => placement.release.step));
  return {
    evidence: judged.map(({ evidence }) => evidence),
    proposals: [...sharing.values()].flatMap((group) =>
      proposalFor(group, isEditable(entry, stepOf(group[0].release))),
    ),
    unjudged: distinct(releases.map(({ step }) => step)).filter((name) => !seen.has(name)),
  };
}

/** A bench idles, so it says nothing of a real cluster's load. A run that failed still counts. */
function measurementsOf(
  { name, target_kind }: Topology,
  runs: readonly RunRecord[],
): Measurement[][] {
  const measurements = runs
    .filter(({ command }) => command !== 'down')
    .filter((run) => (run.bench_of ?? run.topology) === name && run.target_kind === target_kind)
    .flatMap(({ id, usage }) => (usage?.containers ?? []).map((each) => ({ ...each, run: id })));
  return byContainer(measurements, (each) => each);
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

function needsOf(evidence: ContainerEvidence, { release, component }: Placement): Need[] {
  const had = settingsOf(evidence);
  const wanted = wantedSettings(evidence, component);
  const container = containerName(evidence);
  return [...UNITS.keys()].flatMap((setting) => {
    const wants = wanted[setting];
    const path = component && pathOf(setting, component);
    return wants === undefined
      ? []
      : [{ release, container, setting, path, has: had[setting], wants }];
  });
}

function pathOf(setting: Setting, { resources, replicas }: Component): Path | undefined {
  return setting === 'replicas' ? replicas : [...resources, ...setting.split('.')];
}

/** Containers that share a value, such as Ceph's OSDs, get the most that any of them needs. */
function proposalFor(group: Group<Need>, editable: boolean): ValueProposal[] {
  const [{ release, setting, path, has }] = group;
  const wants = Math.max(...group.map((need) => need.wants));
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
