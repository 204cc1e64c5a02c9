import { attemptsSince, baselinesOf } from '../../core/converge/admission/install-changes.ts';
import type { InstallHistory } from '../../core/converge/admission/predecessors.ts';
import type { Repository } from '../../core/model/repository/repository.ts';
import type { RunRecord } from '../../core/runs/record.ts';
import { Memo } from '../../core/systems/github/memo.ts';
import { ObjectCache, pullsThatLanded } from '../../core/systems/github/objects.ts';
import type { Job } from '../job.ts';
import { readRunsByTopology } from '../records.ts';

/** The past of an install of `commit`. What a shallow checkout lacks is fetched when asked for. */
export async function readInstallHistory(
  job: Job,
  repository: Repository,
  commit: string,
): Promise<InstallHistory> {
  const recorded = await readRunsByTopology(job, repository);
  const fetched = new Memo<readonly RunRecord[]>();
  const cache = new ObjectCache();

  async function withCommits(name: string): Promise<readonly RunRecord[]> {
    const runs = await recorded.runsOf(name);
    const { converged, begun } = baselinesOf(runs, name);
    const baseline = converged ?? begun;
    for (const run of [baseline, ...attemptsSince(runs, baseline)]) {
      await reach(job, commit, run?.commit);
    }
    return runs;
  }

  return {
    runsOf: (name) => fetched.get(name, () => withCommits(name)),
    unread: recorded.unread,
    async pullsOf(landed) {
      const pulls = await pullsThatLanded({ ...job.remote, cache }, landed);
      return pulls.map(({ number }) => number);
    },
  };
}

/**
 * Fetches the history between an earlier run's commit and this one. False where there is none to
 * fetch.
 */
export async function reach(
  { checkout }: Job,
  commit: string,
  earlier: string | undefined,
): Promise<boolean> {
  if (!earlier || earlier === commit || !(await checkout.has(earlier))) return false;
  return checkout.connect(earlier, commit);
}
