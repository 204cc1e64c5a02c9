import { count } from '../base/text.ts';

/** What a control node holds of the snapshots of etcd that its timer takes. */
export type NodeSnapshots = { readonly node: string } & (
  | { readonly state: 'unknown'; readonly reason: string }
  | { readonly state: 'none'; readonly failing: boolean }
  | {
      readonly state: 'taken';
      /** When the last was taken, and how long ago by the node's own clock. */
      readonly taken: string;
      readonly age_seconds: number;
      /** Whether the last attempt failed. */
      readonly failing: boolean;
    }
);

const MINUTE = 60;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

export function snapshotLines(nodes: readonly NodeSnapshots[]): string[] {
  return nodes.map((each) => `Last etcd snapshot on ${each.node}: ${describe(each)}`);
}

function describe(snapshots: NodeSnapshots): string {
  if (snapshots.state === 'unknown') return `unknown. ${snapshots.reason}`;
  const last = snapshots.state === 'none' ? 'none.' : `${ageOf(snapshots.age_seconds)} ago.`;
  return snapshots.failing
    ? `${last} The last attempt failed: see "journalctl --unit=cadastre-etcd-snapshot" there.`
    : last;
}

function ageOf(seconds: number): string {
  if (seconds >= 2 * DAY) return count(Math.floor(seconds / DAY), 'day');
  if (seconds >= 2 * HOUR) return count(Math.floor(seconds / HOUR), 'hour');
  return count(Math.floor(seconds / MINUTE), 'minute');
}
