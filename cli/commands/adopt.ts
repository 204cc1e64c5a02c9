import { relative, resolve } from 'node:path';
import { type Adoption, adopt as adoptInventory } from '../../core/adopt/adopt.ts';
import type { Omission } from '../../core/adopt/omissions.ts';
import type { RoleSources } from '../../core/adopt/roles.ts';
import { CONFIG_FILE } from '../../core/config/config.ts';
import { CadastreError } from '../../core/errors.ts';
import { applyEdits } from '../../core/files/write.ts';
import { isError } from '../../core/findings/finding.ts';
import { openCheckout } from '../../core/repository/select.ts';
import { count, listOf, printable } from '../../core/text.ts';
import { namesOf } from '../../core/topology/nodes.ts';
import { ROLES } from '../../core/topology/topology.ts';
import { findingLines, paletteOf, sectionLines } from '../format.ts';
import { interruptible } from '../interrupt.ts';
import { mayReplace } from '../prompt.ts';
import type { ExitCode, Shell } from '../shell.ts';

interface Options extends Partial<RoleSources> {
  readonly output?: string;
  readonly yes?: boolean;
  readonly json?: boolean;
}

const STRANGERS =
  'If one is a node, name it and the other workers with --worker. Keep the rest in an inventory of their own, for a second -i.';
const LOCALHOST =
  'The generated inventory also holds localhost. A play on "all" that is for nodes alone wants "cloud".';

export async function adopt(shell: Shell, sources: readonly string[], options: Options): Promise<ExitCode> {
  const { output = '-', yes, json, ...roles } = options;
  const checkout = await openCheckout(shell.cwd);
  if (checkout.configReading.findings.some(isError)) {
    throw new CadastreError(`${CONFIG_FILE} has errors, so its groups are not known.`, 'Run "cadastre validate".');
  }
  const file = output === '-' ? undefined : relative(shell.cwd, resolve(shell.cwd, output)) || '.';
  if (file) requireOwnPlace(shell, file, sources);
  if (file && !(await mayReplace(shell, file, yes, 'Name another file, or pass --yes to replace it.'))) return 1;

  const request = { sources, roles, file: file ?? 'adopted.yaml', inRepository: file?.startsWith('../') === false };
  const adoption = await interruptible(shell, (signal) =>
    adoptInventory(checkout, request, { cwd: shell.cwd, env: shell.env, signal }),
  );
  const { text, topology, edits, ...report } = adoption;
  const written = file ? [...edits, { path: file, content: Buffer.from(text) }] : [];
  applyEdits(checkout.root, written, { flush: true });

  if (json) {
    const files = { file: file ?? null, written: written.map(({ path }) => path) };
    shell.printJson({ name: topology.name, ...files, nodes: namesOf(topology.nodes), ...report, text });
  } else if (file) {
    const next = await nextStep(shell, topology.name);
    shell.print([printable(`Wrote ${file}.`), ...reportLines(shell, adoption), next].join('\n'));
  } else {
    shell.print(text.trimEnd());
    shell.note(reportLines(shell, adoption).join('\n'));
  }
  return adoption.differences.length > 0 ? 1 : 0;
}

function requireOwnPlace({ cwd }: Shell, file: string, sources: readonly string[]): void {
  if (![CONFIG_FILE, ...sources].some((other) => resolve(cwd, other) === resolve(cwd, file))) return;
  throw new CadastreError(`${file} is read by this command.`, 'Give -o a new file, such as topologies/prod.yaml.');
}

async function nextStep({ cwd }: Shell, name: string): Promise<string> {
  const { topologies, config } = await openCheckout(cwd);
  if (topologies.has(name)) return 'Next: "cadastre generate", then "cadastre init" for the workflows.';
  return `Commands find it by its path alone, until it is where ${listOf(config.topologies, 'or')} matches.`;
}

function reportLines(shell: Shell, adoption: Adoption): string[] {
  const { topology, roles, groups, differences, omitted, notes, findings } = adoption;
  const palette = paletteOf(shell);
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
