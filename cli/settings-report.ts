import { count, printable } from '../core/base/text.ts';
import { Tagged } from '../core/base/yaml/value.ts';
import type { Origin, Setting, SettingDifference } from '../core/model/repository/settings.ts';
import { tableLines } from './format.ts';

const LONGEST_VALUE = 60;
/** Such a text is quoted, to tell it from the number or the keyword. */
const LOOKS_TYPED = /^(?:true|false|null|-?\d+(?:\.\d+)?)$/;

export function originLines(settings: readonly Setting[]): string[] {
  return tableLines([
    ['SETTING', 'FROM', 'VALUE'],
    ...settings.map(({ key, value, origin }) => [key, originText(origin), valueText(value)]),
  ]);
}

export function differenceLines(
  name: string,
  otherName: string,
  differences: readonly SettingDifference[],
  withOrigins: boolean,
): string[] {
  if (differences.length === 0)
    return [printable(`${name} and ${otherName} have the same settings.`)];
  function cell(side: SettingDifference['own']): string {
    if (!side) return '-';
    const text = valueText(side.value);
    // One long value would push the other column off the screen.
    const short = text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE - 3)}...` : text;
    return withOrigins ? `${short} (${originText(side.origin)})` : short;
  }
  const rows = differences.map(({ key, own, other }) => [key, cell(own), cell(other)]);
  return [...tableLines([['', name, otherName], ...rows]), `${count(rows.length, 'difference')}.`];
}

function originText(origin: Origin | null): string {
  if (!origin) return 'default';
  return origin.line === undefined ? origin.file : `${origin.file}:${origin.line}`;
}

function valueText(value: unknown): string {
  if (value instanceof Tagged)
    return value.tag === '!vault' ? value.tag : `${value.tag} ${value.text}`;
  if (Array.isArray(value)) return `[${value.map(valueText).join(', ')}]`;
  const isWord = typeof value === 'string' && /^\S+$/.test(value) && !LOOKS_TYPED.test(value);
  return isWord ? value : JSON.stringify(value);
}
