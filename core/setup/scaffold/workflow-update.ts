// What running `init` again does to a workflow that is there already.
import type { FileEdit } from '../../base/files/tree.ts';
import { foldLineEnds, listOf } from '../../base/text.ts';
import { SpliceError } from '../../base/yaml/splice/splice.ts';
import type { Repository } from '../../model/repository/repository.ts';
import { cadastreVersion } from '../../package-files.ts';
import { actionInUse, actionSteps, COPIED_ACTION, UNSET_ACTION } from './action-steps.ts';
import type { GitLayout } from './git-layout.ts';
import { matrixGap, unlisted, wantedMatrix, withTopology } from './matrix.ts';
import { combined, type FilePlan, keeping, noting, replacing } from './plan.ts';
import { haveOneOrigin, isUnedited, restamped } from './unedited.ts';
import { withAction } from './with-action.ts';
import {
  earlierAction,
  earlierActionNote,
  INSTALL_WORKFLOWS,
  ONE_FOLDER_NOTE,
  servesAnotherFolder,
} from './workflow-fit.ts';
import { dataOf, textOf } from './workflow-yaml.ts';
import { workflowText } from './workflows.ts';

export interface WorkflowUpdate {
  readonly layout: GitLayout;
  /** For a workflow that names no Action yet. */
  readonly action: string;
  /** The Action that the user has asked for, in place of any other. */
  readonly asked: string | undefined;
  /** Whether the copy stays at another version, which may not fit this version's workflows. */
  readonly isCopyHeld: boolean;
  readonly targets: readonly string[];
  readonly newTarget?: string;
}

/** A workflow's next text, and what to say about it. */
interface Revision {
  readonly text: string;
  readonly notes: readonly string[];
}

export function updateWorkflow(
  repository: Repository,
  name: string,
  file: FileEdit,
  update: WorkflowUpdate,
): FilePlan {
  const { layout, targets } = update;
  const { path } = file;
  const before = textOf(file);
  if (servesAnotherFolder(before, layout.folder)) {
    const note = `${path} serves another folder. For this one, add a step with "working-directory: ${layout.folder || '.'}".`;
    return keeping(path, INSTALL_WORKFLOWS.includes(name) ? ONE_FOLDER_NOTE : note);
  }

  const { text, notes } = revise(repository, name, file, update);
  const gap = matrixGap(repository, path, text, targets);
  const added = unlisted(before, targets).filter((each) => unlisted(text, [each]).length === 0);
  return combined([
    foldLineEnds(text) === foldLineEnds(before) ? keeping(path) : replacing(file, text),
    noting(
      ...notes,
      ...(gap ? [`${gap.problem} ${gap.remedy}`] : []),
      ...(added.length > 0 ? [`Give the prod runner a kubeconfig for ${listOf(added)}.`] : []),
    ),
  ]);
}

/** An unedited workflow becomes this version's, with the settings that it had. */
function revise(
  repository: Repository,
  name: string,
  file: FileEdit,
  update: WorkflowUpdate,
): Revision {
  const { layout, asked, targets } = update;
  const before = foldLineEnds(textOf(file));
  const action = asked ?? actionInUse([before]) ?? update.action;
  const fresh = workflowText(name, {
    action,
    folder: layout.folder,
    branch: branchIn(before) ?? layout.branch,
    topologies: wantedMatrix(repository, before, targets),
  });
  if (!isUnedited(before)) {
    const { text, notes } = amend(file, update);
    const note = `${file.path} has your edits, so it is not upgraded. To take this version's, delete it and run "cadastre init" again.`;
    return { text, notes: haveOneOrigin(before, fresh) ? notes : [note, ...notes] };
  }
  if (!asked && earlierAction(before)) {
    return { text: amend(file, update).text, notes: [earlierActionNote(action)] };
  }
  if (action === COPIED_ACTION && update.isCopyHeld) {
    const { text, notes } = amend(file, update);
    return { text: restamped(text), notes };
  }
  const mayLag = !asked && action !== COPIED_ACTION && fresh !== before;
  const note = `The workflows are those of Cadastre ${cadastreVersion()}. If ${action} is older, name a later one with --action.`;
  return { text: fresh, notes: mayLag ? [note] : [] };
}

/**
 * Makes only the changes that are asked for now, and names an Action where none is. A topology that
 * the workflow lacked before may have been left out on purpose.
 */
function amend(file: FileEdit, { layout, action, asked, newTarget }: WorkflowUpdate): Revision {
  const { path } = file;
  const isDue = ({ uses }: { uses: string }): boolean =>
    asked ? uses !== asked : uses === UNSET_ACTION;
  let text = textOf(file);
  try {
    if (newTarget && actionSteps(text).every(({ folder }) => folder === layout.folder)) {
      text = withTopology(path, text, newTarget);
    }
    text = withAction(path, text, action, isDue);
  } catch (error) {
    if (!(error instanceof SpliceError)) throw error;
  }
  const steps = actionSteps(text);
  const isLeft = steps.some(isDue) || (asked !== undefined && steps.length === 0);
  return {
    text,
    notes: isLeft ? [`In ${path}, make Cadastre's steps use ${action} yourself.`] : [],
  };
}

function branchIn(text: string): string | undefined {
  const [, written] = /^ *branches: \[([^\s,]+)\]$/m.exec(text) ?? [];
  return written && String(dataOf(written));
}
