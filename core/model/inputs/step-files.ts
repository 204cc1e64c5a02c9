import { posix } from 'node:path';
import type { Files } from '../../base/files/files.ts';
import { snapshotOf } from '../../base/files/snapshot.ts';
import { forEachLeaf, Tagged, valueAt } from '../../base/yaml/value.ts';
import type { Config } from '../config/config.ts';
import { ACTIVE_FILE, CONFIG_FILE } from '../config/config.ts';
import { ciliumReleaseOf } from '../steps/cilium.ts';
import { defaultReleasesOf } from '../steps/releases.ts';
import type { Step } from '../steps/step.ts';
import { programsOf, usesBuiltInPlaybooks } from '../steps/work.ts';
import type { Topology } from '../topology/topology.ts';
import { ACTION_COPY } from './action-copy.ts';
import { Collector, isProse } from './collector.ts';
import { FileIndex } from './file-index.ts';
import { addText, type Mentions, noMentions } from './mentions.ts';
import { playbookFiles, takeAnsibleConfig } from './playbook-files.ts';

/** What a run of Ansible leaves beside plugins and playbooks. */
const LEFT_BY_ANSIBLE = /(?:^|\/)__pycache__(?:\/|$)|\.retry$/;
/** What OpenTofu itself writes into its folder. */
const TOFU_STATE = /(?:^|\/)\.terraform(?:\/|$)|\.tfstate\b/;

/** What is needed of a repository to find a step's inputs. */
export interface InputSource {
  readonly files: Files;
  readonly config: Config;
  /** The paths of the topologies, and of the shared files that they extend. */
  readonly topologyPaths: readonly string[];
}

/**
 * The repository's files that a step reads, each with the id of its content. Paths are relative to
 * the folder of cadastre.yaml, and may start with `..`. Nothing is run, so where the files cannot be
 * told exactly, there are too many.
 */
export async function stepFiles(
  repository: InputSource,
  topology: Topology,
  step: Step,
): Promise<Map<string, string>> {
  const index = await FileIndex.of(await snapshotOf(repository.files.tree));
  const newCollector = (): Collector =>
    new Collector(index, cadastresFiles(repository, index.root));
  const programs = programsOf(step);
  const variables = mentionsInVariables(
    topology,
    step,
    programs.length > 0 || step.tofu !== undefined,
  );

  const found = await Promise.all([
    // A script is followed as a playbook is, since it may well run one.
    ...programs.map((path) => playbookFiles(newCollector, posix.join(index.root, path), variables)),
    step.tofu === undefined ? [] : tofuFiles(newCollector(), step.tofu, variables),
    usesBuiltInPlaybooks(step) ? builtInStepFiles(newCollector(), topology, step, variables) : [],
    step.chart?.path === undefined ? [] : chartFiles(newCollector(), step.chart.path),
    step.reads === undefined ? [] : listedFiles(newCollector(), step.reads),
  ]);
  const paths = [...new Set(found.flatMap((files) => [...files]))].sort();
  const isWrittenByRuns = isAmong(index.root, [
    ...repository.config.history,
    repository.config.registry,
  ]);
  const ids = paths
    .filter((path) => !isWrittenByRuns(path) && !LEFT_BY_ANSIBLE.test(path))
    .map(
      async (path) =>
        [posix.relative(`/${index.root}`, `/${path}`), await index.snapshot.idOf(path)] as const,
    );
  return new Map(await Promise.all(ids));
}

function cadastresFiles(
  { config, topologyPaths }: InputSource,
  root: string,
): (path: string) => boolean {
  // Most steps sweep no folder, and a fleet has hundreds of these paths.
  let files: ReadonlySet<string> | undefined;
  const isGenerated = isAmong(root, [config.generated, config.registry, ...config.history]);
  return (path) => {
    files ??= new Set(
      [CONFIG_FILE, ACTIVE_FILE, ...topologyPaths].map((file) => posix.join(root, file)),
    );
    return files.has(path) || isGenerated(path) || path.startsWith(`${ACTION_COPY}/`);
  };
}

function isAmong(root: string, places: readonly string[]): (path: string) => boolean {
  const paths = places.map((place) => posix.join(root, place));
  return (path) => paths.some((place) => path === place || path.startsWith(`${place}/`));
}

/** Cadastre's own playbooks take no path from a variable, so for them only a `!jinja` value reads. */
function mentionsInVariables(topology: Topology, step: Step, plainToo: boolean): Mentions {
  const texts = new Set<string>();
  const values = [
    topology.vars,
    topology.nodes.map(({ vars }) => vars),
    step.vars,
    step.chart?.values,
  ];
  forEachLeaf(values, [], (leaf) => {
    if (leaf instanceof Tagged && leaf.tag === '!jinja') texts.add(leaf.text);
    else if (plainToo && typeof leaf === 'string') texts.add(leaf);
  });
  const mentions = noMentions();
  for (const text of texts) addText(mentions, text);
  // A setting such as ANSIBLE_ROLES_PATH lists folders, which may be bare words.
  for (const value of Object.values(step.env ?? {})) {
    addText(mentions, value);
    for (const path of value.split(':')) if (!posix.isAbsolute(path)) mentions.paths.add(path);
  }
  return mentions;
}

async function tofuFiles(
  collector: Collector,
  folder: string,
  variables: Mentions,
): Promise<string[]> {
  const root = posix.join(collector.index.root, folder);
  collector.take(root, { except: (inner) => isProse(inner) || TOFU_STATE.test(inner) });
  collector.takeMentioned(variables, [root]);
  await collector.follow(({ path }, mentions) => {
    if (!TOFU_STATE.test(path))
      collector.takeMentioned(mentions, [posix.dirname(path), root], { except: isProse });
  });
  return [...collector.files].filter((path) => !TOFU_STATE.test(path));
}

async function builtInStepFiles(
  collector: Collector,
  topology: Topology,
  step: Step,
  variables: Mentions,
): Promise<Set<string>> {
  const { root } = collector.index;
  for (const path of [...airGapPaths(topology, step), ...authorityPaths(topology, step)]) {
    if (path !== undefined && !posix.isAbsolute(path)) {
      collector.take(posix.join(root, path), { except: isProse });
    }
  }
  if (step.kind === 'vms') return collector.files;
  await takeAnsibleConfig(collector, root);
  collector.takeMentioned(variables, [root]);
  return collector.files;
}

/** An air-gapped site may keep in the repository what others download. */
function airGapPaths(topology: Topology, step: Step): (string | undefined)[] {
  const { binaries, images, charts, vm_image } = topology.kubernetes.air_gap ?? {};
  if (step.kind === 'vms') return [vm_image?.location, vm_image?.kernel, vm_image?.initrd];
  const cilium = ciliumReleaseOf(topology, step);
  const vars = { ...topology.vars, ...step.vars };
  const archives = (cilium ? [cilium] : (defaultReleasesOf(topology, step) ?? [])).flatMap(
    ({ name, chart }) => {
      if (charts === undefined || 'path' in chart) return [];
      const folder = `${charts}/${posix.basename(chart.name)}`;
      return [folder, `${folder}-${valueAt(vars, ['layer_versions', name]) ?? chart.version}.tgz`];
    },
  );
  return step.kind === 'bootstrap' ? [binaries, images, ...archives] : archives;
}

function authorityPaths({ kubernetes }: Topology, { kind }: Step): (string | undefined)[] {
  return kind === 'bootstrap' ? Object.values(kubernetes.registries ?? {}).map(({ ca }) => ca) : [];
}

async function chartFiles(collector: Collector, chart: string): Promise<string[]> {
  const { index } = collector;
  collector.take(posix.join(index.root, chart));
  const files = [...collector.files];
  if (!files.some(isProse)) return files;
  // Helm shows a chart's other files to its templates only through `.Files`.
  const templates = files.filter(
    (path) => /(?:^|\/)templates\//.test(path) && index.snapshot.kinds.get(path) === 'file',
  );
  const texts = await Promise.all(templates.map((path) => index.text(path)));
  return texts.some((text) => text.includes('.Files'))
    ? files
    : files.filter((path) => !isProse(path));
}

async function listedFiles(
  collector: Collector,
  patterns: readonly string[],
): Promise<Set<string>> {
  const { default: picomatch } = await import('picomatch');
  for (const pattern of patterns) {
    const { base, glob, isGlob } = picomatch.scan(pattern);
    const path = posix.join(collector.index.root, isGlob ? base : pattern);
    const matches = isGlob && picomatch(glob, { dot: true, noextglob: true });
    collector.take(path, matches ? { except: (inner) => !matches(inner) } : {});
  }
  return collector.files;
}
