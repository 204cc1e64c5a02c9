import { valueAt } from '../../../base/yaml/value.ts';
import type { Topology } from '../../topology/topology.ts';
import { compareVersions, minorOf } from '../../versions/compare.ts';
import { FIRST_RELEASE, nextRook, pinsOf } from '../../versions/pins.ts';
import { type RookMinor, VERSIONS } from '../../versions/table.ts';
import type { Step } from '../step.ts';
import { usesBuiltInPlaybooks } from '../work.ts';
import type { VersionContext } from './layer.ts';

export const OPERATOR_RELEASE = 'rook-ceph';
export const CLUSTER_RELEASE = 'rook-ceph-cluster';
export const ROOK_RELEASES: readonly string[] = [OPERATOR_RELEASE, CLUSTER_RELEASE];

export interface RookVersions {
  readonly operator: string;
  readonly cluster: string;
  /** Undefined where the operator deploys the CSI drivers itself. */
  readonly csiDrivers: string | undefined;
  /** The running Ceph's tag, where the chart would start a major upgrade, which cannot be undone. */
  readonly heldCeph: string | undefined;
}

/** The versions of the ceph layer's charts. Those in `layer_versions` always win. */
export function rookVersions(topology: Topology, { asked, running }: VersionContext): RookVersions {
  // Away from its cluster, a topology with no version is taken for one that Cadastre 0.1 installed.
  // With a newer guess, naming the true version would look like a downgrade.
  const pin = pinsOf(topology, running?.kubernetes ?? FIRST_RELEASE.kubernetes).rook;
  const choose = (release: string, wanted: string): string => {
    const version = valueAt(asked, [release]);
    const isVersion = typeof version === 'string' && minorOf(version);
    return isVersion ? version : nextRook(running?.charts[release], wanted);
  };
  const operator = choose(OPERATOR_RELEASE, pin);
  const cluster = choose(CLUSTER_RELEASE, minorOf(operator) === minorOf(pin) ? pin : operator);
  const runningMajor = Number(/^v(\d+)/.exec(running?.ceph ?? '')?.[1]);
  const chartMajor = nearestRookMinor(cluster)?.ceph ?? 0;
  return {
    operator,
    cluster,
    csiDrivers: nearestRookMinor(operator)?.csi_drivers,
    heldCeph: runningMajor < chartMajor ? running?.ceph : undefined,
  };
}

/** A Rook that is newer than the table is taken to work as the last one in it. */
function nearestRookMinor(version: string): RookMinor | undefined {
  return Object.entries(VERSIONS.rook).findLast(
    ([minor]) => compareVersions(minor, version) <= 0,
  )?.[1];
}

/** Whether the step is the built-in ceph layer, with nothing put in its place. */
export function installsRook(step: Step): boolean {
  return step.name === 'ceph' && !step.chart && usesBuiltInPlaybooks(step);
}
