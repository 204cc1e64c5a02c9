import type { Budget } from '../snapshot/budgets.ts';
import type { Pod } from '../snapshot/pods.ts';
import type { Refusals } from './scheduler.ts';

/** Why a pod leaves its node. A `forced-drain` also takes the pods that have no controller. */
export type Cause = 'drain' | 'forced-drain' | 'relabel' | 'loss';

/** For how long a pod has no node. `on-restart` is for one that runs on where it is not admitted. */
export type Wait = 'for-good' | 'meanwhile' | 'on-restart';

/** Something that goes wrong for one pod in a simulation. */
export type PodProblem = { readonly pod: Pod; readonly node: string } & (
  | { readonly type: 'budget'; readonly budget: Budget; readonly healthy: number }
  | { readonly type: 'overlap'; readonly budget: Budget; readonly others: readonly Budget[] }
  | { readonly type: 'unreplaced'; readonly cause: Cause }
  | { readonly type: 'unplaced'; readonly wait: Wait; readonly refusals: Refusals }
  /** No pod of its workload is Ready. */
  | { readonly type: 'outage' }
  /** Its node has failed, and Kubernetes does not replace it by itself. */
  | { readonly type: 'held' }
  | { readonly type: 'unknown'; readonly subject: string; readonly reason: string }
);
