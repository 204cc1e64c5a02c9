import { CadastreError } from '../../core/base/errors.ts';
import { targetOf } from '../../core/converge/target.ts';
import { type NodeRow, sideBySide } from '../../core/drift/side-by-side.ts';
import type { Checkout, ValidTopologyFile } from '../../core/model/repository/select.ts';
import { builtInBootstrap } from '../../core/model/steps/work.ts';
import { scenarioCatalogue, whyNot } from '../../core/proof/scenarios/catalogue.ts';
import type { TopologyStatus } from '../../core/setup/assist/suggestions.ts';
import { connect } from '../../core/systems/kubernetes/cluster.ts';
import { guardRead } from '../../core/systems/kubernetes/identity.ts';
import { chooseKubeconfig, requireKubeconfig } from '../../core/systems/kubernetes/kubeconfig.ts';
import { readPlan } from '../commands/preview.ts';
import { inspect } from '../drift.ts';
import { surveyGenerated } from '../generated.ts';
import { readConvergence, readRecords } from '../history.ts';
import type { Shell } from '../shell.ts';

export interface View extends TopologyStatus {
  readonly entry: ValidTopologyFile;
  /** Undefined where no cluster could be read. */
  readonly nodes?: readonly NodeRow[];
  /** Why a cluster that a kubeconfig names could not be read, or a part of it. */
  readonly unread: readonly string[];
}

type ClusterView = Pick<
  View,
  'cluster' | 'needsKubeconfig' | 'drift' | 'health' | 'nodes' | 'unread'
>;

/** Reads the files, the steps and the cluster afresh. It changes nothing. */
export async function look(
  shell: Shell,
  checkout: Checkout,
  entry: ValidTopologyFile,
  kubeconfig?: string,
): Promise<View> {
  const { topology } = entry;
  const target = targetOf(checkout, topology);
  const [plan, { results }, cluster, [convergence]] = await Promise.all([
    readPlan(shell, target, { missing: true, kubeconfig }),
    surveyGenerated(shell, checkout, [entry.file], 'if-present'),
    lookAtCluster(shell, checkout, entry, kubeconfig),
    readRecords(shell, checkout).then((records) =>
      readConvergence(shell, checkout, [entry.name], records),
    ),
  ]);
  const mismatches = results.flatMap(({ identity }) => identity.mismatches);
  return {
    entry,
    plan,
    convergence,
    staleFiles: mismatches.filter(({ kind }) => kind !== 'foreign').length,
    scenarios: scenarioCatalogue(checkout.config).flatMap((scenario) =>
      whyNot(scenario, topology) ? [] : scenario.id,
    ),
    isBuiltIn: builtInBootstrap(target.steps) !== undefined,
    ...cluster,
  };
}

async function lookAtCluster(
  shell: Shell,
  checkout: Checkout,
  entry: ValidTopologyFile,
  option: string | undefined,
): Promise<ClusterView> {
  const { topology } = entry;
  const sources = { option, cwd: shell.cwd, env: shell.env };
  if (!chooseKubeconfig(topology, sources)) {
    return {
      cluster: 'none',
      needsKubeconfig: topology.kubernetes.installer === 'external',
      drift: [],
      unread: [],
    };
  }
  try {
    const { state } = await guardRead(
      await connect(requireKubeconfig(topology, sources), { env: shell.env }),
      topology,
    );
    const { observation, items, health, unknown } = await inspect(shell, checkout, entry, option);
    return {
      cluster: state === 'own' ? 'own' : 'unmarked',
      drift: items,
      health,
      nodes: sideBySide(topology, observation).nodes,
      unread: unknown.map(({ subject, reason }) => `${subject}: ${reason}`),
    };
  } catch (error) {
    if (!(error instanceof CadastreError)) throw error;
    return { cluster: 'none', drift: [], unread: [error.message] };
  }
}
