import { statIfAny } from '../files/disk.ts';

export type Command = [program: string, args: string[]];

/**
 * How to start a script. Undefined if it is not executable, unless it is a shell script: those often
 * lose their executable bit on the way through Windows.
 */
export function scriptCommand(file: string): Command | undefined {
  if ((statIfAny(file)?.mode ?? 0) & 0o111) return [file, []];
  return file.endsWith('.sh') ? ['bash', [file]] : undefined;
}
