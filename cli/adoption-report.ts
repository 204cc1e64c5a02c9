import type { Colors } from 'picocolors/types.js';
import type { Adoption } from '../core/adopt/adopt.ts';
import type { Omission } from '../core/adopt/omissions.ts';
import { CONFIG_FILE } from '../core/config/config.ts';
import { count, listOf, printable } from '../core/text.ts';
import { ROLES } from '../core/topology/topology.ts';
import { findingLines, sectionLines } from './format.ts';

const STRANGERS =
  'If one is a node, name it and the other workers with --worker. Keep the rest in an inventory of their own, for a second -i.';
const LOCALHOST =
  'The generated inventory also holds localhost. A play on "all" that is for nodes alone wants "cloud".';

export function adoptionLines(adoption: Adoption, palette: Colors): string[] {
  const { topology, roles, groups, differences, omitted, notes, findings } = adoption;
  const origins = ROLES.filter((role) => roles[role].length > 0).map((role) => `${role}: ${listOf(roles[role])}`);
  const filled = Object.entries(groups).map(([name, own]) => `${name}: ${own.join(', ') || 'none'}`);
  const messagesOf = (wanted: Omission['kind']): string[] =>
    omitted.filter(({ kind }) => kind === wanted).map(({ message }) => message);
  const strangers = messagesOf('host');
  const left = [...strangers, ...(strangers.length > 0 ? [STRANGERS] : []), ...messagesOf('file')];
  const nodes = count(topology.nodes.length, 'node');
  return [
    ...sectionLines('Roles come from:', origins, palette),
    ...sectionLines(`${CONFIG_FILE} now fills these groups by role:`, filled, palette),
    ...sectionLines('Not carried:', left, palette),
    ...sectionLines(
      'Differs:',
      differences.map(({ message }) => message),
      palette,
    ),
    ...sectionLines('Worth checking:', [...notes, LOCALHOST], palette),
    ...findingLines(findings, palette),
    differences.length > 0
      ? palette.yellow(`Compared ${nodes} under Ansible: ${count(differences.length, 'difference')}.`)
      : palette.green(`Proved under Ansible for ${nodes}: the same groups and values as before.`),
    ...(omitted.length > 0
      ? [palette.yellow(`Left out: ${listOf(omitted.map(({ subject }) => printable(subject)))}.`)]
      : []),
  ];
}
