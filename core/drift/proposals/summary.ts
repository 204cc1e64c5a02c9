import { markdownCode, markdownText } from '../../base/markdown/escape.ts';
import { count, listOf } from '../../base/text.ts';
import { isDrift } from '../item.ts';
import type { UnknownPart } from '../kinds/kind.ts';
import type { ThreadMarker } from './marker.ts';
import type { PassOutcome } from './pass.ts';
import type { ClusterSurvey } from './survey.ts';

const THREADS: Readonly<Record<ThreadMarker['kind'], string>> = {
  refresh: 'proposes the additions',
  prune: 'proposes the removals',
  record: 'records an accident',
  correction: 'corrects the registry',
  unticked: 'lists what was merged although it was unticked',
  report: 'lists what needs a person',
  accident: 'tracks an accident',
  deep: 'lists what a deep refresh found',
  health: 'tracks its ill health',
  unreadable: 'says what cannot be read',
  dashboard: 'is the dashboard',
};

const MOST_UNWATCHED = 5;

/** A Markdown list item on one topology, for people who may not see the log. It quotes no error. */
export function outcomeLine(outcome: PassOutcome): string {
  const name = topologyItem(outcome.topology);
  if ('error' in outcome) return `${name} the refresh failed. The log says why.`;
  const threads = outcome.open.map(({ number, marker }) => `#${number} ${THREADS[marker.kind]}.`);
  const { survey } = outcome;
  if (survey.state === 'unread') return [name, 'the cluster cannot be read.', ...threads].join(' ');
  const differences = survey.items.filter(isDrift).length;
  const found = differences > 0 ? count(differences, 'difference') : 'no drift';
  const { unknown, unwatched, health } = survey;
  return [
    name,
    unknown.length > 0 ? `${found} in what could be read.` : `${found}.`,
    ...threads,
    health.length > 0 && `Not healthy: ${count(health.length, 'problem')}.`,
    unwatched.length > 0 && `Not watched: ${subjectsOf(unwatched)}.`,
  ]
    .filter(Boolean)
    .join(' ');
}

export function topologyItem(name: string): string {
  return `- ${markdownCode(name)}:`;
}

function subjectsOf(parts: readonly UnknownPart[]): string {
  const subjects = parts.map(({ subject }) => subject);
  return markdownText(listOf(subjects, 'and', MOST_UNWATCHED));
}

/** What could not be read, and why. For a log alone. */
export function problemsOf(survey: ClusterSurvey): string[] {
  if (survey.state === 'unread') return [survey.problem];
  return survey.unknown.map(({ subject, reason }) => `${subject}: ${reason}`);
}
