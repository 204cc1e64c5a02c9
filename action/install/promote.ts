import * as core from '@actions/core';
import * as z from 'zod/mini';
import { CadastreError } from '../../core/base/errors.ts';
import { printable, quote } from '../../core/base/text.ts';
import type { InstallHistory } from '../../core/converge/admission/predecessors.ts';
import { type Standing, standingsAt } from '../../core/converge/admission/standing.ts';
import { INSTALL_WORKFLOW } from '../../core/converge/comments/install.ts';
import { namesOf } from '../../core/model/topology/nodes.ts';
import { isConvergence } from '../../core/runs/record.ts';
import { dispatchWorkflow } from '../../core/systems/github/dispatch.ts';
import type { Job, Verdict } from '../job.ts';
import { adviceFor } from '../report.ts';
import { log } from '../running.ts';
import { type Landed, tellAwaiting } from './awaiting.ts';
import { eventBranch, openDefaultBranch } from './default-branch.ts';
import { readInstallHistory } from './history.ts';

const Trigger = z.object({
  ref: z.optional(z.string()),
  before: z.optional(z.string()),
  after: z.optional(z.string()),
  created: z.optional(z.boolean()),
  forced: z.optional(z.boolean()),
});

/**
 * The `promote` command. After a merge, or after the install of the input `topology`, it starts the
 * installs that `on_merge` asks for, and tells the merged pull requests what awaits one.
 */
export async function promote(job: Job): Promise<Verdict> {
  const { topology: installed, dryRun } = job.inputs;
  // A dispatch installs the branch as it is now, which may be past this event.
  const head = await openDefaultBranch(job);
  const trigger = requireDefaultBranch(job, head.name);
  const history = await readInstallHistory(job, head.repository, head.commit);
  const standings = await standingsAt(head, history);

  const due = standings.filter((each) => each.isDue && (!installed || follows(each, installed)));
  core.setOutput('topologies', JSON.stringify(namesOf(due)));
  if (dryRun) {
    log(due.map(({ name }) => `An install of ${name} is due.`));
    return 'pass';
  }
  const started: string[] = [];
  for (const { name } of due) if (await start(job, head.name, name)) started.push(name);

  const landed = installed ? await lastInstalled(history, installed) : pushed(trigger);
  if (landed) await tellAwaiting(job, { head, history, standings, started }, landed);
  return started.length === due.length ? 'pass' : 'fail';
}

function requireDefaultBranch(job: Job, branch: string): z.output<typeof Trigger> {
  const { event } = job;
  const trigger = Trigger.parse(event.payload);
  const isExpected = event.name === 'push' || event.name === 'workflow_dispatch';
  if (isExpected && eventBranch(job) === branch) return trigger;
  throw new CadastreError(
    `Only what is merged is promoted, and this is ${event.name} on ${quote(trigger.ref ?? '')}.`,
    `Start it on a push to ${branch}, or by a dispatch from there.`,
  );
}

function follows({ precedences }: Standing, installed: string): boolean {
  return precedences.some(({ name }) => name === installed);
}

/** `on_merge` stands for the typed name. It never allows a destructive change. */
async function start({ remote }: Job, branch: string, name: string): Promise<boolean> {
  try {
    await dispatchWorkflow(remote, INSTALL_WORKFLOW, branch, { topology: name, confirm: name });
    log([`The install of ${name} has been asked for.`]);
    return true;
  } catch (error) {
    core.error(printable(`The install of ${name} did not start: ${adviceFor(error)}`));
    return false;
  }
}

/** A push that makes or rewrites the branch brings old pull requests with it. */
function pushed({ before, after, created, forced }: z.output<typeof Trigger>): Landed | undefined {
  return after ? { since: before, until: after, isNew: !created && !forced } : undefined;
}

async function lastInstalled(history: InstallHistory, name: string): Promise<Landed | undefined> {
  const commits = (await history.runsOf(name)).filter(isConvergence).map(({ commit }) => commit);
  const until = commits.at(-1);
  const since = commits.findLast((commit) => commit !== until);
  return until ? { since, until, isNew: false } : undefined;
}
