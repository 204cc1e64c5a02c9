// `/cadastre generate`. The pull request is read through the API, as data.
import { CadastreError } from '../../base/errors.ts';
import type { FileEdit } from '../../base/files/tree.ts';
import { type Finding, fixFirst, isError } from '../../base/findings/finding.ts';
import { markdownText } from '../../base/markdown/escape.ts';
import { count, listOf, quote, suggest } from '../../base/text.ts';
import { addCommit, Overtaken } from '../../drift/proposals/branches.ts';
import type { Site } from '../../drift/proposals/state.ts';
import { checkIdentity, mismatchFinding, repairs } from '../../model/repository/identity.ts';
import { lossFindings, requireOutputs } from '../../model/repository/regenerate.ts';
import { openRepository, type Repository } from '../../model/repository/repository.ts';
import { sameSources } from '../../model/repository/shared-files.ts';
import type { TopologyFile } from '../../model/repository/topology-file.ts';
import { WORKFLOW_LOGIN } from '../../systems/github/api.ts';
import type { Head } from '../../systems/github/dispatch.ts';
import type { CommentRequest } from '../../systems/github/invocation.ts';
import { mergeBaseOf, treeOf } from '../../systems/github/objects.ts';
import { remoteTree } from '../../systems/github/tree.ts';
import type { RepositoryCommand } from './command.ts';

const UP_TO_DATE =
  'The generated files of this branch are up to date. ' +
  'If the review says otherwise, bring the branch up to date with its base, and ask again.';
const NO_REVIEW =
  "**This commit is not reviewed yet,** since a push with a workflow's own token starts no workflow. " +
  'Select "Approve workflows to run" if GitHub offers it, or close and reopen this pull request.';

export const generate: RepositoryCommand = {
  flags: [],
  usage: ['`/cadastre generate [TOPOLOGY]` commits the generated files to this pull request.'],
  async perform(request, site) {
    const { head, forkPoint } = await requireOwnBranch(site, request);
    const before = await repositoryOn(site, forkPoint);
    const repository = await repositoryOn(site, head.sha, before);
    refuseOn(repository.findings.filter(isError));

    const edits: FileEdit[] = [];
    const names: string[] = [];
    for (const entry of chosenEntries(repository, request.topology)) {
      const own = await editsFor(repository, before, entry);
      edits.push(...own);
      if (own.length > 0) names.push(entry.name);
    }
    if (edits.length === 0) return UP_TO_DATE;

    const message = `Generate the files of ${listOf(names, 'and', 3)}\n`;
    const commit = await addCommit(
      site,
      { branch: head.ref, onto: head.sha },
      edits,
      message,
    ).catch((error: unknown) => {
      throw error instanceof Overtaken ? new CadastreError(error.message, 'Ask again.') : error;
    });
    const done = `I have committed ${count(edits.length, 'generated file')} of ${markdownText(listOf(names))}, as ${commit}.`;
    return site.login === WORKFLOW_LOGIN ? `${done}\n\n${NO_REVIEW}` : done;
  },
};

async function requireOwnBranch(
  site: Site,
  { issue, onPull, defaultBranch }: CommentRequest,
): Promise<{ head: Head; forkPoint: string }> {
  const query = { ...site.repository, pull_number: issue };
  const pull = onPull ? (await site.github.rest.pulls.get(query)).data : undefined;
  if (pull?.state !== 'open') {
    throw new CadastreError('Only an open pull request takes a commit.', 'Ask on one.');
  }
  const { head, base } = pull;
  const byHand = 'Run "cadastre generate" in a checkout, and push the result.';
  // A fork that has been deleted has no repository.
  if (head.repo?.id !== base.repo.id) throw new CadastreError('I never commit to a fork.', byHand);
  if (head.ref === defaultBranch) {
    throw new CadastreError('I never commit to the default branch.', byHand);
  }
  return { head, forkPoint: (await mergeBaseOf(site, base.sha, head.sha)) ?? base.sha };
}

async function repositoryOn(site: Site, commit: string, known?: Repository): Promise<Repository> {
  return openRepository(remoteTree(site, await treeOf(site, commit), site.folder), known);
}

function chosenEntries({ topologies }: Repository, name: string | undefined): TopologyFile[] {
  if (name === undefined) return [...topologies.values()];
  const entry = topologies.get(name);
  if (entry) return [entry];
  throw new CadastreError(
    `This branch has no topology ${quote(name)}.`,
    suggest(name, [...topologies.keys()]),
  );
}

/** It refuses unless these edits are all that the topology needs. */
async function editsFor(
  repository: Repository,
  before: Repository,
  entry: TopologyFile,
): Promise<readonly FileEdit[]> {
  const { name, topology } = entry;
  if (!topology) {
    // As in the review, an old mistake in another topology holds nothing up.
    const former = before.topologies.get(name);
    const isOld = former && !former.topology && sameSources(former, entry);
    if (!isOld) refuseOn(entry.findings.filter(isError));
    return [];
  }
  const identity = await checkIdentity(repository, await requireOutputs(repository, topology));
  const foreign = identity.mismatches.filter(({ kind }) => kind === 'foreign');
  refuseOn([
    ...foreign.map((mismatch) => mismatchFinding(mismatch, name)),
    ...(await lossFindings(repository, name, identity, async () => before)),
  ]);
  const { edits } = repairs(identity);
  for (const { path } of edits) await refuseLink(repository, path);
  return edits;
}

/** A commit would replace the link, and not the file that it leads to. */
async function refuseLink({ files }: Repository, path: string): Promise<void> {
  if ((await files.resolve(path)).path === path) return;
  throw new CadastreError(
    `${quote(path)} is behind a symbolic link, so nothing was committed.`,
    'Run "cadastre generate" in a checkout, and push the result.',
  );
}

function refuseOn(findings: readonly Finding[]): void {
  if (findings.length === 0) return;
  throw new CadastreError(
    'More than the generated files is wrong, so nothing was committed.',
    fixFirst(findings),
  );
}
