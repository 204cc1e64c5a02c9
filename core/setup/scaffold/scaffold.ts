import { join } from 'node:path';
import { CadastreError } from '../../base/errors.ts';
import { lstatIfAny } from '../../base/files/disk.ts';
import { errorMessages, type Finding } from '../../base/findings/finding.ts';
import { quote } from '../../base/text.ts';
import { ACTIVE_FILE, CONFIG_FILE, type Config } from '../../model/config/config.ts';
import type { GeneratedFile } from '../../model/generate/built-in.ts';
import { sharedPathsOf } from '../../model/repository/repository.ts';
import type { Checkout } from '../../model/repository/select.ts';
import { readTopologyFile } from '../../model/repository/topology-file.ts';
import { isTopologyName, tidyName } from '../../model/topology/names.ts';
import { checkedInstall, newConfigText } from './config-file.ts';
import { schemaCopy } from './editor-schema.ts';
import { IGNORE_FILE, missingIgnoreRules } from './ignore-rules.ts';
import { realTargets } from './matrix.ts';
import { type Answers, newTopologyText } from './new-topology.ts';
import { type PipelineRequest, planPipelines } from './pipelines.ts';
import { combined, type FilePlan, keeping, NOTHING, noting, replacing } from './plan.ts';

export interface ScaffoldRequest extends Omit<PipelineRequest, 'targets' | 'newTarget'> {
  /** Left out where the repository has its topologies already. */
  readonly topology?: Answers & { readonly name: string };
}

export interface Scaffold extends FilePlan {
  /**
   * The topology's file, if it already existed with different text. The answers then had no effect.
   */
  readonly unapplied?: string;
  /** The new topology's warnings. */
  readonly findings: readonly Finding[];
}

interface NewTopology extends GeneratedFile, Pick<Scaffold, 'findings'> {
  readonly name: string;
}

/** What a repository lacks to use this version of Cadastre. No edit loses a person's work. */
export async function planScaffold(
  checkout: Checkout,
  request: ScaffoldRequest,
): Promise<Scaffold> {
  const topology =
    request.topology && newTopology(checkout, request.topology.name, request.topology);
  const isNewTarget =
    request.topology?.terrain !== 'local' && topology && !isTaken(checkout, topology.name);
  const newTarget = isNewTarget ? topology.name : undefined;
  const targets = [...realTargets(checkout), ...(newTarget ? [newTarget] : [])];
  const files = [
    ...(topology ? [topology] : []),
    { path: CONFIG_FILE, text: newConfigText(targets) },
    schemaCopy('topology'),
    schemaCopy('cadastre'),
  ];
  const isThere = ({ path }: GeneratedFile): boolean =>
    lstatIfAny(join(checkout.root, path)) !== undefined;
  const existing = topology && (await checkout.files.read(topology.path));
  const plan = combined([
    ...files.map((file) =>
      isThere(file)
        ? keeping(file.path)
        : replacing({ path: file.path, content: undefined }, file.text),
    ),
    await planPipelines(checkout, { ...request, targets, newTarget }),
    await planIgnoreRules(checkout),
    noting(...(newTarget ? installNotes(checkout, newTarget) : [])),
  ]);
  return {
    ...plan,
    unapplied:
      existing && Buffer.from(existing).toString() !== topology.text ? topology.path : undefined,
    findings: topology && !isThere(topology) ? topology.findings : [],
  };
}

/** A cadastre.yaml that is there already is not edited. */
function installNotes({ configBytes, config }: Checkout, name: string): string[] {
  if (!configBytes || config.installs.has(name)) return [];
  return [
    `To have installs of ${name} check their impact, add "${checkedInstall(name)}" under "installs" in ${CONFIG_FILE}.`,
  ];
}

/** What is wrong with the name of a new topology. */
export function nameProblem(name: string): string | undefined {
  return isTopologyName(name)
    ? undefined
    : `${quote(name)} cannot name a topology. Try ${tidyName(name)}.`;
}

/** Whether a topology that is no example has this name. */
export function isTaken({ topologies }: Checkout, name: string): boolean {
  return topologies.get(name)?.example === false;
}

/** The reasons why these answers do not make a valid topology. */
export function answerProblems(answers: Answers, config: Config): string[] {
  return errorMessages(
    readTopologyFile(ACTIVE_FILE, Buffer.from(newTopologyText(ACTIVE_FILE, answers)), config)
      .findings,
  );
}

function newTopology(checkout: Checkout, name: string, answers: Answers): NewTopology {
  const problem = nameProblem(name);
  if (problem) throw new CadastreError(problem, 'Nothing was written.');
  const owner = checkout.topologies.get(name);
  const path = owner && !owner.example ? owner.file : placeFor(name, checkout.config);
  if (sharedPathsOf(checkout).includes(path)) {
    throw new CadastreError(`${path} holds shared settings.`, 'Give the topology another name.');
  }
  const text = newTopologyText(path, answers);
  const { findings } = readTopologyFile(path, Buffer.from(text), checkout.config);
  const errors = errorMessages(findings);
  if (errors.length === 0) return { name, path, text, findings };
  throw new CadastreError(
    'That would not be a valid topology.',
    ['Nothing was written.', ...errors].join('\n  '),
  );
}

/** A path that the repository's globs match. */
function placeFor(name: string, { topologies }: Config): string {
  const globs = topologies.map((glob) => glob.replace('**/', '').replace(/\.\{[^}]*\}$/, '.yaml'));
  const simple = globs.find((glob) => /^[^*?[{!]*\*\.ya?ml$/.test(glob));
  if (simple) return simple.replace('*', name);
  const remedy = 'Add a glob such as topologies/*.yaml to it.';
  throw new CadastreError(
    `"topologies" in ${CONFIG_FILE} leaves no plain place for a new file.`,
    remedy,
  );
}

async function planIgnoreRules({ active, files }: Checkout): Promise<FilePlan> {
  const content = await files.read(IGNORE_FILE);
  const existing = Buffer.from(content ?? []);
  const more = missingIgnoreRules(existing.toString(), {
    activeIsLink: active?.file !== ACTIVE_FILE,
  });
  if (!more) return NOTHING;
  return replacing({ path: IGNORE_FILE, content }, Buffer.concat([existing, Buffer.from(more)]));
}
