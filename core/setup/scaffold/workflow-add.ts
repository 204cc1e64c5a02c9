// What `init` does for a workflow that is asked for, and is not there yet.
import type { FileEdit } from '../../base/files/tree.ts';
import { combined, type FilePlan, NOTHING, noting, replacing } from './plan.ts';
import { isInFirstRelease } from './unedited.ts';
import {
  earlierAction,
  earlierActionNote,
  INSTALL_WORKFLOWS,
  ONE_FOLDER_NOTE,
  servesAnotherFolder,
} from './workflow-fit.ts';
import type { WorkflowUpdate } from './workflow-update.ts';
import { textOf } from './workflow-yaml.ts';
import { workflowText } from './workflows.ts';

/** `present` has the repository's files of Cadastre's workflows, by their names. */
export function addWorkflow(
  name: string,
  file: FileEdit,
  present: ReadonlyMap<string, FileEdit>,
  { layout, action, asked, targets }: WorkflowUpdate,
): FilePlan {
  const isTaken = [...present].some(
    ([other, each]) =>
      INSTALL_WORKFLOWS.includes(other) && servesAnotherFolder(textOf(each), layout.folder),
  );
  if (isTaken && INSTALL_WORKFLOWS.includes(name)) return noting(ONE_FOLDER_NOTE);
  const added = replacing(file, workflowText(name, { ...layout, action, topologies: targets }));
  const isEarlier = [...present.values()].some((each) => earlierAction(textOf(each)) === action);
  if (asked || !isEarlier) return added;
  return combined([isInFirstRelease(name) ? added : NOTHING, noting(earlierActionNote(action))]);
}
