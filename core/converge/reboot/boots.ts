// What the hosts say of their own boots.
import { readFile } from 'node:fs/promises';
import * as z from 'zod/mini';
import { activeNodes, namesOf } from '../../model/topology/nodes.ts';
import { builtInPlaybook } from '../../systems/ansible/playbook.ts';
import { known, type Reading, unknown, valueIn } from '../../systems/kubernetes/observation.ts';
import { operationStep } from '../operation.ts';
import type { Session } from '../session.ts';

export interface Boot {
  /** The kernel draws a new one at each boot. */
  readonly id: string;
  readonly machineId: string;
  /** Whether a package has asked for a reboot. */
  readonly asksForReboot: boolean;
}

const Answers = z.array(z.object({ host: z.string(), output: z.string(), error: z.string() }));

const ANSWER = /cadastre-boot: boot=(\S+) machine=(\S*) asks=(yes|no)/;

/** Has a reading for each of `hosts`. It changes nothing. */
export async function readBoots(
  session: Session,
  hosts: readonly string[],
): Promise<Map<string, Reading<Boot>>> {
  if (hosts.length === 0) return new Map();
  const step = operationStep(session.target, 'reboot');
  const { published, failure } = await session.play(step, builtInPlaybook('read-boots'), {
    quiet: true,
    vars: { cadastre_hosts: hosts },
  });
  const answers = new Map(Answers.parse(published.boots ?? []).map((each) => [each.host, each]));
  const bootOf = (host: string): Reading<Boot> => {
    const { output = '', error = failure?.message } = answers.get(host) ?? {};
    const [, id, machineId = '', asks] = ANSWER.exec(output) ?? [];
    return id
      ? known({ id, machineId, asksForReboot: asks === 'yes' })
      : unknown(error?.trim() || 'It gave no answer.');
  };
  return new Map(hosts.map((host) => [host, bootOf(host)]));
}

/** Which of the hosts that the session has not left out ask for a reboot, and which did not say. */
export async function readRebootRequests(
  session: Session,
): Promise<{ asking: string[]; unknown: { subject: string; reason: string }[] }> {
  const { untouched } = session.nodes;
  const hosts = namesOf(activeNodes(session.target.topology));
  const asked = hosts.filter((host) => !untouched.includes(host));
  const boots = [...(await readBoots(session, asked))];
  return {
    asking: boots.flatMap(([host, boot]) => (valueIn(boot)?.asksForReboot ? [host] : [])),
    unknown: boots.flatMap(([host, boot]) =>
      boot.state === 'unknown' ? [{ subject: `reboot of ${host}`, reason: boot.reason }] : [],
    ),
  };
}

/** The boot of the machine that Cadastre runs on. Only Linux has one, and only Linux is a node. */
export async function ownBootId(): Promise<string | undefined> {
  const text = await readFile('/proc/sys/kernel/random/boot_id', 'utf8').catch(() => undefined);
  return text?.trim();
}
