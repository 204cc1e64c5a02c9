import { CadastreError } from '../../core/base/errors.ts';
import { markdownText } from '../../core/base/markdown/escape.ts';
import { listOf } from '../../core/base/text.ts';
import { minuteOf, verdictsOf } from '../../core/converge/pulls/notice.ts';
import { type CommentCommand, chosenTopologies } from './command.ts';

export const impact: CommentCommand = {
  flags: [],
  usage: ['`/cadastre impact` says what this pull request would do to the running workloads.'],
  async perform(request, _site, { impacts }) {
    const { served, issue, askedAt, defaultBranch } = request;
    const names = chosenTopologies(request);
    const outcomes = await impacts.request(served, { pull: issue, askedAt });
    if (!outcomes) throw new CadastreError('I could not look.', 'The log says why.');
    const outcome = outcomes.find(({ pull }) => pull.number === issue);
    if (outcome?.pull.baseBranch !== defaultBranch) {
      throw new CadastreError(
        `Only an open pull request into ${defaultBranch} has an impact.`,
        'Ask on one.',
      );
    }
    if ('error' in outcome) throw outcome.error;

    const found = outcome.impacts.filter(({ topology }) => names.includes(topology));
    if (found.length === 0) {
      return `This pull request does not change ${markdownText(listOf(names, 'or'))}.`;
    }
    const look = `I looked at ${minuteOf(new Date())}, for commit ${outcome.pull.head}.`;
    const isSame = outcome.published?.comment === 'unchanged';
    const pointer = isSame ? 'My comment above still holds.' : 'My comment above has the details.';
    return `${look} **${markdownText(verdictsOf(found))}.** ${pointer}`;
  },
};
