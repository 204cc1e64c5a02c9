import { untilWritten, writeIfUnchanged } from '../../core/base/files/unchanged.ts';
import { Git } from '../../core/base/git/git.ts';
import { listOf, printable } from '../../core/base/text.ts';
import { ACTION_COPY } from '../../core/model/inputs/action-copy.ts';
import { openCheckout } from '../../core/model/repository/select.ts';
import { fromTop, gitLayoutOf } from '../../core/setup/scaffold/git-layout.ts';
import type { Answers } from '../../core/setup/scaffold/new-topology.ts';
import { isTaken, planScaffold, type Scaffold } from '../../core/setup/scaffold/scaffold.ts';
import { workflowNames } from '../../core/setup/scaffold/workflows.ts';
import { requireConfigured } from '../checkout.ts';
import { findingLines, paletteOf, sectionLines } from '../format.ts';
import { interview, withDefaults } from '../interview.ts';
import { askChoice } from '../prompt.ts';
import type { ExitCode, Shell } from '../shell.ts';
import { fitted } from '../wrap.ts';

interface InitFlags extends Partial<Answers> {
  readonly workflows?: readonly string[];
  readonly action?: string;
  readonly yes?: boolean;
  readonly json?: boolean;
}

export async function init(
  shell: Shell,
  name: string | undefined,
  options: InitFlags,
): Promise<ExitCode> {
  const { workflows: asked, action, yes, json, ...answers } = options;
  const checkout = await openCheckout(shell.cwd);
  const asks = shell.interactive && !yes;
  const describes = Object.keys(answers).length > 0;
  const isFirst = checkout.topologyFiles.every(({ example }) => example);
  const isNew = name === undefined ? isFirst || describes : !isTaken(checkout, name);
  // cadastre.yaml says where a topology goes, and what it may hold.
  if (isNew) requireConfigured(checkout);
  const given = { ...answers, name };
  const described = asks && isNew ? await interview(shell, checkout, given) : withDefaults(given);
  const topology = isNew || name !== undefined ? described : undefined;

  const workflows = await chooseWorkflows(shell, asked, asks);
  const layout = await gitLayoutOf(new Git(shell.cwd, shell.env));
  // The files are read again, because the questions may have taken minutes.
  const scaffold = await untilWritten(async () => {
    const request = { topology, workflows, action, layout };
    const planned = await planScaffold(await openCheckout(shell.cwd), request);
    return (await writeIfUnchanged(shell.cwd, planned.replaced, planned.edits))
      ? planned
      : undefined;
  });

  const { edits, kept, unapplied, notes, findings } = scaffold;
  if (unapplied && describes) {
    shell.note(
      printable(
        `${unapplied} exists, so what you described is not applied. Edit it, or give another name.`,
      ),
    );
  }
  if (json) {
    const written = edits.filter(({ content }) => content).map(({ path }) => path);
    const removed = edits.filter(({ content }) => !content).map(({ path }) => path);
    shell.printJson({ written, removed, kept, notes, findings });
  } else {
    const lines = reportLines(shell, scaffold, fromTop(layout, ACTION_COPY));
    shell.print(fitted(lines.join('\n'), shell.columns));
  }
  return 0;
}

async function chooseWorkflows(
  shell: Shell,
  given: readonly string[] | undefined,
  asks: boolean,
): Promise<string[]> {
  const words = given ?? [asks ? await askForWorkflows(shell) : 'all'];
  return [...new Set(words.flatMap((word) => (word === 'all' ? workflowNames() : word)))].filter(
    (word) => word !== 'none',
  );
}

function askForWorkflows(shell: Shell): Promise<string> {
  const others = listOf(workflowNames().filter((name) => name !== 'review'));
  return askChoice(shell, 'Which GitHub workflows?', '--workflows', [
    { value: 'review', label: 'The review of pull requests' },
    { value: 'all', label: 'All', hint: `also ${others}` },
    { value: 'none', label: 'None' },
  ]);
}

/** The copy of the Action has hundreds of files, and gets one line. */
function reportLines(shell: Shell, scaffold: Scaffold, copy: string): string[] {
  const { edits, kept, notes, findings } = scaffold;
  const palette = paletteOf(shell);
  const copied = edits.filter(({ path }) => path.startsWith(`${copy}/`));
  const own = edits.filter((edit) => !copied.includes(edit));
  const copyVerb = copied.some(({ content }) => content) ? 'wrote' : 'removed';
  const next = [
    '"cadastre generate" writes the inventory. Commit it with these files.',
    '"cadastre doctor" checks the tools and the machines; "cadastre" guides you on.',
  ];
  return [
    ...own.map(({ path }) => printable(`wrote ${path}`)),
    ...(copied.length > 0 ? [printable(`${copyVerb} ${copy}, the copy of the Action`)] : []),
    ...kept.map((path) => printable(`kept  ${path}`)),
    ...findingLines(findings, palette),
    ...sectionLines('Next:', edits.length > 0 ? [...notes, ...next] : notes, palette),
    ...(edits.length + notes.length === 0 ? ['Nothing is missing.'] : []),
  ];
}
