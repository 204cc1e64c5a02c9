import { CadastreError } from '../../core/base/errors.ts';
import { isError } from '../../core/base/findings/finding.ts';
import { type ClusterStatus, readFleet } from '../../core/drift/fleet.ts';
import { validTopology } from '../../core/runs/revision.ts';
import { connect } from '../../core/systems/kubernetes/cluster.ts';
import { requireKubeconfig } from '../../core/systems/kubernetes/kubeconfig.ts';
import { openConfigured } from '../checkout.ts';
import { historyOf, VERDICT_EXIT_CODES } from '../drift.ts';
import { fleetReport } from '../fleet-report.ts';
import { paletteOf } from '../format.ts';
import { readConvergence, readFreshness, readRecords } from '../history.ts';
import type { ExitCode, Shell } from '../shell.ts';

/** `status --all`. */
export async function fleetStatus(
  shell: Shell,
  name: string | undefined,
  { json, health = false }: { readonly json?: boolean; readonly health?: boolean },
): Promise<ExitCode> {
  if (name !== undefined) {
    throw new CadastreError('--all reads every topology.', 'Leave out the name, or --all.');
  }
  const { cwd, env } = shell;
  const checkout = await openConfigured(shell);
  // An example's addresses are nobody's cluster.
  const entries = checkout.topologyFiles.filter(({ example }) => !example);
  const findings = checkout.findings.filter(isError);
  if (entries.length + findings.length === 0) {
    throw new CadastreError(
      `There is no topology in ${checkout.root}, other than examples.`,
      'Run "cadastre init" to write one, or give -C the folder of your repository.',
    );
  }
  const records = await readRecords(shell, checkout);
  const { runs } = records;
  const names = entries.map((entry) => entry.name);
  const valid = names.flatMap((each) => validTopology(checkout, each) ?? []);
  const [statuses, convergences, proofs] = await Promise.all([
    readFleet(checkout, entries, {
      connect: async (topology) => connect(requireKubeconfig(topology, { cwd, env }), { env }),
      history: historyOf(shell, checkout),
      runs,
    }),
    readConvergence(shell, checkout, names, records),
    readFreshness(shell, checkout, valid, runs),
  ]);
  const topologies = statuses.map((status) => ({
    ...status,
    convergence: convergences.find(({ topology }) => topology === status.name),
    proof: proofs.find(({ topology }) => topology === status.name),
  }));
  const verdict = worstVerdict(statuses, findings.length > 0);
  if (json) shell.printJson({ verdict, topologies, findings });
  else shell.print(fleetReport(topologies, findings, paletteOf(shell)));
  const isIll = statuses.some((status) => 'health' in status && status.health.length > 0);
  return health && isIll ? 1 : VERDICT_EXIT_CODES[verdict];
}

/** As for one cluster, drift that was seen outweighs what could not be read. */
function worstVerdict(
  statuses: readonly ClusterStatus[],
  mayLackSome: boolean,
): ClusterStatus['verdict'] {
  const verdicts = new Set(statuses.map(({ verdict }) => verdict));
  if (verdicts.has('drift')) return 'drift';
  return mayLackSome || verdicts.has('unknown') ? 'unknown' : 'clean';
}
