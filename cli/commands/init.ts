import { applyEdits } from '../../core/files/write.ts';
import { Git } from '../../core/git/git.ts';
import { openCheckout } from '../../core/repository/select.ts';
import { defaultBranch } from '../../core/scaffold/default-branch.ts';
import type { Answers } from '../../core/scaffold/new-topology.ts';
import { planScaffold, type Scaffold } from '../../core/scaffold/scaffold.ts';
import { UNSET_ACTION, WORKFLOW_FOLDER, workflowNames } from '../../core/scaffold/workflows.ts';
import { listOf, printable } from '../../core/text.ts';
import { findingLines, paletteOf, sectionLines } from '../format.ts';
import { interview, withDefaults } from '../interview.ts';
import { askChoice } from '../prompt.ts';
import type { ExitCode, Shell } from '../shell.ts';

interface Options extends Partial<Answers> {
  readonly workflows?: readonly string[];
  readonly action?: string;
  readonly yes?: boolean;
  readonly json?: boolean;
}

export async function init(shell: Shell, name: string | undefined, options: Options): Promise<ExitCode> {
  const { workflows: asked, action, yes, json, ...answers } = options;
  const checkout = await openCheckout(shell.cwd);
  const asks = shell.interactive && !yes;
  const hasTopology = checkout.topologyFiles.some(({ example }) => !example);
  const wantsTopology = !hasTopology || name !== undefined || Object.keys(answers).length > 0;
  const given = { ...answers, name };
  const describe = (): ReturnType<typeof interview> =>
    asks ? interview(shell, given) : Promise.resolve(withDefaults(given));

  const topology = wantsTopology ? await describe() : undefined;
  const chosen = asked ?? [asks ? await askForWorkflows(shell) : 'all'];
  const workflows = chosen
    .flatMap((word) => (word === 'all' ? workflowNames() : word))
    .filter((word) => word !== 'none');
  const branch = await defaultBranch(new Git(shell.cwd, shell.env));
  const scaffold = await planScaffold(checkout, { topology, workflows: [...new Set(workflows)], action, branch });
  applyEdits(checkout.root, scaffold.edits);

  const { edits, kept, unapplied, findings } = scaffold;
  if (unapplied && (asks || Object.keys(answers).length > 0)) {
    shell.note(printable(`${unapplied} exists, so what you described is not applied. Edit it, or give another name.`));
  }
  if (json) shell.printJson({ written: edits.map(({ path }) => path), kept, findings });
  else shell.print(reportLines(shell, scaffold).join('\n'));
  return 0;
}

function askForWorkflows(shell: Shell): Promise<string> {
  const others = listOf(workflowNames().filter((name) => name !== 'review'));
  return askChoice(shell, 'Which GitHub workflows?', '--workflows', [
    { value: 'review', label: 'The review of pull requests' },
    { value: 'all', label: 'All', hint: `also ${others}` },
    { value: 'none', label: 'None' },
  ]);
}

function reportLines(shell: Shell, { edits, kept, findings }: Scaffold): string[] {
  const palette = paletteOf(shell);
  const unset = edits.some(({ content }) => Buffer.from(content ?? []).includes(UNSET_ACTION));
  const next = [
    ...(unset ? [`In ${WORKFLOW_FOLDER}, replace OWNER/cadastre@000… with a release of the Action.`] : []),
    '"cadastre generate" writes the inventory. Commit it with these files.',
    '"cadastre doctor" checks the tools and the machines; "cadastre" guides you on.',
  ];
  return [
    ...edits.map(({ path }) => printable(`wrote ${path}`)),
    ...kept.map((path) => printable(`kept  ${path}`)),
    ...findingLines(findings, palette),
    ...(edits.length > 0 ? sectionLines('Next:', next, palette) : ['Nothing is missing.']),
  ];
}
