import type { Topology } from '../topology/topology.ts';
import { compareVersions, minorOf, minorsBetween } from './compare.ts';
import { DEFAULT_KUBERNETES } from './support.ts';
import { type Pins, VERSIONS } from './table.ts';

/** Cadastre 0.1 installed these pins on every minor, and this minor by default. */
export const FIRST_RELEASE: Pins & { readonly kubernetes: string } = {
  kubernetes: '1.34',
  cilium: '1.18.12',
  kube_vip: 'v1.0.4',
  rook: 'v1.19.10',
};

/** The pins for the topology's version of Kubernetes, or for `unnamed` if it names none. */
export function pinsOf({ kubernetes }: Topology, unnamed: string = DEFAULT_KUBERNETES): Pins {
  const { version, air_gap: airGap } = kubernetes;
  // An air-gapped site has stocked its charts and images, and cannot fetch others.
  const isStocked = (airGap?.charts ?? airGap?.images) !== undefined;
  const isAsStocked = !version || minorsBetween(FIRST_RELEASE.kubernetes, version) <= 0;
  if (isStocked && isAsStocked) return FIRST_RELEASE;
  // A minor that the table does not list gets the nearest row.
  const wanted = version ?? unnamed;
  return (
    VERSIONS.kubernetes[minorOf(wanted) ?? ''] ??
    Object.entries(VERSIONS.kubernetes).reduce((older, newer) =>
      compareVersions(newer[0], wanted) <= 0 ? newer : older,
    )[1]
  );
}

/** The pin, unless the running Rook is newer, or too old to reach it in one upgrade. */
export function nextRook(running: string | undefined, pin: string): string {
  if (running === undefined) return pin;
  const distance = minorsBetween(running, pin);
  const oldest = VERSIONS.rook[minorOf(pin) ?? '']?.upgrades_from ?? running;
  const isReachable = distance === 0 || (distance === 1 && compareVersions(oldest, running) <= 0);
  return isReachable && compareVersions(running, pin) < 0 ? pin : running;
}
