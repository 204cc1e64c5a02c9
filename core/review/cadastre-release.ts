import { snapshotOf } from '../base/files/snapshot.ts';
import type { Snapshot } from '../base/files/tree.ts';
import { listOf } from '../base/text.ts';
import { parseYaml } from '../base/yaml/parse.ts';
import { valueAt } from '../base/yaml/value.ts';
import { ACTION_COPY, isActionCopy } from '../model/inputs/action-copy.ts';
import { mappingsIn } from '../model/inputs/ansible-syntax.ts';
import { digest } from '../model/topology/fingerprint.ts';
import { same } from './differences.ts';
import type { BaseAndHead } from './pairs.ts';

export interface ReleaseMove {
  readonly from: string;
  readonly to: string;
}

/** One workflow step that runs Cadastre's Action. */
interface ActionUse {
  readonly uses: string;
  readonly command: string;
  readonly topology: unknown;
}

const WORKFLOW = /^\.github\/(?:workflows\/[^/]+|actions\/.+\/action)\.ya?ml$/;
const COPY_MANIFEST = `${ACTION_COPY}/package.json`;
/** The placeholder of the templates, which never ran. */
const NO_RELEASE = /^OWNER\/.*@0{40}$/;

/** Every topology of a review asks, and the answer is the same for all. */
const moves = new WeakMap<BaseAndHead, Promise<ReleaseMove | undefined>>();

/** The release of Cadastre that the workflows leave, and the one that they take. */
export function releaseMove(versions: BaseAndHead): Promise<ReleaseMove | undefined> {
  const move = moves.get(versions) ?? findMove(versions);
  moves.set(versions, move);
  return move;
}

async function findMove({ base, head }: BaseAndHead): Promise<ReleaseMove | undefined> {
  const [before, after] = await Promise.all([
    snapshotOf(base.files.tree),
    snapshotOf(head.files.tree),
  ]);
  if (same(await releaseIds(before), await releaseIds(after))) return undefined;
  const [old, now] = await Promise.all([actionUses(before), actionUses(after)]);
  const arrived = without(now, old);
  const left = without(old, now);
  // A step that replaces none is compared with the steps that are most like it.
  const formerOf = (use: ActionUse): ActionUse[] =>
    [
      left.filter((other) => doTheSame(use, other)),
      old.filter((other) => doTheSame(use, other)),
      old.filter(({ command }) => command === use.command),
    ].find((alike) => alike.length > 0) ?? old;
  const moved = arrived.filter((use) => formerOf(use).every(({ uses }) => uses !== use.uses));
  if (old.length === 0 || moved.length === 0) return undefined;
  return { from: releasesOf(moved.flatMap(formerOf)), to: releasesOf(moved) };
}

/** Each of `others` cancels one step, since a release can reach the workflows one at a time. */
function without(uses: readonly ActionUse[], others: readonly ActionUse[]): ActionUse[] {
  return others.reduce(
    (rest, other) => {
      const at = rest.findIndex((use) => same(use, other));
      return at < 0 ? rest : rest.toSpliced(at, 1);
    },
    [...uses],
  );
}

function doTheSame(left: ActionUse, right: ActionUse): boolean {
  return left.command === right.command && same(left.topology, right.topology);
}

function workflowsIn({ kinds }: Snapshot): string[] {
  return [...kinds.keys()]
    .filter((path) => WORKFLOW.test(path) && kinds.get(path) === 'file')
    .sort();
}

/** If these are the same, so is the release. */
function releaseIds(snapshot: Snapshot): Promise<string[]> {
  const paths = [...workflowsIn(snapshot), ...copyFilesIn(snapshot)];
  return Promise.all(paths.map(snapshot.idOf));
}

/** The files of the repository's copy that decide what a built-in step does. */
function copyFilesIn({ kinds }: Snapshot): string[] {
  return [...kinds.keys()]
    .filter((path) => path === COPY_MANIFEST || path.startsWith(`${ACTION_COPY}/ansible/`))
    .sort();
}

/** A copy's address stays as it is updated, so it is known by its version and its playbooks. */
async function copyRelease(snapshot: Snapshot): Promise<string> {
  if (snapshot.kinds.get(COPY_MANIFEST) !== 'file') return ACTION_COPY;
  const version = valueAt(parseYaml(await snapshot.read(COPY_MANIFEST)).value, ['version']);
  const playbooks = copyFilesIn(snapshot).filter((path) => path !== COPY_MANIFEST);
  const id = digest([playbooks, await Promise.all(playbooks.map(snapshot.idOf))]).slice(0, 12);
  return `its copy of ${version} (playbooks ${id})`;
}

/** A fork may have any name, so the Action is also known by its inputs. */
async function actionUses(snapshot: Snapshot): Promise<ActionUse[]> {
  const workflows = await Promise.all(workflowsIn(snapshot).map(snapshot.read));
  const copy = await copyRelease(snapshot);
  return mappingsIn(workflows.map((bytes) => parseYaml(bytes).value)).flatMap((step) => {
    const { uses } = step;
    const command = String(valueAt(step, ['with', 'command']) ?? 'review');
    const topology = valueAt(step, ['with', 'topology']);
    const namesTopology = /^(?:install|prove)$/.test(command) && topology !== undefined;
    if (typeof uses !== 'string' || NO_RELEASE.test(uses)) return [];
    return /cadastre/i.test(uses) || namesTopology
      ? [{ uses: isActionCopy(uses) ? copy : uses, command, topology }]
      : [];
  });
}

function releasesOf(uses: readonly ActionUse[]): string {
  return listOf([
    ...new Set(uses.map((use) => use.uses.replace(/(?<=@[0-9a-f]{12})[0-9a-f]{28}$/, ''))),
  ]);
}
