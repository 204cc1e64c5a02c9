// Why a workflow of this version, for this folder, may not fit those that a repository has.
import { listOf } from '../../base/text.ts';
import { actionInUse, actionSteps, COPIED_ACTION } from './action-steps.ts';
import { isStamped } from './unedited.ts';

/** They start or await each other by a topology's name alone, so they must serve one folder. */
export const INSTALL_WORKFLOWS: readonly string[] = ['install', 'remove', 'promote', 'comment'];

export const ONE_FOLDER_NOTE: string = `The workflows ${listOf(INSTALL_WORKFLOWS)} serve one folder of a repository, and another folder has them. To install from this one, copy the install workflow to another name, and set its "working-directory".`;

export function servesAnotherFolder(text: string, folder: string): boolean {
  const steps = actionSteps(text);
  return steps.length > 0 && steps.every((step) => step.folder !== folder);
}

/** The address in a workflow of release 0.1.0. That Action fails on this version's commands. */
export function earlierAction(text: string): string | undefined {
  const action = isStamped(text) ? undefined : actionInUse([text]);
  return action === COPIED_ACTION ? undefined : action;
}

export function earlierActionNote(action: string): string {
  return `${action} may be Cadastre 0.1.0, so its workflows are not upgraded, and no later kind is added. To do both, give "--action ${COPIED_ACTION}", or this version's address.`;
}
