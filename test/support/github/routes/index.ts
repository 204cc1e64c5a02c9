import type { Routes } from '../call.ts';
import { accounts } from './accounts.ts';
import { apps } from './apps.ts';
import { automation } from './automation.ts';
import { comments } from './comments.ts';
import { commits } from './commits.ts';
import { contents } from './contents.ts';
import { gitData } from './git-data.ts';
import { issues } from './issues.ts';
import { pulls } from './pulls.ts';
import { workflowRuns } from './workflow-runs.ts';

export const ROUTES: Routes = {
  ...accounts,
  ...apps,
  ...automation,
  ...comments,
  ...commits,
  ...contents,
  ...gitData,
  ...issues,
  ...pulls,
  ...workflowRuns,
};
