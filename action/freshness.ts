import * as core from '@actions/core';
import { markdownCode, markdownText } from '../core/base/markdown/escape.ts';
import { printable } from '../core/base/text.ts';
import { asCommitted } from '../core/model/inputs/digests.ts';
import { openCheckout } from '../core/model/repository/select.ts';
import { namesOf } from '../core/model/topology/nodes.ts';
import {
  checkedTopologies,
  describeFreshness,
  failsCheck,
  freshnessOf,
} from '../core/proof/freshness.ts';
import { metricsMarkdown } from '../core/proof/metrics/charts.ts';
import { metricsOf } from '../core/proof/metrics/series.ts';
import { proofNote } from '../core/proof/notes.ts';
import { convergenceOf } from '../core/runs/convergence.ts';
import { describeConvergence } from '../core/runs/wording.ts';
import type { Job, Verdict } from './job.ts';
import { readRecords } from './records.ts';
import { writeSummary } from './report.ts';

/**
 * The `freshness` command: `cadastre runs --check` for a schedule, with the charts of `metrics`.
 */
export async function freshness(job: Job): Promise<Verdict> {
  const { git } = job.checkout;
  const repository = await openCheckout(job.root);
  const topologies = checkedTopologies(repository, job.inputs.topology);
  const committed = await asCommitted(repository, git);
  const history = await readRecords(job, repository);
  const { runs } = history;
  const evidence = { runs, policy: repository.config.proof, now: new Date() };
  const proofs = await Promise.all(
    topologies.map((topology) => freshnessOf(committed, topology, evidence)),
  );
  const due = proofs.filter(({ state }) => state !== 'proven');
  for (const proof of due) {
    (failsCheck(proof) ? core.error : core.warning)(
      printable(`${proof.topology}: ${describeFreshness(proof)}.`),
    );
  }
  core.setOutput('topologies', JSON.stringify(due.map(({ topology }) => topology)));

  const names = namesOf(topologies);
  const states = await convergenceOf(committed, git, history, names);
  // A schedule checks out the default branch, whatever its name.
  const convergence = states.map((state) =>
    job.event.name === 'schedule' ? { ...state, stand_in: undefined } : state,
  );
  const paragraphs = [
    '## Bench proofs',
    proofs.map((proof) => `- ${markdownCode(proof.topology)}: ${proofNote(proof)}`).join('\n'),
    ...convergence.map((each) => markdownText(describeConvergence(each))),
    ...metricsOf(runs.filter((run) => names.includes(run.bench_of ?? run.topology))).map(
      metricsMarkdown,
    ),
  ];
  await writeSummary(`${paragraphs.join('\n\n')}\n`);
  return due.some(failsCheck) ? 'fail' : 'pass';
}
