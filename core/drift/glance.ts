// A cluster's state in a word or two, for a table of many.
import { count } from '../base/text.ts';
import { type Drift, verdictOf } from './compare.ts';
import { isDrift } from './item.ts';

export function driftAtAGlance(drift: Drift): string {
  const differences = drift.items.filter(isDrift).length;
  const words = { clean: 'none', unknown: 'unknown', drift: count(differences, 'difference') };
  const pending = drift.items.length - differences;
  return words[verdictOf(drift)] + (pending > 0 ? `, ${pending} pending` : '');
}

/** What could not be read may be unhealthy too. */
export function healthAtAGlance({ health, unknown }: Drift): string {
  if (health.length > 0) return count(health.length, 'problem');
  return unknown.length > 0 ? 'unknown' : 'ok';
}
