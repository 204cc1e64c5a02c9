import { InvalidArgumentError } from '@commander-js/extra-typings';

export function wholeNumber(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError('Give a whole number, 1 or more.');
  return Number(text);
}

/** For an option that names scenarios, and may be repeated. */
export function addWords(list: string, earlier: string[] = []): string[] {
  const words = list.split(/[\s,]+/).filter(Boolean);
  if (words.length === 0) throw new InvalidArgumentError('Name a scenario, a type, or "all".');
  return [...earlier, ...words];
}
