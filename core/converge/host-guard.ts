import { resolve } from 'node:path';
import * as z from 'zod/mini';
import type { Environment } from '../base/environment.ts';
import { CadastreError } from '../base/errors.ts';
import { parseJson } from '../base/json.ts';
import { quote } from '../base/text.ts';
import type { Variables } from '../base/yaml/value.ts';
import { limitedHosts } from '../model/generate/host-pattern.ts';
import { groupMembers } from '../model/generate/inventory.ts';
import { MARKER_PATH } from '../model/steps/installer.ts';
import type { Step } from '../model/steps/step.ts';
import { namesOf, retiringNodes } from '../model/topology/nodes.ts';
import type { Topology } from '../model/topology/topology.ts';
import { builtInPlaybook } from '../systems/ansible/playbook.ts';
import { jointReach, type Reach, reachOf } from '../systems/ansible/reach.ts';
import { roleFolders } from '../systems/ansible/settings.ts';
import type { PlaybookResult } from '../systems/ansible/verdict.ts';
import type { Body } from './body.ts';
import type { Session } from './session.ts';
import { StepError } from './step-error.ts';
import type { Target } from './target.ts';

const Answers = z.array(
  z.object({ host: z.string(), read: z.boolean(), output: z.string(), error: z.string() }),
);
const Marker = z.object({ name: z.string(), target_kind: z.string() });

const MARKER_PREFIX = 'cadastre-marker:';

export type MarkerAnswer = z.output<typeof Answers>[number];

/**
 * The nodes that a step's playbooks or script may configure. `env` bears only on where its roles are found.
 */
export function reachOfBody(
  { root, topology, config }: Target,
  body: Body | undefined,
  env: Environment = {},
  without: readonly string[] = [],
): Reach {
  if (body?.kind === 'own') {
    const groups = groupMembers(topology, config);
    const only = body.limit && new Set(limitedHosts(body.limit, groups));
    const outside = only ? namesOf(topology.nodes).filter((name) => !only.has(name)) : [];
    const reaches = body.playbooks.map((playbook) => {
      const roles = roleFolders(root, playbook, { ...env, ...body.env });
      return reachOf(playbook, groups, roles, [...without, ...outside]);
    });
    return jointReach(reaches);
  }
  if (body?.kind === 'script') {
    // It has the whole inventory, and may be what makes the machines.
    const hosts = namesOf(topology.nodes);
    return { hosts, remote: [], indirect: hosts };
  }
  const nodes = topology.nodes.filter(({ maintenance }) => !maintenance);
  const hosts = body?.kind === 'built-in' ? namesOf(nodes) : [];
  return { hosts, remote: hosts, indirect: [] };
}

/** Reads hosts' markers over SSH, and refuses those that are another topology's. */
export class HostGuard {
  /** Whether a host carries the topology's marker, so that there may be a cluster already. */
  sawMarker = false;
  readonly #session: Session;
  readonly #cleared = new Set<string>();

  constructor(session: Session) {
    this.#session = session;
  }

  /**
   * Checks hosts before a run. One that does not answer is not refused yet, since a step of the run
   * may create it. The `members` of the topology's cluster are not asked for the sake of a built-in
   * playbook, which reads their markers itself before it changes anything.
   */
  async screen(
    work: readonly { readonly step: Step; readonly body: Body | undefined }[],
    members: readonly string[] = [],
  ): Promise<void> {
    const asked = new Set<string>();
    for (const { step, body } of work) {
      const reach = this.#reachOf(body);
      const exempt = body?.kind === 'built-in' ? members : [];
      const remote = reach.remote.filter((host) => !exempt.includes(host));
      await this.#ask(step, body, { ...reach, remote }, asked);
    }
  }

  /** Checks every node, even one in maintenance. Returns those whose marker cannot be read. */
  async screenAll(step: Step): Promise<string[]> {
    const hosts = namesOf(this.#session.target.topology.nodes);
    const reach = { hosts, remote: hosts, indirect: [] };
    const unread = await this.#ask(step, undefined, reach, new Set());
    return unread.map(({ host }) => host);
  }

  /**
   * Checks hosts before a step. The built-in playbooks are left to check their own hosts, since
   * they know which ones need not answer.
   */
  async require(step: Step, body: Body): Promise<void> {
    if (body.kind !== 'own' && body.kind !== 'script') return;
    const { target, nodes } = this.#session;
    const reach = this.#reachOf(body);
    const unread = await this.#ask(step, body, reach, new Set());
    // A retiring host may be dead, and a role may be what makes the machine that it then waits for.
    const mayBeSilent = [...namesOf(retiringNodes(target.topology)), ...reach.indirect];
    const needed = unread.filter(
      ({ host, output }) => output !== '' || !mayBeSilent.includes(host),
    );
    const silent = needed.find(({ host, output }) => output !== '' || !nodes.mayBeSilent(host));
    if (!silent) {
      for (const { host, error } of needed) {
        nodes.leaveSilent(host);
        this.#session.notice(
          `${host} does not answer, so the run goes on without it. ${error.trim()}`,
        );
      }
      return;
    }
    const message = `Whose host this is cannot be read, so it is not changed. ${silent.error || silent.output}`;
    throw new StepError({
      step: step.name,
      task: 'Read the marker',
      host: silent.host,
      message: message.trim(),
    });
  }

  #reachOf(body: Body | undefined): Reach {
    const { target, options, nodes } = this.#session;
    return reachOfBody(target, body, options.env, nodes.untouched);
  }

  /** Returns the answers of the hosts whose marker could not be read. */
  async #ask(
    step: Step,
    body: Body | undefined,
    reach: Reach,
    asked: Set<string>,
  ): Promise<MarkerAnswer[]> {
    const session = this.#session;
    const { remote, indirect, user } = reach;
    const hosts = [...remote, ...indirect].filter((host) => {
      const key = keyOf(session, step, host);
      return !this.#cleared.has(key) && !asked.has(key);
    });
    if (hosts.length === 0) return [];
    for (const host of hosts) asked.add(keyOf(session, step, host));
    const { published, failure } = await session.play(step, builtInPlaybook('read-markers'), {
      quiet: true,
      vars: { ...markerVariables(hosts), cadastre_user: user },
      configuredLike: firstProgramOf(body, session.target.root),
    });
    if (failure) throw new StepError({ step: step.name, ...failure });
    return markerAnswers(published, hosts).flatMap((answer) => {
      if (!answer.read) return [answer];
      refuseForeignHost(session.target.topology, answer);
      this.sawMarker ||= answer.output.includes(MARKER_PREFIX);
      this.#cleared.add(keyOf(session, step, answer.host));
      return [];
    });
  }
}

/**
 * A node that OpenTofu has given another address is another machine. So may be one that is reached
 * with a step's `env`, which can hold settings of SSH.
 */
function keyOf({ site }: Session, { env = {} }: Step, host: string): string {
  const address = site.topology.nodes.find(({ name }) => name === host)?.ansible_host;
  return JSON.stringify([host, address, env]);
}

/** The playbook or script with whose ansible.cfg the hosts are reached. */
function firstProgramOf(body: Body | undefined, root: string): string | undefined {
  if (body?.kind === 'script') return resolve(root, body.script);
  return body?.kind === 'own' ? body.playbooks[0] : undefined;
}

/** What the playbook `read-markers` needs. `doctor` runs it with no `cadastre` variable. */
export function markerVariables(hosts: readonly string[]): Variables {
  return {
    cadastre_hosts: hosts,
    cadastre_marker_path: MARKER_PATH,
    cadastre_marker_prefix: MARKER_PREFIX,
  };
}

/** What the playbook `read-markers` published, as one answer for each host. */
export function markerAnswers(
  published: PlaybookResult['published'],
  hosts: readonly string[],
): MarkerAnswer[] {
  const answers = new Map(
    Answers.parse(published.markers ?? []).map((answer) => [answer.host, answer]),
  );
  return hosts.map(
    (host) => answers.get(host) ?? { host, read: false, output: '', error: 'It gave no answer.' },
  );
}

export function refuseForeignHost(
  { name, target_kind }: Topology,
  { host, output }: MarkerAnswer,
): void {
  const text = new RegExp(`${MARKER_PREFIX}(.*)`, 's').exec(output)?.[1];
  if (text === undefined) return;
  const marker = Marker.safeParse(parseJson(text)).data;
  if (marker?.name === name && marker.target_kind === target_kind) return;
  const says = marker
    ? `is marked as ${quote(marker.name)}, target kind ${quote(marker.target_kind)}`
    : 'has an unreadable marker';
  throw new CadastreError(
    `The host ${host} is not ${name}'s (${target_kind}): it ${says}.`,
    `Check its address. If it has really changed hands, take its old topology down, which removes ${MARKER_PATH}.`,
  );
}
