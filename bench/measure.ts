import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { packageFile } from '../core/package-files.ts';

/** One figure, which passes when it is at most its limit. */
export interface Figure {
  readonly name: string;
  readonly value: number;
  readonly limit: number;
  readonly unit: 'x' | 'MB' | 's' | 'requests';
  /** What the figure was worked out from. */
  readonly detail?: string;
}

/** The default export of each `bench/*.bench.ts`. It is given an empty folder. */
export type Benchmark = (scratch: string) => Promise<Figure[]>;

export interface Invocation {
  readonly command: readonly [string, ...string[]];
  readonly cwd?: string;
  readonly env?: Readonly<Record<string, string>>;
  readonly exitCode?: number;
  /** Runs before each round, outside the time. */
  readonly prepare?: () => void;
}

export const BARE_NODE: Invocation = { command: [process.execPath, '-e', '0'] };

export function cadastre(...args: string[]): [string, ...string[]] {
  return [process.execPath, packageFile('dist/cadastre.cjs'), ...args];
}

/** Wall time of a whole process. */
export function milliseconds({
  command: [program, ...args],
  cwd,
  env,
  exitCode = 0,
  prepare,
}: Invocation): number {
  prepare?.();
  const start = performance.now();
  const result = spawnSync(program, args, {
    cwd,
    env: {
      PATH: process.env.PATH,
      LANG: 'C.UTF-8',
      ...env,
    },
    stdio: ['ignore', 'ignore', 'pipe'],
    encoding: 'utf8',
  });
  const elapsed = performance.now() - start;
  if (result.status !== exitCode) {
    throw new Error(`${args.join(' ')} exited ${result.status}: ${result.stderr}`);
  }
  return elapsed;
}

/** The ratio of two medians, from alternating rounds so that a change in load hits both. */
export function ratio(
  name: string,
  limit: number,
  subject: Invocation,
  baseline: Invocation,
  rounds: number,
): Figure {
  const times = Array.from(
    { length: rounds },
    () => [milliseconds(subject), milliseconds(baseline)] as const,
  );
  const own = median(times.map(([time]) => time));
  const base = median(times.map(([, time]) => time));
  return ratioOf(name, limit, own, base);
}

/** The ratio of two times in milliseconds. */
export function ratioOf(name: string, limit: number, own: number, base: number): Figure {
  return {
    name,
    value: own / base,
    limit,
    unit: 'x',
    detail: `${own.toFixed(0)} ms against ${base.toFixed(0)} ms`,
  };
}

/** The peak resident memory of a Node process. */
export function peakMemory(name: string, limit: number, subject: Invocation): Figure {
  const folder = mkdtempSync(join(tmpdir(), 'cadastre-peak-'));
  const report = join(folder, 'kilobytes');
  const probe = pathToFileURL(packageFile('bench/report-peak.js'));
  try {
    milliseconds({
      ...subject,
      env: { ...subject.env, NODE_OPTIONS: `--import=${probe}`, PEAK_REPORT: report },
    });
    return { name, value: (Number(readFileSync(report, 'utf8')) * 1024) / 1e6, limit, unit: 'MB' };
  } finally {
    rmSync(folder, { recursive: true });
  }
}

export function median(values: readonly number[]): number {
  return (
    values.toSorted((left, right) => left - right)[Math.floor(values.length / 2)] ?? Number.NaN
  );
}
