import { CadastreError } from '../../base/errors.ts';
import { formatFinding } from '../../base/findings/finding.ts';
import { markdownCode, markdownText } from '../../base/markdown/escape.ts';
import { count, listOf, quote } from '../../base/text.ts';
import { checkIdentity, mismatchFinding } from '../../model/repository/identity.ts';
import { requireOutputs } from '../../model/repository/regenerate.ts';
import type { Repository } from '../../model/repository/repository.ts';
import type { ValidTopologyFile } from '../../model/repository/select.ts';
import { sourceFiles } from '../../model/repository/shared-files.ts';
import { foldChanges } from '../../review/fold.ts';
import type { InstallChanges } from './install-changes.ts';

const MOST_LISTED = 50;

/** What a prod install is judged by. */
export interface ProdRequest {
  readonly entry: ValidTopologyFile;
  /** The name that the person typed again. */
  readonly confirm: string | undefined;
  readonly commit: string;
  /** The branch that the workflow was started from, where the event says. */
  readonly branch: string | undefined;
  /** As it is now, and not as it was when the job was queued. */
  readonly defaultBranch: { readonly name: string; readonly commit: string };
  /** The tracked files that differ from the commit. */
  readonly edited: readonly string[];
  readonly tracked: boolean;
}

/**
 * Prod takes only a real topology, by its name typed again, exactly as the default branch's head
 * has it.
 */
export function admitToProd({
  entry,
  confirm,
  commit,
  branch,
  defaultBranch,
  edited,
  tracked,
}: ProdRequest): void {
  const { name, file } = entry;
  const again = `Start the workflow again from ${defaultBranch.name}.`;
  if (entry.example) {
    throw new CadastreError(
      `${file} is an example, which is never installed to prod.`,
      'Commit it without ".example".',
    );
  }
  requireTypedName(name, confirm, `Type ${name} again in the input confirm.`);
  if (branch !== undefined && branch !== defaultBranch.name) {
    throw new CadastreError(
      `${name} is a prod target, and ${quote(branch)} is not the default branch.`,
      again,
    );
  }
  if (commit !== defaultBranch.commit) {
    const head = `the head of ${defaultBranch.name}, ${defaultBranch.commit.slice(0, 7)}`;
    throw new CadastreError(
      `${name} is a prod target, and ${commit.slice(0, 7)} is not ${head}.`,
      again,
    );
  }
  if (!tracked || edited.length > 0) {
    const files = listOf(tracked ? edited : sourceFiles(entry));
    throw new CadastreError(
      `The checkout differs from its commit in ${files}.`,
      'Let no earlier step write there.',
    );
  }
}

/** `remedy` says where the name goes. */
export function requireTypedName(name: string, confirm: string | undefined, remedy: string): void {
  if (confirm === name) return;
  const problem =
    confirm === undefined ? `${name} is a prod target.` : `${quote(confirm)} is not ${name}.`;
  throw new CadastreError(problem, remedy);
}

export async function requireIdentical(
  repository: Repository,
  { name, topology }: ValidTopologyFile,
): Promise<void> {
  const { mismatches } = await checkIdentity(
    repository,
    await requireOutputs(repository, topology),
  );
  if (mismatches.length === 0) return;
  const lines = mismatches
    .slice(0, MOST_LISTED)
    .map((mismatch) => formatFinding(mismatchFinding(mismatch, name)));
  throw new CadastreError(
    `The generated files of ${name} are not byte-identical.`,
    `Fix these first:\n${lines.join('\n')}`,
  );
}

/**
 * A skipped retirement is refused even where destruction is allowed: the node would stay in the
 * cluster, undeclared.
 */
export function admitChanges(
  { unretired, changes }: InstallChanges,
  allowDestructive: boolean,
): void {
  if (unretired.length > 0) {
    throw new CadastreError(
      `The retirement of ${listOf(unretired)} never ran: "retire: true" was merged, then deleted before any install.`,
      'Put the entry back with "retire: true", install, and only then delete it.',
    );
  }
  const destructive = changes.filter(({ risk }) => risk === 'destructive');
  if (destructive.length === 0 || allowDestructive) return;
  throw new CadastreError(
    `This install makes ${count(destructive.length, 'destructive change')}. ${destructive[0]?.message}`,
    'If it is intended, start the workflow again with allow-destructive.',
  );
}

export function installChangesMarkdown(
  name: string,
  { commit, begun, attempted, changes }: InstallChanges,
): string {
  if (!commit && !begun && changes.length === 0) {
    return `No run has converged ${markdownCode(name)} before, so there is no change to review.\n`;
  }
  const folded = foldChanges(changes);
  const lines = folded
    .slice(0, MOST_LISTED)
    .map(({ risk, message }) => `- **${risk}:** ${markdownText(message)}`);
  const rest =
    folded.length > MOST_LISTED
      ? [`- and ${count(folded.length - MOST_LISTED, 'more change')}`]
      : [];
  const partly = `partly installed${begun ? ` at ${begun}` : ''}`;
  const subject = `${markdownCode(name)} was ${commit ? `last converged at ${commit}` : partly}`;
  if (lines.length === 0)
    return `${subject}, and its topology and its steps' inputs are the same.\n`;
  const since =
    attempted && commit ? 'Since that run, and the unfinished ones after it' : 'Since then';
  return `${subject}. ${since}:\n\n${[...lines, ...rest].join('\n')}\n`;
}
