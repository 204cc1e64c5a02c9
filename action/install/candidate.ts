import * as core from '@actions/core';
import type { Candidate } from '../../core/converge/admission/candidate.ts';
import { baselinesOf } from '../../core/converge/admission/install-changes.ts';
import {
  admitInOrder,
  type Precedence,
  precedencesOf,
} from '../../core/converge/admission/order.ts';
import { type Target, targetOf } from '../../core/converge/target.ts';
import { asCommitted } from '../../core/model/inputs/digests.ts';
import { findTopology, openCheckout, requireValid } from '../../core/model/repository/select.ts';
import type { RunRecord } from '../../core/runs/record.ts';
import type { Job } from '../job.ts';
import { Outbox } from '../records.ts';
import { guardProd, isProd, refuseOlder, requireDispatch } from './guards.ts';
import { readInstallHistory } from './history.ts';

export interface GuardedCandidate {
  readonly target: Target;
  readonly candidate: Candidate;
  readonly runs: readonly RunRecord[];
  readonly precedences: readonly Precedence[];
}

/** Opens the topology that was asked for, through the guards that installs and removals share. */
export async function guardedCandidate(job: Job): Promise<GuardedCandidate> {
  const { checkout, inputs } = job;
  const { git } = checkout;
  const asked = requireDispatch(job);
  const commit = await checkout.head();
  const repository = await openCheckout(job.root);
  const entry = requireValid(repository, findTopology(repository, asked));
  const target = targetOf(repository, entry.topology);
  core.setOutput('topologies', JSON.stringify([entry.name]));

  // An earlier job may have failed to push its record, and that may be the last converged run.
  if (!inputs.dryRun) {
    const earlier = repository.config.installs.get(entry.name)?.after ?? [];
    const known = earlier.filter((name) => repository.topologies.has(name));
    for (const name of [entry.name, ...known]) await new Outbox(job, name).send();
  }
  const history = await readInstallHistory(job, repository, commit);
  const runs = await history.runsOf(entry.name);
  const { converged } = baselinesOf(runs, entry.name);
  const rendering = { env: job.env, offline: inputs.offline };
  const onDisk = { git, commit, repository, entry, rendering };
  if (await isProd(job, onDisk, converged)) await guardProd(job, onDisk);
  await refuseOlder(job, commit, converged);

  const candidate = { ...onDisk, repository: await asCommitted(repository, git) };
  const precedences = await precedencesOf(candidate, history);
  admitInOrder(entry.name, precedences);
  return { target, candidate, runs, precedences };
}
