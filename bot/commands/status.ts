import { readBase } from '../../core/drift/proposals/state.ts';
import { readOverview } from '../dashboard/overview.ts';
import { overviewText } from '../dashboard/wording.ts';
import { type CommentCommand, chosenTopologies } from './command.ts';

export const status: CommentCommand = {
  flags: [],
  usage: ['`/cadastre status [TOPOLOGY]` says how each cluster stands.'],
  async perform(request, site, { passes }) {
    const names = chosenTopologies(request);
    const outcomes = await passes.request(request.served);
    const overview = await readOverview(site, await readBase(site), outcomes);
    const rows = overview.rows.filter(({ name }) => !request.topology || names.includes(name));
    return overviewText({ ...overview, rows });
  },
};
