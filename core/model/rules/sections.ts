import type { Problem } from '../../base/findings/finding.ts';
import { nearName, quote } from '../../base/text.ts';
import { EXTENDS, TOPOLOGY_KEYS } from '../topology/schema.ts';

export interface Sections {
  readonly known: Record<string, unknown>;
  /** The sections that `extra_keys` names. */
  readonly extras: Record<string, unknown>;
  readonly problems: readonly Problem[];
}

/** Keys that people put at the top by mistake. Ignoring one would leave a default in its place. */
const HOMES: ReadonlyMap<string, string> = new Map(
  Object.entries({
    catalog: ['terrain', 'profile'],
    network: [
      'pod_subnet',
      'service_subnet',
      'cni',
      'control_plane_endpoint',
      'control_plane_port',
      'control_plane_lb',
    ],
    storage: ['backend'],
    kubernetes: ['installer'],
    'a node': ['roles', 'disks', 'ansible_host', 'retire'],
  }).flatMap(([home, keys]) => keys.map((key): [string, string] => [key, home])),
);

/** Words that only happen to resemble a key, and so are not reported as misspellings. */
const OTHER_WORDS = ['notes', 'note', 'modes', 'models', 'users', 'date'];

/** Sorts a topology's top-level keys. Those that start with `x-` are a place for anchors. */
export function splitSections(
  data: Record<string, unknown>,
  extraKeys: readonly string[],
): Sections {
  const entries = Object.entries(data).filter(
    ([key]) => !key.startsWith('x-') || extraKeys.includes(key),
  );
  const unknown = entries.filter(
    ([key]) => !TOPOLOGY_KEYS.includes(key) && !extraKeys.includes(key),
  );
  return {
    known: Object.fromEntries(entries.filter(([key]) => TOPOLOGY_KEYS.includes(key))),
    extras: Object.fromEntries(entries.filter(([key]) => extraKeys.includes(key))),
    problems: unknown.map(([key]) => ({ ...judge(key, extraKeys), path: [key], atKey: true })),
  };
}

function judge(key: string, extraKeys: readonly string[]): Pick<Problem, 'rule' | 'message'> {
  const home = HOMES.get(key);
  if (home) {
    return {
      rule: 'unknown-key',
      message: `${quote(key)} is not a top-level key. Indent it under ${home}.`,
    };
  }
  const near = nearName(key, [...TOPOLOGY_KEYS, ...extraKeys]);
  if (near && !OTHER_WORDS.includes(key)) {
    return {
      rule: 'unknown-key',
      message: `${quote(key)} is not a known key. Did you mean ${quote(near)}?`,
    };
  }
  // Only a warning, because files with such a section worked before `extends` had a meaning.
  const remedy = nearName(key, [EXTENDS])
    ? `Did you mean ${quote(EXTENDS)}?`
    : 'To pass it on as a variable, list it under extra_keys in cadastre.yaml.';
  return { rule: 'unknown-section', message: `The section ${quote(key)} is ignored. ${remedy}` };
}
