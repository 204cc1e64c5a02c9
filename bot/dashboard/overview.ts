import { CadastreError } from '../../core/base/errors.ts';
import { distinct } from '../../core/base/lists.ts';
import type { PassOutcome } from '../../core/drift/proposals/pass.ts';
import type { Base, Site } from '../../core/drift/proposals/state.ts';
import type { ProofPolicy } from '../../core/model/config/config.ts';
import { DAY_MS, type Freshness, freshnessOf } from '../../core/proof/freshness.ts';
import { type Convergence, convergenceIn } from '../../core/runs/convergence.ts';
import type { History } from '../../core/runs/record.ts';
import {
  listRecords,
  proofsSince,
  remoteSources,
  sinceLastConverged,
} from '../../core/runs/remote.ts';
import { validTopology } from '../../core/runs/revision.ts';

/** Every topology of a repository at a glance. */
export interface Overview {
  readonly time: Date;
  readonly rows: readonly Row[];
}

export interface Row {
  readonly name: string;
  /** Undefined where the bot does not watch its cluster. */
  readonly outcome: PassOutcome | undefined;
  /** Undefined where no whole run is recorded. */
  readonly convergence: Convergence | Unknown | undefined;
  readonly proof: Freshness | Unknown;
}

export interface Unknown {
  readonly state: 'unknown';
  readonly problem: string;
}

/** Adds to the outcomes of a pass what the run records say. */
export async function readOverview(
  site: Site,
  base: Base,
  outcomes: readonly PassOutcome[],
): Promise<Overview> {
  const { repository } = base;
  const policy = repository.config.proof;
  const time = new Date();
  const records = await listRecords(site, repository);
  const proofs = await proofsSince(records, oldestThatCounts(policy, time));

  async function convergenceOf(name: string): Promise<Convergence | undefined> {
    const runs = requireWhole(await sinceLastConverged(records, name));
    return (await convergenceIn(remoteSources(site, base), { runs }, [name]))[0];
  }

  async function proofOf(name: string): Promise<Freshness> {
    const topology = validTopology(repository, name);
    if (!topology) {
      throw new CadastreError(
        'The topology is not on the default branch, or has errors.',
        'Run "cadastre validate".',
      );
    }
    return freshnessOf(repository, topology, { runs: proofs.runs, policy, now: time });
  }

  const real = repository.topologyFiles.filter(({ example }) => !example).map(({ name }) => name);
  const names = distinct([...real, ...outcomes.map(({ topology }) => topology)]).sort();
  const rows = names.map(async (name) => ({
    name,
    outcome: outcomes.find(({ topology }) => topology === name),
    convergence: await convergenceOf(name).catch(unknown),
    proof: await proofOf(name).catch(unknown),
  }));
  return { time, rows: await Promise.all(rows) };
}

/** A proof's age is in whole days, from its end. One day more covers each of those. */
function oldestThatCounts({ maxAgeDays, limits }: ProofPolicy, now: Date): Date {
  const days = [...limits.values()].map(({ max_age_days = 0 }) => max_age_days);
  return new Date(now.getTime() - (Math.max(maxAgeDays, ...days) + 2) * DAY_MS);
}

/** The run that cannot be read may be the one that failed. */
function requireWhole({ runs, problems: [problem] }: History): History['runs'] {
  if (problem === undefined) return runs;
  throw new CadastreError(problem, 'Until then, the state of the installs is unknown.');
}

function unknown(error: unknown): Unknown {
  if (!(error instanceof CadastreError)) throw error;
  return { state: 'unknown', problem: error.problem };
}
