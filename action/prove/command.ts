import * as core from '@actions/core';
import { messageOf } from '../../core/base/errors.ts';
import { commitTree } from '../../core/base/git/trees.ts';
import { markdownCode, markdownFence } from '../../core/base/markdown/escape.ts';
import { printable } from '../../core/base/text.ts';
import { targetOf } from '../../core/converge/target.ts';
import { openRepository } from '../../core/model/repository/repository.ts';
import {
  findTopology,
  openCheckout,
  requireValid,
  type ValidTopologyFile,
} from '../../core/model/repository/select.ts';
import { namesOf } from '../../core/model/topology/nodes.ts';
import { droppedScenarios } from '../../core/proof/dropped-scenarios.ts';
import { abandon } from '../../core/proof/phases.ts';
import { type ProofPlan, planProof, prove as runProof } from '../../core/proof/prove.ts';
import { runHeadline, runMarkdown } from '../../core/proof/run-markdown.ts';
import type { RunRecord } from '../../core/runs/record.ts';
import { CHECK_LIMIT } from '../../core/systems/github/checks.ts';
import { benchName } from '../../core/systems/lima/bench.ts';
import type { Job, Verdict } from '../job.ts';
import { Outbox, readRuns } from '../records.ts';
import { orWarn, writeSummary } from '../report.ts';
import { log, runUrl, sessionOptions, trendMarkdown } from '../running.ts';
import { noteUnfinished, type Unfinished } from '../unfinished.ts';
import { completeReport, startReport } from './status.ts';
import { subjectOf, topologiesOf } from './subject.ts';

const CONCLUSIONS = { passed: 'success', failed: 'failure', interrupted: 'cancelled' } as const;

/** The `prove` command. A dry run executes nothing, and names the topologies for a matrix. */
export async function prove(job: Job): Promise<Verdict> {
  const subject = await subjectOf(job);
  await job.checkout.switchTo(subject.commit);
  const repository = await openCheckout(job.root);
  const entries = (await topologiesOf(job, repository, subject)).map((entry) =>
    requireValid(repository, entry),
  );
  const base = subject.baseTip
    ? await openRepository(await commitTree(job.checkout.git, subject.baseTip), repository)
    : repository;
  const proofs = entries.map((entry) => {
    const owed = droppedScenarios(base.config, repository.config, entry.topology).filter(
      ({ playable }) => playable,
    );
    const asked = [...job.inputs.scenarios, ...owed.map(({ id }) => id)];
    return { entry, plan: planProof(repository, entry.topology, asked) };
  });
  core.setOutput('topologies', JSON.stringify(namesOf(entries)));
  core.setOutput('commit', subject.commit);
  if (job.inputs.dryRun) {
    await writeSummary(
      [`## To prove at ${subject.commit}\n`, ...proofs.map(({ plan }) => planLine(plan)), ''].join(
        '\n',
      ),
    );
    return 'pass';
  }
  let passed = 0;
  for (const { entry, plan } of proofs) {
    const { status } = await proveOne(job, entry, plan, subject.commit);
    if (status === 'interrupted') break;
    if (status === 'passed') passed++;
  }
  return passed === proofs.length ? 'pass' : 'fail';
}

/**
 * The post step of a proof that was killed: the bench goes, and the status and the record say what
 * happened. A cancelled job has five minutes, so the bench does not wait for GitHub.
 */
export async function finishProof(job: Job, { file, report: check }: Unfinished): Promise<void> {
  const repository = await openCheckout(job.root);
  const { name, topology } = requireValid(repository, findTopology(repository, file));
  const report = { name, commit: await job.checkout.head(), check };
  const [{ failure, reason }] = await Promise.all([
    abandon(targetOf(repository, topology, { bench: true }), sessionOptions(job)),
    completeReport(job, report, {
      conclusion: 'cancelled',
      title: `Proof of ${name} was interrupted`,
      summary: 'The job was stopped.',
    }),
    orWarn('The record waits on this runner', () => new Outbox(job, benchName(name)).send()),
  ]);
  const problem = failure?.message ?? reason;
  if (problem) core.warning(printable(`${benchName(name)} was not taken down cleanly: ${problem}`));
}

async function proveOne(
  job: Job,
  { name, file }: ValidTopologyFile,
  plan: ProofPlan,
  commit: string,
): Promise<RunRecord> {
  const url = runUrl(job);
  const report = await startReport(job, name, commit);
  const outbox = new Outbox(job, plan.bench.topology.name);
  noteUnfinished({ command: 'prove', file, report: report.check });
  try {
    log(plan.bench.omissions);
    const record = {
      ...(await runProof(plan, {
        ...sessionOptions(job),
        image: job.inputs.image,
        records: outbox.folder,
      })),
      url,
    };
    const title = runHeadline(record);
    const summary = runMarkdown(record);
    outbox.put(record);
    const earlier = await orWarn('Earlier runs could not be read', () =>
      readRuns(job, plan.checkout),
    );
    await writeSummary(summary + trendMarkdown(record, earlier ?? []));
    await outbox.send();
    await completeReport(job, report, {
      conclusion: CONCLUSIONS[record.status],
      title,
      summary: summary.slice(0, CHECK_LIMIT),
    });
    if (record.status === 'passed') log([title]);
    else core.error(printable(title));
    return record;
  } catch (error) {
    const summary = markdownFence(messageOf(error).slice(0, CHECK_LIMIT / 8));
    await completeReport(job, report, {
      conclusion: 'failure',
      title: `Proof of ${name} could not be done`,
      summary,
    });
    throw error;
  } finally {
    noteUnfinished(undefined);
  }
}

function planLine({ topology, bench, scenarios }: ProofPlan): string {
  const words = (names: readonly string[]): string => names.map(markdownCode).join(', ');
  return `- ${markdownCode(topology.name)}: ${words(namesOf(bench.steps))}; then ${words(['smoke', ...scenarios.map(({ id }) => id)])}`;
}
