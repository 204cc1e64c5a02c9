// Runs the repository's playbooks for a step, and holds them to the step's `tags` and `limit`.

import { relative, resolve } from 'node:path';
import { CadastreError } from '../base/errors.ts';
import { listOf, quote } from '../base/text.ts';
import { limitedHosts, limitFault } from '../model/generate/host-pattern.ts';
import { groupMembers } from '../model/generate/inventory.ts';
import type { Step } from '../model/steps/step.ts';
import { playbooksFor } from '../model/steps/work.ts';
import type { Coverage, TaskFailure } from '../systems/ansible/verdict.ts';
import type { OwnBody, PlaybookBody } from './body.ts';
import { NO_REPORT, type PlayResult } from './playbook-report.ts';
import type { PlayOptions, Session } from './session.ts';
import type { Target } from './target.ts';

const NOTHING_RUN: PlayResult = { changed: 0, published: {}, report: NO_REPORT };

/** Runs the playbooks that make, read or undo a step, be they Cadastre's or the repository's. */
export function playBody(
  session: Session,
  step: Step,
  body: PlaybookBody,
  options: PlayOptions,
): Promise<PlayResult> {
  return body.kind === 'own'
    ? playOwn(session, step, body, options)
    : session.play(step, body.playbook, options);
}

/** Why a step's `limit` cannot be used in a topology, if it cannot. */
export function limitRefusal(
  { topology, config }: Target,
  { name, limit }: Step,
): CadastreError | undefined {
  const fault = limit && limitFault(limit, groupMembers(topology, config));
  return (
    fault &&
    new CadastreError(`In ${topology.name}, steps.${name}.limit ${fault.problem}`, fault.remedy)
  );
}

/** Each playbook is a run of Ansible of its own, and the first that fails ends the step. */
async function playOwn(
  session: Session,
  step: Step,
  { action, playbooks }: OwnBody,
  options: PlayOptions,
): Promise<PlayResult> {
  const { root, topology, config } = session.target;
  // Ansible takes an empty limit for none.
  const refusal = limitRefusal(session.target, step);
  if (refusal) return { ...NOTHING_RUN, failure: { message: refusal.message } };
  const only = step.limit && limitedHosts(step.limit, groupMembers(topology, config));
  const leftOut = session.leftOutOf(options);
  if (only?.every((host) => leftOut.includes(host))) {
    session.notice(`Every node in the limit of ${step.name} is left out, so it runs nowhere.`);
    return NOTHING_RUN;
  }
  // A playbook that only reads or undoes the step is written for it, and runs whole.
  const tagged = playbooksFor(step, 'make').map((path) => resolve(root, path));
  const tagsOf = (playbook: string): Step['tags'] =>
    tagged.includes(playbook) ? step.tags : undefined;
  const covered: Coverage[] = [];
  let total = NOTHING_RUN;
  for (const playbook of playbooks) {
    if (playbooks.length > 1 && !options.quiet) {
      session.progress(step.name, `playbook ${relative(root, playbook)}`);
    }
    const selection = { action, only, tags: tagsOf(playbook) };
    const result = await session.play(step, playbook, { ...options, ...selection });
    total = sumOf(total, result);
    if (result.failure) return total;
    if (result.coverage) covered.push(result.coverage);
  }
  const tags = playbooks.flatMap((playbook) => tagsOf(playbook) ?? []);
  return { ...total, failure: unmatched(step, tags, covered) };
}

function sumOf(earlier: PlayResult, later: PlayResult): PlayResult {
  return {
    changed: earlier.changed + later.changed,
    published: { ...earlier.published, ...later.published },
    report: { ...NO_REPORT, hostFiles: [...earlier.report.hostFiles, ...later.report.hostFiles] },
    failure: later.failure,
  };
}

/** Ansible exits 0 when a tag selects no task, or a limit leaves every play without a host. */
function unmatched(
  { name, limit }: Step,
  tags: readonly string[],
  covered: readonly Coverage[],
): TaskFailure | undefined {
  const unseen = [...new Set(tags)].filter(
    (tag) => !covered.some((each) => each.tags.includes(tag)),
  );
  if (unseen.length > 0) {
    const problem = `No task has the tag ${listOf(unseen.map(quote), 'or')}${limit ? ' on the hosts of the limit' : ''}.`;
    return { message: `${problem} Correct steps.${name}.tags in cadastre.yaml, or tag the tasks.` };
  }
  if (covered.some(({ reachesHost }) => reachesHost)) return undefined;
  if (!limit) return covered.find(({ emptyPlay }) => emptyPlay)?.emptyPlay;
  const problem = `No play ran on a host of the limit ${quote(limit.join())}.`;
  return {
    message: `${problem} Correct steps.${name}.limit in cadastre.yaml, or the plays' hosts.`,
  };
}
