import { firstLines, markdownCode, markdownText } from '../../base/markdown/escape.ts';
import { renderOwnTemplate } from '../../base/markdown/render.ts';
import type { ValidTopologyFile } from '../../model/repository/select.ts';
import { DESTRUCTIVE_LABEL } from '../../systems/github/labels.ts';
import type { HealthProblem } from '../health.ts';
import type { DriftItem } from '../item.ts';
import { checkbox } from './checklist.ts';
import type { Accident, Proposal, ProposedCommit } from './draft.ts';
import type { UnreadCluster } from './survey.ts';

export interface Wording {
  readonly title: string;
  readonly text: string;
}

/** What a tracking issue lists. */
export interface Leftovers {
  readonly reported: readonly DriftItem[];
  readonly removable: readonly DriftItem[];
  readonly blocked: readonly DriftItem[];
  readonly reasons: readonly string[];
  /** Those that a pull request would gain, if a person had not taken over its branch. */
  readonly waiting: readonly DriftItem[];
}

// With the marker, these keep a body within GitHub's 65,536 characters.
const MOST_LISTED = 100;
const MOST_LIST_CHARACTERS = 6_000;
const MOST_CHECKLIST_CHARACTERS = 11_000;
const MOST_NOTE_CHARACTERS = 3_000;
const MOST_DIFF_CHARACTERS = 8_000;
const MOST_TITLE_CHARACTERS = 200;

export const REASONS = {
  gone: 'The cluster and the topology no longer differ in this way, so this is closed. If the drift returns, it is raised afresh.',
  settled:
    'Nothing that was listed here needs a person any more: it is gone, declared or proposed. So this is closed.',
  blocked:
    'The drift is still there, but it can no longer be written into the topology. The tracking issue says why.',
  reopened: 'The pull request that this came from is no longer refused, so this is closed.',
  recorded: 'The registry already has this entry, so this is closed.',
  corrected: 'The registry no longer needs this correction, so this is closed.',
  undone: 'The topology no longer holds these items, so this is closed.',
  recovered: 'The problems that were listed here are gone, so this is closed.',
  readable: 'The cluster can be read again, so this is closed.',
  unasked: "The bot's configuration no longer asks for a dashboard, so this is closed.",
} as const;

export const YIELDED =
  'This branch now has a commit that is not mine, so I have stopped pushing to it and will not close it. ' +
  'The checkboxes no longer work. If you take an item out by hand, I only add a commit that takes it out of the registry entry too. ' +
  'Merge it, or close it if the drift was an accident. To hand it back, reset the branch to my commit.';

export const IGNORED_TICKS =
  'Only a person with write access can tick or untick an item, so I have put the boxes back.';

/** `obstacles` say why the next install would fail. */
export function proposalWording(
  { name: topology, file }: ValidTopologyFile,
  { kind, ready, offered, unticked, heldBack }: Proposal,
  obstacles: readonly string[],
  reported: readonly DriftItem[],
): Wording {
  const { diff = '', warnings = [] } = ready ?? {};
  const shown = firstLines(diff, MOST_DIFF_CHARACTERS);
  const boxes = offered.map(({ key, message }) =>
    checkbox(key, lineOf(message), !unticked.has(key)),
  );
  return wording(ready?.change.subject ?? `${topology}: Nothing is left to bring in`, 'proposal', {
    topology,
    file,
    prune: kind === 'prune',
    label: DESTRUCTIVE_LABEL,
    obstacles: list(obstacles, MOST_NOTE_CHARACTERS),
    seen: fitted(boxes, MOST_CHECKLIST_CHARACTERS),
    heldBack: list(heldBack, MOST_NOTE_CHARACTERS),
    reported: itemList(reported),
    warnings: list(warnings, MOST_NOTE_CHARACTERS),
    diff: shown,
    cut: shown !== diff,
    id: ready?.record.id,
    registry: ready?.registry.file,
  });
}

export function correctedNote(id: string, takenOut: readonly string[]): string {
  const done = `I have added a commit that takes them out of entry ${markdownCode(id)} too`;
  return `These items were taken out of the branch, so ${done}. They stay drift.\n\n${list(takenOut)}`;
}

export function correctionWording(
  source: number,
  id: string,
  registry: string,
  takenOut: readonly string[],
  change: ProposedCommit,
): Wording {
  return wording(change.subject, 'correction', { source, id, registry, items: list(takenOut) });
}

export function untickedWording(
  topology: string,
  source: number,
  file: string,
  keys: readonly string[],
): Wording {
  const title = `${topology}: #${source} was merged with items that were unticked`;
  return wording(title, 'unticked', { source, file, items: list(keys) });
}

export function reportWording(
  topology: string,
  leftovers: Leftovers,
  unchecked: readonly string[],
): Wording {
  const { reported, removable, blocked, reasons, waiting } = leftovers;
  return wording(`${topology}: Drift that needs a person`, 'report', {
    topology,
    reported: itemList(reported),
    removable: itemList(removable),
    waiting: itemList(waiting),
    blocked: itemList(blocked),
    reasons: list(reasons),
    unchecked: list(unchecked, MOST_NOTE_CHARACTERS),
    hasHandEdits: reported.some(({ kind }) => kind === 'edited-object' || kind === 'release'),
  });
}

export function deepWording(
  topology: string,
  items: readonly DriftItem[],
  unchecked: readonly string[],
): Wording {
  return wording(`${topology}: Drift on the hosts and in the steps`, 'deep', {
    topology,
    seen: itemList(items),
    unchecked: list(unchecked),
  });
}

export function accidentWording({ topology, source, items }: Omit<Accident, 'issue'>): Wording {
  const title = `${topology}: Fix the accidental drift that was refused in #${source}`;
  return wording(title, 'accident', { topology, source, seen: itemList(items) });
}

export function recordWording(
  accident: Accident,
  id: string,
  registry: string,
  change: ProposedCommit,
): Wording {
  return wording(change.subject, 'record', {
    ...accident,
    id,
    registry,
    seen: itemList(accident.items),
  });
}

export function healthWording(
  topology: string,
  problems: readonly HealthProblem[],
  minutes: number,
): Wording {
  return wording(`${topology}: The cluster is not healthy`, 'health', {
    topology,
    problems: list(problems.map(({ message }) => message)),
    minutes,
  });
}

export function unreadableWording(
  topology: string,
  cause: UnreadCluster['cause'] | readonly string[],
): Wording {
  const whole = typeof cause === 'string';
  const title = `${topology}: ${whole ? 'The' : 'Part of the'} cluster cannot be read`;
  return wording(title, 'unreadable', {
    topology,
    cause: whole ? cause : '',
    parts: whole ? '' : list(cause),
  });
}

function wording(title: string, template: string, context: object): Wording {
  return {
    title:
      title.length > MOST_TITLE_CHARACTERS
        ? `${title.slice(0, MOST_TITLE_CHARACTERS - 1)}…`
        : title,
    text: renderOwnTemplate(`drift/${template}.md.njk`, context),
  };
}

function itemList(items: readonly DriftItem[]): string {
  return list(items.map(({ message }) => message));
}

function list(texts: readonly string[], most: number = MOST_LIST_CHARACTERS): string {
  const bullets = texts.map((text) => `- ${lineOf(text)}`);
  return fitted(bullets, most);
}

function lineOf(text: string): string {
  return markdownText(text.slice(0, 700));
}

function fitted(lines: readonly string[], most: number): string {
  const shown = firstLines(lines.slice(0, MOST_LISTED).join('\n'), most);
  const rest = lines.length - shown.split('\n').length;
  return rest > 0 ? `${shown}\n- and ${rest} more, which \`cadastre status --json\` lists` : shown;
}
