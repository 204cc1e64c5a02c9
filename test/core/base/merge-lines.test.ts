import { expect, it } from 'vitest';
import { mergeLines } from '../../../core/base/merge-lines.ts';

const lines = (letters: string): string => letters.replace(/./g, '$&\n');

it.each([
  ['edits that are apart', 'abcde', 'Xbcde', 'abcdY', 'XbcdY'],
  ['an insertion and a deletion', 'abcde', 'abXXcde', 'abcd', 'abXXcd'],
  ['the same edit, once', 'abcde', 'aXcde', 'aXcdY', 'aXcdY'],
  ['one side alone', 'abc', 'abc', '', ''],
  ['lines that repeat', 'arbrcr', 'arXbrcr', 'arbrcrY', 'arXbrcrY'],
])('merges %s', (_name, ancestor, ours, theirs, merged) => {
  expect(mergeLines(lines(ancestor), lines(ours), lines(theirs))).toBe(lines(merged));
  expect(mergeLines(lines(ancestor), lines(theirs), lines(ours))).toBe(lines(merged));
});

it.each([
  ['of one line', 'abc', 'aXc', 'aYc'],
  ['that touch', 'abcd', 'aXcd', 'abYd'],
  ['at one place', 'ab', 'abX', 'abY'],
  ['within what the other side deletes', 'abcde', 'ae', 'abXde'],
])('finds a conflict in different edits %s', (_name, ancestor, ours, theirs) => {
  expect(mergeLines(lines(ancestor), lines(ours), lines(theirs))).toBeUndefined();
  expect(mergeLines(lines(ancestor), lines(theirs), lines(ours))).toBeUndefined();
});

it('keeps line ends, and a last line that has none', () => {
  expect(mergeLines('a\r\nb\r\nc', 'X\r\nb\r\nc', 'a\r\nb\r\nY')).toBe('X\r\nb\r\nY');
});
