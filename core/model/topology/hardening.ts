import { DEFAULT_HARDENING_TAGS, type Topology } from './topology.ts';

/** The parts of the hardening that apply. */
export function hardeningParts({ hardening: { enabled, tags } }: Topology): readonly string[] {
  if (!enabled) return [];
  return tags.length > 0 ? tags : DEFAULT_HARDENING_TAGS;
}
