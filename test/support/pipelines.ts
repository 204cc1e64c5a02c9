import { ACTION_COPY } from '../../core/model/inputs/action-copy.ts';
import { actionFiles } from '../../core/setup/scaffold/action-files.ts';
import { COPIED_ACTION } from '../../core/setup/scaffold/action-steps.ts';
import { workflowNames, workflowPath, workflowText } from '../../core/setup/scaffold/workflows.ts';
import type { Files } from './github/repository.ts';

/** What `init` writes under .github: every workflow, and the copy of the Action. */
export async function writtenByInit(topologies = ['prod']): Promise<Files> {
  const settings = { action: COPIED_ACTION, branch: 'main', folder: '', topologies };
  return Object.fromEntries([
    ...workflowNames().map((name) => [workflowPath(settings, name), workflowText(name, settings)]),
    ...[...(await actionFiles())].map(([path, bytes]) => [`${ACTION_COPY}/${path}`, bytes]),
  ]);
}
