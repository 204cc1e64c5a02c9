import { type Groups, matchHosts } from '../../model/generate/host-pattern.ts';
import { isTemplated } from '../../model/inputs/mentions.ts';
import { outlineOf } from './plays.ts';

export interface Reach {
  /** The nodes that a playbook may touch. */
  readonly hosts: readonly string[];
  /** Those among them that it may connect to. */
  readonly remote: readonly string[];
  /** Those that need not answer: only an included file delegates to them, or they are left out. */
  readonly indirect: readonly string[];
  /** The `remote_user` of the first play that connects. */
  readonly user?: string;
}

/**
 * The nodes that a playbook may touch, from its text: asking Ansible would cost a start, and fails
 * on a pattern that needs an earlier step's output. Whatever cannot be worked out counts as every
 * node. No play runs on the nodes in `without`, but Ansible still lets a task delegate to them.
 */
export function reachOf(
  playbook: string,
  groups: Groups,
  roleFolders: readonly string[],
  without: readonly string[] = [],
): Reach {
  const isKept = (host: string): boolean => !without.includes(host);
  const outline = outlineOf(playbook, roleFolders);
  const plays = outline.plays.map((play) => ({
    ...play,
    hosts: matchHosts(play.pattern, groups).filter(isKept),
  }));
  const connecting = plays.filter(({ local, hosts }) => !local && hosts.length > 0);
  const remote = new Set([
    ...connecting.flatMap(({ hosts }) => hosts),
    ...matchDelegates(outline.delegates, groups).filter(isKept),
  ]);
  const indirect = matchDelegates(
    [...outline.delegates, ...outline.includedDelegates],
    groups,
  ).filter((host) => !remote.has(host));
  const hosts = new Set([...plays.flatMap((play) => play.hosts), ...remote, ...indirect]);
  return { hosts: [...hosts], remote: [...remote], indirect, user: connecting[0]?.user };
}

/** What several playbooks may touch between them. */
export function jointReach(reaches: readonly Reach[]): Reach {
  const joined = (key: 'hosts' | 'remote' | 'indirect'): string[] => [
    ...new Set(reaches.flatMap((reach) => reach[key])),
  ];
  const remote = joined('remote');
  return {
    hosts: joined('hosts'),
    remote,
    indirect: joined('indirect').filter((host) => !remote.includes(host)),
    user: reaches.find((reach) => reach.remote.length > 0)?.user,
  };
}

/** `delegate_to` takes one host's name, and no pattern. */
function matchDelegates(names: readonly string[], groups: Groups): string[] {
  const anyNode = names.some(isTemplated);
  return (groups.get('all') ?? []).filter((host) => anyNode || names.includes(host));
}
