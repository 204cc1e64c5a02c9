import { CadastreError } from '../../base/errors.ts';
import { inScratch } from '../../base/files/scratch.ts';
import { count, listOf } from '../../base/text.ts';
import { makerOf, makesMachines } from '../../converge/body.ts';
import {
  type MarkerAnswer,
  markerAnswers,
  markerVariables,
  reachOfBody,
  refuseForeignHost,
} from '../../converge/host-guard.ts';
import type { Target } from '../../converge/target.ts';
import { namesOf } from '../../model/topology/nodes.ts';
import { builtInPlaybook, runPlaybook } from '../../systems/ansible/playbook.ts';
import { type Check, fine, skipped, trouble } from './check.ts';
import type { Surroundings } from './tools.ts';

const NAME = 'nodes';
const MOST_TRIED = 50;

/** What SSH says, and what to do about it. The first that fits counts. */
const CAUSES: readonly (readonly [RegExp, problem: string, fix: string])[] = [
  [
    /IDENTIFICATION HAS CHANGED/,
    'the host key has changed',
    'If the machine was rebuilt, forget the old key with "ssh-keygen -R ADDRESS".',
  ],
  [
    /Host key verification failed/,
    'the host key is not known',
    'Connect once with ssh, and accept the key after checking its fingerprint.',
  ],
  [
    /Permission denied|Too many authentication failures/,
    'the login is refused',
    'Set ansible_user in the topology\'s vars, and install your key with "ssh-copy-id".',
  ],
  [/Could not resolve/, 'the name does not resolve', 'Give the node its ansible_host.'],
  [
    /refused|timed out|No route|unreachable/i,
    'nothing answers',
    'Check that the machine is on, and its ansible_host and ansible_port.',
  ],
];

/** Logs in to the nodes as `up` would, and reads whose they are. It changes nothing. */
export async function checkHosts(target: Target, surroundings: Surroundings): Promise<Check[]> {
  const { steps, root, topology } = target;
  const maker = steps.find(makesMachines);
  if (maker) {
    return [skipped(NAME, `The step ${maker.name} makes them, and gives their addresses.`)];
  }
  const needed = steps.some((step) => reachOfBody(target, makerOf(step, root)).remote.length > 0);
  const hosts = namesOf(topology.nodes).slice(0, MOST_TRIED);

  const hostsByTrouble = new Map<string, { problem: string; fix: string; hosts: string[] }>();
  const foreign: Check[] = [];
  for (const answer of await readMarkers(target, hosts, surroundings)) {
    if (answer.read) {
      foreign.push(...checkMarker(target, answer));
      continue;
    }
    const said = (answer.error || answer.output).trim().replace(/^Task failed: /, '');
    const [, problem = said, fix = 'Try ssh to it by hand, with -v.'] =
      CAUSES.find(([sign]) => sign.test(said)) ?? [];
    hostsByTrouble.set(problem, {
      problem,
      fix,
      hosts: [...(hostsByTrouble.get(problem)?.hosts ?? []), answer.host],
    });
  }
  const troubles = [...hostsByTrouble.values()].map(({ problem, fix, hosts }) =>
    trouble(NAME, needed, `On ${listOf(hosts, 'and', 6)}, ${problem.replace(/\.?$/, '.')}`, fix),
  );
  const sample =
    hosts.length < topology.nodes.length ? `, the first of ${topology.nodes.length}` : '';
  const all = [...foreign, ...troubles];
  return all.length > 0
    ? all
    : [fine(NAME, `Logged in to ${count(hosts.length, 'node')}${sample}.`)];
}

function checkMarker({ topology }: Target, answer: MarkerAnswer): Check[] {
  try {
    refuseForeignHost(topology, answer);
    return [];
  } catch (error) {
    if (!(error instanceof CadastreError)) throw error;
    return [trouble(NAME, true, error.problem, error.remedy)];
  }
}

function readMarkers(
  { root, topology, config }: Target,
  hosts: readonly string[],
  { env, signal }: Surroundings,
): Promise<MarkerAnswer[]> {
  return inScratch('doctor', async (work) => {
    const { published, failure } = await runPlaybook({
      playbook: builtInPlaybook('read-markers'),
      root,
      work,
      topology,
      config,
      signal,
      vars: markerVariables(hosts),
      env: { ANSIBLE_TIMEOUT: '10', ANSIBLE_FORKS: '25', ...env },
      onEvent: () => {},
      onOutput: () => {},
    });
    const error = failure?.message ?? 'it gave no answer';
    return markerAnswers(published, hosts).map((answer) =>
      failure ? { ...answer, read: false, error } : answer,
    );
  });
}
