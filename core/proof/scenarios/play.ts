import { messageOf } from '../../base/errors.ts';
import { checkoutTree } from '../../base/files/disk.ts';
import type { Mask } from '../../base/findings/secrets.ts';
import { openRepository } from '../../model/repository/repository.ts';
import { repositorySecrets } from '../../model/repository/secrets.ts';
import type { StepCatalog } from '../../model/steps/catalog.ts';
import { ClusterError } from '../../systems/kubernetes/cluster-error.ts';
import { guardChange } from '../../systems/kubernetes/identity.ts';
import { whyNot } from './catalogue.ts';
import { Ending, type ScenarioOutcome } from './outcome.ts';
import type { Scenario, ScenarioType } from './scenario.ts';
import { Stage, type Venue } from './stage.ts';

export interface ScenarioResult extends ScenarioOutcome {
  readonly id: string;
  readonly type: ScenarioType;
  readonly seconds: number;
}

export interface PlayObserver {
  onStart?(scenario: Scenario): void;
  onResult?(result: ScenarioResult): void;
}

const DEFAULT_TIMEOUT_MS = 300_000;

/**
 * Plays scenarios in turn, going on after a failure; those that do not apply are skipped. The
 * cluster must carry the topology's marker, whose target kind is what keeps chaos off production.
 */
export async function playScenarios(
  scenarios: readonly Scenario[],
  venue: Venue,
  observer: PlayObserver = {},
): Promise<ScenarioResult[]> {
  await guardChange(venue.cluster, venue.topology);
  const repository = await openRepository(checkoutTree(venue.root));
  const secrets = repositorySecrets(repository);
  const results: ScenarioResult[] = [];
  for (const scenario of scenarios) {
    const start = performance.now();
    const reason = venue.signal?.aborted
      ? 'the run was interrupted'
      : whyNot(scenario, venue.topology);
    if (!reason) observer.onStart?.(scenario);
    const outcome: ScenarioOutcome = reason
      ? { status: 'skipped', detail: reason, evidence: [] }
      : await play(scenario, { ...venue, secrets }, repository.config.catalog);
    const seconds = Math.round((performance.now() - start) / 100) / 10;
    const result = { id: scenario.id, type: scenario.type, ...outcome, seconds };
    observer.onResult?.(result);
    results.push(result);
  }
  return results;
}

/** Nothing failed, and something passed: skips alone prove nothing. */
export function allPassed(results: readonly ScenarioOutcome[]): boolean {
  const statuses = results.map(({ status }) => status);
  return statuses.includes('passed') && !statuses.includes('failed');
}

async function play(
  scenario: Scenario,
  venue: Venue,
  catalog: StepCatalog,
): Promise<ScenarioOutcome> {
  const stage = new Stage(
    venue,
    catalog,
    scenario.id,
    venue.timeoutMs ?? scenario.timeoutMs ?? DEFAULT_TIMEOUT_MS,
  );
  const outcome = await scenario.play(stage).then(
    (detail): ScenarioOutcome => ({ status: 'passed', detail, evidence: [] }),
    (error: unknown) => outcomeOf(error, venue),
  );
  const left = await stage.cleanUp();
  return {
    status: left.length === 0 ? outcome.status : 'failed',
    detail: stage.mask([outcome.detail, ...left].join('; ')),
    evidence: maskedTogether(outcome.evidence, stage.mask),
  };
}

/** A secret can run over several texts. A mask keeps the lines, so they can be parted again. */
function maskedTogether(texts: readonly string[], mask: Mask): string[] {
  const lines = mask(texts.join('\n')).split('\n');
  return texts.map((text) => lines.splice(0, text.split('\n').length).join('\n'));
}

function outcomeOf(error: unknown, { signal }: Venue): ScenarioOutcome {
  if (signal?.aborted) return { status: 'failed', detail: 'interrupted', evidence: [] };
  if (error instanceof Ending) return error.outcome;
  return {
    status: 'failed',
    detail: error instanceof ClusterError ? error.problem : messageOf(error),
    evidence: [],
  };
}
