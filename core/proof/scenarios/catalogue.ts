import { CadastreError } from '../../base/errors.ts';
import { listOf, quote, suggest } from '../../base/text.ts';
import { type Config, SCENARIO_TYPES } from '../../model/config/config.ts';
import type { Topology } from '../../model/topology/topology.ts';
import { POD_ESCAPE, POD_SECURITY } from './built-in/admission.ts';
import { ALERT_DELIVERY } from './built-in/alerts.ts';
import { API_AUDIT } from './built-in/api-audit.ts';
import { ARGOCD_HEALTHY } from './built-in/argocd.ts';
import { BACKUP_RESTORE } from './built-in/backup-restore.ts';
import { POOL_REPLICATION, STORAGE_NODE_LOSS } from './built-in/ceph.ts';
import { HUBBLE_FLOWS, POD_ENCRYPTION } from './built-in/cilium.ts';
import { POD_CONNECTIVITY } from './built-in/connectivity.ts';
import { CONTROL_NODE_LOSS } from './built-in/control-node-loss.ts';
import { DEFAULT_DENY } from './built-in/default-deny.ts';
import { ETCD_SNAPSHOT, SECRETS_ENCRYPTED } from './built-in/etcd.ts';
import { EXFILTRATION } from './built-in/exfiltration.ts';
import { EXPOSITION } from './built-in/exposition.ts';
import { GITOPS_PUSH } from './built-in/gitops-push.ts';
import { HOST_HARDENING } from './built-in/host-hardening.ts';
import { LIMITS_AUDIT } from './built-in/limits.ts';
import { LOG_SEARCH } from './built-in/logs.ts';
import { NETWORK_PARTITION, PACKET_LOSS } from './built-in/network-faults.ts';
import { OBJECT_ROUND_TRIP } from './built-in/object-store.ts';
import { LAYER_PAGES } from './built-in/pages.ts';
import { PROMETHEUS_SCRAPES } from './built-in/prometheus.ts';
import { CPU_SATURATION, MEMORY_SATURATION } from './built-in/saturation.ts';
import { SECURITY_CONTEXT } from './built-in/security-context.ts';
import { SSH_GUESSING } from './built-in/ssh-guessing.ts';
import { VOLUME_RESCHEDULING, VOLUME_ROUND_TRIP } from './built-in/volumes.ts';
import { WORKFLOW_POSTGRES } from './built-in/workflow.ts';
import { POD_KILL, WORKER_DRAIN } from './built-in/workloads.ts';
import type { Scenario, ScenarioType, StepScenario } from './scenario.ts';
import { scriptScenario } from './script.ts';

const BUILT_IN: readonly StepScenario[] = [
  VOLUME_ROUND_TRIP,
  VOLUME_RESCHEDULING,
  ETCD_SNAPSHOT,
  LIMITS_AUDIT,
  EXPOSITION,
  POD_CONNECTIVITY,
  POOL_REPLICATION,
  OBJECT_ROUND_TRIP,
  LAYER_PAGES,
  WORKFLOW_POSTGRES,
  POD_SECURITY,
  DEFAULT_DENY,
  SECRETS_ENCRYPTED,
  SECURITY_CONTEXT,
  HOST_HARDENING,
  SSH_GUESSING,
  POD_ESCAPE,
  EXFILTRATION,
  POD_ENCRYPTION,
  API_AUDIT,
  PROMETHEUS_SCRAPES,
  ALERT_DELIVERY,
  LOG_SEARCH,
  HUBBLE_FLOWS,
  ARGOCD_HEALTHY,
  GITOPS_PUSH,
  POD_KILL,
  WORKER_DRAIN,
  CPU_SATURATION,
  MEMORY_SATURATION,
  PACKET_LOSS,
  NETWORK_PARTITION,
  STORAGE_NODE_LOSS,
  CONTROL_NODE_LOSS,
  BACKUP_RESTORE,
];

/** Chaos comes last, so that what it disturbs fails no other scenario. */
const PLAYING_ORDER: readonly ScenarioType[] = [
  ...SCENARIO_TYPES.filter((type) => type !== 'chaos'),
  'chaos',
];

/**
 * Every scenario, by type, in the order of play. A repository's script replaces a built-in one of
 * its id.
 */
export function scenarioCatalogue({
  scenarios,
  catalog,
}: Pick<Config, 'scenarios' | 'catalog'>): Scenario[] {
  const builtIn = BUILT_IN.map(
    (scenario): Scenario => ({
      ...scenario,
      skipReason: (topology) => scenario.skipReason?.(topology, catalog),
    }),
  );
  const own = scenarios.map((declared) => scriptScenario(declared, catalog));
  const byId = new Map([...builtIn, ...own].map((scenario) => [scenario.id, scenario]));
  return PLAYING_ORDER.flatMap((type) =>
    [...byId.values()].filter((scenario) => scenario.type === type),
  );
}

/** Why a scenario is not played on a topology, if it is not. */
export function whyNot(scenario: Scenario, topology: Topology): string | undefined {
  if (isRefused(scenario, topology)) {
    return `${scenario.offensive ? 'offensive' : 'chaos'}, so refused on a prod target`;
  }
  return scenario.skipReason?.(topology);
}

/**
 * The scenarios that `words` name: each word is an id, a type or `all`. It is an error if a prod
 * target refuses every scenario that a word names.
 */
export function chooseScenarios(
  catalogue: readonly Scenario[],
  topology: Topology,
  words: readonly string[],
): Scenario[] {
  const chosen = words.flatMap((word) => {
    const named = catalogue.filter((scenario) => answersTo(scenario, word));
    if (named.length === 0) throw unknownWord(catalogue, word);
    if (named.every((scenario) => isRefused(scenario, topology))) {
      const problem = `${topology.name} is a prod target, which refuses ${listOf(named.map(({ id }) => id))}.`;
      throw new CadastreError(
        problem,
        `Play chaos and offensive scenarios on a bench: cadastre prove ${topology.name}.`,
      );
    }
    return named.filter(
      (scenario) =>
        !scenario.addedLater || scenario.id === word.toLowerCase() || !whyNot(scenario, topology),
    );
  });
  return catalogue.filter((scenario) => chosen.includes(scenario));
}

export function answersTo({ id, type, onlyById }: Scenario, word: string): boolean {
  return [id.toLowerCase(), ...(onlyById ? [] : [type, 'all'])].includes(word.toLowerCase());
}

function unknownWord(catalogue: readonly Scenario[], word: string): CadastreError {
  if (SCENARIO_TYPES.some((type) => type === word.toLowerCase())) {
    return new CadastreError(
      `No scenario has the type ${quote(word)}.`,
      'List one under "scenarios" in cadastre.yaml.',
    );
  }
  const known = ['all', ...SCENARIO_TYPES, ...catalogue.map(({ id }) => id)];
  return new CadastreError(`There is no scenario or type ${quote(word)}.`, suggest(word, known));
}

function isRefused({ type, offensive }: Scenario, { target_kind }: Topology): boolean {
  return target_kind === 'prod' && (type === 'chaos' || offensive === true);
}
