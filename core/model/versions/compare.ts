import type { MinorRange } from './table.ts';

/** `1.19` from `v1.19.10` or `1.19.0-rc.1`. Undefined for a text that is no version. */
export function minorOf(version: string): string | undefined {
  return /^v?(\d+\.\d+)(?:$|[.+-])/.exec(version)?.[1];
}

/** Negative when `left` is the older. A leading `v` does not count. */
export function compareVersions(left: string, right: string): number {
  const ours = numbersOf(left);
  const theirs = numbersOf(right);
  // Loading the locale data takes a tenth of a short command, so it is left to pre-releases.
  if (!ours || !theirs) {
    return left.replace(/^v/, '').localeCompare(right.replace(/^v/, ''), 'en', { numeric: true });
  }
  const gaps = ours.slice(0, theirs.length).map((number, at) => number - (theirs[at] ?? 0));
  return Math.sign(gaps.find((gap) => gap !== 0) ?? ours.length - theirs.length);
}

function numbersOf(version: string): number[] | undefined {
  return /^v?(\d+(?:\.\d+)*)$/.exec(version)?.[1]?.split('.').map(Number);
}

export function isWithin(version: string, { oldest, newest }: MinorRange): boolean {
  const minor = minorOf(version) ?? '';
  return compareVersions(oldest, minor) <= 0 && compareVersions(minor, newest) <= 0;
}

/** How many minors lie from one 1.x version to another. Negative when going back. */
export function minorsBetween(from: string, to: string): number {
  return Number(to.split('.')[1]) - Number(from.split('.')[1]);
}
