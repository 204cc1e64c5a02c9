// `/cadastre install`. It only starts the install workflow, whose guards then decide.
import { CadastreError } from '../../base/errors.ts';
import { markdownCode } from '../../base/markdown/escape.ts';
import { listOf, quote, suggest } from '../../base/text.ts';
import { type Base, readBase } from '../../drift/proposals/state.ts';
import type { Repository } from '../../model/repository/repository.ts';
import { requireValid } from '../../model/repository/select.ts';
import type { TopologyFile } from '../../model/repository/topology-file.ts';
import { namesOf } from '../../model/topology/nodes.ts';
import type { Remote } from '../../systems/github/api.ts';
import { commitAsOf, dispatchWorkflow } from '../../systems/github/dispatch.ts';
import type { CommentRequest } from '../../systems/github/invocation.ts';
import { requireTypedName } from '../admission/admission.ts';
import type { RepositoryCommand } from './command.ts';

export const INSTALL_WORKFLOW = 'cadastre-install.yaml';

/** Each is also an input of the workflow. */
const SWITCHES = ['dry-run', 'allow-destructive'];

export const install: RepositoryCommand = {
  flags: ['confirm', ...SWITCHES],
  usage: [
    '`/cadastre install TOPOLOGY` installs the default branch. A prod target needs `--confirm TOPOLOGY`. It also takes `--dry-run` and `--allow-destructive`.',
  ],
  async perform(request, site) {
    const { confirm, flags } = request;
    await requireMerged(site, request);
    const base = await readBase(site);
    const entry = chosenEntry(base.repository, request.topology);
    const { name, topology } = requireValid(base.repository, entry);
    if (topology.target_kind === 'prod' || confirm !== undefined) {
      requireTypedName(name, confirm, `Ask again with "--confirm ${name}".`);
    }
    await requireSeen(site, base, request.askedAt);

    const switches = SWITCHES.filter((flag) => flags.includes(flag)).map((flag) => [flag, 'true']);
    await dispatchWorkflow(site, INSTALL_WORKFLOW, base.branch, {
      topology: name,
      ...(confirm && { confirm }),
      ...Object.fromEntries(switches),
    });
    const deed = flags.includes('dry-run') ? 'a dry run' : 'an install';
    return (
      `I have asked for ${deed} of ${markdownCode(name)} at ${base.commit}. ` +
      `The workflow ${markdownCode(INSTALL_WORKFLOW)} may still refuse it, and its run then says why.`
    );
  },
};

/** On any other pull request, people would take the install for one of its change. */
async function requireMerged(
  { github, repository }: Remote,
  { onPull, issue, defaultBranch }: CommentRequest,
): Promise<void> {
  if (!onPull) return;
  const { data } = await github.rest.pulls.get({ ...repository, pull_number: issue });
  if (data.merged_at && data.base.ref === defaultBranch) return;
  throw new CadastreError(
    `This pull request is not merged into ${defaultBranch}, and only that branch is installed.`,
    'Merge it first, or ask on an issue.',
  );
}

function chosenEntry({ topologies }: Repository, name: string | undefined): TopologyFile {
  const real = [...topologies.values()].filter(({ example }) => !example);
  const entry = real.find((each) => each.name === name);
  if (entry) return entry;
  const names = namesOf(real);
  if (name === undefined) {
    const remedy = names.length > 0 ? `Add ${listOf(names, 'or')}.` : 'Merge one first.';
    throw new CadastreError('The command names no topology.', remedy);
  }
  throw new CadastreError(`There is no topology ${quote(name)} to install.`, suggest(name, names));
}

/** Consent covers what was merged when it was given. A comment may be delivered much later. */
async function requireSeen(remote: Remote, base: Base, askedAt: string): Promise<void> {
  const { branch, commit } = base;
  if ((await commitAsOf(remote, { ref: branch, sha: commit }, askedAt)) === commit) return;
  throw new CadastreError(`${branch} has moved since you asked.`, 'Read it, and ask again.');
}
