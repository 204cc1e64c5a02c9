import { CadastreError } from '../../core/base/errors.ts';
import { quote, suggest } from '../../core/base/text.ts';
import { readBase } from '../../core/drift/proposals/state.ts';
import { namesOf } from '../../core/model/topology/nodes.ts';
import { type Row, readOverview } from '../dashboard/overview.ts';
import { overviewText } from '../dashboard/wording.ts';
import type { CommentCommand } from './command.ts';

export const status: CommentCommand = {
  flags: [],
  usage: ['`/cadastre status [TOPOLOGY]` says how each cluster stands.'],
  async perform({ served, topology }, site, { passes }) {
    const outcomes = await passes.request(served);
    const overview = await readOverview(site, await readBase(site), outcomes);
    return overviewText({ ...overview, rows: chosenRows(overview.rows, topology) });
  },
};

/** A topology whose cluster is not watched still has its installs and proofs. */
function chosenRows(rows: readonly Row[], topology: string | undefined): readonly Row[] {
  if (topology === undefined) return rows;
  const row = rows.find(({ name }) => name === topology);
  if (row) return [row];
  throw new CadastreError(
    `There is no topology ${quote(topology)}.`,
    suggest(topology, namesOf(rows)),
  );
}
