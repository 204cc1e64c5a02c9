import type { Slot } from './state.ts';

const DRIFT = 'cadastre:drift';
export const BREAKS_INSTALL = 'cadastre:breaks-install';

const BY_KIND: Readonly<Record<Slot['kind'], readonly string[]>> = {
  refresh: [DRIFT, 'cadastre:refresh'],
  prune: [DRIFT, 'cadastre:prune'],
  record: [DRIFT, 'cadastre:accident'],
  correction: [DRIFT],
  report: [DRIFT],
  accident: [DRIFT, 'cadastre:accident'],
  unticked: [DRIFT],
  deep: [DRIFT],
  health: ['cadastre:health'],
  unreadable: [DRIFT],
  dashboard: ['cadastre:dashboard'],
};

export function labelsOf({ kind }: Slot): readonly string[] {
  return BY_KIND[kind];
}

/** GitHub ignores the case of a label's letters. Labels that people add are never removed. */
export function labelChanges(
  present: readonly string[],
  wanted: readonly string[],
): { add: string[]; remove: string[] } {
  const folded = present.map((name) => name.toLowerCase());
  return {
    add: wanted.filter((name) => !folded.includes(name)),
    remove: folded.filter((name) => name === BREAKS_INSTALL && !wanted.includes(name)),
  };
}
