import { join } from 'node:path';
import { CadastreError } from '../../base/errors.ts';
import { lstatIfAny } from '../../base/files/disk.ts';
import type { FileEdit } from '../../base/files/tree.ts';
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
import { type Answers, newTopologyText } from './new-topology.ts';
import {
  actionInUse,
  matrixGaps,
  realTargets,
  type WorkflowSettings,
  workflowFile,
} from './workflows.ts';

export interface ScaffoldRequest extends Omit<WorkflowSettings, 'targets'> {
  /** Left out where the repository has its topologies already. */
  readonly topology?: Answers & { readonly name: string };
  readonly workflows: readonly string[];
}

export interface Scaffold {
  readonly edits: readonly FileEdit[];
  /** The same files as they were read. */
  readonly replaced: readonly FileEdit[];
  /** The files that are there already, and so are left as they are. */
  readonly kept: readonly string[];
  /**
   * The topology's file, if it already existed with different text. The answers then had no effect.
   */
  readonly unapplied?: string;
  /** What a person must add to the files that were kept. */
  readonly notes: readonly string[];
  /** The new topology's warnings. */
  readonly findings: readonly Finding[];
}

interface NewTopology extends GeneratedFile, Pick<Scaffold, 'findings'> {
  readonly name: string;
}

/**
 * What a repository lacks to use Cadastre. No edit replaces a file; .gitignore is only added to.
 */
export async function planScaffold(
  checkout: Checkout,
  request: ScaffoldRequest,
): Promise<Scaffold> {
  const topology =
    request.topology && newTopology(checkout, request.topology.name, request.topology);
  const isNewTarget =
    request.topology?.terrain !== 'local' && topology && !isTaken(checkout, topology.name);
  const targets = [...realTargets(checkout), ...(isNewTarget ? [topology.name] : [])];
  const gaps = await matrixGaps(checkout, targets);
  const action = request.action ?? (await actionInUse(checkout));
  const files = [
    ...(topology ? [topology] : []),
    { path: CONFIG_FILE, text: newConfigText(targets) },
    schemaCopy('topology'),
    schemaCopy('cadastre'),
    ...request.workflows.map((name) => workflowFile(name, { ...request, action, targets })),
  ];
  const isThere = ({ path }: GeneratedFile): boolean =>
    lstatIfAny(join(checkout.root, path)) !== undefined;
  const added = files
    .filter((file) => !isThere(file))
    .map(({ path, text }) => ({ path, content: Buffer.from(text) }));
  const existing = topology && (await checkout.files.read(topology.path));
  const ignoreFile = await checkout.files.read(IGNORE_FILE);
  return {
    edits: [...added, ...ignoreEdits(checkout, ignoreFile)],
    replaced: [
      ...added.map(({ path }) => ({ path, content: undefined })),
      { path: IGNORE_FILE, content: ignoreFile },
    ],
    kept: files.filter(isThere).map(({ path }) => path),
    unapplied:
      existing && Buffer.from(existing).toString() !== topology.text ? topology.path : undefined,
    notes: [
      ...gaps.map(({ problem, remedy }) => `${problem} ${remedy}`),
      ...(isNewTarget ? installNotes(checkout, topology.name) : []),
    ],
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

function ignoreEdits({ active }: Checkout, bytes: Uint8Array | undefined): FileEdit[] {
  const existing = Buffer.from(bytes ?? []);
  const more = missingIgnoreRules(existing.toString(), {
    activeIsLink: active?.file !== ACTIVE_FILE,
  });
  return more ? [{ path: IGNORE_FILE, content: Buffer.concat([existing, Buffer.from(more)]) }] : [];
}
