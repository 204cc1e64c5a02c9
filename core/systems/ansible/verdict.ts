import { quote } from '../../base/text.ts';
import type { Variables } from '../../base/yaml/value.ts';
import type { AnsibleEvent } from './events.ts';

export interface TaskFailure {
  readonly task?: string;
  readonly host?: string;
  readonly message: string;
}

export interface PlaybookResult {
  readonly changed: number;
  /** What the playbook gave to `set_stats`. */
  readonly published: Variables;
  readonly failure?: TaskFailure;
  readonly coverage?: Coverage;
}

/** What a playbook's tags and limit selected. A play whose nodes the run left out counts as run. */
export interface Coverage {
  readonly reachesHost: boolean;
  readonly tags: readonly string[];
  /** The first play that reached no host, where `emptyPlays` let that pass. */
  readonly emptyPlay?: TaskFailure;
}

/** The pattern with which a play says that it means to reach no host. */
const NO_HOST = '!all';

/**
 * Whether an event can bear on the verdict. The rest is progress, of which a large run has
 * millions.
 */
export function isDecisive(event: AnsibleEvent): boolean {
  return event.event === 'result'
    ? ['failed', 'unreachable'].includes(event.outcome)
    : event.event !== 'task' && event.event !== 'file';
}

/**
 * What came of a playbook. Exit code 0 is not enough: Ansible gives it to a run that reached
 * nobody.
 */
export function verdictOf(
  events: readonly AnsibleEvent[],
  exitCode: number,
  errorOutput: string,
): PlaybookResult {
  const recap = events.findLast((event) => event.event === 'recap');
  const failure =
    failedTask(events, recap?.failed ?? []) ??
    (exitCode === 0
      ? hollowRun(events, recap !== undefined)
      : { message: complaint(exitCode, errorOutput) });
  return { changed: recap?.changed ?? 0, published: recap?.published ?? {}, failure };
}

/** Only the recap tells a failure from one that was rescued or ignored. */
function failedTask(
  events: readonly AnsibleEvent[],
  failedHosts: readonly string[],
): TaskFailure | undefined {
  const failures = events.filter((event) => event.event === 'result').filter(isDecisive);
  const lastOfHost = new Map(failures.map((failure) => [failure.host, failure]));
  const failed = new Set(failedHosts);
  const first = failures.find(
    (failure) => failed.has(failure.host) && lastOfHost.get(failure.host) === failure,
  );
  if (first) {
    return { task: first.task, host: first.host, message: first.message ?? 'The task failed.' };
  }
  return failedHosts[0] === undefined
    ? undefined
    : { host: failedHosts[0], message: 'The playbook failed there.' };
}

function hollowRun(events: readonly AnsibleEvent[], finished: boolean): TaskFailure | undefined {
  for (const event of events) {
    if (event.event === 'garbled') {
      return { message: 'Ansible reported something unreadable. See the log.' };
    }
    if (event.event !== 'no-hosts' || event.pattern === NO_HOST) continue;
    const problem = `The play ${quote(event.play)} reached no host: ${quote(event.pattern)} is empty.`;
    return {
      message: `${problem} Correct its hosts, or give it "${NO_HOST}" where it is meant to reach none.`,
    };
  }
  return finished
    ? undefined
    : { message: 'Ansible ended without reporting a result. See the log.' };
}

function complaint(exitCode: number, errorOutput: string): string {
  const start = errorOutput.search(/^(?:\[ERROR\]:|ERROR!)/m);
  const said = errorOutput.slice(Math.max(start, 0)).replace(/^(?:\[ERROR\]:|ERROR!)/, '');
  return said.trim() || `ansible-playbook exited with ${exitCode}.`;
}
