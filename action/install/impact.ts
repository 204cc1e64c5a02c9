import * as core from '@actions/core';
import {
  admitImpact,
  type Install,
  impactOfInstall,
} from '../../core/converge/admission/impact.ts';
import { impactMarkdown } from '../../core/converge/impact/markdown.ts';
import type { Job } from '../job.ts';
import { writeSummary } from '../report.ts';
import { sessionOptions } from '../running.ts';

/** The run's own report follows it in the same summary. */
const SUMMARY_LIMIT = 60_000;

const NOT_CHECKED =
  'The impact was not checked: no cluster could be asked, and no change to a node is known. ' +
  'If the cluster exists, give the input kubeconfig, so that its claims and Services are checked.';
const PARTLY_UNKNOWN = 'Part of the impact of this install is unknown. The job summary lists it.';

/** Where `check_impact` is on, shows the impact, and refuses one that needs consent. */
export async function guardImpact(job: Job, install: Install): Promise<void> {
  const { target } = install;
  const { name } = target.topology;
  if (!target.config.installs.get(name)?.checkImpact) return;
  const options = { ...sessionOptions(job), kubeconfig: job.inputs.kubeconfig };
  const report = await impactOfInstall(install, options);
  if (!report) {
    core.notice(NOT_CHECKED);
    return;
  }
  await writeSummary(`## Impact\n\n${impactMarkdown(name, report, SUMMARY_LIMIT)}\n\n`);
  admitImpact(report, job.inputs.allowDestructive);
  if (report.verdict === 'unknown') core.warning(PARTLY_UNKNOWN);
}
