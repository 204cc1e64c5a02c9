// Runs inside a site's network: a proof's phase of scenarios, with the site in place of the bench.
import { targetOf } from '../../../../core/converge/target.ts';
import {
  findTopology,
  openCheckout,
  requireValid,
} from '../../../../core/model/repository/select.ts';
import { play } from '../../../../core/proof/phases.ts';
import { BACKUP_RESTORE } from '../../../../core/proof/scenarios/built-in/backup-restore.ts';

const checkout = await openCheckout(process.cwd());
const { topology } = requireValid(checkout, findTopology(checkout, 'site'));
const bench = targetOf(checkout, { ...topology, target_kind: 'lima' });
const { results } = await play(bench, 'scenarios', [BACKUP_RESTORE], { env: process.env });
console.log(JSON.stringify(results));
